//! The drops' fall, from the cloud to the ground, step by step.

use std::{
    collections::BTreeMap,
    f64::consts::PI,
    sync::{Arc, Mutex, RwLock},
};

use glam::{DVec2, DVec3, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::{
    bed::{Bed, Floor},
    forces::{Law, Particle},
    table::RainTable,
};
use crate::{
    anim::{clock::Now, integral::Integral, noise::random},
    sim::{Surroundings, stepper::SimulationState},
};

/// Metres under the terrain's lowest point, at which a drop that fell off it is forgotten.
const ABYSS: f32 = 200.0;
/// In one step. More would not make water look any busier.
const MOST_SPLASHES: usize = 64;

pub struct Cloud {
    pub table: RainTable,
    pub terrain: usize,
    pub above: Option<usize>,
    pub law: Law,
    /// How many drops by each time. A take replaces it.
    pub fallen: RwLock<Integral>,
    pub bed: Bed,
    /// What positions count from, and the same from the terrain's middle.
    pub origin: DVec3,
    pub anchor: DVec2,
    /// Where drops met water, by step. Water can then be stepped again without the rain.
    pub splashes: Mutex<BTreeMap<u64, Vec<Vec2>>>,
}

impl Cloud {
    pub fn position(&self, now: Now, around: &dyn Surroundings) -> DVec3 {
        let position = self.table.position.at(now);
        position
            + DVec3::Y
                * self.above.map_or(0.0, |terrain| {
                    around.terrain(terrain, now.scene.instant).surface(position)
                })
    }

    pub fn floor(&self, time: f64, around: &dyn Surroundings, points: impl Iterator<Item = Vec2>) -> Floor {
        self.bed
            .floor(&around.terrain(self.terrain, time), self.origin, self.anchor, points)
    }

    /// Enough that the stiffest spring, the thickest viscosity and the fastest drop are all stable.
    pub fn parts_a_step(&self) -> f64 {
        let RainTable {
            strength,
            limit,
            size,
            viscosity,
            terminal_speed,
            ..
        } = self.table;
        let rates = [
            (strength.max(limit / 4.0) / size).sqrt() * 3.3,
            viscosity * 9.0,
            if strength > 0.0 {
                terminal_speed / size * 2.0
            } else {
                0.0
            },
        ];
        (rates.into_iter().fold(0.0, f64::max) / Storm::RATE).ceil().max(1.0)
    }
}

#[derive(Clone)]
pub struct Storm {
    cloud: Arc<Cloud>,
    particles: Vec<Particle>,
    steps: u64,
}

impl Storm {
    pub fn new(cloud: Arc<Cloud>) -> Self {
        Self {
            cloud,
            particles: Vec::new(),
            steps: 0,
        }
    }

    fn release(&mut self, time: f64, around: &dyn Surroundings) {
        let (
            Cloud {
                table, fallen, origin, ..
            },
            now,
            step,
        ) = (&*self.cloud, Now::both(time), 1.0 / Self::RATE);
        let fallen = fallen.read().expect("setting cannot panic");
        let count_by = |steps: u64| {
            (fallen.until(table.start.0 + steps as f64 * step) - fallen.until(table.start.0) + 1e-9) as i64
        };
        let (middle, radius, velocity) = (
            self.cloud.position(now, around) - *origin,
            table.radius.at(now),
            table.velocity.at(now),
        );
        self.particles
            .extend((count_by(self.steps - 1)..count_by(self.steps)).map(|number| {
                let chance = |draw: i64| random(table.seed.into(), 3 * number + draw);
                let flat = DVec2::from_angle(PI * chance(0)) * radius * (0.5 + 0.5 * chance(1)).sqrt();
                let position =
                    (middle + DVec3::new(flat.x, 0.0, flat.y) + velocity * step * (0.5 + 0.5 * chance(2))).as_vec3();
                Particle {
                    position,
                    age: 0.0,
                    velocity: velocity.as_vec3(),
                    wetness: 0.0,
                    before: position,
                }
            }));
    }

    /// Coulomb's friction takes a share of the impulse that stops the drop.
    fn meet_ground(particle: &mut Particle, floor: &Floor, table: &RainTable, gravity: f32, step: f32) {
        let Some((height, normal)) = floor.under(particle.position.xz()) else {
            return;
        };
        let sunk = table.size as f32 / 2.0 - (particle.position.y - height) * normal.y;
        // One that is far beneath came in under the terrain's edge.
        if sunk <= 0.0
            || sunk > 4.0 * table.size as f32 + particle.velocity.length() * step
                && particle.wetness == 0.0
                && particle.age > 2.0 * step
        {
            return;
        }
        particle.position += normal * sunk;
        particle.wet(true, 2.0 * step);
        let into = -particle.velocity.dot(normal);
        if into > 0.0 {
            // The speed that it had at the surface, and not where the step left it. Speeds run half a step ahead of places.
            let lag = gravity.abs() * step / 2.0;
            let at_surface = ((into + lag).powi(2) - 2.0 * gravity.abs() * sunk).max(0.0).sqrt();
            let rebound = Some(table.elasticity as f32 * at_surface)
                .filter(|speed| *speed > 4.0 * lag)
                .map_or(0.0, |speed| speed + lag);
            let along = particle.velocity + normal * into;
            let slowed = (along.length() - table.friction as f32 * (into + rebound)).max(0.0)
                / (1.0 + table.ground_drag as f32 * step);
            particle.velocity = along.normalize_or_zero() * slowed + normal * rebound;
        }
    }
}

impl SimulationState for Storm {
    type Snapshot = Vec<Particle>;
    const RATE: f64 = 120.0;

    fn advance(&mut self, time: f64, around: &dyn Surroundings) {
        let (cloud, gravity) = (self.cloud.clone(), around.gravity(time) as f32);
        let (table, step) = (&cloud.table, (1.0 / Self::RATE / cloud.parts_a_step()) as f32);
        self.steps += 1;
        self.particles
            .iter_mut()
            .for_each(|particle| particle.before = particle.position);
        let mut lowest = 0.0;
        for _ in 0..cloud.parts_a_step() as u32 {
            cloud.law.push(&mut self.particles, step);
            self.particles.par_iter_mut().with_min_len(4096).for_each(|particle| {
                particle.velocity =
                    (particle.velocity - Vec3::Y * gravity * step).clamp_length_max(table.terminal_speed as f32);
                particle.position += particle.velocity * step;
                particle.age += step;
            });
            let floor = cloud.floor(
                time,
                around,
                self.particles.iter().map(|particle| particle.position.xz()),
            );
            self.particles
                .par_iter_mut()
                .with_min_len(4096)
                .for_each(|particle| Self::meet_ground(particle, &floor, table, gravity, step));
            lowest = floor.lowest();
        }

        let level = around
            .liquid_level(cloud.terrain, time)
            .map(|level| (level - cloud.origin.y) as f32);
        let drowned = self
            .particles
            .extract_if(.., |particle| level.is_some_and(|level| particle.position.y < level));
        let splashes: Vec<Vec2> = drowned.map(|particle| particle.position.xz()).collect();
        let splashes = splashes
            .iter()
            .copied()
            .step_by(splashes.len().div_ceil(MOST_SPLASHES).max(1))
            .collect();
        self.particles
            .retain(|particle| particle.age < table.lifetime as f32 && particle.position.y > lowest - ABYSS);
        if level.is_some() {
            cloud
                .splashes
                .lock()
                .expect("nothing panics under the lock")
                .insert(self.steps, splashes);
        }
        self.release(time, around);
    }

    fn snapshot(&self) -> Vec<Particle> {
        self.particles.clone()
    }

    fn snapshot_bytes(&self) -> usize {
        size_of_val(&self.particles[..])
    }
}
