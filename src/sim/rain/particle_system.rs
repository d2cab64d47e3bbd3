//! The drops' fall, from the emitter to the ground, by semi-implicit Euler steps.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use glam::{Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::{
    emitter::Emitter,
    ground::{Ground, GroundPoint},
    particle::Particle,
    table::RainTable,
};
use crate::sim::{Surroundings, stepper::SimulationState};

/// Metres under the terrain's lowest point at which a drop that fell off it is removed.
const KILL_DEPTH: f32 = 200.0;

/// More would not make water look any busier.
const MAX_SPLASHES_PER_STEP: usize = 64;

/// In drop sizes. A falling drop that is deeper in the ground than this, and than its last move, did not come from
/// above.
const MAX_PENETRATION: f32 = 4.0;

/// Fewer particles are not worth another thread.
const PARTICLES_PER_TASK: usize = 4096;

/// The x and z at which drops fell into water, by step. It outlasts checkpoints, so water can be stepped again without
/// the rain.
pub type SplashLog = Arc<Mutex<BTreeMap<u64, Vec<Vec2>>>>;

#[derive(Clone)]
pub struct ParticleSystem {
    emitter: Arc<Emitter>,
    splashes: SplashLog,
    particles: Vec<Particle>,
    step: u64,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Stored {
    particles: Vec<Particle>,
    step: u64,
    /// Water may ask for those of the steps that were skipped.
    splashes: Vec<(u64, Vec<Vec2>)>,
}

impl ParticleSystem {
    pub fn new(emitter: Arc<Emitter>, splashes: SplashLog) -> Self {
        Self {
            emitter,
            splashes,
            particles: Vec::new(),
            step: 0,
        }
    }

    /// Returns the y of the terrain's lowest point.
    fn substep(&mut self, time: f64, dt: f32, gravity: f32, surroundings: &dyn Surroundings) -> f32 {
        let table = &self.emitter.table;
        self.emitter.force.apply(&mut self.particles, dt);
        let particles = self.particles.par_iter_mut().with_min_len(PARTICLES_PER_TASK);
        particles.for_each(|particle| integrate(particle, table, gravity, dt));

        let points = self.particles.iter().map(|particle| particle.position.xz());
        let ground = self.emitter.ground(time, surroundings, points);
        let particles = self.particles.par_iter_mut().with_min_len(PARTICLES_PER_TASK);
        particles.for_each(|particle| collide(particle, &ground, table, gravity, dt));
        ground.lowest
    }

