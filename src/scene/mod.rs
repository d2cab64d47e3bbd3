//! A timeline with its assets loaded and its names resolved (`Film`), and its state at one time (`Instant`).

mod assets;
pub mod atmosphere;
mod camera;
mod field;
pub mod film;
pub mod glass;
pub mod graph;
pub mod instant;
mod lamp;
mod lighting;
pub mod material;
mod mirror;
pub mod names;
pub mod object;
pub mod pane;
pub mod panorama;
pub mod sampling;
pub mod shots;
pub mod sky_box;
pub mod sound;
pub mod stage;
mod target;
mod terrain;
pub mod titles;
