//! Samples that are stored plainly, in tiles of one size.

use glam::UVec2;

use super::{Raster, RowSink, sample_type::SampleType};
use crate::import::Result;

/// What each band has in one piece.
#[derive(Clone, Copy)]
pub enum Interleave {
    Band,
    Line,
    Pixel,
}

#[derive(Clone, Copy)]
pub struct Layout {
    /// In bytes, from 0.
    pub start: u64,
    pub size: UVec2,
    pub bands: usize,
    pub interleave: Interleave,
    /// The image's own size, if it is not tiled. The tiles at its edges are padded.
    pub tile_size: UVec2,
    pub sample_type: SampleType,
}

impl Layout {
    /// `bytes` are the content of the file `name`.
    pub fn open(self, name: &str, bytes: Vec<u8>) -> Result<Raster> {
        let Self {
            size,
            bands,
            tile_size,
            sample_type,
            ..
        } = self;
        if tile_size.min_element() == 0 {
            return Err("it has no samples".into());
        }
        let padded = |axis: usize| u128::from(size[axis]).next_multiple_of(tile_size[axis].into());
        let band_bytes = padded(0) * padded(1) * sample_type.bytes as u128;
        check_length(name, bytes.len(), self.start, band_bytes * bands as u128)?;

        // How many samples of one band lie together.
        let run = match self.interleave {
            Interleave::Band => (padded(0) * padded(1)) as usize,
            Interleave::Line => tile_size.x as usize,
            Interleave::Pixel => 1,
        };
        let decoder = move |wanted_bands: usize, sink: RowSink<'_>| {
            let mut row = vec![0.0; size.x as usize * wanted_bands];
            for y in 0..size.y {
                for band in 0..wanted_bands {
                    for (x, value) in (0..).zip(row[band..].iter_mut().step_by(wanted_bands)) {
                        let index = self.index_of(UVec2::new(x, y));
                        let index = index / run * run * bands + band * run + index % run;
                        *value = sample_type.read(&bytes[self.start as usize + index * sample_type.bytes..]);
                    }
                }
                sink(&mut row)?;
            }
            Ok(())
        };
        Raster::new(size, bands, sample_type.full_scale(), Box::new(decoder))
    }

    /// Among the samples of one band.
    fn index_of(&self, place: UVec2) -> usize {
        let tiles_across = self.size.x.div_ceil(self.tile_size.x) as usize;
        let tile_size = self.tile_size.as_usizevec2();
        let tile = (place / self.tile_size).as_usizevec2();
        let within = (place % self.tile_size).as_usizevec2();
        ((tile.y * tiles_across + tile.x) * tile_size.y + within.y) * tile_size.x + within.x
    }
}

pub fn check_length(name: &str, file_length: usize, start: u64, image_length: u128) -> Result<()> {
    if start >= file_length as u64 {
        return Err(format!(
            "no data: {name} ends after {file_length} bytes, before the image at byte {}",
            start.saturating_add(1)
        ));
    }
    let needed = u128::from(start) + image_length;
    if (file_length as u128) < needed {
        return Err(format!(
            "truncated: {name} has {file_length} of the {needed} bytes that the label needs"
        ));
    }
    Ok(())
}
