//! A timeline with its assets loaded and its names resolved (`Film`), and its state at one time (`Snapshot`).

pub mod debug;
pub mod eval;
pub mod film;
pub mod graph;
pub mod shots;
pub mod sound;
#[cfg(test)]
mod tests;
pub mod titles;
pub mod viewing;
