//! A grid of heights and its mip levels, with its holes both remembered and smoothly filled.

use std::{cmp::Reverse, collections::BinaryHeap};

use glam::{DVec2, IVec2, UVec2};
use rayon::prelude::*;

use super::noise::cell_of;
use crate::base::picture::Grid;

const QUADRANTS: [UVec2; 4] = [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE];

/// A place this near to a sample is on it.
const PLACE_TOLERANCE: f64 = 1e-9;

pub struct Heights {
    /// Each holds the means of 2×2 samples of the one before, down to a single sample.
    pub levels: Vec<Grid<f32>>,
    /// For each level, whether any real sample lies under each of its own.
    pub valid: Vec<Grid<bool>>,
    pub lowest: f32,
    pub highest: f32,
}

/// A sample of any level, in the search for the nearest. The order of the fields is the order of the search.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SearchNode {
    /// Of the squared distance to the nearest place under it. The bits of positive floats sort as the floats do.
    distance_bits: u64,
    level: usize,
    x: u32,
    y: u32,
}

impl Heights {
    /// NaN is a hole. `None` if there is nothing else.
    pub fn new(samples: Grid<f32>) -> Option<Self> {
        let chunks = samples.pixels.par_chunks(1 << 16);
        let HeightRange { lowest, highest } = chunks.map(HeightRange::of).reduce_with(HeightRange::union)?;
        if !lowest.is_finite() {
            return None;
        }
        let mut levels = vec![samples];
        while let Some(finer) = levels.last()
            && finer.size != UVec2::ONE
        {
            levels.push(downsample(finer));
        }
        let validity = |level: &Grid<f32>| Grid {
            size: level.size,
            pixels: level.pixels.par_iter().map(|height| !height.is_nan()).collect(),
        };
        let valid = levels.iter().map(validity).collect();
        // Pull-push (Gortler and others, 1996): from the coarsest level down, each hole takes its height from above.
        for level in (1..levels.len()).rev() {
            let (finer, coarser) = levels.split_at_mut(level);
            fill_holes(&mut finer[level - 1], &coarser[0]);
        }
        Some(Self {
            levels,
            valid,
            lowest,
            highest,
        })
    }

    pub fn size(&self) -> UVec2 {
        self.levels[0].size
    }

    /// Bilinear in one level, and clamped to the edge.
    pub fn at(&self, place: DVec2, level: usize) -> f32 {
        let level = level.min(self.levels.len() - 1);
        bilinear(&self.levels[level], place_in_level(place, level))
    }

    fn is_valid(&self, sample: IVec2) -> bool {
        sample.as_uvec2().cmplt(self.size()).all() && self.valid[0].at(sample.x as u32, sample.y as u32)
    }

    /// Whether every sample that contributes to this place's height is real.
    pub fn covers(&self, place: DVec2) -> bool {
        if place.min_element() < -PLACE_TOLERANCE {
            return false;
        }
        let floor = (place + PLACE_TOLERANCE).as_ivec2();
        let ceiling = (place + (1.0 - PLACE_TOLERANCE)).as_ivec2();
        let corners = [floor, floor.with_x(ceiling.x), floor.with_y(ceiling.y), ceiling];
        corners.into_iter().all(|sample| self.is_valid(sample))
    }

    /// The height of the nearest real sample, by a best-first search down the levels. `spacing` gives the metric.
    pub fn nearest(&self, place: DVec2, spacing: DVec2) -> f32 {
        let root = SearchNode {
            distance_bits: 0,
            level: self.levels.len() - 1,
            x: 0,
            y: 0,
        };
        let mut queue = BinaryHeap::from([Reverse(root)]);
        while let Some(Reverse(node)) = queue.pop() {
            let Some(level) = node.level.checked_sub(1) else {
                return self.levels[0].at(node.x, node.y);
            };
            let valid = &self.valid[level];
            for quadrant in QUADRANTS {
                let child = UVec2::new(node.x, node.y) * 2 + quadrant;
                if !(child.cmplt(valid.size).all() && valid.at(child.x, child.y)) {
                    continue;
                }
                let first_sample = child << level as u32;
                let last_sample = ((child + 1) << level as u32) - 1;
                let closest = place.clamp(first_sample.as_dvec2(), last_sample.as_dvec2());
                let distance_bits = ((closest - place) * spacing).length_squared().to_bits();
                queue.push(Reverse(SearchNode {
                    distance_bits,
                    level,
                    x: child.x,
                    y: child.y,
                }));
            }
        }
        self.lowest
    }
}

pub struct HeightRange {
    pub lowest: f32,
    pub highest: f32,
}

