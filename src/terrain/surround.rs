//! Invented land in the holes and past the edges, as rough at each scale as the real land is.
//!
//! The numbers that shape it are tuned by eye.

use glam::DVec2;

use super::{
    continuation::continued,
    detail::Relief,
    heights::{Heights, bilinear, place_in_level},
    noise::{OCTAVE_OFFSET, OCTAVE_ROTATION, gradient_noise, nyquist_fade, smoothstep},
    outline::{distance_transform, summary_level},
};
use crate::base::picture::Grid;

/// The roughness of the level after the last that can be measured, over that one's.
const ROUGHNESS_GROWTH: f32 = 1.6;
/// Roughness is measured at about this many places each way.
const ROUGHNESS_SAMPLES: u32 = 200;

/// The domain warp's octaves: how many of each one's cells span the data.
const WARP_FREQUENCIES: [f64; 3] = [2.0, 9.0, 40.0];
const WARP_SEED: u32 = 40;
const WARP_STRENGTH: f64 = 0.9;

/// An octave reaches its full height this many of its wavelengths from real land.
const FADE_IN_WAVELENGTHS: f32 = 0.7;
/// In units of the roughness: the amplitude of the noise, and that of the ridges along its zeros.
const SMOOTH_AMPLITUDE: f32 = 2.6;
const RIDGE_AMPLITUDE: f32 = 3.0;
/// About the mean size of the noise. Taking it off keeps the ridges from lowering the land.
const RIDGE_BIAS: f32 = 0.17;
const GRAIN_PER_OCTAVE: f32 = 0.2;

/// Over these shares of the data's width, its own land gives way to the invented, and the grain comes in.
const CONTINUED_SHARE: f32 = 0.4;
const GRAIN_SHARE: f32 = 1.5;
/// As `continued` takes it.
const TREND_SHARE: f64 = 0.1;

pub struct Surround {
    /// The distance from real land, in samples, at the resolution of `distance_level`.
    distance_field: Grid<f32>,
    distance_level: usize,
    /// The height of the real land's bumps at each level, in metres.
    roughness: Vec<f32>,
}

impl Surround {
    pub fn new(heights: &Heights) -> Self {
        let distance_level = summary_level(heights.size());
        Self {
            distance_field: distance_transform(&heights.valid[distance_level], (1 << distance_level) as f32),
            distance_level,
            roughness: roughness_by_level(heights),
        }
    }

    /// From real land, in samples.
    fn distance(&self, heights: &Heights, place: DVec2) -> f32 {
        let nearest_inside = place.clamp(DVec2::ZERO, (heights.size() - 1).as_dvec2());
        let to_edge = (place - nearest_inside).length() as f32;
        to_edge + bilinear(&self.distance_field, place_in_level(place, self.distance_level))
    }

    /// The place whose broad height and colour this one borrows.
    pub fn source(&self, heights: &Heights, place: DVec2) -> DVec2 {
        domain_warp(heights, place, self.distance(heights, place))
    }

    /// At a place with no data. `footprint` is in samples.
    pub fn at(&self, heights: &Heights, place: DVec2, footprint: f64) -> Relief {
        let distance = self.distance(heights, place);
        let mut relief = Relief {
            height: extended_height(heights, place, distance, footprint),
            ..Relief::default()
        };
        let mut point = place / f64::from(2 << self.roughness.len());
        for (level, roughness) in self.roughness.iter().enumerate().rev() {
            let wavelength = f64::from(2 << level);
            if wavelength <= footprint {
                break;
            }
            point = OCTAVE_ROTATION.rotate(point) * 2.0 + OCTAVE_OFFSET;
            let fade_in = smoothstep(0.0, wavelength as f32 * FADE_IN_WAVELENGTHS, distance);
            let noise = gradient_noise(level as u32, point) * nyquist_fade(wavelength, footprint) * fade_in;
            // Creases along the zeros of the noise read as ridges, where plain noise looks like dough.
            let crease = noise.abs() - RIDGE_BIAS * fade_in;
            relief.height += (noise * SMOOTH_AMPLITUDE - crease * RIDGE_AMPLITUDE) * roughness;
            relief.grain += noise * GRAIN_PER_OCTAVE;
        }

        let width = heights.size().min_element() as f32;
        relief.grain *= smoothstep(0.0, GRAIN_SHARE * width, distance);
        let invented = smoothstep(0.0, CONTINUED_SHARE * width, distance);
        if invented < 1.0 {
            let distance_at = |place: DVec2| self.distance(heights, place).into();
            let height =
                |place: DVec2, width: f64| blurred(heights, place, (width as f32).max(footprint as f32)).into();
            let near = continued(place, width.into(), TREND_SHARE, distance_at, height) as f32;
            relief.height = near + (relief.height - near) * invented;
        }
        relief
    }
}

