//! The disc that drops fall from, and all else about a rain that does not change from step to step.

use std::{f64::consts::PI, sync::RwLock};

use glam::{DVec2, DVec3, Vec2, Vec3Swizzles};

use super::{
    forces::PairForce,
    ground::{Ground, HeightCache},
    particle::Particle,
    particle_system::ParticleSystem,
    table::RainTable,
};
use crate::{
    anim::{clock::Now, integral::Integral, keys::Keys, noise::random},
    sim::{Surroundings, stepper::SimulationState},
    snapshot::HeightField,
};

/// Substeps a second, for each unit of √(strength / size) and of viscosity. They allow for all of a drop's neighbours
/// acting on it at once.
const SUBSTEPS_FOR_SPRING: f64 = 3.3;
const SUBSTEPS_FOR_VISCOSITY: f64 = 9.0;

/// Keeps a count that is meant to be whole from being rounded down.
const COUNT_EPSILON: f64 = 1e-9;

pub struct Emitter {
    pub table: RainTable,
    pub terrain: usize,
    /// The terrain that the disc's y counts from.
    above: Option<usize>,
    pub force: PairForce,
    /// The world's position of the particles' origin. It is on the ground under the disc, so single precision will do.
    pub origin: DVec3,
    /// Of the rate: how many drops have been emitted by each time. A take replaces it.
    emitted: RwLock<Integral>,
    heights: HeightCache,
}

impl Emitter {
    /// `field` is `terrain` at time 0.
    pub fn new(table: RainTable, terrain: usize, field: &HeightField, above: Option<usize>) -> Self {
        let start = table.position.at(Now::both(table.start.0));
        let max_radius = table.radius.keys().iter().map(|key| key.value).fold(0.0, f64::max);
        Self {
            terrain,
            above,
            force: PairForce {
                rest_distance: table.size as f32,
                strength: table.strength as f32,
                limit: table.limit as f32,
                viscosity: table.viscosity as f32,
            },
            origin: start.with_y(field.surface(start)),
            emitted: Integral::new(table.rate.clone()).into(),
            heights: HeightCache::new(table.size, max_radius, (start - field.position).xz()),
            table,
        }
    }

    pub fn set_rate(&self, rate: &Keys<f64>) {
        *self.emitted.write().expect("setting cannot panic") = Integral::new(rate.clone());
    }

    /// Of the disc's middle, in the world.
    pub fn position(&self, now: Now, surroundings: &dyn Surroundings) -> DVec3 {
        let position = self.table.position.at(now);
        let base = match self.above {
            Some(terrain) => surroundings.terrain(terrain, now.scene.instant).surface(position),
            None => 0.0,
        };
        position + DVec3::Y * base
    }

    /// The ground under some particles' x and z.
    pub fn ground(&self, time: f64, surroundings: &dyn Surroundings, points: impl Iterator<Item = Vec2>) -> Ground {
        let terrain = surroundings.terrain(self.terrain, time);
        self.heights.ground(&terrain, self.origin, points)
    }

    /// A whole number in each step: enough that the spring, the viscosity and the fastest drop are all stable.
    pub fn substeps(&self) -> f64 {
        let table = &self.table;
        let stiffness = table.strength.max(table.limit / 4.0) / table.size;
        let for_spring = stiffness.sqrt() * SUBSTEPS_FOR_SPRING;
        let for_viscosity = table.viscosity * SUBSTEPS_FOR_VISCOSITY;
        // Drops that repel must move no more than half their size at a time, or they would pass through one another.
        let for_speed = if table.strength > 0.0 {
            table.terminal_speed / table.size * 2.0
        } else {
            0.0
        };
        let rate = for_spring.max(for_viscosity).max(for_speed);
        (rate / ParticleSystem::RATE).ceil().max(1.0)
    }

    /// The most drops alive at once. It tries a lifetime from each key, and from times spread evenly around the keys.
    pub fn peak_count(&self) -> f64 {
        const SAMPLES: u32 = 1000;
        let emitted = self.emitted.read().expect("setting cannot panic");
        let keys = self.table.rate.keys();
        let lifetime = self.table.lifetime;
        let start = self.table.start.0;
        let first = (keys[0].time - lifetime).max(start);
        let span = keys[keys.len() - 1].time - keys[0].time + 2.0 * lifetime;
        (0..=SAMPLES)
            .map(|sample| first + span * f64::from(sample) / f64::from(SAMPLES))
            .chain(keys.iter().map(|key| key.time))
            .map(|time| time.max(start))
            .map(|time| emitted.until(time + lifetime) - emitted.until(time))
            .fold(0.0, f64::max)
    }

    /// Adds the drops of a step, which ends at `time`. The first step is 1.
    pub fn emit(&self, step: u64, time: f64, surroundings: &dyn Surroundings, particles: &mut Vec<Particle>) {
        let table = &self.table;
        let now = Now::both(time);
        let dt = 1.0 / ParticleSystem::RATE;
        let emitted = self.emitted.read().expect("setting cannot panic");
        let count_after = |steps: u64| {
            let end = table.start.0 + steps as f64 * dt;
            (emitted.until(end) - emitted.until(table.start.0) + COUNT_EPSILON) as i64
        };
        let centre = self.position(now, surroundings) - self.origin;
        let radius = table.radius.at(now);
        let velocity = table.velocity.at(now);
        for serial in count_after(step - 1)..count_after(step) {
            let signed_random = |draw: i64| random(table.seed.into(), 3 * serial + draw);
            let unit_random = |draw: i64| 0.5 + 0.5 * signed_random(draw);
            let on_disc = DVec2::from_angle(PI * signed_random(0)) * radius * unit_random(1).sqrt();
            // Each left at its own moment in the step, or they would fall in sheets.
            let head_start = velocity * dt * unit_random(2);
            let position = (centre + DVec3::new(on_disc.x, 0.0, on_disc.y) + head_start).as_vec3();
            particles.push(Particle {
                position,
                age: 0.0,
                velocity: velocity.as_vec3(),
                wetness: 0.0,
                previous_position: position,
            });
        }
    }
}
