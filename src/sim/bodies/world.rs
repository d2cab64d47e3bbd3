//! The bodies in Rapier, from step to step. Positions are relative to the world's origin.

use std::sync::Arc;

use glam::{DQuat, DVec3, Quat, Vec3};
use rapier3d::prelude::*;

use super::{Body, Vehicle, driven::Driven, shapes};
use crate::{
    geometry::bounds::Bounds,
    sim::{
        Surroundings,
        obstacles::Obstacles,
        physics::Physics,
        stepper::{STEP_EPSILON, SimulationState},
    },
};

/// A body that is this many metres from the origin has missed everything, and stops.
const MAX_DISTANCE: f32 = 20_000.0;

/// Metres around a body in which obstacles are made, however large or fast it is. This bounds the terrain's patches.
const MAX_REACH: f64 = 32.0;
const OBSTACLE_MARGIN: f64 = 0.1;

#[derive(Clone)]
pub struct World {
    bodies: Arc<[Body]>,
    origin: DVec3,
    physics: Physics,
    obstacles: Obstacles,
    /// For each body, once it has been let go.
    released: Vec<Option<Released>>,
    vehicles: Vec<Driven>,
}

pub struct WorldState {
    /// For each body, once it has been let go.
    pub bodies: Vec<Option<BodyPose>>,
    pub vehicles: Vec<Vec<f64>>,
}

#[derive(Clone, Copy)]
struct Released {
    handle: RigidBodyHandle,
    /// How far it reaches from its centre of mass.
    radius: f64,
}

#[derive(Clone, Copy)]
pub struct BodyPose {
    pub position: Vec3,
    pub rotation: Quat,
}

impl BodyPose {
    pub fn at_start(body: &Body, origin: DVec3) -> Self {
        Self {
            position: (body.origin - origin).as_vec3(),
            rotation: Quat::IDENTITY,
        }
    }
}

impl World {
    /// `time` is not after any body's start.
    pub fn new(
        bodies: Arc<[Body]>,
        vehicles: &[Vehicle],
        origin: DVec3,
        time: f64,
        surroundings: &dyn Surroundings,
    ) -> Self {
        let mut physics = Physics::for_stacks(Self::RATE);
        let mut world = Self {
            vehicles: vehicles
                .iter()
                .map(|vehicle| Driven::new(vehicle, &mut physics))
                .collect(),
            physics,
            obstacles: Obstacles::new(origin, time, surroundings),
            released: vec![None; bodies.len()],
            origin,
            bodies,
        };
        world.release_due(time, surroundings.gravity(time));
        world
    }

    fn release_due(&mut self, time: f64, gravity: f64) {
        let bodies = self.bodies.clone();
        for (index, body) in bodies.iter().enumerate() {
            if self.released[index].is_none() && body.start <= time + STEP_EPSILON / Self::RATE {
                self.released[index] = Some(self.release(body, time - body.start, gravity));
            }
        }
    }

    /// It was let go partway through the step, so it starts as far along as it has come in the `elapsed` seconds.
    fn release(&mut self, body: &Body, elapsed: f64, gravity: f64) -> Released {
        let position = body.origin - self.origin + body.velocity * elapsed;
        let rotation = DQuat::from_scaled_axis(body.spin * elapsed);
        let bounds = shapes::bounds_of(body);
        let builder = RigidBodyBuilder::dynamic()
            .pose(Pose::from_parts(position.as_vec3(), rotation.as_quat()))
            .angvel(body.spin.as_vec3())
            .linear_damping(body.damping as f32)
            .angular_damping(body.damping as f32)
            .ccd_enabled(true);
        let handle = self.physics.insert_body(builder);
        for collider in shapes::colliders(body) {
            self.physics.insert_collider(collider, Some(handle));
        }
        let physics = &mut *self.physics;
        let rigid_body = &mut physics.bodies[handle];
        rigid_body.recompute_mass_properties_from_colliders(&physics.colliders);
        // Rapier's velocity is that of the centre of mass.
        let to_centre = rigid_body.local_center_of_mass().as_dvec3();
        let velocity = body.velocity + body.spin.cross(to_centre) + DVec3::NEG_Y * gravity * elapsed;
        rigid_body.set_linvel(velocity.as_vec3(), true);
        let radius = bounds.centre().distance(body.origin + to_centre) + bounds.size().length() / 2.0;
        Released {
            handle,
            radius: if radius.is_finite() { radius } else { 0.0 },
        }
    }

    /// In the scene, around all that each body can touch during a step. Disables those that have gone too far.
    fn swept_bounds(&mut self) -> Vec<Bounds> {
        let mut all = Vec::new();
        for released in self.released.iter().flatten() {
            let body = &self.physics.bodies[released.handle];
            if !body.is_enabled() {
                continue;
            }
            let centre = body.center_of_mass();
            let travel = f64::from(body.linvel().length()) / Self::RATE;
            if centre.length() < MAX_DISTANCE {
                let reach = (released.radius + 2.0 * travel).min(MAX_REACH) + OBSTACLE_MARGIN;
                all.push(Bounds::around([self.origin + centre.as_dvec3()]).grown(reach));
            } else {
                self.physics.bodies[released.handle].set_enabled(false);
            }
        }
        all
    }
}

impl SimulationState for World {
    type Snapshot = WorldState;
    const RATE: f64 = 120.0;

    fn advance(&mut self, time: f64, surroundings: &dyn Surroundings) {
        let swept_bounds = self.swept_bounds();
        self.obstacles
            .update(&mut self.physics, time, &swept_bounds, surroundings);
        let gravity = surroundings.gravity(time - 0.5 / Self::RATE);
        let pull = Vec3::NEG_Y * gravity as f32;
        if pull != self.physics.gravity {
            self.physics.gravity = pull;
            for released in self.released.iter().flatten() {
                self.physics.bodies[released.handle].wake_up(true);
            }
        }
        for vehicle in &mut self.vehicles {
            vehicle.begin_step(&mut self.physics, self.origin, time, surroundings);
        }
        self.physics.step();
        for vehicle in &mut self.vehicles {
            vehicle.end_step(&self.physics);
        }
        self.release_due(time, gravity);
    }

    fn snapshot(&self) -> Self::Snapshot {
        let pose_of = |released: Released| {
            let pose = self.physics.bodies[released.handle].position();
            BodyPose {
                position: pose.translation,
                rotation: pose.rotation,
            }
        };
        WorldState {
            bodies: self.released.iter().map(|released| released.map(pose_of)).collect(),
            vehicles: self.vehicles.iter().map(|vehicle| vehicle.driver.state()).collect(),
        }
    }

    fn snapshot_bytes(&self) -> usize {
        self.released.len() * size_of::<Option<BodyPose>>()
    }
}
