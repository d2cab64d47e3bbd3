//! Runs the `rushes` program as a user would, on files that each test makes.

mod delivery;
mod docs;
mod errors;
mod farm;
mod fixtures;
mod goldens;
mod lens;
mod light;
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
