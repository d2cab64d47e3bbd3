//! Draws directions by a histogram over the sphere, whose bins are the texels of an octahedral map.
//!
//! It chooses a row and then a bin in it. Near points then give near directions, and a small change to the histogram
//! moves each direction only a little.

use glam::{UVec2, Vec2, Vec3};

use crate::geometry::octahedral;

pub struct Distribution<const SIDE: usize> {
    /// The chance of each row and all before it.
    rows: [f32; SIDE],
    /// The chance of each bin and all before it in its row.
    bins: Vec<[f32; SIDE]>,
}

impl<const SIDE: usize> Distribution<SIDE> {
    /// `weights` has one for each bin, and some are above 0.
    pub fn new(weights: &[f32]) -> Self {
        let total: f32 = weights.iter().sum();
        let in_rows = weights.as_chunks::<SIDE>().0.iter();
        let bins: Vec<[f32; SIDE]> = in_rows.map(|row| running_sums(row.map(|each| each / total))).collect();
        Self {
            rows: running_sums(std::array::from_fn(|row| bins[row][SIDE - 1])),
            bins,
        }
    }

    /// Of each bin, and then of each row.
    pub fn running_sums(&self) -> impl Iterator<Item = f32> {
        self.bins.as_flattened().iter().chain(&self.rows).copied()
    }

    pub fn direction_in(bin: usize, within: Vec2) -> Vec3 {
        let place = UVec2::new((bin % SIDE) as u32, (bin / SIDE) as u32).as_vec2() + within;
        octahedral::decode(place * 2.0 / SIDE as f32 - 1.0)
    }

    #[inline]
    pub fn bin_toward(direction: Vec3) -> usize {
        let place = (octahedral::encode(direction) + 1.0) * (SIDE as f32 / 2.0);
        let texel = place.as_uvec2().min(UVec2::splat(SIDE as u32 - 1));
        texel.y as usize * SIDE + texel.x as usize
    }

    /// Of a bin there. The octahedron lies at one over the sum of a direction's parts, and is tilted by as much again.
    #[inline]
    pub fn solid_angle(direction: Vec3) -> f32 {
        let sum = direction.abs().element_sum();
        4.0 / (SIDE * SIDE) as f32 * sum * sum * sum
    }

    #[inline]
    pub fn sample(&self, point: Vec2) -> Vec3 {
        let row = choose(&self.rows, point.y);
        let column = choose(&self.bins[row.index], point.x);
        Self::direction_in(row.index * SIDE + column.index, Vec2::new(column.within, row.within))
    }

    /// Per steradian.
    #[inline]
    pub fn density(&self, direction: Vec3) -> f32 {
        let bin = Self::bin_toward(direction);
        let row = &self.bins[bin / SIDE];
        (row[bin % SIDE] - sum_before(row, bin % SIDE)) / Self::solid_angle(direction)
    }
}

fn running_sums<const SIDE: usize>(values: [f32; SIDE]) -> [f32; SIDE] {
    let mut total = 0.0;
    values.map(|value| {
        total += value;
        total
    })
}

#[inline]
fn sum_before(sums: &[f32], index: usize) -> f32 {
    index.checked_sub(1).map_or(0.0, |before| sums[before])
}

struct Chosen {
    index: usize,
    /// What is left of the random number.
    within: f32,
}

#[inline]
fn choose<const SIDE: usize>(sums: &[f32; SIDE], random: f32) -> Chosen {
    let wanted = random.min(1.0 - 2.0 * f32::EPSILON) * sums[SIDE - 1];
    let index = sums.partition_point(|&sum| sum <= wanted).min(SIDE - 1);
    let before = sum_before(sums, index);
    Chosen {
        index,
        // Clear of the bin's edges, so that the direction finds the same bin again.
        within: ((wanted - before) / (sums[index] - before)).clamp(1e-3, 0.999),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::sampler::{Choice, Sampler};

    #[test]
    fn one_over_the_density_averages_to_the_whole_sphere() {
        let weights: Vec<f32> = (0..64).map(|bin| 1.0 + (bin % 5) as f32).collect();
        let distribution = Distribution::<8>::new(&weights);
        let sample = |index| distribution.sample(Sampler::new(index, 3).point(Choice::Direction));
        let sum: f32 = (0..4096).map(|index| distribution.density(sample(index)).recip()).sum();
        assert!(
            (sum / 4096.0 / (4.0 * std::f32::consts::PI) - 1.0).abs() < 0.01,
            "{sum}"
        );
    }
}
