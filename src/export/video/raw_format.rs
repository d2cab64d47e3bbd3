//! The uncompressed frames that are piped to ffmpeg.

use glam::UVec2;

use crate::{
    base::picture::Grid,
    develop::Display,
    export::{codec::Codec, manifest::Manifest},
};

/// Always RGBA, with straight alpha.
#[derive(Clone, Copy)]
pub struct RawFormat {
    /// The film's size, padded as the codec needs.
    pub size: UVec2,
    /// Without it, the picture is laid over black.
    pub keeps_alpha: bool,
    is_16_bit: bool,
}

impl RawFormat {
    pub fn new(manifest: &Manifest, codec: Codec) -> Self {
        let mut size = UVec2::from(manifest.size);
        if codec.needs_even_sides() {
            size = size.map(|side| side.next_multiple_of(2));
        }
        Self {
            size,
            keeps_alpha: manifest.transparent && codec.keeps_alpha(),
            is_16_bit: codec == Codec::Prores && manifest.format.has_more_than_8_bits(),
        }
    }

    /// As ffmpeg names it.
    pub fn pixel_format(self) -> &'static str {
        if self.is_16_bit { "rgba64le" } else { "rgba" }
    }

    pub fn bytes(self, mut picture: Display) -> Vec<u8> {
        if !self.keeps_alpha {
            picture = picture.over_black();
        }
        if self.is_16_bit {
            self.padded_bytes(picture.to_16_bits())
        } else {
            self.padded_bytes(picture.to_8_bits())
        }
    }

    /// Repeating the last row or column leaves no dark edge.
    fn padded_bytes<T: bytemuck::Pod + Send + Sync>(self, mut grid: Grid<T>) -> Vec<u8> {
        if grid.size != self.size {
            grid = Grid::from_fn(self.size, |x, y| grid.clamped(x as i32, y as i32));
        }
        bytemuck::cast_slice(&grid.pixels).to_vec()
    }
}
