//! The blow that breaks a pane: when each shard comes free, and how fast it leaves.

use std::sync::Arc;

use glam::{DQuat, DVec2, DVec3};

use crate::{
    anim::noise::random,
    geometry::fracture::{Cell, Fracture},
};

// How shards leave is tuned by eye, and is no physical model.

/// The fraction of the impact's velocity that the farthest shards get.
const MIN_STRENGTH: f64 = 0.25;

/// The rest of the velocity has halved at 1 / `FALLOFF` of the way to the farthest corner.
const FALLOFF: f64 = 3.5;

/// Fractions of the impact's speed: away from the point struck, at random sideways, and at random along the blow.
const FAN_OUT: f64 = 0.22;
const SIDEWAYS_JITTER: f64 = 0.1;
const SPEED_JITTER: f64 = 0.15;

/// The speed of a shard's rim as it spins, as fractions of the impact's speed: from the pane's bulge, and at random.
const BULGE_SPIN: f64 = 0.25;
const RANDOM_SPIN: f64 = 0.3;

/// Metres a second added to the random part, so that shards tumble even if the pane only collapses.
const MIN_RANDOM_SPIN: f64 = 0.3;

/// A shard smaller than this many metres across spins no faster for it.
const MIN_SPIN_SIZE: f64 = 0.04;

/// Radians a second.
const MAX_SPIN: f64 = 40.0;

/// Added to the seed, so that the shards' random numbers are not those that placed the cracks.
const SEED_OFFSET: u64 = 7;

/// A pane at the moment when it breaks, and what breaks it. Vectors are in the world.
pub struct Impact {
    pub time: f64,
    pub position: DVec3,
    pub rotation: DQuat,
    pub size: DVec2,
    pub thickness: f64,
    pub fracture: Arc<Fracture>,
    /// Where it is struck, in metres from the pane's centre along its own X and Y.
    pub point: DVec2,
    /// Of the shards at that point.
    pub velocity: DVec3,
    pub pane_velocity: DVec3,
    pub seed: u32,
    pub keep_edge: bool,
    pub piles: bool,
    pub crack_time: f64,
    pub friction: f64,
    pub restitution: f64,
}

pub struct Velocity {
    pub linear: DVec3,
    pub angular: DVec3,
}

impl Impact {
    /// From 0 at the point struck to 1 at the farthest corner.
    fn relative_distance(&self, cell: &Cell) -> f64 {
        cell.centroid.distance(self.point) / (self.size / 2.0 + self.point.abs()).length()
    }

    /// The scene time at which the cracks reach a cell.
    pub fn release_time(&self, cell: &Cell) -> f64 {
        self.time + self.crack_time * self.relative_distance(cell)
    }

    /// Where a cell's centroid lies while it is still in the pane, relative to `position`.
    pub fn attached_position(&self, cell: &Cell, time: f64) -> DVec3 {
        self.rotation * cell.centroid.extend(0.0) + self.pane_velocity * (time - self.time)
    }

    pub fn launch_velocity(&self, index: usize) -> Velocity {
        let cell = &self.fracture.cells[index];
        let speed = self.velocity.length();
        let linear_noise = self.random_vector(2 * index as i64);
        let angular_noise = self.random_vector(2 * index as i64 + 1);

        let distance = self.relative_distance(cell) * FALLOFF;
        let strength = MIN_STRENGTH + (1.0 - MIN_STRENGTH) / (1.0 + distance * distance * distance * distance);
        // Shards near the point struck follow the blow closely.
        let scatter = distance.min(1.0);

        // The blow bulges the pane, so shards fan outward and turn about the axis that it bent along.
        let outward = self.rotation * (cell.centroid - self.point).normalize_or_zero().extend(0.0);
        let spread = outward * scatter * FAN_OUT + linear_noise * SIDEWAYS_JITTER;
        let sideways = spread.reject_from(self.velocity.normalize_or(DVec3::X));
        let forward = self.velocity * (1.0 + SPEED_JITTER * linear_noise.x * scatter);

        let bulge = outward.cross(self.velocity) * BULGE_SPIN;
        let tumble = angular_noise * (RANDOM_SPIN * speed + MIN_RANDOM_SPIN);
        let spin = (bulge + tumble) * strength / cell.area.sqrt().max(MIN_SPIN_SIZE);
        Velocity {
            linear: (forward + sideways * speed) * strength + self.pane_velocity,
            angular: spin.clamp_length_max(MAX_SPIN),
        }
    }

    /// Each component is from -1 to 1.
    fn random_vector(&self, index: i64) -> DVec3 {
        let seed = u64::from(self.seed) + SEED_OFFSET;
        DVec3::from([0, 1, 2].map(|axis| random(seed, 3 * index + axis)))
    }
}
