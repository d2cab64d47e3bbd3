//! Rigid bodies. All of a film's share one physics world, which is no entity: it only moves the objects that have a `body`.

mod shapes;
mod world;

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec3};
use world::World;

use super::{Surroundings, stepper::Stepper};
use crate::{geometry::primitives::Shape, snapshot::Instance};

/// An object, or one copy in a grid, at the moment that it is let go. All is in the world.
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

/// How far each body has gone since its start.
#[derive(Default)]
pub struct Bodies {
    /// Made on first use, as it needs the surroundings.
    running: OnceLock<Running>,
}

struct Running {
    bodies: Arc<[Body]>,
    /// The physics world's, in the scene.
    origin: DVec3,
    stepper: Stepper<World>,
}

impl Bodies {
    /// For each of `wanted`, the rigid transform from where it was let go to where it is at a scene time.
    ///
    /// `all` lists the film's bodies, and is called once. In `surroundings`, none of them may depend on physics.
    pub fn motions(
        &self,
        wanted: std::ops::Range<usize>,
        time: f64,
        all: impl FnOnce() -> Vec<Body>,
        surroundings: &dyn Surroundings,
    ) -> Vec<DAffine3> {
        let running = self.running.get_or_init(|| Running::new(all().into(), surroundings));
        let steps = running.stepper.steps_around(time, surroundings);
        let motion = |index: usize| {
            let body = &running.bodies[index];
            let Some(after) = steps.after[index].filter(|_| time > body.start) else {
                return DAffine3::IDENTITY;
            };
            let (before, before_time) = match steps.before[index] {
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
}

impl Running {
    fn new(bodies: Arc<[Body]>, surroundings: &dyn Surroundings) -> Self {
        let first = bodies.iter().min_by(|a, b| a.start.total_cmp(&b.start));
        let first = first.expect("only a body asks for its motion");
        let middle = shapes::bounds_of(first).centre();
        let origin = if middle.is_finite() { middle } else { first.origin };
        let world = World::new(bodies.clone(), origin, first.start, surroundings);
        Self {
            stepper: Stepper::new(first.start, world),
            origin,
            bodies,
        }
    }
}
