//! Blends a mosaic's pictures. A finer one fades in from its edges, and a grey one sharpens the colours beneath it.

use glam::{DVec2, Vec3, Vec4, Vec4Swizzles};

use super::{Mosaic, Source, View, Window, split_layer};
use crate::{anim::keys::smoothstep, terrain::drape::Drape};

/// A picture fades in over this share of its width.
const FEATHER: f64 = 0.12;

/// A pixel that is so many footprints wide counts as magnified.
const MAGNIFICATION: f64 = 2.0;

/// The most by which a grey picture brightens the colours beneath it.
const MAX_GAIN: f32 = 3.0;

pub struct Imagery {
    pub mosaic: Mosaic<Drape>,
    pub is_grey: bool,
    /// Whether it stands for all of the land, and so fills its own gaps and goes on past its edges.
    pub covers_all: bool,
}

/// A layer's pictures, at one place.
#[derive(Default)]
struct LayerColor {
    sum: Vec3,
    /// Of the same, as the next layer would show it.
    blurred_sum: Vec3,
    weight: f32,
    /// Each is from 0 to 1: whether it has a pixel there, and how far it has faded in.
    coverage: f32,
    opacity: f32,
    is_grey: bool,
}

impl Window<'_, Drape> {
    /// sRGB, and the share of the ground that the pictures cover. Beyond them, the colour is what is near, blurred.
    pub fn color(&self, uv: DVec2) -> Vec4 {
        self.blend(&self.views, uv)
            .unwrap_or_else(|| self.beyond(uv).extend(0.0))
    }

    fn blend(&self, views: &[View<'_, Drape>], uv: DVec2) -> Option<Vec4> {
        if views.is_empty() {
            return None;
        }
        let [layer, coarser] = split_layer(views);
        let coarser_spacing = coarser.first().map(|view| view.source.placement.spacing());
        let own = self.layer_color(layer, uv, coarser_spacing);
        if own.weight == 0.0 {
            return self.blend(coarser, uv);
        }
        let color = own.sum / own.weight;
        if own.opacity == 1.0 && !own.is_grey {
            return Some(color.extend(1.0));
        }
        let Some(under) = self.blend(coarser, uv) else {
            // On a planet, nothing else marks where the data ends.
            let is_soft = self.chart.globe().is_some();
            return Some(color.extend(if is_soft { own.opacity } else { own.coverage }));
        };
        let has_colors = under.xyz().max_element() > under.xyz().min_element();
        let shown = if own.is_grey && has_colors {
            let gain = (own.sum.y / own.blurred_sum.y.max(1e-6)).min(MAX_GAIN);
            (under.xyz() * gain).min(Vec3::ONE)
        } else {
            color
        };
        Some(under.lerp(shown.extend(1.0), own.opacity))
    }

    fn layer_color(&self, layer: &[View<'_, Drape>], uv: DVec2, coarser_spacing: Option<f64>) -> LayerColor {
        let mut total = LayerColor::default();
        for View { source, warp } in layer.iter().filter(|view| view.warp.distance <= self.footprint) {
            let placement = &source.placement;
            let footprint = self.footprint / placement.spacing();
            let width = footprint.max(1.0);
            let Some(pixel) = warp.pixel(uv) else { continue };
            let rectangle = placement.distance(pixel);
            let Some(drape) = (rectangle.samples < width).then(|| source.data.get()).flatten() else {
                continue;
            };
            let outside = placement
                .distance_with(drape.outline.as_ref(), pixel, rectangle)
                .samples;
            let weight = (1.0 - outside / width).min(1e3) as f32;
            if weight <= 0.0 {
                continue;
            }
            let is_magnified = self.chart.globe().is_some() && footprint * MAGNIFICATION < 1.0;
            let color = if is_magnified {
                drape.magnified(pixel, placement.grid.period())
            } else {
                drape.at(pixel, footprint)
            };
            total.sum += color * weight;
            if let Some(spacing) = coarser_spacing.filter(|_| drape.is_grey) {
                total.blurred_sum +=
                    drape.blurred(pixel, (2.0 * spacing / placement.spacing()).max(footprint)) * weight;
            }
            total.weight += weight;
            total.is_grey = drape.is_grey;
            // Its pixels reach half a sample past their centres.
            total.coverage += (0.5 + (0.5 - outside) / footprint.max(1e-9)).clamp(0.0, 1.0) as f32;
            total.opacity = total.opacity.max(fade_in(source, drape, pixel));
        }
        total.coverage = total.coverage.min(1.0);
        total.opacity *= total.weight.min(1.0);
        total
    }

    fn beyond(&self, uv: DVec2) -> Vec3 {
        let Some(source) = self.mosaic.primaries().last() else {
            return Vec3::ONE;
        };
        let Some(drape) = source.data.get() else {
            return Vec3::ONE;
        };
        let view = self.views.iter().find(|view| std::ptr::eq(view.source, source));
        match view.and_then(|view| view.warp.pixel(uv)) {
            Some(pixel) => drape.at(pixel, self.footprint / source.placement.spacing()),
            None => drape.blurred(DVec2::ZERO, f64::INFINITY),
        }
    }
}

/// From 0 at the edges that no neighbour goes on from, to 1 well inside. Multiplying rounds the corners.
fn fade_in(source: &Source<Drape>, drape: &Drape, pixel: DVec2) -> f32 {
    let placement = &source.placement;
    let feather = FEATHER * f64::from(placement.grid.size.min_element());
    let sides = placement.past_sides(pixel).into_iter().zip(source.has_neighbour);
    let past_free_sides = sides.filter(|(_, has_neighbour)| !has_neighbour).map(|(past, _)| past);
    let past_outline = drape.outline.as_ref().map(|outline| outline.distance(pixel));
    let fades = past_free_sides
        .chain(past_outline)
        .map(|past| smoothstep((0.5 - past) / feather));
    fades.product::<f64>() as f32
}
