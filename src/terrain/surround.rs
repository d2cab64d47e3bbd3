//! Invented land in the holes and past the edges, as rough at each scale as the real land is.

use glam::{DVec2, UVec2};

use super::{
    heights::{Heights, bilinear},
    noise::{TURN, gradient, resolved, smoothstep},
};
use crate::base::picture::Grid;

/// The distances are kept at the first level that is no larger than this.
const DISTANCE_SIDE: u32 = 512;

pub struct Surround {
    /// From real land, in samples, at `distance_level`.
    distances: Grid<f32>,
    distance_level: usize,
    /// The real land's bumps at each level, in metres.
    roughness: Vec<f32>,
}

impl Surround {
    pub fn new(heights: &Heights) -> Self {
        let distance_level = heights
            .valid
            .iter()
            .position(|level| level.size.max_element() <= DISTANCE_SIDE)
            .unwrap_or(0);
        let mut roughness: Vec<f32> = Vec::new();
        for (level, valid) in heights.levels.iter().zip(&heights.valid) {
            // The last levels have too few samples to measure. One more is made up, for the lie of the land.
            let measured = bumpiness(level, valid);
            roughness.extend(measured.or(roughness.last().map(|last| last * 1.6)));
            if measured.is_none() {
                break;
            }
        }
        Self {
            distances: distances(&heights.valid[distance_level], (1 << distance_level) as f32),
            distance_level,
            roughness,
        }
    }

    /// From real land, in samples.
    fn distance(&self, heights: &Heights, place: DVec2) -> f32 {
        let outside = (place - place.clamp(DVec2::ZERO, (heights.size() - 1).as_dvec2())).length() as f32;
        outside
            + bilinear(
                &self.distances,
                (place + 0.5) / f64::from(1 << self.distance_level) - 0.5,
            )
    }

    /// The place whose broad height and colour this one borrows. It wanders, or the edge would run out in stripes.
    pub fn source(&self, heights: &Heights, place: DVec2) -> DVec2 {
        Self::wandered(heights, place, self.distance(heights, place))
    }

    fn wandered(heights: &Heights, place: DVec2, distance: f32) -> DVec2 {
        let (distance, extent) = (f64::from(distance), f64::from(heights.size().max_element()));
        let wander = |(seed, size): (u32, f64)| {
            DVec2::from_array([seed, seed + 1].map(|seed| gradient(seed, TURN.rotate(place) / size).into()))
                * size
                * distance
                / (distance + size)
        };
        place
            + [(40, extent / 2.0), (42, extent / 9.0), (44, extent / 40.0)]
                .map(wander)
                .into_iter()
                .sum::<DVec2>()
                * 0.9
    }

    /// The height at a place with no data, and how much brighter the ground is there. `footprint` is in samples.
    pub fn at(&self, heights: &Heights, place: DVec2, footprint: f64) -> (f32, f32) {
        let distance = self.distance(heights, place);
        let source = Self::wandered(heights, place, distance);
        // The edge goes on outward, ever more blurred.
        let blur = (1.0 + (distance * 0.5).max(footprint as f32 / 2.0 - 1.0)).log2();
        let [sharper, softer] = [0, 1].map(|step| heights.at(source, blur as usize + step));
        let (mut height, mut grain) = (sharper + (softer - sharper) * blur.fract(), 0.0);
        let mut point = place / f64::from(2 << self.roughness.len());
        for (level, bumps) in self.roughness.iter().enumerate().rev() {
            let size = f64::from(2 << level);
            if size <= footprint {
                break;
            }
            point = TURN.rotate(point) * 2.0 + 0.37;
            let ramp = smoothstep(0.0, size as f32 * 0.7, distance);
            let value = gradient(level as u32, point) * resolved(size, footprint) * ramp;
            // Creases along the zeros of the noise read as ridges and not as dough.
            height += (value * 2.6 - (value.abs() - 0.17 * ramp) * 3.0) * bumps;
            grain += value * 0.2;
        }
        (height, grain)
    }
}

/// The mean gap between a real sample and the middle of its neighbours.
fn bumpiness(level: &Grid<f32>, valid: &Grid<bool>) -> Option<f32> {
    let step = (level.size.max_element() / 200).max(1) as usize;
    let inner = |side: u32| (1..side.saturating_sub(1)).step_by(step);
    let gap = |(x, y): (u32, u32)| {
        let around = [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)];
        let mean = around.iter().map(|&(x, y)| level.at(x, y)).sum::<f32>() / 4.0;
        around
            .iter()
            .chain([&(x, y)])
            .all(|&(x, y)| valid.at(x, y))
            .then(|| (level.at(x, y) - mean).abs())
    };
    let gaps: Vec<f32> = inner(level.size.y)
        .flat_map(|y| inner(level.size.x).map(move |x| (x, y)))
        .filter_map(gap)
        .collect();
    (gaps.len() >= 4).then(|| gaps.iter().sum::<f32>() / gaps.len() as f32)
}

/// A chamfer distance transform, in two sweeps.
fn distances(valid: &Grid<bool>, cell: f32) -> Grid<f32> {
    let mut distances = Grid::from_fn(valid.size, |x, y| if valid.at(x, y) { 0.0 } else { f32::INFINITY });
    let count = distances.pixels.len();
    for (index, sign) in (0..count)
        .map(|index| (index, 1))
        .chain((0..count).rev().map(|index| (index, -1)))
    {
        let here = UVec2::new(index as u32 % valid.size.x, index as u32 / valid.size.x).as_ivec2();
        for (right, down, length) in [(1, 0, 1.0), (1, 1, 1.41), (0, 1, 1.0), (-1, 1, 1.41)] {
            let through = distances.clamped(here.x - sign * right, here.y - sign * down) + length * cell;
            distances.pixels[index] = distances.pixels[index].min(through);
        }
    }
    distances
}
