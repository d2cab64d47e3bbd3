//! A timeline with its assets loaded and its names resolved (`Film`), and its state at one time (`Instant`).

mod assets;
pub mod atmosphere;
mod camera;
pub mod film;
pub mod graph;
pub mod instant;
mod lighting;
pub mod material;
pub mod names;
pub mod object;
pub mod panorama;
pub mod sampling;
pub mod shots;
pub mod sky_box;
pub mod sound;
pub mod stage;
mod terrain;
pub mod titles;
