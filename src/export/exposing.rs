//! Renders a frame's layers, exposes each, and mixes them.

use std::ops::Range;

use glam::{UVec2, Vec2, Vec4};

use super::stitch::Stitcher;
use crate::{
    base::{
        color::{linear_from_srgb, luminance},
        digest::{self, Digest},
        error::Result,
        picture::{Grid, Picture},
    },
    develop::{Exposure, grading::Exposed, mask_circle},
    render::{Aov, Aovs, DrawCounts, Renderer},
    scene::{
        composite::{Composite, Layer},
        viewing::FilmView,
    },
    snapshot::{
        artwork::Artwork,
        sampling::{self, Sample},
    },
};

const MIDDLE_GREY: f64 = 0.18;
const MAX_AUTOMATIC_STOPS: f64 = 24.0;

/// The pixels that the meter counts, from the darkest. It leaves out shadows, and the lights themselves.
const METERED_SHARE: Range<f64> = 0.3..0.95;

/// The one layer of a frame that the renderer can draw in one go, as most can.
pub fn sole_layer<'a, 'b>(composite: &'a Composite<'b>) -> Option<&'a Layer<'b>> {
    let [layer] = &composite.layers[..] else { return None };
    let view = layer.view();
    (view.layout(layer.frame).is_plain() && view.plate(layer.frame).is_none()).then_some(layer)
}

/// For automatic exposure, it may render a few tiny drafts.
pub fn exposure_of(renderer: &mut Renderer, layer: &Layer<'_>) -> Result<Exposure> {
    let view = layer.view();
    let mut stops = 0.0;
    for metered in view.metered(layer.frame) {
        let reading = view.film.meter.stops.get_or_make(metered.key(), Default::default);
        if reading.get().is_none() {
            let pending = renderer.render(&metered.view.settings, None, |sample| {
                metered.view.snapshot(metered.frame, sample)
            })?;
            _ = reading.set(stops_to_middle_grey(&pending.wait()?));
        }
        stops += metered.weight * reading.get().expect("it was just measured");
    }
    Ok(view.exposure(layer.frame, layer.fade * stops.exp2()))
}

/// By the geometric mean, of the pixels that have any light: the black of space does not count.
fn stops_to_middle_grey(light: &Picture) -> f64 {
    let brightnesses = light.pixels.iter().map(|pixel| f64::from(luminance(pixel.truncate())));
    let mut stops: Vec<f64> = brightnesses
        .map(|nits| (MIDDLE_GREY / nits).log2())
        .filter(|&stops| stops < MAX_AUTOMATIC_STOPS)
        .collect();
    stops.sort_by(|a, b| b.total_cmp(a));
    let count = stops.len() as f64;
    let counted = &stops[(METERED_SHARE.start * count) as usize..(METERED_SHARE.end * count).ceil() as usize];
    (counted.iter().sum::<f64>() / counted.len().max(1) as f64).max(-MAX_AUTOMATIC_STOPS)
}

/// Gives nothing once it is no longer wanted. The counts are the last face's of the last layer.
pub fn expose(
    renderer: &mut Renderer,
    composite: &Composite<'_>,
    is_wanted: &dyn Fn() -> bool,
) -> Result<Option<(Exposed, DrawCounts)>> {
    let size = composite.settings.size;
    let mut mixed = Exposed {
        light: Grid::filled(size, Vec4::ZERO),
        plate: None,
    };
    let mut counts = DrawCounts::default();
    for layer in &composite.layers {
        let view = layer.view();
        let exposure = exposure_of(renderer, layer)?;
        let Some(mut light) = render_faces(renderer, &view, layer.frame, is_wanted, &mut counts)? else {
            return Ok(None);
        };
        let layout = view.layout(layer.frame);
        exposure.apply(&mut light, layout);
        mask_circle(&mut light, layout, composite.settings.transparent, 1.0);
        if let Some(artwork) = view.plate(layer.frame) {
            let eye = plate_picture(artwork, layout.eye_size(size), layer.fade as f32);
            let mut plate = Grid::filled(size, Vec4::ZERO);
            layout
                .eye_corners(size)
                .into_iter()
                .for_each(|corner| plate.paste(&eye, corner));
            let showing = Grid::from_fn(size, |x, y| plate.at(x, y) * (1.0 - light.at(x, y).w).max(0.0));
            add_scaled(
                mixed.plate.get_or_insert_with(|| Grid::filled(size, Vec4::ZERO)),
                &showing,
                layer.weight,
            );
        }
        add_scaled(&mut mixed.light, &light, layer.weight);
    }
    Ok(Some((mixed, counts)))
}

