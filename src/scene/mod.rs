//! A timeline with its assets loaded and its names resolved (`Film`), and its state at one time (`Snapshot`).

pub mod actor;
mod camera;
mod clip_binding;
mod copying;
pub mod debug;
pub mod film;
pub mod graph;
mod ground;
mod lamp;
mod lighting;
mod mirror;
pub mod object;
mod posing;
pub mod shots;
pub mod sound;
pub mod stage;
mod target;
mod terrain;
#[cfg(test)]
mod tests;
pub mod titles;
pub mod viewing;
