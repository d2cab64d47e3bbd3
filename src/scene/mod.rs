//! A timeline with its assets loaded and its names resolved (`Film`), and its state at one time (`Snapshot`).
//!
//! Imports run one way. `graph` checks the tables and builds the scene graph, `eval` evaluates that at a time, and the
//! files here add what belongs to the film as a whole: its shots, titles and sounds, and the views of it.

mod checks;
mod clay;
pub mod debug;
pub mod eval;
pub mod film;
pub mod graph;
pub mod shots;
pub mod sound;
#[cfg(test)]
mod tests;
mod titles;
mod underground;
pub mod viewing;
