//! Joins a TIFF's chunks into rows, and applies its mask.

use rayon::prelude::*;

use super::{chunk::Chunk, layout::Layout};
use crate::import::{Result, raster::RowSink};

/// One image's rows. They are read from the top, and one row of chunks is held at a time.
pub struct Rows<'a> {
    file: &'a [u8],
    layout: &'a Layout,
    sparse_value: f64,
    /// By plane. Only those that are asked for are decoded.
    planes: Vec<ChunkRow>,
}

#[derive(Default)]
struct ChunkRow {
    index: Option<u32>,
    chunks: Vec<Chunk>,
}

/// Gives `sink` the first `wanted_bands`, with NaN wherever the alpha band or `mask` is 0.
pub fn decode(mut image: Rows<'_>, mut mask: Option<Rows<'_>>, wanted_bands: usize, sink: RowSink<'_>) -> Result<()> {
    let layout = image.layout;
    let mut row = vec![0.0; layout.size.x as usize * wanted_bands];
    let mut coverage = vec![0.0; layout.size.x as usize];
    for y in 0..layout.size.y {
        for band in 0..wanted_bands {
            image.read(y, band, row[band..].iter_mut().step_by(wanted_bands))?;
        }
        if let Some(mask) = &mut mask {
            mask.read(y, 0, coverage.iter_mut())?;
            cut_out(&mut row, &coverage);
        } else if let Some(band) = layout.alpha_band {
            image.read(y, band, coverage.iter_mut())?;
            cut_out(&mut row, &coverage);
        }
        sink(&mut row)?;
    }
    Ok(())
}

fn cut_out(row: &mut [f64], coverage: &[f64]) {
    let bands = row.len() / coverage.len();
    for (pixel, &covered) in row.chunks_exact_mut(bands).zip(coverage) {
        if covered == 0.0 {
            pixel.fill(f64::NAN);
        }
    }
}

impl<'a> Rows<'a> {
    pub fn new(file: &'a [u8], layout: &'a Layout, sparse_value: f64) -> Self {
        Self {
            file,
            layout,
            sparse_value,
            planes: (0..layout.bands).map(|_| ChunkRow::default()).collect(),
        }
    }

    /// Fills `values` with one band of row `y`.
    fn read<'v>(&mut self, y: u32, band: usize, mut values: impl Iterator<Item = &'v mut f64>) -> Result<()> {
        let layout = self.layout;
        let plane = if layout.is_planar { band } else { 0 };
        let index = y / layout.chunk_size.y;
        if self.planes[plane].index != Some(index) {
            self.planes[plane] = self.decode_chunk_row(plane, index)?;
        }
        let line = (y % layout.chunk_size.y) as usize;
        for chunk in &self.planes[plane].chunks {
            for (x, value) in (0..layout.chunk_size.x as usize).zip(&mut values) {
                *value = chunk.sample(layout, line, x, band - plane);
            }
        }
        Ok(())
    }

    fn decode_chunk_row(&self, plane: usize, index: u32) -> Result<ChunkRow> {
        let layout = self.layout;
        let counts = layout.chunk_counts().as_usizevec2();
        let first = (plane * counts.y + index as usize) * counts.x;
        let ranges = layout
            .chunks
            .get(first..first + counts.x)
            .ok_or("it has too few strips or tiles")?;
        let lines = layout.chunk_size.y.min(layout.size.y - index * layout.chunk_size.y);
        // The results are gathered in order, so that the same fault is reported on every run.
        let chunks: Vec<Result<Chunk>> = ranges
            .par_iter()
            .map(|range| match &self.file[range.clone()] {
                [] => Ok(Chunk::Sparse(self.sparse_value)),
                data => Chunk::decode(data, layout, lines as usize),
            })
            .collect();
        Ok(ChunkRow {
            index: Some(index),
            chunks: chunks.into_iter().collect::<Result<_>>()?,
        })
    }
}
