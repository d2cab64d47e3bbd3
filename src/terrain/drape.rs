//! The picture that lies on the land, at every scale. A large one is decoded once, into a file that is paged in.

use std::ops::Deref;

use glam::{DVec2, IVec2, UVec2, Vec3, Vec4};

use super::{
    cache,
    noise::{cell_of, smoothstep},
};
use crate::{
    color::srgb_from_linear,
    digest::Digest,
    import::{
        Result,
        raster::{Format, Raster},
    },
};

/// A smaller picture decodes faster than it is worth keeping.
const CACHED_FROM_PIXELS: u64 = 1 << 20;

pub struct Drape {
    /// Each level's rows in turn, eight bits a band, and then a byte that is 1 if any pixel has colour.
    bytes: Box<dyn Deref<Target = [u8]> + Send + Sync>,
    /// Each level's size, and where it starts.
    levels: Vec<(UVec2, usize)>,
    bands: usize,
    /// Whether 0 in every band means no data. Real pixels are then 1 at least.
    has_gaps: bool,
    /// A place on the land lies at place × scale + offset among the pixels.
    scale: DVec2,
    offset: DVec2,
    pub is_grey: bool,
}

impl Drape {
    /// `key` names the raster's bytes.
    pub fn new(mut raster: Raster, key: &Digest, [scale, offset]: [DVec2; 2]) -> Result<Self> {
        // HiRISE fills the margins of its maps with 0, and says so only in the label.
        if raster.format == Format::Jpeg2000 && raster.scale.map().is_some() && raster.missing.is_empty() {
            raster.missing.push(0.0);
        }
        let bands = if raster.bands >= 3 { 3 } else { 1 };
        let has_gaps = !raster.missing.is_empty()
            || raster.white.is_none()
            || raster.format == Format::Picture && raster.bands.is_multiple_of(2);
        let sizes = std::iter::successors(Some(raster.size), |size| (*size != UVec2::ONE).then(|| (size + 1) / 2));
        let mut length = 0;
        let levels: Vec<_> = sizes
            .map(|size| {
                (size, {
                    let start = length;
                    length += size.x as usize * size.y as usize * bands;
                    start
                })
            })
            .collect();
        let bytes: Box<dyn Deref<Target = [u8]> + Send + Sync> =
            if raster.size.as_u64vec2().element_product() >= CACHED_FROM_PIXELS {
                Box::new(cache::get_or_build(key, |write| build(raster, bands, has_gaps, write))?)
            } else {
                let mut bytes = Vec::new();
                build(raster, bands, has_gaps, &mut |part| {
                    bytes.extend(part);
                    Ok(())
                })?;
                Box::new(bytes)
            };
        Ok(Self {
            is_grey: bytes[length] == 0,
            bytes,
            levels,
            bands,
            has_gaps,
            scale,
            offset,
        })
    }

    /// The side of a pixel, in the land's samples.
    pub fn pixel(&self) -> f64 {
        1.0 / self.scale.max_element()
    }

    /// sRGB, for sampling `footprint` of the land's samples apart. Where there is no picture, the colour of what is
    /// near fades into the mean.
    pub fn at(&self, place: DVec2, footprint: f64) -> Vec3 {
        let pixel = place * self.scale + self.offset;
        let outside = (pixel - pixel.clamp(DVec2::splat(-0.5), self.levels[0].0.as_dvec2() - 0.5)).length();
        let level = (footprint * self.scale.max_element())
            .max(outside / 2.0 + 1.0)
            .log2()
            .min(self.levels.len() as f64 - 1.0);
        // Blending two levels hides the steps of a blur that grows with distance.
        let mut share = if outside > 0.0 { 1.0 - level.fract() as f32 } else { 1.0 };
        let mut sum = Vec4::ZERO;
        for level in (level + if outside > 0.0 { 0.0 } else { 0.25 }) as usize..self.levels.len() {
            let found = self.bilinear(pixel, level);
            if found.w > 0.0 {
                sum += found / found.w * smoothstep(0.0, 1.0, found.w) * share * (1.0 - sum.w);
            }
            if sum.w > 0.999 {
                break;
            }
            share = 1.0;
        }
        if sum.w > 0.0 {
            sum.truncate() / sum.w
        } else {
            Vec3::splat(0.5)
        }
    }

    /// Premultiplied by the share that has data.
    fn bilinear(&self, pixel: DVec2, level: usize) -> Vec4 {
        let (size, start) = self.levels[level];
        let ([x, y], within) =
            cell_of(((pixel + 0.5) / f64::from(1 << level) - 0.5).clamp(DVec2::ZERO, (size - 1).as_dvec2()));
        let texel = |right: i32, down: i32| {
            let at = IVec2::new(x as i32 + right, y as i32 + down).as_uvec2().min(size - 1);
            let bands =
                &self.bytes[start + (at.y as usize * size.x as usize + at.x as usize) * self.bands..][..self.bands];
            let color = Vec3::new(
                bands[0].into(),
                bands[self.bands / 2].into(),
                bands[self.bands - 1].into(),
            ) / 255.0;
            color.extend(f32::from(!self.has_gaps || color != Vec3::ZERO))
        };
        texel(0, 0)
            .lerp(texel(1, 0), within.x)
            .lerp(texel(0, 1).lerp(texel(1, 1), within.x), within.y)
    }
}

/// Streams the first level through, and holds only the second in memory.
fn build(raster: Raster, bands: usize, has_gaps: bool, write: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let (mut size, white, gain, offset) = (raster.size, raster.white, raster.gain, raster.offset);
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
