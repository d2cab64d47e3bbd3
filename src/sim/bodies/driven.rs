//! A vehicle among the bodies. It drives itself, and Rapier tells it only how much they have slowed or sped it.

use glam::{DAffine3, DVec3, Vec3};
use rapier3d::prelude::*;

use super::{Body, shapes};
use crate::sim::{
    Surroundings,
    colliders::pose_of,
    physics::{OBSTACLE_GROUPS, Physics},
};

/// A simulation's state, which the bodies' world steps in that simulation's place.
pub trait Driver: Send + Sync {
    /// Steps up to a scene time.
    fn advance_to(&mut self, time: f64, surroundings: &dyn Surroundings);

    fn world_from_vehicle(&self) -> DAffine3;

    /// Adds to its velocity in the world, as far as its wheels let it.
    fn push(&mut self, change: DVec3);

    /// Numbers that can be interpolated between steps.
    fn state(&self) -> Vec<f64>;

    fn duplicate(&self) -> Box<dyn Driver>;
}

/// A vehicle as it is when the first body is let go.
pub struct Vehicle {
    pub name: String,
    pub driver: Box<dyn Driver>,
    pub body: Body,
}

pub struct Driven {
    pub driver: Box<dyn Driver>,
    handle: RigidBodyHandle,
    /// From the space of its colliders.
    vehicle_from_body: DAffine3,
    /// What it was given for the step that is being taken.
    velocity: Vec3,
}

impl Clone for Driven {
    fn clone(&self) -> Self {
        Self {
            driver: self.driver.duplicate(),
            ..*self
        }
    }
}

impl Driven {
    pub fn new(vehicle: &Vehicle, physics: &mut Physics) -> Self {
        let builder = RigidBodyBuilder::dynamic()
            .gravity_scale(0.0)
            .lock_rotations()
            .enabled_translations(true, false, true)
            .can_sleep(false);
        let handle = physics.insert_body(builder);
        for mut collider in shapes::colliders(&vehicle.body) {
            collider.set_collision_groups(OBSTACLE_GROUPS);
            physics.insert_collider(collider, Some(handle));
        }
        let world_from_body = DAffine3::from_translation(vehicle.body.origin);
        Self {
            vehicle_from_body: vehicle.driver.world_from_vehicle().inverse() * world_from_body,
            driver: vehicle.driver.duplicate(),
            handle,
            velocity: Vec3::ZERO,
        }
    }

    /// Drives on to `time`, and sets its body off along the same way. `origin` is the physics world's.
    pub fn begin_step(&mut self, physics: &mut Physics, origin: DVec3, time: f64, surroundings: &dyn Surroundings) {
        let from = pose_of(&(self.driver.world_from_vehicle() * self.vehicle_from_body), origin);
        self.driver.advance_to(time, surroundings);
        let to = pose_of(&(self.driver.world_from_vehicle() * self.vehicle_from_body), origin);
        self.velocity = (to.translation - from.translation).with_y(0.0) / physics.integration_parameters.dt;
        let body = &mut physics.bodies[self.handle];
        body.set_position(from, true);
        body.set_linvel(self.velocity, true);
    }

    pub fn end_step(&mut self, physics: &Physics) {
        self.driver
            .push((physics.bodies[self.handle].linvel() - self.velocity).as_dvec3());
    }
}
