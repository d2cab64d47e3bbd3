//! Decodes a raster into the mip levels of a `Drape`. A large one is decoded once, into a file that is paged in.

mod cache;

use glam::{DVec2, UVec2};

use super::{Result, raster::Raster};
use crate::{
    base::{color::srgb_from_linear, digest::Digest},
    terrain::drape::{Bytes, Drape},
};

/// A smaller picture decodes faster than it is worth keeping.
const CACHED_FROM_PIXELS: u64 = 1 << 20;

/// `key` names the raster's bytes.
pub fn load(mut raster: Raster, key: &Digest, placement: [DVec2; 2]) -> Result<Drape> {
    // HiRISE fills the margins of its maps with 0, and says so only in the label.
    if raster.pads_maps_with_zero && raster.georeference.transform().is_some() && raster.no_data.is_empty() {
        raster.no_data.push(0.0);
    }
    let size = raster.size;
    let bands = if raster.bands >= 3 { 3 } else { 1 };
    let has_gaps = !raster.no_data.is_empty()
        || raster.full_scale.is_none()
        || raster.is_picture && raster.bands.is_multiple_of(2);
    let bytes: Bytes = if size.as_u64vec2().element_product() >= CACHED_FROM_PIXELS {
        Box::new(cache::get_or_build(key, |write| build(raster, bands, has_gaps, write))?)
    } else {
        let mut bytes = Vec::new();
        build(raster, bands, has_gaps, &mut |part| {
            bytes.extend(part);
            Ok(())
        })?;
        Box::new(bytes)
    };
    Ok(Drape::new(bytes, size, bands, has_gaps, placement))
}

/// Streams the first level through, and holds only the second in memory.
fn build(raster: Raster, bands: usize, has_gaps: bool, write: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let (mut size, white, gain, offset) = (raster.size, raster.full_scale, raster.gain, raster.offset);
    let (mut level, mut pair, mut has_color) = (Vec::new(), Vec::new(), false);
    let row_length = |size: UVec2| size.x as usize * bands;
    // Whole numbers are shades as they are shown. Floats are reflectance.
    let shade = |value: f64| {
        white.map_or_else(
            || srgb_from_linear((value * gain + offset) as f32),
            |white| (value / white) as f32,
        )
    };
    raster.read(bands, |row| {
        let start = pair.len();
        for pixel in row.chunks_exact(bands) {
            let least = u8::from(has_gaps && pixel.iter().any(|value| !value.is_nan()));
            pair.extend(
                pixel
                    .iter()
                    .map(|&value| ((shade(value) * 255.0 + 0.5) as u8).max(least)),
            );
            // JPEG's rounding leaves a trace of colour in a grey picture.
            has_color |= bands == 3
                && pair[pair.len() - 3..]
                    .windows(2)
                    .any(|two: &[u8]| two[0].abs_diff(two[1]) > 2);
        }
        write(&pair[start..])?;
        if start > 0 {
            halve(&pair, row_length(size), bands, has_gaps, &mut level);
            pair.clear();
        }
        Ok(())
    })?;
    halve(&pair, row_length(size), bands, has_gaps, &mut level);
    while size != UVec2::ONE {
        size = (size + 1) / 2;
        write(&level)?;
        halve(
            &std::mem::take(&mut level),
            row_length(size),
            bands,
            has_gaps,
            &mut level,
        );
    }
    write(&[has_color.into()])
}

/// Adds to `into` the means of the pixels with data in each 2×2.
fn halve(rows: &[u8], row_length: usize, bands: usize, has_gaps: bool, into: &mut Vec<u8>) {
    for pair in rows.chunks(2 * row_length) {
        let (upper, lower) = (&pair[..row_length], &pair[pair.len() - row_length..]);
        for (upper, lower) in upper.chunks(2 * bands).zip(lower.chunks(2 * bands)) {
            into.extend((0..bands).map(|band| {
                let right = upper.len() - bands + band;
                let parts = [upper[band], upper[right], lower[band], lower[right]].map(u32::from);
                let count = if has_gaps {
                    parts.iter().filter(|&&part| part > 0).count().max(1) as u32
                } else {
                    4
                };
                // Rounding ties to even keeps the levels from growing brighter one by one.
                let (mean, rest) = (parts.iter().sum::<u32>() / count, parts.iter().sum::<u32>() % count);
                (mean + u32::from(2 * rest + mean % 2 > count)) as u8
            }));
        }
    }
}
