//! Decodes a raster into the mip levels of a `Drape`. A large one is decoded once, into a file that is paged in.

mod mipmaps;
mod stretch;

use std::path::Path;

use mipmaps::TexelFormat;
use stretch::Stretch;

use super::{
    AssetReader, Result,
    lazy_raster::{Header, LazyRaster},
    raster::Raster,
    raster_cache::{self, ByteSink},
};
use crate::{base::digest, terrain::drape::Drape};

/// `range` has the values that are black and white, if the user gave them.
pub fn open(path: &Path, range: Option<[f64; 2]>, reader: AssetReader) -> Result<LazyRaster<Drape>> {
    if range.is_some_and(|[black, white]| black == white) {
        return Err("the two ends of its `range` are the same".into());
    }
    let raster = as_image(Raster::open(path, &reader)?);
    let format = TexelFormat::of(&raster);
    Ok(LazyRaster::new(Header::of(&raster, path, reader), move |header| {
        let reopen = || header.reopen().map(as_image);
        let build = |sink: ByteSink<'_>| {
            let raster = reopen()?;
            let stretch = match range {
                Some(range) => Stretch::between(&raster, range),
                None => Stretch::automatic(&raster, format.bands, reopen)?,
            };
            mipmaps::build(raster, format, stretch, sink)
        };
        let key = digest::of_data(&(header.contents, range));
        let bytes = raster_cache::decoded(&key, "drape", header.size, build)?;
        Ok(Drape::new(bytes, header.size, format.bands, format.has_gaps))
    }))
}

fn as_image(mut raster: Raster) -> Raster {
    let is_map = raster.georeference.transform().is_some();
    if raster.pads_maps_with_zero && is_map && raster.no_data.is_empty() {
        raster.no_data.push(0.0);
    }
    raster.with_palette_applied()
}