fn add_scaled(sum: &mut Picture, added: &Picture, weight: f64) {
    for (sum, &added) in sum.pixels.iter_mut().zip(&added.pixels) {
        *sum += added * weight as f32;
    }
}

/// It covers the picture, and what overhangs is cut off evenly. It is opaque and linear.
fn plate_picture(artwork: &Artwork, size: UVec2, fade: f32) -> Picture {
    let proportions = Vec2::new(artwork.aspect(), 1.0);
    let extent = (proportions * (size.as_vec2() / proportions).max_element()).round();
    let drawn = artwork.draw(size, ((size.as_vec2() - extent) / 2.0).round(), extent);
    Grid::from_fn(size, |x, y| {
        (drawn.at(x, y).truncate().map(linear_from_srgb) * fade).extend(1.0)
    })
}

/// One for each face, or else the view itself.
fn views_of<'a>(view: &FilmView<'a>, frame: u32) -> Vec<FilmView<'a>> {
    let faces = view.faces(frame);
    if faces.is_empty() {
        vec![*view]
    } else {
        faces.into_iter().map(|face| view.through(face)).collect()
    }
}

/// In nits.
fn render_faces(
    renderer: &mut Renderer,
    view: &FilmView<'_>,
    frame: u32,
    is_wanted: &dyn Fn() -> bool,
    counts: &mut DrawCounts,
) -> Result<Option<Picture>> {
    let mut pictures = Vec::new();
    for part in views_of(view, frame) {
        let Some(pending) = renderer.render_while(&part.settings, |sample| part.snapshot(frame, sample), is_wanted)?
        else {
            return Ok(None);
        };
        *counts = pending.counts;
        pictures.push(pending.wait()?);
    }
    let layout = view.layout(frame);
    if layout.is_plain() {
        return Ok(pictures.pop());
    }
    Ok(Some(
        Stitcher::new(&view.faces(frame), layout, view.settings.size).light(&pictures),
    ))
}

pub fn render_aovs(renderer: &mut Renderer, layer: &Layer<'_>, wanted: &[Aov]) -> Result<Aovs> {
    if wanted.is_empty() {
        return Ok(Aovs::default());
    }
    let view = layer.view();
    let frame = layer.frame;
    let render = |part: &FilmView<'_>| {
        renderer.render_aovs(
            &part.settings,
            wanted,
            |sample| part.snapshot(frame, sample),
            || part.aov_snapshots(frame),
        )
    };
    let mut faces: Vec<Aovs> = views_of(&view, frame).iter().map(render).collect::<Result<_>>()?;
    let layout = view.layout(frame);
    if layout.is_plain() {
        return Ok(faces.remove(0));
    }
    Ok(Stitcher::new(&view.faces(frame), layout, view.settings.size).aovs(&faces))
}

/// Covers all that this file reads of a frame. Whatever it missed, an edit would leave stale.
pub fn light_digest(composite: &Composite<'_>, has_aovs: bool) -> Digest {
    fn add(hasher: &mut blake3::Hasher, value: &impl serde::Serialize) {
        hasher.update(digest::of_data(value).as_bytes());
    }
    let mut hasher = blake3::Hasher::new();
    for layer in &composite.layers {
        let view = layer.view();
        let frame = layer.frame;
        let plate = view.plate(frame).map(|plate| (plate, layer.fade));
        let transparent = composite.settings.transparent;
        add(
            &mut hasher,
            &(
                layer.weight,
                view.settings,
                transparent,
                view.exposure(frame, layer.fade),
                view.layout(frame),
                plate,
            ),
        );
        for metered in view.metered(frame) {
            let seen = || {
                digest::of_data(&(
                    metered.view.settings,
                    metered.view.snapshot(metered.frame, &Sample::CENTRE),
                ))
            };
            add(
                &mut hasher,
                &(metered.weight, view.film.meter.digests.get_or_make(metered.key(), seen)),
            );
        }
        for part in views_of(&view, frame) {
            for sample in sampling::samples(view.settings.samples)
                .into_iter()
                .chain(Sample::FOR_WHOLE_FRAME)
            {
                add(&mut hasher, &part.snapshot(frame, &sample));
            }
            if has_aovs {
                add(&mut hasher, &part.aov_snapshots(frame));
            }
        }
    }
    hasher.finalize()
}
