//! Corrects a shard after each step. Rapier's solver is not made for slivers: it can fling them, let them tunnel
//! through a floor, or leave them trembling for ever.

use glam::Vec3;
use rapier3d::prelude::*;

use super::shards::Shards;
use crate::sim::{physics::Physics, stepper::SimulationState};

/// Per second.
pub const AIR_SPIN_DAMPING: f32 = 0.5;

/// Per second. It stands for the rolling resistance that Rapier lacks.
const CONTACT_SPIN_DAMPING: f32 = 12.0;

/// A shard that has stayed within so many metres for so many steps is put to sleep, until something hits it.
const SLEEP_DISTANCE: f32 = 0.002;
const SLEEP_STEPS: u32 = 48;

/// Even with no restitution, landing on a corner may give back this fraction of the speed, plus these metres a second.
const GLANCING_RESTITUTION: f32 = 0.3;
const GLANCING_SPEED: f32 = 0.5;

/// A shard is in contact if its velocity strays from free fall by more than this fraction of what gravity adds in a
/// step, plus these metres a second for where there is no gravity.
const CONTACT_FRACTION: f32 = 0.1;
const CONTACT_SPEED: f32 = 1e-4;

/// Metres past a shard's new position that are also tested for a surface.
const TUNNELLING_MARGIN: f32 = 2e-4;

/// The fraction of its speed along a surface that a shard keeps when it is stopped from passing through.
const TUNNELLING_SLIDE: f32 = 0.5;

/// A body as a step begins.
pub struct BodyState {
    pub pose: Pose,
    pub velocity: Vec3,
    kinetic_energy: f32,
}

impl BodyState {
    pub fn of(body: &RigidBody) -> Self {
        Self {
            pose: *body.position(),
            velocity: body.linvel(),
            kinetic_energy: body.kinetic_energy(),
        }
    }
}

#[derive(Clone)]
pub struct Stabilizer {
    /// The shard has stayed near here for `still_steps`.
    still_position: Vec3,
    still_steps: u32,
    rest_pose: Option<Pose>,
}

impl Stabilizer {
    pub fn new(position: Vec3) -> Self {
        Self {
            still_position: position,
            still_steps: 0,
            rest_pose: None,
        }
    }

    /// Where the shard fell asleep, if it has stayed there. It is drawn so, as Rapier may wake it again for nothing.
    pub fn rest_pose(&self) -> Option<Pose> {
        self.rest_pose
    }

    pub fn correct(&mut self, physics: &mut Physics, handle: RigidBodyHandle, start: &BodyState, restitution: f32) {
        let displacement = physics.bodies[handle].translation() - start.pose.translation;
        if displacement == Vec3::ZERO {
            return;
        }
        let crossed_normal = crossed_surface(physics, start.pose.translation, displacement);
        let gravity_per_step = physics.gravity / Shards::RATE as f32;
        // A moving solid can rightly give a shard any speed.
        let is_pushed = is_near_moving_solid(physics, handle);

        let body = &mut physics.bodies[handle];
        if !is_pushed {
            limit_displacement(body, start, displacement);
            limit_energy(body, start, gravity_per_step.length());
        }
        let contact_change = body.linvel() - start.velocity - gravity_per_step;
        let is_in_contact = contact_change.length() > CONTACT_FRACTION * gravity_per_step.length() + CONTACT_SPEED;
        if is_in_contact && !is_pushed {
            limit_rebound(body, start, contact_change.normalize(), restitution);
        }
        if let Some(normal) = crossed_normal {
            body.set_position(start.pose, false);
            body.set_linvel(body.linvel().reject_from_normalized(normal) * TUNNELLING_SLIDE, false);
        }
        body.set_angular_damping(if is_in_contact {
            CONTACT_SPIN_DAMPING
        } else {
            AIR_SPIN_DAMPING
        });

        self.sleep_if_still(body, is_in_contact);
        if is_pushed {
            self.rest_pose = None;
        }
    }

    fn sleep_if_still(&mut self, body: &mut RigidBody, is_in_contact: bool) {
        if body.translation().distance(self.still_position) < SLEEP_DISTANCE {
            self.still_steps += 1;
        } else {
            *self = Self::new(body.translation());
        }
        if is_in_contact && self.still_steps > SLEEP_STEPS {
            self.still_steps = 0;
            body.sleep();
            self.rest_pose.get_or_insert(*body.position());
        }
    }
}

/// The normal of a fixed surface that a shard's centre has passed through. In single precision, contact between a thin
/// shard and a vast floor can be missed.
fn crossed_surface(physics: &Physics, from: Vec3, displacement: Vec3) -> Option<Vec3> {
    let ray = Ray::new(from, displacement.normalize_or(Vec3::NEG_Y));
    let length = displacement.length() + TUNNELLING_MARGIN;
    let (_, hit) = physics.cast_ray_and_get_normal(&ray, length, true, QueryFilter::only_fixed())?;
    // A hit at 0 means that it began inside the solid, and must be let out.
    (hit.time_of_impact > 0.0).then_some(hit.normal)
}

/// Fixed obstacles are colliders with no body, and shards ignore one another, so any other body is a moving solid.
fn is_near_moving_solid(physics: &Physics, handle: RigidBodyHandle) -> bool {
    let is_of_another_body = |collider: ColliderHandle| {
        let parent = physics.colliders.get(collider).and_then(Collider::parent);
        parent.is_some_and(|parent| parent != handle)
    };
    let collider = physics.bodies[handle].colliders()[0];
    let mut pairs = physics.narrow_phase.contact_pairs_with(collider);
    pairs.any(|pair| is_of_another_body(pair.collider1) || is_of_another_body(pair.collider2))
}

/// The solver now and then moves a sliver by metres within one step. This allows twice its speed, and 2 m/s besides.
fn limit_displacement(body: &mut RigidBody, start: &BodyState, displacement: Vec3) {
    let max_distance = 2.0 * (start.velocity.length() + 1.0) / Shards::RATE as f32;
    if displacement.length() > max_distance {
        body.set_position(start.pose, false);
    }
}

/// A shard may gain no more energy than gravity can give it, which adds `fall_speed` in a step.
fn limit_energy(body: &mut RigidBody, start: &BodyState, fall_speed: f32) {
    let max_energy = start.kinetic_energy + body.mass() * fall_speed * (start.velocity.length() + fall_speed);
    if body.kinetic_energy() > max_energy {
        // Its spin, which is the more often at fault, gives way first.
        let linear_energy = body.mass() * body.linvel().length_squared() / 2.0;
        let spin_energy = (body.kinetic_energy() - linear_energy).max(f32::MIN_POSITIVE);
        let spin_kept = ((max_energy - linear_energy).max(0.0) / spin_energy).min(1.0);
        let linear_kept = (max_energy / linear_energy).min(1.0);
        body.set_angvel(body.angvel() * spin_kept.sqrt(), false);
        body.set_linvel(body.linvel() * linear_kept.sqrt(), false);
    }
}

/// The solver can turn a whole fall back upward, whatever the restitution. `normal` is the way that the contact pushed.
fn limit_rebound(body: &mut RigidBody, start: &BodyState, normal: Vec3, restitution: f32) {
    let bounce_speed = restitution.max(GLANCING_RESTITUTION) * start.velocity.length() + GLANCING_SPEED;
    let max_speed = bounce_speed.max(start.velocity.dot(normal));
    let excess = (body.linvel().dot(normal) - max_speed).max(0.0);
    body.set_linvel(body.linvel() - normal * excess, false);
}
