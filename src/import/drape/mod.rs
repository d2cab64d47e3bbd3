//! Decodes a raster into the mip levels of a `Drape`. A large one is decoded once, into a file that is paged in.

mod cache;
mod mipmaps;

use glam::DVec2;
use mipmaps::TexelFormat;

use super::{Result, raster::Raster};
use crate::{
    base::digest::Digest,
    terrain::drape::{Bytes, Drape},
};

/// A smaller picture decodes faster than it is worth keeping.
const MIN_CACHED_PIXELS: u64 = 1 << 20;

/// Takes the drape's bytes, a piece at a time.
type ByteSink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// `key` is the digest of the raster's files.
pub fn load(mut raster: Raster, key: &Digest, placement: [DVec2; 2]) -> Result<Drape> {
    let is_map = raster.georeference.transform().is_some();
    if raster.pads_maps_with_zero && is_map && raster.no_data.is_empty() {
        raster.no_data.push(0.0);
    }
    let size = raster.size;
    let format = TexelFormat::of(&raster);
    let bytes: Bytes = if size.as_u64vec2().element_product() >= MIN_CACHED_PIXELS {
        Box::new(cache::get_or_build(key, |sink| mipmaps::build(raster, format, sink))?)
    } else {
        let mut bytes = Vec::new();
        mipmaps::build(raster, format, &mut |piece| {
            bytes.extend(piece);
            Ok(())
        })?;
        Box::new(bytes)
    };
    Ok(Drape::new(bytes, size, format.bands, format.has_gaps, placement))
}
