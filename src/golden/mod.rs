//! Golden-image tests: a perceptual metric, suites, and reports of what differed.

mod comparison;
mod flip;
mod heat_map;
pub mod report;
pub mod suite;

use std::path::Path;

pub use comparison::{Comparison, DEFAULT_TOLERANCE, Tolerance};

use crate::{
    base::{
        error::{Error, Result},
        files,
    },
    develop::{Display, ToneMap},
    export::{frame_file, manifest::Manifest},
    import::AssetReader,
};

/// A picture as a screen shows it. One in linear light gets its frame folder's tone map, or else the default one.
pub fn load_picture(path: &Path) -> Result<Display> {
    let manifest = Manifest::read(files::folder_of(path));
    let tonemap = manifest.map_or(ToneMap::Agx, |manifest| manifest.tonemap);
    AssetReader::default()
        .read(path)
        .and_then(|bytes| frame_file::decode(&bytes, path, tonemap))
        .map_err(|cause| Error::reading(path, cause))
}
