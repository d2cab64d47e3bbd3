//! Simulations. Each runs on the CPU at its own fixed rate in scene time, whatever the frame rate.

mod obstacles;
mod physics;
pub mod shards;
pub mod stepper;

use crate::{
    geometry::bounds::Bounds,
    scene::instant::{HeightField, Instance},
};

/// Names one solid at every time.
pub type SolidKey = (usize, [usize; 2]);

/// What a simulation may ask of the film, at any scene time. Nothing here depends on a simulation.
pub trait Surroundings {
    fn gravity(&self, time: f64) -> f64;

    /// With a box, the solids that the timeline moves, shows or hides, less crowds far from it; or else all the others.
    fn solids(&self, time: f64, moving: Option<Bounds>) -> Vec<(SolidKey, Instance)>;

    fn terrains(&self, time: f64) -> Vec<HeightField>;
}
