//! Blends a mosaic's heights. The finest data stays as it was measured, and the land around it is bent to meet it.

use glam::{DVec2, DVec4};

use super::{
    Mosaic, Source, View, Window,
    placement::{Distance, Region},
    split_layer,
};
use crate::{
    anim::keys::smoothstep,
    terrain::{
        chart::{Chart, Patch, Site},
        continuation::continued,
        height_pyramid::{HeightPyramid, Kernel},
        spectrum::Spectrum,
    },
};

/// Metres. Samples that are farther apart would show as facets, and so are joined by curves.
const MAX_BILINEAR_SPACING: f64 = 250.0;

/// Where rasters of one layer overlap, each counts by how far inside it the place is, up to so many samples.
const MAX_FEATHER: f64 = 256.0;

/// Noise with this many times a raster's roughness for its amplitude is as rough as the raster.
const AMPLITUDE_PER_ROUGHNESS: f64 = 4.0;

/// Past a raster's edge, its land is continued for this share of its width, and its roughness for so many samples.
const CONTINUED_SHARE: f64 = 0.3;
const ROUGHNESS_SAMPLES: f64 = 8.0;
/// As `continued` takes it.
const TREND_SHARE: f64 = 0.01;

/// What heights are looked up for. Shading needs slopes with no creases.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Shape,
    Shading,
}

#[derive(Clone, Copy, Default)]
pub struct Elevation {
    pub height: f64,
    /// Metres: it knows nothing that is smaller.
    pub spacing: f64,
    /// As a `Spectrum` has it.
    pub ruggedness: f64,
    /// From 0 beyond all data, to 1 within it.
    pub coverage: f64,
}

impl Elevation {
    pub fn pack(self) -> DVec4 {
        DVec4::new(self.height, self.spacing, self.ruggedness, self.coverage)
    }

    pub fn unpack(packed: DVec4) -> Self {
        Self {
            height: packed.x,
            spacing: packed.y,
            ruggedness: packed.z,
            coverage: packed.w,
        }
    }
}

/// What a mosaic's land is like, where its rasters do not say.
#[derive(Clone, Copy)]
pub struct Setting {
    /// The land where there is no data.
    pub beyond: Elevation,
    pub spectrum: Spectrum,
}

/// One raster, at one place.
struct Lookup<'a> {
    source: &'a Source<HeightPyramid>,
    data: &'a HeightPyramid,
    pixel: DVec2,
    distance: Distance,
    /// In its samples, and at least 1.
    footprint: f64,
    kernel: Kernel,
}

impl Window<'_, HeightPyramid> {
    pub fn elevation(&self, uv: DVec2, purpose: Use, setting: &Setting) -> Elevation {
        Elevation::unpack(self.blend(&self.views, uv, purpose, setting))
    }

    /// The finest raster's own value, with nothing blended or carried outward.
    pub fn value(&self, uv: DVec2) -> Option<f64> {
        let lookup = self.lookups_at(uv).next()?;
        Some(lookup.height())
    }

    pub fn covers(&self, uv: DVec2) -> bool {
        self.lookups_at(uv).next().is_some()
    }

    /// Of the rasters whose outer edges hold the place, the finest first.
    fn lookups_at(&self, uv: DVec2) -> impl Iterator<Item = Lookup<'_>> {
        const TO_EDGE: f64 = 0.5 + 1e-3;
        let lookup = move |view| self.lookup(view, uv, Use::Shape, |distance| distance.samples < 1.0);
        let holds = |lookup: &Lookup<'_>| {
            let past_sides = lookup.source.placement.past_sides(lookup.pixel);
            lookup.distance.samples < 1.0 && past_sides.iter().all(|&past| past < TO_EDGE)
        };
        self.views.iter().filter_map(lookup).filter(holds)
    }

    /// The raster is read only if its rectangle `is_near`.
    fn lookup<'a>(
        &self,
        view: &View<'a, HeightPyramid>,
        uv: DVec2,
        purpose: Use,
        is_near: impl Fn(Distance) -> bool,
    ) -> Option<Lookup<'a>> {
        let source = view.source;
        let placement = &source.placement;
        let pixel = view.warp.pixel(uv)?;
        let rectangle = Some(placement.distance(pixel)).filter(|&distance| is_near(distance))?;
        let data = source.data.get()?;
        let kernel = match purpose {
            _ if placement.spacing() > MAX_BILINEAR_SPACING => Kernel::CatmullRom,
            Use::Shape => Kernel::Linear,
            Use::Shading => Kernel::BSpline,
        };
        Some(Lookup {
            source,
            data,
            pixel,
            distance: placement.distance_with(data.outline.as_ref(), pixel, rectangle),
            footprint: self.footprint_in(source),
            kernel,
        })
    }

    fn footprint_in(&self, source: &Source<HeightPyramid>) -> f64 {
        (self.footprint / source.placement.spacing()).max(1.0)
    }

    fn blend(&self, views: &[View<'_, HeightPyramid>], uv: DVec2, purpose: Use, setting: &Setting) -> DVec4 {
        if views.is_empty() {
            return setting.beyond.pack();
        }
        let [layer, coarser] = split_layer(views);
        // In the gap between two tiles' outer samples, these weights are the bilinear ones.
        let mut inside = DVec4::ZERO;
        let mut share = 0.0;
        for view in layer.iter().filter(|view| view.warp.distance <= self.footprint) {
            let width = self.footprint_in(view.source);
            if let Some(lookup) = self.lookup(view, uv, purpose, |distance| distance.samples < width)
                && lookup.distance.samples < width
            {
                let weight = (1.0 - lookup.distance.samples / width).min(MAX_FEATHER);
                inside += lookup.own(&setting.spectrum) * weight;
                share += weight;
            }
        }
        if share >= 1.0 - 1e-6 {
            return inside / share;
        }

        let under = self.blend(coarser, uv, purpose, setting);
        let mut outside = DVec4::ZERO;
        let mut total = 0.0;
        for view in layer {
            let source = view.source;
            if let Some(lookup) = self.lookup(view, uv, purpose, |distance| distance.metres < source.reach) {
                let distance = lookup.distance.metres.max(0.0);
                let fade = 1.0 - smoothstep(distance / source.reach);
                let bent = under + DVec4::X * self.bias(source, lookup.data, setting) * fade;
                // The nearest raster outweighs the others.
                let weight = fade / (distance + source.placement.spacing()).powi(2);
                outside += lookup.extended(bent, &setting.spectrum) * weight;
                total += weight;
            }
        }
        inside + (if total > 0.0 { outside / total } else { under }) * (1.0 - share)
    }

    fn bias(&self, source: &Source<HeightPyramid>, data: &HeightPyramid, setting: &Setting) -> f64 {
        *source.bias.get_or_init(|| {
            let grid = &source.placement.grid;
            let footprint = source.placement.extent().min_element() / 16.0;
            let level = (grid.size.min_element() / 16).max(1).ilog2() as usize;
            let gap = |pixel: DVec2| {
                let region = Region::new(self.chart, Patch::at(site_of(self.chart, source, pixel)?));
                let coarser = self.mosaic.window_from(source.layer + 1, &region, footprint);
                let under = coarser.blend(&coarser.views, DVec2::ZERO, Use::Shape, setting);
                Some(data.at(grid, pixel, level, Kernel::Linear) - under.x)
            };
            let gaps: Vec<f64> = grid.lattice().filter_map(gap).collect();
            gaps.iter().sum::<f64>() / gaps.len().max(1) as f64
        })
    }
}

