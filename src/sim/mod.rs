//! Simulations. Each runs on the CPU at its own fixed rate in scene time, whatever the frame rate.

mod build_context;
pub mod coaster;
mod obstacles;
mod per_frame;
mod physics;
mod rain;
pub mod shards;
pub mod stepper;
#[cfg(test)]
mod tests;
mod vehicle;
mod water;

pub use build_context::{BuildContext, Tables};
use glam::{DAffine3, DVec2};

use crate::{
    anim::{clock::Now, keys::Keys},
    geometry::bounds::Bounds,
    snapshot::{HeightField, Instance, Snapshot, overlay::Line},
};

/// Names one solid at every time.
pub type SolidKey = (usize, [usize; 2]);

/// Something that disturbs water, at the world's x and z.
#[derive(Clone, Copy)]
pub struct Disturbance {
    pub place: DVec2,
    /// Metres.
    pub radius: f64,
    pub depth: f64,
    /// Whether it presses on the water all through the span, and does not strike it once.
    pub presses: bool,
}

/// What a simulation may ask of the film, at any scene time. Terrains go by their numbers as things.
///
/// Shards feel cars, and water feels cars and rain. Those two feel only the timeline, so no simulation waits on itself.
pub trait Surroundings {
    fn gravity(&self, time: f64) -> f64;

    /// With a box, the solids that the timeline moves, shows or hides, less crowds far from it; or else all the others.
    fn solids(&self, time: f64, moving: Option<Bounds>) -> Vec<(SolidKey, Instance)>;

    /// Those that are visible.
    fn terrains(&self, time: f64) -> Vec<HeightField>;

    fn terrain(&self, entity: usize, time: f64) -> HeightField;

    fn water_level(&self, terrain: usize, time: f64) -> Option<f64>;

    fn disturbances(&self, terrain: usize, span: [f64; 2]) -> Vec<Disturbance>;
}

/// A simulation as a thing in the scene.
pub trait Simulated: Send + Sync {
    fn nodes(&self) -> &'static [&'static str] {
        &[]
    }

    /// `world_from_node`, for one of `nodes` or for the thing itself.
    fn place(&self, node: Option<usize>, now: Now, around: &dyn Surroundings) -> DAffine3;

    fn draw(&self, now: Now, around: &dyn Surroundings, snapshot: &mut Snapshot);

    /// For `rushes probe`, with a `hash` of the state.
    fn report(&self, now: Now, around: &dyn Surroundings) -> serde_json::Value;

    /// Replaces one value's keys, which must not differ at any time that it has been stepped to.
    fn perform(&self, _key: &str, _keys: &Keys<f64>) {}

    /// Lines that show its workings.
    fn guides(&self, _now: Now, _around: &dyn Surroundings) -> Vec<Line> {
        Vec::new()
    }

    /// Whether shards hit what it draws.
    fn is_solid(&self) -> bool {
        false
    }

    fn lamp_count(&self) -> usize {
        0
    }

    fn camera_clearance(&self) -> Option<f64> {
        None
    }

    fn water_level(&self, _terrain: usize, _time: f64) -> Option<f64> {
        None
    }

    fn disturbances(&self, _terrain: usize, _span: [f64; 2], _around: &dyn Surroundings) -> Vec<Disturbance> {
        Vec::new()
    }
}
