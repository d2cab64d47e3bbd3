//! Runs the `rushes` program as a user would, on files that each test makes.

mod bounce;
mod delivery;
mod docs;
mod errors;
mod farm;
mod fixtures;
mod glass;
mod goldens;
mod lamps;
mod lens;
mod light;
mod mirrors;
mod models;
mod passes;
mod rasters;
mod resume;
mod shared;
mod skies;
mod studio;
mod terrain;
mod timeline;
mod video;
