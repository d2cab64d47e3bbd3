//! Keeps the scene's solids and terrain in a physics world. Each is added only when a body first comes near it.
//!
//! Rapier's results depend on the order in which colliders are inserted, so all collections here are ordered.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use glam::{DVec3, IVec2, Vec3Swizzles};
use rapier3d::prelude::*;

use super::{
    Solid, SolidKey, Surroundings,
    colliders::{self, JointCollider, PATCH_SIDE},
    physics::{OBSTACLE_GROUPS, Physics},
};
use crate::{
    geometry::bounds::Bounds,
    snapshot::{HeightField, Instance},
};

/// Metres from any body within which a moving solid is in the physics world.
const MOVING_SOLID_MARGIN: f64 = 1.0;

#[derive(Clone)]
pub struct Obstacles {
    /// The physics world's origin, in the scene. It must lie in open space: a box around it is a room, not a crate.
    origin: DVec3,
    /// The fixed solids that have no collider yet.
    pending: Vec<PendingSolid>,
    /// One body for a rigid solid, and one for each joint of a skinned one.
    kinematic: BTreeMap<SolidKey, Vec<KinematicBody>>,
    terrains: Vec<HeightField>,
    /// The x and z indices of the terrain patches that have colliders.
    patches: BTreeSet<[i32; 2]>,
}

#[derive(Clone)]
struct PendingSolid {
    bounds: Bounds,
    solid: Arc<Instance>,
}

#[derive(Clone)]
struct KinematicBody {
    joint: usize,
    handle: RigidBodyHandle,
}

impl Obstacles {
    /// Terrain stays as it is at `time`.
    pub fn new(origin: DVec3, time: f64, surroundings: &dyn Surroundings) -> Self {
        let mut pending = Vec::new();
        for Solid { instance, .. } in surroundings.solids(time, None) {
            pending.push(PendingSolid {
                bounds: world_bounds(&instance),
                solid: instance.into(),
            });
        }
        Self {
            origin,
            pending,
            kinematic: BTreeMap::new(),
            terrains: surroundings.terrains(time),
            patches: BTreeSet::new(),
        }
    }

    /// Prepares the step that ends at `time`, during which each dynamic body stays within one of `swept_bounds`.
    pub fn update(
        &mut self,
        physics: &mut Physics,
        time: f64,
        swept_bounds: &[Bounds],
        surroundings: &dyn Surroundings,
    ) {
        let region = swept_bounds.iter().copied().fold(Bounds::EMPTY, Bounds::union);
        self.insert_fixed_solids(physics, region);
        if !self.terrains.is_empty() {
            for bounds in swept_bounds {
                self.insert_terrain(physics, bounds);
            }
        }
        self.update_moving_solids(physics, time, region, surroundings);
    }

    fn insert_fixed_solids(&mut self, physics: &mut Physics, region: Bounds) {
        let is_near = |pending: &mut PendingSolid| !pending.bounds.intersection(region).is_empty();
        for PendingSolid { solid, .. } in self.pending.extract_if(.., is_near) {
            if let Some(collider) = colliders::for_rigid_solid(&solid, self.origin, false) {
                let pose = colliders::pose_of(&solid.world_from_mesh, self.origin) * collider.position;
                physics.insert_collider(as_obstacle(collider.position(pose)), None);
            }
        }
    }

    fn insert_terrain(&mut self, physics: &mut Physics, bounds: &Bounds) {
        let patch_at = |point: DVec3| (point.xz() / PATCH_SIDE).floor().as_ivec2();
        let first = patch_at(bounds.min);
        let last = patch_at(bounds.max);
        for z in first.y..=last.y {
            for x in first.x..=last.x {
                if !self.patches.insert([x, z]) {
                    continue;
                }
                for terrain in &self.terrains {
                    if let Some(collider) = colliders::for_terrain_patch(terrain, IVec2::new(x, z), self.origin) {
                        physics.insert_collider(as_obstacle(collider), None);
                    }
                }
            }
        }
    }

    /// Adds those that have come near, moves them all, and removes those that have left or disappeared.
    fn update_moving_solids(
        &mut self,
        physics: &mut Physics,
        time: f64,
        region: Bounds,
        surroundings: &dyn Surroundings,
    ) {
        let mut unseen = std::mem::take(&mut self.kinematic);
        for Solid { key, instance: solid } in surroundings.solids(time, Some(region.grown(MOVING_SOLID_MARGIN))) {
            let bounds = world_bounds(&solid).grown(MOVING_SOLID_MARGIN);
            if bounds.intersection(region).is_empty() {
                continue;
            }
            let bodies = unseen
                .remove(&key)
                .unwrap_or_else(|| self.insert_moving_solid(physics, &solid));
            for body in &bodies {
                let pose = self.joint_pose(&solid, body.joint);
                if pose != *physics.bodies[body.handle].position() {
                    physics.bodies[body.handle].set_next_kinematic_position(pose);
                }
            }
            self.kinematic.insert(key, bodies);
        }
        for body in unseen.into_values().flatten() {
            physics.remove_body(body.handle);
        }
    }

    fn insert_moving_solid(&self, physics: &mut Physics, solid: &Instance) -> Vec<KinematicBody> {
        let mut bodies = Vec::new();
        for JointCollider { joint, collider } in colliders::for_moving_solid(solid, self.origin) {
            let body = RigidBodyBuilder::kinematic_position_based().pose(self.joint_pose(solid, joint));
            let (handle, _) = physics.insert(body, as_obstacle(collider));
            bodies.push(KinematicBody { joint, handle });
        }
        bodies
    }

    fn joint_pose(&self, solid: &Instance, joint: usize) -> Pose {
        colliders::pose_of(&colliders::world_from_joint(solid, joint), self.origin)
    }
}

fn world_bounds(solid: &Instance) -> Bounds {
    solid.bounds().transformed(&solid.world_from_mesh)
}

/// An obstacle has no friction of its own, so that the debris's decides.
fn as_obstacle(collider: ColliderBuilder) -> ColliderBuilder {
    collider.friction(0.0).collision_groups(OBSTACLE_GROUPS)
}