fn ruggedness(roughness: f32, spacing: f64, spectrum: &Spectrum) -> f64 {
    spectrum.ruggedness(AMPLITUDE_PER_ROUGHNESS * f64::from(roughness) / spacing, spacing)
}

fn site_of(chart: &Chart, source: &Source<HeightPyramid>, pixel: DVec2) -> Option<Site> {
    let point = chart.point_of(&source.placement.grid, pixel)?;
    Some(match chart.globe() {
        Some(globe) => Site::on_cube(globe, point.normalize()),
        None => Site::on_plane(DVec2::new(point.x, point.z)),
    })
}

impl Lookup<'_> {
    fn height(&self) -> f64 {
        let level = (self.footprint as u64).ilog2() as usize;
        self.data
            .at(&self.source.placement.grid, self.pixel, level, self.kernel)
    }

    fn own(&self, spectrum: &Spectrum) -> DVec4 {
        self.with(self.height(), self.ruggedness(spectrum))
    }

    fn ruggedness(&self, spectrum: &Spectrum) -> f64 {
        let placement = &self.source.placement;
        ruggedness(
            self.data.roughness(&placement.grid, self.pixel),
            placement.spacing(),
            spectrum,
        )
    }

    /// That of the whole raster, at the scale where it is smoothest. Invented land looks rougher than it measures.
    fn least_ruggedness(&self, spectrum: &Spectrum) -> f64 {
        let spacing = self.source.placement.spacing();
        let of_level =
            |(level, &roughness): (u32, &f32)| ruggedness(roughness, spacing * f64::from(1 << level), spectrum);
        (0..)
            .zip(&self.data.roughness_by_level)
            .map(of_level)
            .reduce(f64::min)
            .unwrap_or(0.0)
    }

    fn with(&self, height: f64, ruggedness: f64) -> DVec4 {
        let elevation = Elevation {
            height,
            spacing: self.source.placement.spacing(),
            ruggedness,
            coverage: 1.0,
        };
        elevation.pack()
    }

    /// Outside the raster. Its own land goes on for a while, ever more blurred, and gives way to `under`.
    fn extended(&self, under: DVec4, spectrum: &Spectrum) -> DVec4 {
        let Source {
            placement, transition, ..
        } = self.source;
        let grid = &placement.grid;
        let distance = self.distance.metres.max(0.0);
        let spacing = under.y.min(placement.spacing() + distance);
        if distance >= *transition {
            return under.with_y(spacing);
        }
        let samples = self.distance.samples.max(0.0);
        let width = f64::from(grid.size.min_element());
        let height = |pixel: DVec2, blur: f64| {
            self.data
                .blurred(grid, placement.clamped(pixel), blur.max(self.footprint), self.kernel)
        };
        let mut near = height(self.pixel, 1.0 + samples / 2.0);
        let faded = smoothstep(samples / (CONTINUED_SHARE * width));
        if faded < 1.0 {
            let distance_at = |pixel: DVec2| {
                placement
                    .distance_with(self.data.outline.as_ref(), pixel, placement.distance(pixel))
                    .samples
                    .max(0.0)
            };
            let continued = continued(self.pixel, width, TREND_SHARE, distance_at, height);
            near += (continued - near) * (1.0 - faded);
        }
        // The edge's own roughness would run outward in stripes.
        let at_edge = self.ruggedness(spectrum);
        let ruggedness =
            at_edge + (self.least_ruggedness(spectrum) - at_edge) * smoothstep(samples / ROUGHNESS_SAMPLES);
        let near = self.with(near, ruggedness);
        near.lerp(under, smoothstep(distance / transition)).with_y(spacing)
    }
}

impl Mosaic<HeightPyramid> {
    /// The lowest and the highest, of its primary rasters.
    pub fn range(&self) -> Option<[f64; 2]> {
        let ranges = self.primaries().filter_map(|source| source.data.get());
        let ranges = ranges.map(|data| [data.lowest, data.highest].map(f64::from));
        ranges.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }
}
