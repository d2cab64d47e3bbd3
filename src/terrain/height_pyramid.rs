//! One raster of a mosaic: its mip levels with their holes filled, in bytes that can be paged in from a file.

use glam::{DVec2, DVec4, UVec2};

use super::{
    drape::{Bytes, MipLevel, mip_levels},
    heights::{Heights, bilinear, place_in_level},
    noise::cell_of,
    outline::{Outline, summary_level},
    surround::roughness_by_level,
};
use crate::{base::picture::Grid, geo::map_grid::MapGrid};

const SAMPLE_BYTES: usize = size_of::<f32>();

/// The height at a pole is the mean of so many samples around it.
const POLE_SAMPLES: u32 = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Kernel {
    Linear,
    /// Smooth, and through the samples.
    CatmullRom,
    /// Smoother, and only near them.
    BSpline,
}

impl Kernel {
    /// For the two samples before a place and the two after it.
    pub fn weights(self, fraction: f64) -> DVec4 {
        let [t, t2, t3] = [fraction, fraction * fraction, fraction * fraction * fraction];
        match self {
            Self::Linear => DVec4::new(0.0, 1.0 - t, t, 0.0),
            Self::CatmullRom => {
                DVec4::new(
                    2.0 * t2 - t3 - t,
                    3.0 * t3 - 5.0 * t2 + 2.0,
                    4.0 * t2 - 3.0 * t3 + t,
                    t3 - t2,
                ) / 2.0
            }
            Self::BSpline => {
                let rest = 1.0 - t;
                DVec4::new(
                    rest * rest * rest,
                    3.0 * t3 - 6.0 * t2 + 4.0,
                    3.0 * (t + t2 - t3) + 1.0,
                    t3,
                ) / 6.0
            }
        }
    }
}

pub struct HeightPyramid {
    /// As `write` gives them.
    bytes: Bytes,
    levels: Vec<MipLevel>,
    pub outline: Option<Outline>,
    /// At the summary level: the mean gap between a sample and the mean of its neighbours.
    roughness: Grid<f32>,
    /// The same over all of it, at each level that is large enough to measure.
    pub roughness_by_level: Vec<f32>,
    pub lowest: f32,
    pub highest: f32,
}

impl HeightPyramid {
    /// Floats: each level's rows, the roughness with NaN where there is no data, the lowest, the highest, and then each level's
    /// roughness or NaN.
    pub fn write<Failure>(
        heights: &Heights,
        mut sink: impl FnMut(&[u8]) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        for level in &heights.levels {
            sink(bytemuck::cast_slice(&level.pixels))?;
        }
        sink(bytemuck::cast_slice(&roughness(heights).pixels))?;
        sink(bytemuck::bytes_of(&[heights.lowest, heights.highest]))?;
        let mut by_level = roughness_by_level(heights);
        by_level.resize(heights.levels.len(), f32::NAN);
        sink(bytemuck::cast_slice(&by_level))
    }

    pub fn new(bytes: Bytes, size: UVec2) -> Self {
        let levels = mip_levels(size, SAMPLE_BYTES);
        let level = summary_level(size);
        let summary_size = levels[level].size;
        let start = levels[levels.len() - 1].start + SAMPLE_BYTES;
        let float = |index: u32| read_float(&bytes, start + index as usize * SAMPLE_BYTES);
        let summary = Grid::from_fn(summary_size, |x, y| float(y * summary_size.x + x));
        let by_level = (0..levels.len() as u32).map(|level| float(summary_size.element_product() + 2 + level));
        let outline = Outline::new(&Grid::from_fn(summary_size, |x, y| !summary.at(x, y).is_nan()), level);
        let roughness = with_holes_filled(summary);
        Self {
            outline,
            roughness_by_level: by_level.filter(|roughness| !roughness.is_nan()).collect(),
            roughness,
            lowest: float(summary_size.element_product()),
            highest: float(summary_size.element_product() + 1),
            levels,
            bytes,
        }
    }

    pub fn mean(&self) -> f64 {
        self.sample(&self.levels[self.levels.len() - 1], 0, 0)
    }

    /// It has no seam where `grid` goes round the planet, or at a pole.
    pub fn roughness(&self, grid: &MapGrid, pixel: DVec2) -> f32 {
        let level = summary_level(self.levels[0].size);
        let at = |pixel: DVec2| bilinear(&self.roughness, place_in_level(pixel, level));
        let own = at(pixel);
        let Some(period) = grid.period() else { return own };
        let cell = f64::from(1 << level);
        let from_middle = pixel - grid.middle();
        let near_seam = ((from_middle.x.abs() - period / 2.0) / cell + 1.0).clamp(0.0, 1.0) as f32;
        let near_pole = ((from_middle.y.abs() - grid.middle().y) / cell + 2.0).clamp(0.0, 1.0) as f32;
        let across_seam = if near_seam > 0.0 {
            at(pixel.with_x(grid.middle().x - from_middle.x))
        } else {
            own
        };
        let joined = own + (across_seam - own) * near_seam / 2.0;
        joined + (self.roughness_by_level.first().unwrap_or(&0.0) - joined) * near_pole
    }