    /// Removes the drops below the world's y of `level`, and logs an even sample of them as splashes.
    fn remove_submerged(&mut self, level: f64) {
        let level = (level - self.emitter.origin.y) as f32;
        let submerged = self.particles.extract_if(.., |particle| particle.position.y < level);
        let positions: Vec<Vec2> = submerged.map(|particle| particle.position.xz()).collect();
        let stride = positions.len().div_ceil(MAX_SPLASHES_PER_STEP).max(1);
        let sample = positions.iter().copied().step_by(stride).collect();
        let mut splashes = self.splashes.lock().expect("nothing panics under the lock");
        splashes.insert(self.step, sample);
    }
}

fn integrate(particle: &mut Particle, table: &RainTable, gravity: f32, dt: f32) {
    let velocity = particle.velocity - Vec3::Y * gravity * dt;
    particle.velocity = velocity.clamp_length_max(table.terminal_speed as f32);
    particle.position += particle.velocity * dt;
    particle.age += dt;
}

/// Lifts a drop out of the ground, and lets it bounce and slide.
fn collide(particle: &mut Particle, ground: &Ground, table: &RainTable, gravity: f32, dt: f32) {
    let Some(GroundPoint { height, normal }) = ground.under(particle.position.xz()) else {
        return;
    };
    let size = table.size as f32;
    let penetration = size / 2.0 - (particle.position.y - height) * normal.y;
    if penetration <= 0.0 {
        return;
    }
    // One that came in under the terrain's edge falls on. One that was only just emitted underground is lifted out.
    let is_deep = penetration > MAX_PENETRATION * size + particle.velocity.length() * dt;
    if is_deep && particle.wetness == 0.0 && particle.age > 2.0 * dt {
        return;
    }
    particle.position += normal * penetration;
    // Twice, to outweigh what it lost in this substep if it has no pooled neighbour.
    particle.update_wetness(true, 2.0 * dt);

    let approach_speed = -particle.velocity.dot(normal);
    if approach_speed > 0.0 {
        let rebound = rebound_speed(approach_speed, penetration, table.elasticity as f32, gravity.abs(), dt);
        let tangential = particle.velocity + normal * approach_speed;
        // Coulomb friction is in proportion to the impulse along the normal.
        let friction = table.friction as f32 * (approach_speed + rebound);
        let sliding_speed = (tangential.length() - friction).max(0.0) / (1.0 + table.ground_drag as f32 * dt);
        particle.velocity = tangential.normalize_or_zero() * sliding_speed + normal * rebound;
    }
}

/// From the speed that the drop had at the surface, and not where the substep left it, so that bouncing gains no
/// energy.
fn rebound_speed(approach_speed: f32, penetration: f32, elasticity: f32, gravity: f32, dt: f32) -> f32 {
    // In this integrator, velocities are half a substep out of phase with positions.
    let half_step_speed = gravity * dt / 2.0;
    let squared_at_surface = (approach_speed + half_step_speed).powi(2) - 2.0 * gravity * penetration;
    let speed = elasticity * squared_at_surface.max(0.0).sqrt();
    // A bounce that gravity would stop within two substeps is only jitter.
    if speed > 4.0 * half_step_speed {
        speed + half_step_speed
    } else {
        0.0
    }
}

impl SimulationState for ParticleSystem {
    type Snapshot = Vec<Particle>;
    const RATE: f64 = 120.0;

    fn advance(&mut self, time: f64, surroundings: &dyn Surroundings) {
        self.step += 1;
        for particle in &mut self.particles {
            particle.previous_position = particle.position;
        }

        let gravity = surroundings.gravity(time) as f32;
        let substeps = self.emitter.substeps();
        let dt = (1.0 / Self::RATE / substeps) as f32;
        let mut lowest_ground = 0.0;
        for _ in 0..substeps as u32 {
            lowest_ground = self.substep(time, dt, gravity, surroundings);
        }

        if let Some(level) = surroundings.liquid_level(self.emitter.terrain, time) {
            self.remove_submerged(level);
        }
        let lifetime = self.emitter.table.lifetime as f32;
        let kill_height = lowest_ground - KILL_DEPTH;
        self.particles
            .retain(|particle| particle.age < lifetime && particle.position.y > kill_height);
        self.emitter.emit(self.step, time, surroundings, &mut self.particles);
    }

    fn snapshot(&self) -> Vec<Particle> {
        self.particles.clone()
    }

    fn snapshot_bytes(&self) -> usize {
        size_of_val(&self.particles[..])
    }

    fn to_bytes(&self) -> Option<Vec<u8>> {
        let log = self.splashes.lock().expect("nothing panics under the lock");
        let so_far = log.range(..=self.step);
        let stored = Stored {
            particles: self.particles.clone(),
            step: self.step,
            splashes: so_far.map(|(step, positions)| (*step, positions.clone())).collect(),
        };
        postcard::to_stdvec(&stored).ok()
    }

    fn with_bytes(&self, bytes: &[u8]) -> Option<Self> {
        let stored: Stored = postcard::from_bytes(bytes).ok()?;
        let mut log = self.splashes.lock().expect("nothing panics under the lock");
        log.extend(stored.splashes);
        Some(Self {
            particles: stored.particles,
            step: stored.step,
            ..Self::new(self.emitter.clone(), self.splashes.clone())
        })
    }
}
