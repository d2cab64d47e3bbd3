//! Scores two pictures by their FLIP error: its mean, and its worst small region, which catches what a mean would dilute.

use glam::{UVec2, Vec3, Vec4};

use super::flip;
use crate::{base::picture::Grid, develop::Display};

/// The side of a region, in pixels.
pub const REGION_SIZE: u32 = 8;

/// What shows through transparent pixels. Pictures seldom have this colour, so a change of alpha alone is seen.
const BACKDROP: Vec3 = Vec3::new(0.8, 0.2, 0.7);

/// The largest FLIP errors that pass, from 0 for the same picture to 1.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    pub mean: f64,
    pub region: f64,
}

/// A shift of one 8-bit step everywhere scores up to 0.035, and a missing object of 4×4 pixels about 0.25.
pub const DEFAULT_TOLERANCE: Tolerance = Tolerance {
    mean: 0.04,
    region: 0.15,
};

pub struct Comparison {
    /// The FLIP error at each pixel.
    pub errors: Grid<f32>,
    pub mean: f64,
    /// The mean error of the worst region.
    pub region: f64,
    /// The top left corner of the worst region.
    pub corner: UVec2,
}

impl Comparison {
    pub fn new(expected: &Display, actual: &Display) -> Result<Self, String> {
        let size = expected.0.size;
        let actual_size = actual.0.size;
        if size != actual_size {
            return Err(format!(
                "the sizes differ: {}x{} and {}x{}",
                size.x, size.y, actual_size.x, actual_size.y
            ));
        }
        let errors = flip::errors(&over_backdrop(expected), &over_backdrop(actual));
        let total_error: f64 = errors.pixels.iter().map(|&error| f64::from(error)).sum();

        let region_size = size.min(UVec2::splat(REGION_SIZE));
        let sums = box_sums(&errors, region_size);
        let indexed_sums = sums.pixels.iter().enumerate();
        let (worst_index, worst_sum) = indexed_sums
            .max_by(|(_, a), (_, b)| a.total_cmp(b))
            .expect("a picture has pixels");
        Ok(Self {
            mean: total_error / errors.pixels.len() as f64,
            region: f64::from(*worst_sum) / f64::from(region_size.element_product()),
            corner: UVec2::new(worst_index as u32 % sums.size.x, worst_index as u32 / sums.size.x),
            errors,
        })
    }

    pub fn is_within(&self, tolerance: Tolerance) -> bool {
        self.mean <= tolerance.mean && self.region <= tolerance.region
    }

    pub fn describe(&self, tolerance: Tolerance) -> String {
        let mean = describe_score(self.mean, tolerance.mean);
        let region = describe_score(self.region, tolerance.region);
        let mut description = format!("FLIP mean {mean}, worst region {region}");
        if self.region > 0.0 {
            description += &format!(" at {},{}", self.corner.x, self.corner.y);
        }
        description
    }
}

fn describe_score(score: f64, limit: f64) -> String {
    if score > limit {
        format!("{score:.4} (over {limit})")
    } else {
        format!("{score:.4}")
    }
}

/// The sum over every box that fits within the grid, by the box's top left corner.
fn box_sums(values: &Grid<f32>, box_size: UVec2) -> Grid<f32> {
    let corners = values.size - box_size + 1;
    let row_sums = Grid::from_fn(values.size.with_x(corners.x), |left, y| {
        (left..left + box_size.x).map(|x| values.at(x, y)).sum::<f32>()
    });
    Grid::from_fn(corners, |x, top| {
        (top..top + box_size.y).map(|y| row_sums.at(x, y)).sum::<f32>()
    })
}

fn over_backdrop(picture: &Display) -> Grid<Vec3> {
    let composite = |pixel: &Vec4| BACKDROP.lerp(pixel.truncate(), pixel.w);
    Grid {
        size: picture.0.size,
        pixels: picture.0.pixels.iter().map(composite).collect(),
    }
}
