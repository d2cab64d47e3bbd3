//! What a simulation may ask of the rest of the film.

use glam::{DAffine3, DVec2, DVec3};

use super::StepPair;
use crate::{
    geometry::bounds::Bounds,
    snapshot::{HeightField, Instance},
};

/// Something that a simulation can collide with.
pub struct Solid {
    pub key: SolidKey,
    pub instance: Instance,
}

/// Identifies one solid across all times.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SolidKey {
    pub entity: usize,
    /// Which of that entity's crowds it is a member of, if any.
    pub crowd: Option<usize>,
    /// Its index within the crowd, or else among the entity's own instances.
    pub part: usize,
}

/// Something that disturbs water, at the world's x and z.
#[derive(Clone, Copy)]
pub struct Disturbance {
    pub position: DVec2,
    /// Metres.
    pub radius: f64,
    /// Metres that it pushes the surface down.
    pub depth: f64,
    /// Whether it is a pressure that lasts all through the step, as a hull's does, rather than one splash.
    pub is_sustained: bool,
}

/// The film as a simulation sees it, at any scene time. Terrains are named by their entity indices.
///
/// Invariant: no simulation's state depends on itself, directly or through another's. A `Stepper` holds its lock while
/// it steps, so a cycle would deadlock. Only `disturbances`, `solids` and `world_from_entity` can step another
/// simulation; the other methods read nothing but the timeline. The dependencies run one way:
///
/// - Coasters, vehicles and rain call none of those three, so they depend on the timeline alone.
/// - Water calls `disturbances`, which steps vehicles and rain. A vehicle does wade through water, but it reads only
///   `liquid_level`, which is keyed in the timeline and owes nothing to the ripples.
/// - Glass calls `solids` and `world_from_entity`, which step coasters and vehicles. A pane is a solid only while it is
///   whole, and its shards carry nothing, so no pane's shards depend on any pane's shards.
/// - Rigid bodies call `solids` too, but on surroundings in which every body follows its keys, and is left out once it
///   has been let go. Shards meet the bodies where physics has put them. The bodies' world steps its own copy of each
///   vehicle that it can push, which the vehicle then shows in place of its own state.
///
/// A new simulation keeps the invariant if it never calls, while it steps, a method that its own state helps to answer.
pub trait Surroundings {
    fn gravity(&self, time: f64) -> f64;

    /// Metres a second along X and Z, near the ground.
    fn wind(&self, time: f64) -> DVec2;

    /// The camera's place at the frame's own time, while a frame is drawn. It must not change any state.
    fn frame_eye(&self) -> Option<DVec3> {
        None
    }

    /// The greatest of every simulation's `Simulation::rainfall`.
    fn rainfall(&self, _terrain: usize, _time: f64) -> f64 {
        0.0
    }

    /// A vehicle's state as the rigid bodies' world has it, at the steps around a time. `None` if that world does not.
    fn pushed_vehicle(&self, _name: &str, _time: f64) -> Option<StepPair<Vec<f64>>> {
        None
    }

    /// With `moving`, the solids that move, appear or disappear, less the members of crowds that lie outside that box.
    /// Without it, all the other solids.
    fn solids(&self, time: f64, moving: Option<Bounds>) -> Vec<Solid>;

    fn world_from_entity(&self, entity: usize, time: f64) -> DAffine3;

    /// Those that are visible.
    fn terrains(&self, time: f64) -> Vec<HeightField>;

    fn terrain(&self, entity: usize, time: f64) -> HeightField;

    /// The highest of every simulation's `Simulation::liquid_level`.
    fn liquid_level(&self, terrain: usize, time: f64) -> Option<f64>;

    /// Every simulation's `Simulation::disturbances`.
    fn disturbances(&self, terrain: usize, start: f64, end: f64) -> Vec<Disturbance>;
}
