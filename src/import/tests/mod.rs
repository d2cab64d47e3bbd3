#![allow(
    clippy::disallowed_methods,
    reason = "expected values need not agree to the last bit"
)]

mod datasets;
#[cfg(feature = "fbx")]
mod fbx;
mod formats;
mod gdal;
mod gltf;
mod posing;
mod rasters;
mod shared;
mod slips;
mod tracks;
#[cfg(feature = "usd")]
mod usd;
