//! Draws directions by a histogram over the sphere, whose bins are the texels of an octahedral map.

use glam::{UVec2, Vec2, Vec3};

use crate::geometry::octahedral;

pub struct Distribution<const SIDE: u32> {
    /// The chance of each bin and all before it.
    cumulative: Vec<f32>,
}

impl<const SIDE: u32> Distribution<SIDE> {
    /// `weights` has one for each bin, and some are above 0.
    pub fn new(weights: impl Iterator<Item = f32>) -> Self {
        let mut total = 0.0;
        let running_sum = |weight: f32| {
            total += weight;
            total
        };
        let sums: Vec<f32> = weights.map(running_sum).collect();
        Self {
            cumulative: sums.iter().map(|sum| sum / total).collect(),
        }
    }

    pub fn direction_in(bin: usize, within: Vec2) -> Vec3 {
        let place = UVec2::new(bin as u32 % SIDE, bin as u32 / SIDE).as_vec2() + within;
        octahedral::decode(place * 2.0 / SIDE as f32 - 1.0)
    }

    #[inline]
    pub fn bin_toward(direction: Vec3) -> usize {
        let place = (octahedral::encode(direction) + 1.0) * (SIDE as f32 / 2.0);
        let texel = place.as_uvec2().min(UVec2::splat(SIDE - 1));
        (texel.y * SIDE + texel.x) as usize
    }

    /// Of a bin there. The octahedron lies at one over the sum of a direction's parts, and is tilted by as much again.
    #[inline]
    pub fn solid_angle(direction: Vec3) -> f32 {
        let sum = direction.abs().element_sum();
        4.0 / (SIDE * SIDE) as f32 * sum * sum * sum
    }

    #[inline]
    fn chance_of(&self, bin: usize) -> f32 {
        self.cumulative[bin] - bin.checked_sub(1).map_or(0.0, |before| self.cumulative[before])
    }

    #[inline]
    pub fn sample(&self, point: Vec2) -> Vec3 {
        let wanted = point.x.min(1.0 - f32::EPSILON);
        let bin = self.cumulative.partition_point(|&chance| chance <= wanted);
        let past = (self.cumulative[bin] - wanted) / self.chance_of(bin);
        // Clear of the bin's edges, so that the direction finds the same bin again.
        let within = Vec2::new(past, point.y).clamp(Vec2::splat(1e-3), Vec2::splat(0.999));
        Self::direction_in(bin, within)
    }

    /// Per steradian.
    #[inline]
    pub fn density(&self, direction: Vec3) -> f32 {
        self.chance_of(Self::bin_toward(direction)) / Self::solid_angle(direction)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::sampler::{Choice, Sampler};

    #[test]
    fn one_over_the_density_averages_to_the_whole_sphere() {
        let distribution = Distribution::<8>::new((0..64).map(|bin| 1.0 + (bin % 5) as f32));
        let sample = |index| distribution.sample(Sampler::new(index, 3).point(Choice::Direction));
        let sum: f32 = (0..4096).map(|index| distribution.density(sample(index)).recip()).sum();
        assert!(
            (sum / 4096.0 / (4.0 * std::f32::consts::PI) - 1.0).abs() < 0.01,
            "{sum}"
        );
    }
}
