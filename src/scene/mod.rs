//! A timeline with its assets loaded and its names resolved (`Film`), and its state at one time (`Snapshot`).
//!
//! Imports run one way. `graph` checks the tables and builds the scene graph, `eval` evaluates that at a time, and the
//! files here add what belongs to the film as a whole: its shots, overlays and sounds, the views of it, and each
//! frame's `composite`.

mod adjacent_tiles;
mod checks;
mod clay;
pub mod composite;
pub mod debug;
pub mod eval;
pub mod film;
mod grade;
pub mod graph;
pub mod metering;
mod nested;
mod overlays;
pub mod shots;
pub mod sound;
pub mod subtitles;
#[cfg(test)]
mod tests;
mod underground;
pub mod viewing;
