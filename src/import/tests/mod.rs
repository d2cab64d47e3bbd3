#![allow(
    clippy::disallowed_methods,
    reason = "expected values need not agree to the last bit"
)]

mod formats;
mod gdal;
mod gltf;
mod rasters;
mod slips;
mod tracks;
