//! A grid of heights, with coarser copies, and with its holes both remembered and smoothly filled.

use std::{cmp::Reverse, collections::BinaryHeap};

use glam::{DVec2, IVec2, UVec2, Vec2};
use rayon::prelude::*;

use super::noise::cell_of;
use crate::base::picture::Grid;

pub struct Heights {
    /// Each holds the means of 2×2 samples of the one before, down to a single sample.
    pub levels: Vec<Grid<f32>>,
    /// For each level, whether any real sample lies under each of its own.
    pub valid: Vec<Grid<bool>>,
    pub lowest: f32,
    pub highest: f32,
}

const QUARTERS: [UVec2; 4] = [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE];

impl Heights {
    /// NaN is a hole. `None` if there is nothing else.
    pub fn new(samples: Grid<f32>) -> Option<Self> {
        let range = |values: &[f32]| {
            values.iter().fold([f32::INFINITY; 2], |[low, high], &value| {
                [low.min(value), high.min(-value)]
            })
        };
        let [lowest, negated] = samples
            .pixels
            .par_chunks(1 << 16)
            .map(range)
            .reduce_with(|a, b| [a[0].min(b[0]), a[1].min(b[1])])?;
        let halve = |finer: &Grid<f32>| {
            let mean = |x: u32, y: u32| {
                let parts = QUARTERS.map(|part| finer.clamped((2 * x + part.x) as i32, (2 * y + part.y) as i32));
                let (sum, count) = parts
                    .iter()
                    .filter(|height| !height.is_nan())
                    .fold((0.0, 0.0), |(sum, count), height| (sum + height, count + 1.0));
                sum / count
            };
            (finer.size != UVec2::ONE).then(|| Grid::from_fn((finer.size + 1) / 2, mean))
        };
        let mut levels: Vec<Grid<f32>> = std::iter::successors(Some(samples), halve).collect();
        let valid = levels
            .iter()
            .map(|level| Grid {
                size: level.size,
                pixels: level.pixels.par_iter().map(|height| !height.is_nan()).collect(),
            })
            .collect();
        // Pull and push (Gortler and others, 1996): each hole takes its height from the level above.
        for level in (1..levels.len()).rev() {
            let [finer, coarser] = &mut levels[level - 1..=level] else {
                continue;
            };
            finer
                .pixels
                .par_chunks_mut(finer.size.x as usize)
                .enumerate()
                .for_each(|(y, row)| {
                    for (x, height) in row.iter_mut().enumerate().filter(|(_, height)| height.is_nan()) {
                        *height = bilinear(coarser, (DVec2::new(x as f64, y as f64) - 0.5) / 2.0);
                    }
                });
        }
        lowest.is_finite().then_some(Self {
            levels,
            valid,
            lowest,
            highest: -negated,
        })
    }

    pub fn size(&self) -> UVec2 {
        self.levels[0].size
    }

    /// Bilinear in one level. Past the edge, the edge goes on.
    pub fn at(&self, place: DVec2, level: usize) -> f32 {
        let level = level.min(self.levels.len() - 1);
        bilinear(&self.levels[level], (place + 0.5) / f64::from(1 << level) - 0.5)
    }

    pub fn is_valid(&self, sample: IVec2) -> bool {
        sample.as_uvec2().cmplt(self.size()).all() && self.valid[0].at(sample.x as u32, sample.y as u32)
    }

    /// Whether every sample that has a say in this place's height is real.
    pub fn covers(&self, place: DVec2) -> bool {
        if place.min_element() < -1e-9 {
            return false;
        }
        let (low, high) = ((place + 1e-9).as_ivec2(), (place + (1.0 - 1e-9)).as_ivec2());
        [low, low.with_x(high.x), low.with_y(high.y), high]
            .into_iter()
            .all(|sample| self.is_valid(sample))
    }

    /// The height of the nearest real sample, found best first down the levels. `spacing` gives the metric.
    pub fn nearest(&self, place: DVec2, spacing: DVec2) -> f32 {
        let mut open = BinaryHeap::from([Reverse((0, self.levels.len() - 1, [0, 0]))]);
        while let Some(Reverse((_, level, [x, y]))) = open.pop() {
            let Some(finer) = level.checked_sub(1) else {
                return self.levels[0].at(x, y);
            };
            let valid = &self.valid[finer];
            for part in QUARTERS
                .map(|part| UVec2::new(x, y) * 2 + part)
                .into_iter()
                .filter(|part| part.cmplt(valid.size).all() && valid.at(part.x, part.y))
            {
                let closest = place.clamp(
                    (part << finer as u32).as_dvec2(),
                    (((part + 1) << finer as u32) - 1).as_dvec2(),
                );
                // The bits of positive floats sort as the floats do.
                open.push(Reverse((
                    ((closest - place) * spacing).length_squared().to_bits(),
                    finer,
                    part.to_array(),
                )));
            }
        }
        self.lowest
    }
}

/// With the first sample at (0, 0).
pub fn bilinear(grid: &Grid<f32>, place: DVec2) -> f32 {
    let ([x, y], Vec2 { x: right, y: down }) = cell_of(place.clamp(DVec2::ZERO, (grid.size - 1).as_dvec2()));
    let row = |y: i64| {
        let left = grid.clamped(x as i32, y as i32);
        left + (grid.clamped(x as i32 + 1, y as i32) - left) * right
    };
    let top = row(y);
    top + (row(y + 1) - top) * down
}
