//! The forces between neighbouring drops: repulsion, cohesion and viscosity. Every drop has unit mass.

use glam::Vec3;
use rayon::prelude::*;

use super::{particle::Particle, spatial_hash::SpatialHash};

/// In rest distances. Drops farther apart do not interact.
const CUTOFF: f32 = 1.3;

/// See `RainTable` for the fields.
#[derive(Clone, Copy)]
pub struct PairForce {
    /// The table's `size`.
    pub rest_distance: f32,
    pub strength: f32,
    pub limit: f32,
    pub viscosity: f32,
}

impl PairForce {
    /// At `r` rest distances; positive repels. The attraction fades soon, or a pool would set like a jelly.
    fn spring(&self, r: f32) -> f32 {
        let fade = ((CUTOFF - r) / (CUTOFF - 1.0)).clamp(0.0, 1.0);
        let force = (self.strength * (1.0 - r * r) / (r * r * r * r)).min(self.limit);
        force * (fade * fade * fade).powi(2)
    }

    /// Opposes the speed at which two drops part, in full at the rest distance and not at all at the cutoff.
    fn damper(&self, r: f32, parting_speed: f32) -> f32 {
        let fade = ((CUTOFF - r) / (CUTOFF - 1.0)).min(1.0);
        self.viscosity * fade * parting_speed
    }

    /// Sorts the particles by cell, and changes their velocities by `dt` seconds of the forces between them. Each sums
    /// its own neighbours in a fixed order, so threads change nothing, and the two of a pair get exact opposites.
    pub fn apply(&self, particles: &mut [Particle], dt: f32) {
        let hash = SpatialHash::new(particles, CUTOFF * self.rest_distance);
        particles
            .par_iter_mut()
            .zip(hash.particles())
            .with_min_len(1024)
            .for_each(|(slot, particle)| *slot = self.accelerated(particle, &hash, dt));
    }

    #[inline]
    fn accelerated(&self, particle: &Particle, hash: &SpatialHash, dt: f32) -> Particle {
        let cutoff_squared = (CUTOFF * self.rest_distance).powi(2);
        let inverse_rest_distance = self.rest_distance.recip();
        let mut force = Vec3::ZERO;
        let mut max_wetness = 0.0f32;
        hash.for_each_near(particle.position, |other| {
            let offset = particle.position - other.position;
            let distance_squared = offset.length_squared();
            if distance_squared < cutoff_squared && distance_squared > 0.0 {
                let distance = distance_squared.sqrt();
                let away = offset / distance;
                let r = distance * inverse_rest_distance;
                let parting_speed = (particle.velocity - other.velocity).dot(away);
                force += away * (self.spring(r) - self.damper(r, parting_speed));
                max_wetness = max_wetness.max(other.wetness);
            }
        });
        let mut accelerated = *particle;
        accelerated.velocity += force * dt;
        accelerated.update_wetness(max_wetness > Particle::POOLED, dt);
        accelerated
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;
    use glam::DVec3;

    use super::*;
    use crate::anim::noise::random;

    const FORCE: PairForce = PairForce {
        rest_distance: 0.2,
        strength: 250.0,
        limit: 600.0,
        viscosity: 12.0,
    };

    fn run(particles: &mut [Particle], steps: u32) {
        for _ in 0..steps {
            FORCE.apply(particles, 1.0 / 120.0);
            for particle in particles.iter_mut() {
                particle.position += particle.velocity / 120.0;
            }
        }
    }

    #[test]
    fn two_particles_come_to_rest_at_the_stable_distance() {
        for start in [0.195, 0.22] {
            let mut pair = [-0.5, 0.5].map(|side| Particle {
                position: Vec3::ONE.normalize() * side * start,
                ..Particle::zeroed()
            });
            run(&mut pair, 600);
            assert!((pair[0].position.distance(pair[1].position) - 0.2).abs() < 1e-4);
            assert!(pair[0].velocity.length() < 1e-3);
        }
    }

    #[test]
    fn the_hash_finds_every_neighbour_once_and_momentum_is_kept() {
        // The age tells them apart once they are sorted.
        let particle = |index: i64| Particle {
            position: Vec3::from([0, 1, 2].map(|axis| random(0, 3 * index + axis) as f32)) * 1.5,
            age: index as f32,
            ..Particle::zeroed()
        };
        let before: Vec<Particle> = (0..3000).map(particle).collect();
        let mut after = before.clone();
        FORCE.apply(&mut after, 1.0);
        for particle in &after {
            let mut expected = Vec3::ZERO;
            for other in before.iter().filter(|other| other.age != particle.age) {
                let offset = particle.position - other.position;
                expected += offset.normalize() * FORCE.spring(offset.length() / 0.2);
            }
            let found = particle.velocity;
            assert!(found.distance(expected) < 0.02, "{found} {expected}");
        }

        for particle in &mut after {
            particle.velocity = Vec3::X;
        }
        run(&mut after, 30);
        let momentum: DVec3 = after.iter().map(|particle| particle.velocity.as_dvec3()).sum();
        assert!((momentum / 3000.0).distance(DVec3::X) < 1e-5);
    }
}
