//! Rapier's world, as a value that a checkpoint can copy.

use std::ops::{Deref, DerefMut};

use rapier3d::prelude::*;

pub struct Physics(PhysicsWorld);

/// Debris collides with obstacles, and not with other debris.
pub const DEBRIS_GROUPS: InteractionGroups =
    InteractionGroups::new(Group::GROUP_1, Group::GROUP_2, InteractionTestMode::And);
/// Debris that piles up collides with everything.
pub const PILING_GROUPS: InteractionGroups = InteractionGroups::all();
pub const OBSTACLE_GROUPS: InteractionGroups =
    InteractionGroups::new(Group::GROUP_2, Group::GROUP_1, InteractionTestMode::And);

impl Physics {
    /// `rate` is in steps a second.
    pub fn new(rate: f64) -> Self {
        let integration_parameters = IntegrationParameters {
            dt: 1.0 / rate as f32,
            // Rapier's own tolerances suit crates, and would let a shard sink by its whole thickness.
            normalized_allowed_linear_error: 0.0005,
            normalized_max_corrective_velocity: 1.0,
            normalized_contact_recycle_distance: 0.002,
            num_solver_iterations: 2,
            ..Default::default()
        };
        Self(PhysicsWorld {
            integration_parameters,
            ..Default::default()
        })
    }

    /// With Rapier's own solver settings, which keep stacks standing.
    pub fn for_stacks(rate: f64) -> Self {
        let mut world = PhysicsWorld::default();
        world.integration_parameters.dt = 1.0 / rate as f32;
        Self(world)
    }
}

/// The pipelines are left out, as they hold only scratch space. So are the joints, which no simulation uses.
impl Clone for Physics {
    fn clone(&self) -> Self {
        Self(PhysicsWorld {
            gravity: self.gravity,
            integration_parameters: self.integration_parameters,
            islands: self.islands.clone(),
            broad_phase: self.broad_phase.clone(),
            narrow_phase: self.narrow_phase.clone(),
            bodies: self.bodies.clone(),
            colliders: self.colliders.clone(),
            ccd_solver: self.ccd_solver.clone(),
            ..Default::default()
        })
    }
}

impl Deref for Physics {
    type Target = PhysicsWorld;

    fn deref(&self) -> &PhysicsWorld {
        &self.0
    }
}

impl DerefMut for Physics {
    fn deref_mut(&mut self) -> &mut PhysicsWorld {
        &mut self.0
    }
}
