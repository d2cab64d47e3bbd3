//! Compares a coarse tile with every data sample under it, so that no peak between its vertices is missed.

use glam::{DVec2, IVec2, Vec4};

use super::{heights::Heights, rtin::CELLS};

pub struct Survey {
    /// The farthest that a sample lies from the bilinear surface through the tile's vertices.
    pub error: f32,
    pub lowest: f32,
    pub highest: f32,
    pub has_holes: bool,
    pub has_ground: bool,
}

impl Survey {
    /// Of the tile that starts at `corner`, and whose cells are `step` samples wide. If they are no wider than one
    /// sample there is nothing between the vertices, and the survey is empty.
    pub fn new(heights: &Heights, corner: DVec2, step: f64) -> Self {
        let mut totals = Totals {
            error: Vec4::ZERO,
            lowest: Vec4::INFINITY,
            highest: Vec4::NEG_INFINITY,
            has_holes: false,
            has_ground: false,
        };
        if step > 1.0 {
            for y in 0..CELLS {
                for x in 0..CELLS {
                    totals.add_cell(heights, corner + IVec2::new(x, y).as_dvec2() * step, step);
                }
            }
        }
        Self {
            error: totals.error.max_element(),
            lowest: totals.lowest.min_element(),
            highest: totals.highest.max_element(),
            has_holes: totals.has_holes,
            has_ground: totals.has_ground,
        }
    }
}

/// A survey under way. It is kept in four SIMD lanes, because each root tile reads all of the data.
struct Totals {
    error: Vec4,
    lowest: Vec4,
    highest: Vec4,
    has_holes: bool,
    has_ground: bool,
}

impl Totals {
    #[inline]
    fn add_cell(&mut self, heights: &Heights, corner: DVec2, step: f64) {
        let size = heights.size();
        let start = corner.as_uvec2().min(size);
        let end = (corner + step).as_uvec2().min(size);
        if start.x >= end.x {
            return;
        }
        let [north_west, north_east, south_west, south_east] =
            [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|offset| heights.at(corner + offset * step, 0));
        for y in start.y..end.y {
            let southward = ((f64::from(y) - corner.y) / step) as f32;
            let west = north_west + (south_west - north_west) * southward;
            let east = north_east + (south_east - north_east) * southward;
            let slope = (east - west) / step as f32;
            let row = (y * size.x + start.x) as usize..(y * size.x + end.x) as usize;
            self.add_row(
                &heights.levels[0].pixels[row.clone()],
                &heights.valid[0].pixels[row],
                west,
                slope,
            );
        }
    }

    /// The tile's surface starts at the height `west`, and rises by `slope` a sample.
    #[inline]
    fn add_row(&mut self, samples: &[f32], valid: &[bool], west: f32, slope: f32) {
        let valid_count = valid.iter().filter(|&&is_valid| is_valid).count();
        let has_holes = valid_count < valid.len();
        self.has_holes |= has_holes;
        if valid_count == 0 {
            return;
        }
        self.has_ground = true;

        let vectorised = if has_holes { 0 } else { valid_count / 4 * 4 };
        let mut surface = Vec4::new(0.0, 1.0, 2.0, 3.0) * slope + west;
        for four in samples[..vectorised].chunks_exact(4).map(Vec4::from_slice) {
            self.add(four, four - surface);
            surface += 4.0 * slope;
        }
        for x in (vectorised..valid.len()).filter(|&x| valid[x]) {
            let sample = Vec4::splat(samples[x]);
            self.add(sample, sample - west - slope * x as f32);
        }
    }

    #[inline]
    fn add(&mut self, samples: Vec4, above_surface: Vec4) {
        self.error = self.error.max(above_surface.abs());
        self.lowest = self.lowest.min(samples);
        self.highest = self.highest.max(samples);
    }
}
