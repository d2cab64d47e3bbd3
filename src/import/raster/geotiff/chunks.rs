//! Decodes a TIFF's strips or tiles, together called chunks, into rows.

use glam::UVec2;
use tiff::decoder::{ChunkType, DecodingResult};

use super::{Tiff, explain};
use crate::import::{Result, raster::RowSink};

/// Of one row of chunks, which is held in memory whole.
const MAX_SAMPLES_AT_ONCE: u64 = 1 << 28;

#[derive(Clone, Copy)]
pub struct Layout {
    pub size: UVec2,
    pub bands: usize,
    /// Whether each band has chunks of its own. Otherwise each chunk interleaves all of them.
    pub is_planar: bool,
}

struct Chunk {
    left: usize,
    width: usize,
    first_band: usize,
    bands: usize,
    samples: DecodingResult,
}

pub fn decode(mut tiff: Tiff, layout: Layout, wanted_bands: usize, sink: RowSink<'_>) -> Result<()> {
    let size = layout.size;
    let chunk_size = UVec2::from(tiff.chunk_dimensions()).min(size).max(UVec2::ONE);
    if u64::from(size.x) * u64::from(chunk_size.y) * layout.bands as u64 > MAX_SAMPLES_AT_ONCE {
        let shape = match tiff.get_chunk_type() {
            ChunkType::Strip => "strips",
            ChunkType::Tile => "tiles",
        };
        return Err(format!(
            "its {shape} are too large to decode; save it with smaller ones, as with `gdal_translate -co TILED=YES`"
        ));
    }
    let mut row = vec![0.0; size.x as usize * wanted_bands];
    for chunk_row in 0..size.y.div_ceil(chunk_size.y) {
        let chunks = read_chunk_row(&mut tiff, layout, chunk_size, chunk_row, wanted_bands)?;
        let height = chunk_size.y.min(size.y - chunk_row * chunk_size.y);
        for line in 0..height as usize {
            for chunk in &chunks {
                chunk.copy_line(line, wanted_bands, &mut row)?;
            }
            sink(&mut row)?;
        }
    }
    Ok(())
}

fn read_chunk_row(
    tiff: &mut Tiff,
    layout: Layout,
    chunk_size: UVec2,
    chunk_row: u32,
    wanted_bands: usize,
) -> Result<Vec<Chunk>> {
    let chunks_across = layout.size.x.div_ceil(chunk_size.x);
    let chunks_down = layout.size.y.div_ceil(chunk_size.y);
    let planes = if layout.is_planar { wanted_bands as u32 } else { 1 };
    let mut chunks = Vec::new();
    for plane in 0..planes {
        for column in 0..chunks_across {
            let index = (plane * chunks_down + chunk_row) * chunks_across + column;
            let left = column * chunk_size.x;
            chunks.push(Chunk {
                left: left as usize,
                width: chunk_size.x.min(layout.size.x - left) as usize,
                first_band: plane as usize,
                bands: if layout.is_planar { 1 } else { layout.bands },
                samples: tiff.read_chunk(index).map_err(explain)?,
            });
        }
    }
    Ok(chunks)
}

impl Chunk {
    fn copy_line(&self, line: usize, wanted_bands: usize, row: &mut [f64]) -> Result<()> {
        for x in 0..self.width {
            for band in 0..self.bands.min(wanted_bands) {
                let value = self.sample((line * self.width + x) * self.bands + band);
                let place = (self.left + x) * wanted_bands + self.first_band + band;
                row[place] = value.ok_or("a strip or tile is too short")?;
            }
        }
        Ok(())
    }

    fn sample(&self, index: usize) -> Option<f64> {
        macro_rules! any_of {
            ($($kind:ident),*) => {
                match &self.samples {
                    DecodingResult::F16(values) => values.get(index).map(|value| value.to_f64()),
                    DecodingResult::F64(values) => values.get(index).copied(),
                    $(DecodingResult::$kind(values) => values.get(index).map(|&value| value as f64),)*
                }
            };
        }
        any_of!(U8, U16, U32, U64, I8, I16, I32, I64, F32)
    }
}