    /// Past its edges it is clamped, unless `grid` goes round the planet.
    pub fn at(&self, grid: &MapGrid, pixel: DVec2, level: usize, kernel: Kernel) -> f64 {
        let level = level.min(self.levels.len() - 1);
        let mip = &self.levels[level];
        let last = (mip.size - 1).as_dvec2();
        let place = place_in_level(pixel, level);
        let Some(period) = grid.period() else {
            return self.filtered(mip, place.clamp(DVec2::ZERO, last), None, kernel);
        };
        let period = ((period / f64::from(1 << level)).round() as i64).max(1);
        let height = self.filtered(mip, place.with_y(place.y.clamp(0.0, last.y)), Some(period), kernel);

        // Every longitude meets at a pole, which lies up to half a sample past the outer row.
        let is_south = place.y > last.y / 2.0;
        let past_inner_row = if is_south { place.y - last.y } else { -place.y } + 1.0;
        if past_inner_row <= 0.0 || !grid.poles()[usize::from(is_south)] {
            return height;
        }
        let row = if is_south { mip.size.y - 1 } else { 0 };
        let around = (0..POLE_SAMPLES).map(|index| self.sample(mip, index * mip.size.x / POLE_SAMPLES, row));
        let pole = around.sum::<f64>() / f64::from(POLE_SAMPLES);
        height + (pole - height) * past_inner_row.min(1.0)
    }

    /// Between two levels, so that a blur can grow with no steps. `width` is in samples.
    pub fn blurred(&self, grid: &MapGrid, pixel: DVec2, width: f64, kernel: Kernel) -> f64 {
        let level = libm::log2(width.max(1.0));
        let sharper_kernel = if level < 1.0 { kernel } else { Kernel::BSpline };
        let sharper = self.at(grid, pixel, level as usize, sharper_kernel);
        let softer = self.at(grid, pixel, level as usize + 1, Kernel::BSpline);
        sharper + (softer - sharper) * level.fract()
    }

    fn filtered(&self, mip: &MipLevel, place: DVec2, period: Option<i64>, kernel: Kernel) -> f64 {
        let (cell, _) = cell_of(place);
        let fraction = place - cell.as_dvec2();
        let last = (mip.size - 1).as_i64vec2();
        let column = |x: i64| match period {
            Some(period) if !(0..=last.x).contains(&x) => x.rem_euclid(period).min(last.x) as u32,
            _ => x.clamp(0, last.x) as u32,
        };
        let columns = [-1, 0, 1, 2].map(|offset| column(cell.x + offset));
        // Past an edge the slope goes on, or each tile's rim would be shaded as a ledge.
        let extended = |mut samples: DVec4, index: i64, last: i64| {
            if index == 0 {
                samples.x = 2.0 * samples.y - samples.z;
            }
            if index + 1 == last {
                samples.w = 2.0 * samples.z - samples.y;
            } else if index == last {
                samples.z = 2.0 * samples.y - samples.x;
            }
            samples
        };
        let across = kernel.weights(fraction.x);
        let row = |offset: i64| {
            let y = (cell.y + offset).clamp(0, last.y) as u32;
            let samples = DVec4::from(columns.map(|x| self.sample(mip, x, y)));
            across.dot(if period.is_some() {
                samples
            } else {
                extended(samples, cell.x, last.x)
            })
        };
        let rows = if kernel == Kernel::Linear {
            DVec4::new(0.0, row(0), row(1), 0.0)
        } else {
            extended(DVec4::new(row(-1), row(0), row(1), row(2)), cell.y, last.y)
        };
        kernel.weights(fraction.y).dot(rows)
    }

    #[inline]
    fn sample(&self, mip: &MipLevel, x: u32, y: u32) -> f64 {
        let index = y as usize * mip.size.x as usize + x as usize;
        read_float(&self.bytes, mip.start + index * SAMPLE_BYTES).into()
    }
}

#[inline]
fn read_float(bytes: &[u8], start: usize) -> f32 {
    bytemuck::pod_read_unaligned(&bytes[start..start + SAMPLE_BYTES])
}

fn with_holes_filled(grid: Grid<f32>) -> Grid<f32> {
    let size = grid.size;
    Heights::new(grid).map_or(Grid::filled(size, 0.0), |mut filled| filled.levels.swap_remove(0))
}

/// Each cell is measured at a few samples around its middle.
fn roughness(heights: &Heights) -> Grid<f32> {
    const REACH: i32 = 2;
    let level = summary_level(heights.size());
    let samples = &heights.levels[0];
    let stride = ((1 << level) / 4).max(1);
    Grid::from_fn(heights.valid[level].size, |x, y| {
        if !heights.valid[level].at(x, y) {
            return f32::NAN;
        }
        let middle = (UVec2::new(x, y) << level as u32).as_ivec2() + (1 << level) / 2;
        let mut sum = 0.0;
        // An outer sample lacks a neighbour.
        let inner = |index: i32, side: u32| index.min(side as i32 - 2).max(1);
        for y in (-REACH..=REACH).map(|step| inner(middle.y + step * stride, samples.size.y)) {
            for x in (-REACH..=REACH).map(|step| inner(middle.x + step * stride, samples.size.x)) {
                let around = samples.clamped(x - 1, y)
                    + samples.clamped(x + 1, y)
                    + samples.clamped(x, y - 1)
                    + samples.clamped(x, y + 1);
                sum += (samples.clamped(x, y) - around / 4.0).abs();
            }
        }
        sum / (2 * REACH + 1).pow(2) as f32
    })
}
