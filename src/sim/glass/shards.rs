//! The shards of a broken pane, as rigid bodies. Positions are relative to the pane's at the impact.

use std::sync::Arc;

use glam::{DQuat, Quat, Vec3};
use rapier3d::prelude::*;

use super::{
    impact::Impact,
    stabilizer::{AIR_SPIN_DAMPING, BodyState, Stabilizer},
};
use crate::{
    geometry::{bounds::Bounds, fracture::Cell},
    sim::{
        Surroundings,
        obstacles::Obstacles,
        physics::{DEBRIS_GROUPS, PILING_GROUPS, Physics},
        stepper::SimulationState,
    },
};

/// Of window glass, in kilograms a cubic metre.
const DENSITY: f32 = 2500.0;

/// A shard that has fallen this many metres below its pane has missed everything, and stops.
const MAX_FALL: f32 = 20_000.0;

/// Metres around a shard's centroid in which obstacles are made, however large it is. This bounds the terrain's
/// patches.
const MAX_OBSTACLE_RADIUS: f64 = 16.0;

/// Metres added to that, besides the distance that it can move in two steps.
const OBSTACLE_MARGIN: f64 = 0.1;

const PILE_SOLVER_ITERATIONS: usize = 6;

/// Seconds of slack for rounding, so that the last cell is not missed.
const RELEASE_EPSILON: f64 = 1e-6;

#[derive(Clone)]
pub struct Shards {
    impact: Arc<Impact>,
    physics: Physics,
    obstacles: Obstacles,
    /// For each cell of the fracture, once it has left the pane.
    bodies: Vec<Option<ShardBody>>,
}

#[derive(Clone)]
struct ShardBody {
    handle: RigidBodyHandle,
    /// How far it reaches from its centroid.
    radius: f64,
    stabilizer: Stabilizer,
}

#[derive(Clone, Copy, serde::Serialize)]
pub struct ShardPose {
    /// Of its centroid.
    pub position: Vec3,
    pub rotation: Quat,
}

/// For each cell of the fracture, once it has left the pane.
pub type ShardPoses = Vec<Option<ShardPose>>;

impl Shards {
    pub fn new(impact: Arc<Impact>, surroundings: &dyn Surroundings) -> Self {
        let mut physics = Physics::new(Self::RATE);
        if impact.piles {
            physics.integration_parameters.num_solver_iterations = PILE_SOLVER_ITERATIONS;
        }
        Self {
            physics,
            obstacles: Obstacles::new(impact.position, impact.time, surroundings),
            bodies: vec![None; impact.fracture.cells.len()],
            impact,
        }
    }

    /// Each shard's state as a step begins, or `None` if it takes no part. Disables those that have fallen too far.
    fn begin_step(&mut self) -> Vec<Option<BodyState>> {
        let state_of = |shard: &Option<ShardBody>| {
            let handle = shard.as_ref()?.handle;
            if self.physics.bodies[handle].translation().y < -MAX_FALL {
                self.physics.bodies[handle].set_enabled(false);
                return None;
            }
            Some(BodyState::of(&self.physics.bodies[handle]))
        };
        self.bodies.iter().map(state_of).collect()
    }

    /// In the world, around all that each shard can touch during a step.
    fn swept_bounds(&self, starts: &[Option<BodyState>]) -> Vec<Bounds> {
        let mut all = Vec::new();
        for (shard, start) in self.bodies.iter().zip(starts) {
            if let (Some(shard), Some(start)) = (shard, start) {
                let point = self.impact.position + start.pose.translation.as_dvec3();
                let travel = f64::from(start.velocity.length()) / Self::RATE;
                let reach = shard.radius.min(MAX_OBSTACLE_RADIUS) + OBSTACLE_MARGIN + 2.0 * travel;
                all.push(Bounds { min: point, max: point }.grown(reach));
            }
        }
        all
    }