/// The real land's edge, carried outward and ever more blurred. `distance` is from real land.
fn extended_height(heights: &Heights, place: DVec2, distance: f32, footprint: f64) -> f32 {
    let source = domain_warp(heights, place, distance);
    let blur_width = 1.0 + (distance * 0.5).max(footprint as f32 / 2.0 - 1.0);
    blurred(heights, source, blur_width)
}

/// `width` is in samples, and at least 1.
fn blurred(heights: &Heights, place: DVec2, width: f32) -> f32 {
    // Through f64 it is rounded correctly, which `libm::log2f` often is not.
    let level = libm::log2(width.into()) as f32;
    let sharper = heights.at(place, level as usize);
    let softer = heights.at(place, level as usize + 1);
    sharper + (softer - sharper) * level.fract()
}

/// Without it, the edge would run outward in straight stripes. It grows from nothing with `distance` from real land.
fn domain_warp(heights: &Heights, place: DVec2, distance: f32) -> DVec2 {
    let distance = f64::from(distance);
    let extent = f64::from(heights.size().max_element());
    let mut offset = DVec2::ZERO;
    for (octave, frequency) in (0..).zip(WARP_FREQUENCIES) {
        let seed = WARP_SEED + 2 * octave;
        let wavelength = extent / frequency;
        let point = OCTAVE_ROTATION.rotate(place) / wavelength;
        let noise = DVec2::new(
            gradient_noise(seed, point).into(),
            gradient_noise(seed + 1, point).into(),
        );
        offset += noise * wavelength * distance / (distance + wavelength);
    }
    place + offset * WARP_STRENGTH
}

/// The height of the real land's bumps at each level, in metres.
pub fn roughness_by_level(heights: &Heights) -> Vec<f32> {
    let mut by_level = Vec::new();
    for (level, valid) in heights.levels.iter().zip(&heights.valid) {
        if let Some(measured) = roughness(level, valid) {
            by_level.push(measured);
            continue;
        }
        // The last levels have too few samples to measure. One more is made up, for the lie of the land.
        if let Some(&last) = by_level.last() {
            by_level.push(last * ROUGHNESS_GROWTH);
        }
        break;
    }
    by_level
}

/// The mean gap between a real sample and the mean of its neighbours. `None` if there are too few to tell.
fn roughness(level: &Grid<f32>, valid: &Grid<bool>) -> Option<f32> {
    let stride = (level.size.max_element() / ROUGHNESS_SAMPLES).max(1) as usize;
    let interior = |side: u32| (1..side.saturating_sub(1)).step_by(stride);
    let mut gaps = Vec::new();
    for y in interior(level.size.y) {
        for x in interior(level.size.x) {
            let neighbours = [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)];
            if valid.at(x, y) && neighbours.iter().all(|&(x, y)| valid.at(x, y)) {
                let mean = neighbours.iter().map(|&(x, y)| level.at(x, y)).sum::<f32>() / 4.0;
                gaps.push((level.at(x, y) - mean).abs());
            }
        }
    }
    (gaps.len() >= 4).then(|| gaps.iter().sum::<f32>() / gaps.len() as f32)
}

#[cfg(test)]
mod tests {
    use glam::UVec2;

    use super::*;

    #[test]
    fn roughness_measures_curvature_and_not_slope() {
        let size = UVec2::splat(8);
        let of = |height: fn(u32, u32) -> f32| roughness(&Grid::from_fn(size, height), &Grid::filled(size, true));
        assert_eq!(of(|x, y| (3 * x + 5 * y) as f32), Some(0.0));
        // The mean of four neighbours exceeds a sample by a quarter of the Laplacian, which for x² is 2.
        assert_eq!(of(|x, _| (x * x) as f32), Some(0.5));
    }
}