impl HeightRange {
    /// It ignores NaN.
    pub fn of(heights: &[f32]) -> Self {
        let mut lowest = f32::INFINITY;
        let mut highest = f32::NEG_INFINITY;
        for &height in heights {
            lowest = lowest.min(height);
            highest = highest.max(height);
        }
        Self { lowest, highest }
    }

    fn union(self, other: Self) -> Self {
        Self {
            lowest: self.lowest.min(other.lowest),
            highest: self.highest.max(other.highest),
        }
    }
}

/// The mean of the real samples in each 2×2, or NaN if there are none.
fn downsample(finer: &Grid<f32>) -> Grid<f32> {
    Grid::from_fn((finer.size + 1) / 2, |x, y| {
        let mut sum = 0.0;
        let mut count = 0.0;
        for quadrant in QUADRANTS {
            let height = finer.clamped((2 * x + quadrant.x) as i32, (2 * y + quadrant.y) as i32);
            if !height.is_nan() {
                sum += height;
                count += 1.0;
            }
        }
        sum / count
    })
}

fn fill_holes(finer: &mut Grid<f32>, coarser: &Grid<f32>) {
    let rows = finer.pixels.par_chunks_mut(finer.size.x as usize);
    rows.enumerate().for_each(|(y, row)| {
        for (x, height) in row.iter_mut().enumerate() {
            if height.is_nan() {
                *height = bilinear(coarser, place_in_level(DVec2::new(x as f64, y as f64), 1));
            }
        }
    });
}

/// From the samples of a grid to those of one of its mip levels, which lie at the centres of those that they cover.
pub fn place_in_level(place: DVec2, level: usize) -> DVec2 {
    (place + 0.5) / f64::from(1 << level) - 0.5
}

/// With the first sample at (0, 0), and clamped to the edge.
pub fn bilinear(grid: &Grid<f32>, place: DVec2) -> f32 {
    let (cell, fraction) = cell_of(place.clamp(DVec2::ZERO, (grid.size - 1).as_dvec2()));
    let IVec2 { x, y } = cell.as_ivec2();
    let row = |y: i32| {
        let left = grid.clamped(x, y);
        left + (grid.clamped(x + 1, y) - left) * fraction.x
    };
    let top = row(y);
    top + (row(y + 1) - top) * fraction.y
}

#[cfg(test)]
mod tests {
    use glam::dvec2;

    use super::*;

    const HOLE: f32 = f32::NAN;

    fn heights(width: u32, samples: &[f32]) -> Option<Heights> {
        let size = UVec2::new(width, samples.len() as u32 / width);
        Heights::new(Grid {
            size,
            pixels: samples.into(),
        })
    }

    #[test]
    fn heights_are_bilinear_and_clamped_to_the_edge() {
        let heights = heights(2, &[0.0, 4.0, 8.0, 28.0]).unwrap();
        assert_eq!([heights.lowest, heights.highest], [0.0, 28.0]);
        // The surface is 4x + 8y + 16xy.
        assert_eq!(heights.at(dvec2(0.25, 0.5), 0), 7.0);
        assert_eq!(heights.at(dvec2(1.0, 1.0), 0), 28.0);
        assert_eq!(heights.at(dvec2(9.0, -3.0), 0), 4.0);
        assert_eq!(heights.at(dvec2(0.0, 0.0), 1), 10.0);
    }

    #[test]
    fn a_coarser_level_of_a_ramp_is_not_shifted() {
        let ramp = Heights::new(Grid::from_fn(UVec2::splat(16), |x, _| x as f32)).unwrap();
        assert_eq!([0, 1, 2].map(|level| ramp.at(dvec2(6.25, 3.0), level)), [6.25; 3]);
    }

    #[test]
    fn a_hole_is_filled_with_the_mean_and_remembered() {
        let holed = heights(2, &[HOLE, 3.0, 6.0, 9.0]).unwrap();
        assert_eq!(holed.at(DVec2::ZERO, 0), 6.0);
        assert!(!holed.covers(dvec2(0.5, 0.5)));
        assert!(holed.covers(dvec2(1.0, 0.5)));
        assert!(!holed.covers(dvec2(1.01, 0.5)));
        assert!(heights(2, &[HOLE; 4]).is_none());
    }

    #[test]
    fn the_nearest_sample_is_nearest_in_metres() {
        let holed = heights(2, &[HOLE, 3.0, 6.0, 9.0]).unwrap();
        assert_eq!(holed.nearest(DVec2::ZERO, dvec2(1.0, 2.0)), 3.0);
        assert_eq!(holed.nearest(DVec2::ZERO, dvec2(2.0, 1.0)), 6.0);
    }
}
