//! The forces between neighbouring drops, found in a spatial hash (Teschner and others, 2003).

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use rayon::prelude::*;

/// In stable distances.
const REACH: f32 = 1.3;

/// Far more than fit in three cells. It keeps the time linear where nothing holds drops apart.
const MOST_FELT_IN_A_ROW: usize = 256;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Particle {
    pub position: Vec3,
    /// Seconds.
    pub age: f32,
    pub velocity: Vec3,
    /// From 0 to 1, as it stays on the ground or among others that are.
    pub wetness: f32,
    /// Where it was a step ago.
    pub before: Vec3,
}

#[derive(Clone, Copy)]
pub struct Law {
    pub size: f32,
    pub strength: f32,
    pub limit: f32,
    pub viscosity: f32,
}

impl Law {
    /// At `r` stable distances; positive repels. The attraction fades soon, or a pool would set like a jelly.
    pub fn force(&self, r: f32) -> f32 {
        let fade = ((REACH - r) / (REACH - 1.0)).clamp(0.0, 1.0);
        (self.strength * (1.0 - r * r) / (r * r * r * r)).min(self.limit) * (fade * fade * fade).powi(2)
    }

    /// Sorts the particles by cell, and changes their velocities by `step` seconds of the forces between them. Each sums
    /// its own neighbours in a fixed order, so threads change nothing, and the two of a pair feel exact opposites.
    pub fn push(&self, particles: &mut Vec<Particle>, step: f32) {
        let buckets = (2 * particles.len()).next_power_of_two().max(4096);
        // Cells along X are neighbours in the table too. The strides keep the nine rows around any cell far apart.
        let [up, across] = [0.618_034, 0.414_214].map(|share| (buckets as f64 * share) as i32 | 1);
        let bucket_of = |particle: &Particle| {
            let cell = (particle.position / (REACH * self.size)).floor().as_ivec3();
            cell.x
                .wrapping_add(cell.y.wrapping_mul(up))
                .wrapping_add(cell.z.wrapping_mul(across)) as usize
                & (buckets - 1)
        };
        let homes: Vec<u32> = particles
            .par_iter()
            .with_min_len(4096)
            .map(|particle| bucket_of(particle) as u32)
            .collect();
        let mut starts = vec![0u32; buckets + 2];
        homes.iter().for_each(|&home| starts[home as usize + 2] += 1);
        (2..starts.len()).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        let mut sorted = vec![Particle::zeroed(); particles.len()];
        for (particle, &home) in particles.iter().zip(&homes) {
            sorted[starts[home as usize + 1] as usize] = *particle;
            starts[home as usize + 1] += 1;
        }

        let rows = [-1, 0, 1].map(|z| [-1, 0, 1].map(|y| (y * up + z * across - 1) as usize));
        let (reach_squared, inverse_size) = ((REACH * self.size).powi(2), self.size.recip());
        particles
            .par_iter_mut()
            .zip(&sorted)
            .with_min_len(1024)
            .for_each(|(particle, own)| {
                let (home, mut force, mut wettest) = (bucket_of(own), Vec3::ZERO, 0.0f32);
                let mut feel = |from: usize, to: usize| {
                    for other in sorted[starts[from] as usize..starts[to] as usize]
                        .iter()
                        .take(MOST_FELT_IN_A_ROW)
                    {
                        let offset = own.position - other.position;
                        let squared = offset.length_squared();
                        if squared < reach_squared && squared > 0.0 {
                            let distance = squared.sqrt();
                            let (away, r) = (offset / distance, distance * inverse_size);
                            let nearness = ((REACH - r) / (REACH - 1.0)).min(1.0);
                            force += away
                                * (self.force(r)
                                    - self.viscosity * nearness * (own.velocity - other.velocity).dot(away));
                            wettest = wettest.max(other.wetness);
                        }
                    }
                };
                for first in rows
                    .as_flattened()
                    .iter()
                    .map(|row| home.wrapping_add(*row) & (buckets - 1))
                {
                    feel(first, (first + 3).min(buckets));
                    if first + 3 > buckets {
                        feel(0, first + 3 - buckets);
                    }
                }
                *particle = Particle {
                    velocity: own.velocity + force * step,
                    ..*own
                };
                particle.wet(wettest > 0.5, step);
            });
    }
}

impl Particle {
    /// Seconds to join the liquid on the ground, and to leave it.
    const SOAKING: [f32; 2] = [0.1, 0.3];

    pub fn wet(&mut self, is_touching: bool, step: f32) {
        self.wetness = (self.wetness
            + if is_touching {
                step / Self::SOAKING[0]
            } else {
                -step / Self::SOAKING[1]
            })
        .clamp(0.0, 1.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::anim::noise::random;

    const LAW: Law = Law {
        size: 0.2,
        strength: 250.0,
        limit: 600.0,
        viscosity: 12.0,
    };

    fn run(particles: &mut Vec<Particle>, steps: u32) {
        for _ in 0..steps {
            LAW.push(particles, 1.0 / 120.0);
            particles
                .iter_mut()
                .for_each(|particle| particle.position += particle.velocity / 120.0);
        }
    }

    #[test]
    fn two_particles_come_to_rest_at_the_stable_distance() {
        for start in [0.195, 0.22] {
            let mut pair = [-0.5, 0.5]
                .map(|side| Particle {
                    position: Vec3::ONE.normalize() * side * start,
                    ..Particle::zeroed()
                })
                .to_vec();
            run(&mut pair, 600);
            assert!(
                (pair[0].position.distance(pair[1].position) - 0.2).abs() < 1e-4 && pair[0].velocity.length() < 1e-3
            );
        }
    }

    #[test]
    fn the_hash_finds_every_neighbour_once_and_momentum_is_kept() {
        let vector = |seed: u64, index: i64| Vec3::from([0, 1, 2].map(|axis| random(seed, 3 * index + axis) as f32));
        let particle = |index: i64| Particle {
            position: vector(0, index) * 1.5,
            age: index as f32,
            ..Particle::zeroed()
        };
        let before: Vec<Particle> = (0..3000).map(particle).collect();
        let mut after = before.clone();
        LAW.push(&mut after, 1.0);
        for particle in &after {
            let offsets = before
                .iter()
                .filter(|other| other.age != particle.age)
                .map(|other| particle.position - other.position);
            let expected: Vec3 = offsets
                .map(|offset| offset.normalize() * LAW.force(offset.length() / 0.2))
                .sum();
            assert!(
                particle.velocity.distance(expected) < 0.02,
                "{} {expected}",
                particle.velocity
            );
        }
        after.iter_mut().for_each(|particle| particle.velocity = Vec3::X);
        run(&mut after, 30);
        assert!(
            (after
                .iter()
                .map(|particle| particle.velocity.as_dvec3())
                .sum::<glam::DVec3>()
                / 3000.0)
                .distance(glam::DVec3::X)
                < 1e-5
        );
    }
}
