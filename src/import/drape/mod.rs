//! Decodes a raster into the mip levels of a `Drape`. A large one is decoded once, into a file that is paged in.

mod cache;
mod mipmaps;
mod stretch;

use glam::DVec2;
use mipmaps::TexelFormat;
use stretch::Stretch;

use super::{Result, raster::Raster};
use crate::{
    base::digest::{self, Digest},
    terrain::drape::{Bytes, Drape},
};

/// A smaller picture decodes faster than it is worth keeping.
const MIN_CACHED_PIXELS: u64 = 1 << 20;

/// Takes the drape's bytes, a piece at a time.
type ByteSink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

pub struct Source<'a> {
    pub raster: Raster,
    /// Opens the same raster again, for a second pass.
    pub reopen: &'a dyn Fn() -> Result<Raster>,
    /// Of its files.
    pub contents: Digest,
    /// The values that are black and white, if the user gave them.
    pub range: Option<[f64; 2]>,
}

/// Why an image could not be loaded.
#[derive(Clone)]
pub enum Fault {
    File(String),
    /// The machine failed, and the file may be sound.
    Cache(String),
}

impl From<String> for Fault {
    fn from(cause: String) -> Self {
        Self::File(cause)
    }
}

pub fn load(source: Source<'_>, placement: [DVec2; 2]) -> std::result::Result<Drape, Fault> {
    let raster = as_image(source.raster);
    let size = raster.size;
    let format = TexelFormat::of(&raster);
    let build = |sink: ByteSink<'_>| {
        let stretch = match source.range {
            Some(range) => Stretch::between(&raster, range),
            None => Stretch::automatic(&raster, format.bands, || (source.reopen)().map(as_image))?,
        };
        mipmaps::build(raster, format, stretch, sink)
    };
    let bytes: Bytes = if size.as_u64vec2().element_product() >= MIN_CACHED_PIXELS {
        Box::new(cache::get_or_build(
            &digest::of_data(&(source.contents, source.range)),
            build,
        )?)
    } else {
        let mut bytes = Vec::new();
        build(&mut |piece| {
            bytes.extend(piece);
            Ok(())
        })?;
        Box::new(bytes)
    };
    Ok(Drape::new(bytes, size, format.bands, format.has_gaps, placement))
}

fn as_image(mut raster: Raster) -> Raster {
    let is_map = raster.georeference.transform().is_some();
    if raster.pads_maps_with_zero && is_map && raster.no_data.is_empty() {
        raster.no_data.push(0.0);
    }
    raster.with_palette_applied()
}