    /// Frees the cells that the cracks have reached by `time`.
    fn release_cracked_cells(&mut self, time: f64) {
        let impact = self.impact.clone();
        for (index, cell) in impact.fracture.cells.iter().enumerate() {
            let stays_in_frame = impact.keep_edge && cell.on_edge.contains(&true);
            if self.bodies[index].is_none() && !stays_in_frame && impact.release_time(cell) <= time {
                self.bodies[index] = Some(self.insert_shard(index, time));
            }
        }
    }

    /// The cracks reached it partway through the step, so it starts as far along as it has come since then.
    fn insert_shard(&mut self, index: usize, time: f64) -> ShardBody {
        let impact = &self.impact;
        let cell = &impact.fracture.cells[index];
        let velocity = impact.launch_velocity(index);
        let elapsed = time - impact.release_time(cell);
        let position = impact.attached_position(cell, time - elapsed) + velocity.linear * elapsed;
        let rotation = DQuat::from_scaled_axis(velocity.angular * elapsed) * impact.rotation;
        let pose = Pose::from_parts(position.as_vec3(), rotation.as_quat());
        let body = RigidBodyBuilder::dynamic()
            .pose(pose)
            .linvel(velocity.linear.as_vec3() + self.physics.gravity * elapsed as f32)
            .angvel(velocity.angular.as_vec3())
            .angular_damping(AIR_SPIN_DAMPING);
        let (handle, _) = self.physics.insert(body, collider(impact, cell));
        let corner_distances = cell.outline.iter().map(|corner| corner.length());
        ShardBody {
            handle,
            radius: corner_distances.fold(impact.thickness, f64::max),
            stabilizer: Stabilizer::new(pose.translation),
        }
    }
}

/// The cell's outline, extruded to the pane's thickness.
fn collider(impact: &Impact, cell: &Cell) -> ColliderBuilder {
    let mut corners = Vec::new();
    for side in [-0.5, 0.5] {
        for corner in &cell.outline {
            corners.push(corner.extend(side * impact.thickness).as_vec3());
        }
    }
    ColliderBuilder::convex_hull(&corners)
        .unwrap_or_else(|| ColliderBuilder::ball(impact.thickness as f32 / 2.0))
        .density(DENSITY)
        .friction(impact.friction as f32)
        .friction_combine_rule(CoefficientCombineRule::Max)
        .restitution(impact.restitution as f32)
        .restitution_combine_rule(CoefficientCombineRule::Max)
        .collision_groups(if impact.piles { PILING_GROUPS } else { DEBRIS_GROUPS })
}

impl SimulationState for Shards {
    type Snapshot = ShardPoses;
    const RATE: f64 = 240.0;

    fn advance(&mut self, time: f64, surroundings: &dyn Surroundings) {
        let starts = self.begin_step();
        let swept_bounds = self.swept_bounds(&starts);
        self.obstacles
            .update(&mut self.physics, time, &swept_bounds, surroundings);
        self.physics.gravity = Vec3::NEG_Y * surroundings.gravity(time - 0.5 / Self::RATE) as f32;
        self.physics.step();

        let restitution = self.impact.restitution as f32;
        for (shard, start) in self.bodies.iter_mut().zip(&starts) {
            // The stabilizer knows only of obstacles, and would press a shard in a pile through the floor.
            if let (Some(shard), Some(start), false) = (shard, start, self.impact.piles) {
                shard
                    .stabilizer
                    .correct(&mut self.physics, shard.handle, start, restitution);
            }
        }

        let step_start = time - 1.0 / Self::RATE;
        if step_start <= self.impact.time + self.impact.crack_time + RELEASE_EPSILON {
            self.release_cracked_cells(time);
        }
    }

    fn snapshot(&self) -> ShardPoses {
        let pose_of = |shard: &ShardBody| {
            let simulated = *self.physics.bodies[shard.handle].position();
            let pose = shard.stabilizer.rest_pose().unwrap_or(simulated);
            ShardPose {
                position: pose.translation,
                rotation: pose.rotation,
            }
        };
        self.bodies.iter().map(|shard| shard.as_ref().map(pose_of)).collect()
    }

    fn snapshot_bytes(&self) -> usize {
        self.bodies.len() * size_of::<Option<ShardPose>>()
    }
}
