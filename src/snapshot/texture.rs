//! A material's picture. A large one stays on disk, as a frame seldom sees its finest texels.

use glam::UVec2;
use serde::Serialize;

use crate::{
    anim::noise::mixed,
    base::{
        cache::PagedBytes,
        digest::{self, Digest},
        picture::Grid,
    },
};

/// A picture with more texels is large.
const MAX_SMALL_TEXELS: usize = 2 << 20;

const MAX_THUMBNAIL_SIDE: u32 = 512;

/// Eight-bit RGBA, with straight alpha.
type Texel = [u8; 4];

/// The digest stands for the texels.
#[derive(Debug, Serialize)]
pub struct Texture {
    pub digest: Digest,
    pub has_alpha: bool,
    #[serde(skip)]
    pub size: UVec2,
    #[serde(skip)]
    storage: Storage,
    /// Only a large one has this. It is for rays that are averaged, which would otherwise read every page.
    #[serde(skip)]
    pub thumbnail: Option<Grid<Texel>>,
    /// Why it stands in for a step of a sequence. A frame that has such a texture is not rendered.
    #[serde(skip)]
    pub fault: Option<String>,
}

#[derive(Debug)]
enum Storage {
    Memory(Vec<Texel>),
    Disk(PagedBytes),
}

impl Texture {
    /// It stays in memory, whatever its size.
    pub fn new(texels: Grid<Texel>) -> Self {
        let digest = digest::of_parts(&[bytemuck::bytes_of(&texels.size), texels.pixels.as_flattened()]);
        Self {
            digest,
            has_alpha: texels.pixels.iter().any(|texel| texel[3] < u8::MAX),
            size: texels.size,
            storage: Storage::Memory(texels.pixels),
            thumbnail: None,
            fault: None,
        }
    }

    pub fn unreadable(fault: String) -> Self {
        Self {
            digest: digest::of_parts(&[fault.as_bytes()]),
            fault: Some(fault),
            ..Self::new(Grid::filled(UVec2::ONE, [0; 4]))
        }
    }

    /// For one that lasts the whole film. If it is large, it goes to disk where there is room.
    pub fn imported(texels: Grid<Texel>) -> Self {
        if texels.pixels.len() <= MAX_SMALL_TEXELS {
            return Self::new(texels);
        }
        let thumbnail = Some(thumbnail(&texels));
        let paged = PagedBytes::new(texels.pixels.as_flattened());
        let in_memory = Self::new(texels);
        Self {
            storage: paged.map_or(in_memory.storage, Storage::Disk),
            thumbnail,
            ..in_memory
        }
    }

    pub fn is_large(&self) -> bool {
        self.thumbnail.is_some()
    }

    /// Row by row.
    #[inline]
    pub fn texels(&self) -> &[Texel] {
        match &self.storage {
            Storage::Memory(texels) => texels,
            Storage::Disk(paged) => paged.bytes().as_chunks().0,
        }
    }

    #[inline]
    pub fn at(&self, x: u32, y: u32) -> Texel {
        self.texels()[y as usize * self.size.x as usize + x as usize]
    }

    /// Call it after reading many texels.
    pub fn release_pages(&self) {
        if let Storage::Disk(paged) = &self.storage {
            paged.release();
        }
    }
}

/// One texel from each block, chosen at random. That keeps the mean in any colour space, and the share that is cut out.
fn thumbnail(texels: &Grid<Texel>) -> Grid<Texel> {
    let size = texels.size.min(UVec2::splat(MAX_THUMBNAIL_SIDE));
    Grid::from_fn(size, |x, y| {
        let random = mixed(u64::from(y) << 32 | u64::from(x));
        let within = UVec2::new(random as u32, (random >> 32) as u32) % texels.size;
        texels[(UVec2::new(x, y) * texels.size + within) / size]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thumbnail_keeps_the_mean_of_stripes_that_are_a_texel_wide() {
        let stripes = Grid::from_fn(UVec2::new(2048, 600), |x, _| [(x % 4 == 0).into(); 4]);
        let small = thumbnail(&stripes);
        let share = small.pixels.iter().filter(|texel| texel[0] == 1).count() as f64 / small.pixels.len() as f64;
        assert!((share - 0.25).abs() < 0.005, "{share}");
    }
}
