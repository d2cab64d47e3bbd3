//! How large the rare, bright errors of a picture are, in each part of it.
//!
//! Where few rays find the light, two halves of them now and then find it at the same texel. That looks like detail
//! from near by, and only the single errors all around give it away.

use fearless_simd::{f32x8, prelude::*};
use glam::Vec2;
use rayon::prelude::*;

use super::{
    planes::{Planes, Span},
    simd::LANES,
};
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
    /// `light` starts with its red, green and blue.
    pub fn new<S: Simd, const CHANNELS: usize>(simd: S, light: &Planes<CHANNELS>) -> Self {
        let sums = block_sums(
            simd,
            light,
            #[inline(always)]
            |span| {
                [
                    light.vector(simd, span, 0).length_squared().sqrt(),
                    f32x8::splat(simd, 1.0),
                ]
            },
        );
        let scale = |x: u32, y: u32| {
            let sum = sum_around(&sums, x, y, 1);
            (sum.x / sum.y.max(1.0)).powi(2).max(1e-30)
        };
        Self {
            scales: Grid::from_fn(sums.size, scale),
        }
    }

    /// From each texel's squared error, the square of a typical outlier. It is 0 where errors are normal.
    pub fn energies<S: Simd, const CHANNELS: usize>(
        &self,
        simd: S,
        planes: &Planes<CHANNELS>,
        channel: usize,
    ) -> OutlierEnergies {
        let sums = block_sums(
            simd,
            planes,
            #[inline(always)]
            |span| {
                let noise = planes.channel(simd, span, channel);
                [noise, noise * noise]
            },
        );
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

/// Over the spans that `planes` cover. `values` must be `inline(always)`.
fn block_sums<S: Simd, const CHANNELS: usize>(
    simd: S,
    planes: &Planes<CHANNELS>,
    values: impl Fn(Span) -> [f32x8<S>; 2] + Sync,
) -> Grid<Vec2> {
    let mut sums = Grid::filled(planes.size.map(|side| side.div_ceil(BLOCK)), Vec2::ZERO);
    let rows = sums.pixels.par_chunks_mut(sums.size.x as usize).enumerate();
    rows.for_each(|(down, row)| {
        for y in (down as u32 * BLOCK..planes.size.y).take(BLOCK as usize) {
            simd.vectorize(
                #[inline(always)]
                || {
                    planes.for_spans_in(
                        y,
                        #[inline(always)]
                        |span| {
                            let sums = values(span).map(|lanes| lanes.to_array().iter().sum());
                            row[(span.first_pixel().x / BLOCK) as usize] += Vec2::from(sums);
                        },
                    );
                },
            );
        }
    });
    sums
}

fn sum_around(blocks: &Grid<Vec2>, x: u32, y: u32, reach: i32) -> Vec2 {
    let row = |down: i32| (-reach..=reach).map(move |across| blocks.clamped(x as i32 + across, y as i32 + down));
    (-reach..=reach).flat_map(row).sum()
}
