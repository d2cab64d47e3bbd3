//! Writes a raster's mip levels, in the layout that `Drape` reads.

use glam::UVec2;

use super::stretch::Stretch;
use crate::import::{Result, raster::Raster, raster_cache::ByteSink};

/// How far a grey pixel's bands may differ, since JPEG's rounding leaves a trace of colour.
const GREY_TOLERANCE: u8 = 2;

/// A texel has one byte a band.
#[derive(Clone, Copy)]
pub struct TexelFormat {
    /// 1 for grey, or 3 for RGB.
    pub bands: usize,
    /// Whether 0 stands for no data. Every real sample is then at least 1.
    pub has_gaps: bool,
}

impl TexelFormat {
    pub fn of(raster: &Raster) -> Self {
        let may_hold_nan = raster.full_scale.is_none();
        Self {
            bands: if raster.bands >= 3 { 3 } else { 1 },
            has_gaps: !raster.no_data.is_empty() || may_hold_nan || raster.has_mask,
        }
    }

    /// Adds to `halved` the next level of `rows`. An odd last row or column is counted twice.
    fn downsample(self, rows: &[u8], width: u32, halved: &mut Vec<u8>) {
        let bands = self.bands;
        let row_length = width as usize * bands;
        for row_pair in rows.chunks(2 * row_length) {
            let upper_row = &row_pair[..row_length];
            let lower_row = &row_pair[row_pair.len() - row_length..];
            for (upper, lower) in upper_row.chunks(2 * bands).zip(lower_row.chunks(2 * bands)) {
                for left in 0..bands {
                    let right = upper.len() - bands + left;
                    halved.push(self.mean([upper[left], upper[right], lower[left], lower[right]]));
                }
            }
        }
    }

    /// Of those that have data.
    fn mean(self, samples: [u8; 4]) -> u8 {
        let count = if self.has_gaps {
            samples.iter().filter(|&&sample| sample > 0).count().max(1) as u32
        } else {
            4
        };
        let sum: u32 = samples.into_iter().map(u32::from).sum();
        let floor = sum / count;
        // Rounding ties to even keeps the levels from growing brighter one by one.
        let rounds_up = 2 * (sum % count) + floor % 2 > count;
        (floor + u32::from(rounds_up)) as u8
    }
}

/// Streams the first level through, so that the largest held in memory is the second.
pub fn build(raster: Raster, format: TexelFormat, stretch: Stretch, sink: ByteSink<'_>) -> Result<()> {
    let mut size = raster.size;
    let mut has_color = false;
    let mut row_pair = Vec::new();
    let mut level = Vec::new();
    raster.read(format.bands, |row| {
        let row_start = row_pair.len();
        for pixel in row.chunks_exact(format.bands) {
            let has_data = pixel.iter().any(|value| !value.is_nan());
            let least = u8::from(format.has_gaps && has_data);
            row_pair.extend(pixel.iter().map(|&value| stretch.to_srgb8(value).max(least)));
        }
        let texels = &row_pair[row_start..];
        has_color = has_color || texels.chunks_exact(format.bands).any(is_colored);
        sink(texels)?;
        if row_start > 0 {
            format.downsample(&row_pair, size.x, &mut level);
            row_pair.clear();
        }
        Ok(())
    })?;
    // An odd height leaves one row over.
    format.downsample(&row_pair, size.x, &mut level);

    while size != UVec2::ONE {
        size = (size + 1) / 2;
        sink(&level)?;
        let finer = std::mem::take(&mut level);
        format.downsample(&finer, size.x, &mut level);
    }
    sink(&[has_color.into()])
}

fn is_colored(texel: &[u8]) -> bool {
    texel
        .windows(2)
        .any(|bands| bands[0].abs_diff(bands[1]) > GREY_TOLERANCE)
}
