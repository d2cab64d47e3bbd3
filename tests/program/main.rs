//! Runs the `rushes` program as a user would, on files that each test makes.

#![allow(
    clippy::disallowed_methods,
    reason = "expected values need not agree to the last bit"
)]

mod acting;
mod bounce;
mod coaster;
mod crowds;
mod delivery;
mod docs;
mod errors;
mod farm;
mod fixtures;
mod formats;
mod glass;
mod goldens;
mod lamps;
mod layers;
mod lens;
mod light;
mod materials;
mod mirrors;
mod models;
mod passes;
#[cfg(all(feature = "preview", target_os = "linux"))]
mod preview;
mod rain;
mod rasters;
mod resume;
#[cfg(all(feature = "preview", target_os = "linux"))]
mod screen;
mod shared;
mod skies;
mod studio;
mod terrain;
mod timeline;
mod vehicle;
mod video;
mod water;
