//! How large the rare, bright errors of a picture are, in each part of it.
//!
//! Where few rays find the light, two halves of them now and then find it at the same texel. That looks like detail
//! from near by, and only the single errors all around give it away.

use fearless_simd::{f32x8, prelude::*};
use glam::{UVec2, Vec2, Vec3};

use super::{planes::Span, simd::LANES};
use crate::base::picture::Grid;

/// Texels are summed in squares of this side, and those over so many more to each side.
const BLOCK: u32 = 8;
const REACH: i32 = 2;

/// For normally distributed errors, the mean of the fourth power over the squared mean of the square.
const NORMAL_KURTOSIS: f32 = 3.0;

pub struct Outliers {
    /// The squared brightness of each block. Errors count as shares of it, so that a bright part hides no detail in a
    /// dark one beside it.
    scales: Grid<f32>,
}

impl Outliers {
    pub fn new(size: UVec2, light: impl Fn(u32, u32) -> Vec3 + Sync) -> Self {
        let sums = block_sums(size, |x, y| Vec2::new(light(x, y).length(), 1.0));
        let scale = |x: u32, y: u32| {
            let sum = sum_around(&sums, x, y, 1);
            (sum.x / sum.y).powi(2).max(1e-30)
        };
        Self {
            scales: Grid::from_fn(sums.size, scale),
        }
    }

    /// From each texel's squared error, the square of a typical outlier. It is 0 where errors are normal.
    pub fn energies(&self, size: UVec2, noise: impl Fn(u32, u32) -> f32 + Sync) -> OutlierEnergies {
        let sums = block_sums(size, |x, y| Vec2::new(noise(x, y), noise(x, y).powi(2)));
        // A black block can still have the errors of its neighbours, which must not count without limit.
        let powers = Grid::from_fn(sums.size, |x, y| {
            let sum = sums.at(x, y);
            let scale = self.scales.at(x, y).max(sum.x / (4 * BLOCK * BLOCK) as f32);
            Vec2::new(sum.x / scale, sum.y / scale / scale)
        });
        let texels = ((2 * REACH + 1) as f32 * BLOCK as f32).powi(2);
        let energies = Grid::from_fn(powers.size, |x, y| {
            let sum = sum_around(&powers, x, y, REACH);
            (sum.y / sum.x.max(1e-20) - NORMAL_KURTOSIS * sum.x / texels).max(0.0) * self.scales.at(x, y)
        });
        OutlierEnergies(energies)
    }
}

/// For each block.
pub struct OutlierEnergies(Grid<f32>);

impl OutlierEnergies {
    /// Interpolated between the blocks' centres. A span is one row of a block.
    #[inline(always)]
    pub fn at<S: Simd>(&self, simd: S, span: Span) -> f32x8<S> {
        const { assert!(BLOCK as usize == LANES) };
        let from_centre = |pixel: u32| ((pixel % BLOCK) as f32 + 0.5) / BLOCK as f32 - 0.5;
        let first = span.first_pixel();
        let block = (first / BLOCK).as_ivec2();
        let down = from_centre(first.y);
        let column = |x: i32| {
            let own = self.0.clamped(x, block.y);
            let other = self.0.clamped(x, block.y + down.signum() as i32);
            own + (other - own) * down.abs()
        };
        let across: [f32; LANES] = std::array::from_fn(|lane| from_centre(lane as u32));
        let across = f32x8::from_slice(simd, &across);
        let own = column(block.x);
        across.max(0.0) * (column(block.x + 1) - own) + across.min(0.0) * (own - column(block.x - 1)) + own
    }
}

fn block_sums(size: UVec2, value: impl Fn(u32, u32) -> Vec2 + Sync) -> Grid<Vec2> {
    Grid::from_fn(size.map(|side| side.div_ceil(BLOCK)), |across, down| {
        let mut sum = Vec2::ZERO;
        for y in down * BLOCK..size.y.min((down + 1) * BLOCK) {
            for x in across * BLOCK..size.x.min((across + 1) * BLOCK) {
                sum += value(x, y);
            }
        }
        sum
    })
}

fn sum_around(blocks: &Grid<Vec2>, x: u32, y: u32, reach: i32) -> Vec2 {
    let row = |down: i32| (-reach..=reach).map(move |across| blocks.clamped(x as i32 + across, y as i32 + down));
    (-reach..=reach).flat_map(row).sum()
}
