//! Rigid bodies. All of a film's share one physics world, which is no entity: it only moves the objects that have a `body`.

mod driven;
mod shapes;
mod world;

use std::sync::{Arc, OnceLock};

pub use driven::{Driver, Vehicle};
use glam::{DAffine3, DVec3};
use world::World;

use super::{
    Surroundings,
    stepper::{SimulationState, StepPair, Stepper},
};
use crate::{geometry::primitives::Shape, snapshot::Instance};

/// An object, or one copy in a grid, at the moment that it is let go. All is in the world.
#[derive(Default)]
pub struct Body {
    /// Scene time.
    pub start: f64,
    /// What it turns about, as far as `velocity` goes.
    pub origin: DVec3,
    pub parts: Vec<Instance>,
    /// If its only part is one of the built-in shapes.
    pub shape: Option<Shape>,
    pub velocity: DVec3,
    /// Radians a second.
    pub spin: DVec3,
    pub mass: Option<f64>,
    pub friction: f64,
    pub restitution: f64,
    pub damping: f64,
}

/// What the scene hands to physics. It is asked once. In these surroundings, nothing may depend on physics.
pub trait Cast: Surroundings {
    fn bodies(&self) -> Vec<Body>;

    /// Those that bodies can push, at a scene time.
    fn vehicles(&self, time: f64) -> Vec<Vehicle>;
}

/// How far each body has gone since its start.
#[derive(Default)]
pub struct Bodies {
    /// Made on first use, as it needs the surroundings.
    running: OnceLock<Running>,
}

struct Running {
    bodies: Arc<[Body]>,
    vehicle_names: Vec<String>,
    /// The physics world's, in the scene.
    origin: DVec3,
    stepper: Stepper<World>,
}

impl Bodies {
    /// For each of `wanted`, the rigid transform from where it was let go to where it is at a scene time.
    pub fn motions(&self, wanted: std::ops::Range<usize>, time: f64, cast: &impl Cast) -> Vec<DAffine3> {
        let running = self.running.get_or_init(|| Running::new(cast));
        let steps = running.stepper.steps_around(time, cast);
        let motion = |index: usize| {
            let body = &running.bodies[index];
            let Some(after) = steps.after.bodies[index].filter(|_| time > body.start) else {
                return DAffine3::IDENTITY;
            };
            let (before, before_time) = match steps.before.bodies[index] {
                Some(before) => (before, steps.before_time.max(body.start)),
                // It was let go between the two steps.
                None => (world::BodyPose::at_start(body, running.origin), body.start),
            };
            let fraction = ((time - before_time) / (steps.after_time - before_time).max(1e-12)).clamp(0.0, 1.0);
            let position = before.position.as_dvec3().lerp(after.position.as_dvec3(), fraction);
            let rotation = before.rotation.as_dquat().lerp(after.rotation.as_dquat(), fraction);
            DAffine3::from_rotation_translation(rotation, running.origin + position)
                * DAffine3::from_translation(-body.origin)
        };
        wanted.map(motion).collect()
    }

    /// A vehicle's `Driver::state`, at the steps around a scene time. `None` if bodies cannot push it.
    pub fn vehicle_steps(&self, name: &str, time: f64, cast: &impl Cast) -> Option<StepPair<Vec<f64>>> {
        let running = self.running.get_or_init(|| Running::new(cast));
        let index = running.vehicle_names.iter().position(|known| known == name)?;
        let steps = running.stepper.steps_around(time, cast);
        Some(steps.map(|state| state.vehicles[index].clone()))
    }
}

impl Running {
    fn new(cast: &impl Cast) -> Self {
        let bodies: Arc<[Body]> = cast.bodies().into();
        let first = bodies.iter().min_by(|a, b| a.start.total_cmp(&b.start));
        let first = first.expect("only a body asks for its motion");
        let middle = shapes::bounds_of(first).centre();
        let origin = if middle.is_finite() { middle } else { first.origin };
        // Its steps fall on those of the vehicles.
        let start = (first.start * World::RATE).floor() / World::RATE;
        let vehicles = cast.vehicles(start);
        let world = World::new(bodies.clone(), &vehicles, origin, start, cast);
        Self {
            stepper: Stepper::new(start, world),
            vehicle_names: vehicles.into_iter().map(|vehicle| vehicle.name).collect(),
            origin,
            bodies,
        }
    }
}
