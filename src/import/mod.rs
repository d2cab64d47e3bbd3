//! Readers of the files that a timeline names. Each gives plain data, or says what is wrong with the file.
//!
//! A model format is one file or folder here, which defines a `ModelFormat`, and one entry in `MODEL_FORMATS`.
//! Raster formats are registered in the same way, in `raster`.

pub mod artwork;
mod asset_reader;
mod bvh;
mod channels;
mod collada;
pub mod cube;
pub mod dataset;
pub mod drape;
#[cfg(feature = "fbx")]
mod fbx;
mod figure;
pub mod foreign;
mod gltf;
pub mod height_pyramid;
pub mod ies;
pub mod lazy_raster;
pub mod model;
mod model_format;
mod obj;
mod phong;
pub mod picture;
mod plant;
mod polygons;
pub mod raster;
mod raster_cache;
pub mod route;
pub mod sequence;
pub mod subtitles;
#[cfg(test)]
mod tests;
pub mod texture;
pub mod track;
mod udim;
#[cfg(feature = "usd")]
mod usd;
mod words;

pub use asset_reader::AssetReader;
use model_format::ModelFormat;
pub use model_format::{ModelOptions, is_model, is_motion_capture, load_model, model_extensions};

/// Every model format, in the order that messages list them.
const MODEL_FORMATS: &[ModelFormat] = &[
    gltf::FORMAT,
    #[cfg(feature = "fbx")]
    fbx::FORMAT,
    #[cfg(feature = "usd")]
    usd::FORMAT,
    obj::FORMAT,
    collada::FORMAT,
    bvh::FORMAT,
    dataset::PLY,
    dataset::STL,
    dataset::VTK,
    dataset::NUMPY,
    dataset::CSV,
];

/// The error is the cause alone: the caller knows which file it asked for, and where that was written.
pub type Result<T> = std::result::Result<T, String>;
