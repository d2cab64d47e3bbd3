//! What the scene asks of a simulation.

use glam::DAffine3;

use super::{CheckpointStore, Disturbance, Surroundings, bodies::Driver};
use crate::{
    anim::{clock::Now, keys::Keys},
    base::diagnostic::Span,
    snapshot::{Snapshot, Visibility, overlay::Line},
    timeline::{Text, tables::Geo},
};

/// Where the scene has put a simulation's entity.
pub struct Placed {
    pub entity: usize,
    pub world_from_entity: DAffine3,
    /// Whether it, or anything that carries it, ever moves.
    pub moves: bool,
    /// By the switches of the objects that carry it, and by its own if it is an object.
    pub visibility: Visibility,
}

/// The keys by which a simulation hangs in the scene graph, as an object does.
pub struct Attachment {
    pub parent: Option<Text>,
    /// The terrain that its y counts from.
    pub above: Option<Text>,
    pub geo: Option<Geo>,
}

/// Something that a simulation's table schedules. There is a warning if the film ends before it.
pub struct Event<'a> {
    pub span: &'a Span,
    /// Completes "the film never reaches …".
    pub description: &'static str,
    pub scene_time: f64,
}

/// A simulation as an entity in the scene. It answers for any time, in any order, and from any thread.
///
/// The part that changes from step to step is a `SimulationState`, which it keeps in a `Stepper`.
pub trait Simulation: Send + Sync {
    /// `world_from_node` for one of `nodes`, or with `None` for the entity itself. With an `attachment`, the entity's
    /// own transform is instead in its parent's space.
    fn place(&self, node: Option<usize>, now: Now, surroundings: &dyn Surroundings) -> DAffine3;

    fn draw(&self, placed: &Placed, now: Now, surroundings: &dyn Surroundings, snapshot: &mut Snapshot);

    /// For `rushes probe`, with a `hash` of the state.
    fn report(&self, placed: &Placed, now: Now, surroundings: &dyn Surroundings) -> serde_json::Value;

    /// The places within it that a timeline can name, as in `name/node`.
    fn nodes(&self) -> &'static [&'static str] {
        &[]
    }

    /// `None` if it places itself in the world.
    fn attachment(&self) -> Option<&Attachment> {
        None
    }

    /// Hiding it hides all that it carries, too.
    fn is_visible(&self, _now: Now) -> bool {
        true
    }

    /// Whether it ever moves within its parent, changes shape, appears or disappears.
    fn moves(&self) -> bool {
        true
    }

    /// Draws what other simulations collide with, and what figures can stand on.
    fn draw_solids(&self, _placed: &Placed, _now: Now, _surroundings: &dyn Surroundings, _snapshot: &mut Snapshot) {}

    /// Debug lines, which the preview draws over the picture.
    fn guides(&self, _now: Now, _surroundings: &dyn Surroundings) -> Vec<Line> {
        Vec::new()
    }

    /// Replaces the keys of one of `SimulationKind::CONTROLS`. They must not differ at any time already stepped to.
    fn perform(&self, _key: &str, _keys: &Keys<f64>) {}

    /// Says where it may keep checkpoints between runs, if it is slow enough to want to.
    fn set_checkpoint_store(&self, _store: Option<CheckpointStore>) {}

    fn events(&self) -> Vec<Event<'_>> {
        Vec::new()
    }

    /// The scene time from which it is stepped, if it ever is. The time that follows is limited in length.
    fn stepped_from(&self) -> Option<f64> {
        Some(0.0)
    }

    /// How many lamps it counts for, towards the film's limit.
    fn lamp_count(&self) -> usize {
        0
    }

    /// How many reflecting panes it counts for, towards the film's limit.
    fn pane_count(&self) -> usize {
        0
    }

    /// Why a `copy` or a `grid` of its parent is an error, if it is. Completes "`name` would copy …".
    fn copy_error(&self) -> Option<&'static str> {
        None
    }

    /// Metres above the ground that a camera keeps by default, if it rides or watches this.
    fn camera_clearance(&self) -> Option<f64> {
        None
    }

    /// Kilograms, if it is a vehicle that rigid bodies can push.
    fn pushable_mass(&self) -> Option<f64> {
        None
    }

    /// Such a vehicle at time 0.
    fn driver(&self, _surroundings: &dyn Surroundings) -> Option<Box<dyn Driver>> {
        None
    }

    /// The path that it drives along on the ground, which scatters keep off.
    fn road(&self) -> Option<&Text> {
        None
    }

    /// The world's y to which it floods a terrain. This must come from the timeline alone: see `Surroundings`.
    fn liquid_level(&self, _terrain: usize, _time: f64) -> Option<f64> {
        None
    }

    /// From 0 to 1, how thickly it rains on a terrain.
    fn rainfall(&self, _terrain: usize, _time: f64) -> f64 {
        0.0
    }

    /// Whether its drawing asks for `Surroundings::frame_eye`.
    fn needs_eye(&self) -> bool {
        false
    }

    /// What it does to the water on a terrain, between two scene times. Water's inputs are
    /// `SimulationInputs::Environment`, so those of a simulation that disturbs it must be too.
    fn disturbances(
        &self,
        _terrain: usize,
        _start: f64,
        _end: f64,
        _surroundings: &dyn Surroundings,
    ) -> Vec<Disturbance> {
        Vec::new()
    }
}
