//! Golden-image tests: a perceptual metric, suites, and reports of what differed.

mod flip;
pub mod report;
pub mod suite;

use glam::{UVec2, Vec3, Vec4};

use crate::{base::picture::Grid, develop::Display};

/// The side of the square over which the worst region is judged, in pixels.
pub const REGION: u32 = 8;

/// FLIP errors, from 0 for the same picture to 1.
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
    pub errors: Grid<f32>,
    pub mean: f64,
    /// The largest mean of any region, and that region's top left corner.
    pub region: f64,
    pub corner: UVec2,
}

impl Comparison {
    pub fn new(expected: &Display, actual: &Display) -> Result<Self, String> {
        let (size, other) = (expected.0.size, actual.0.size);
        if size != other {
            return Err(format!(
                "the sizes differ: {}x{} and {}x{}",
                size.x, size.y, other.x, other.y
            ));
        }
        let errors = flip::errors(&opaque(expected), &opaque(actual));
        let window = size.min(UVec2::splat(REGION));
        let rows = Grid::from_fn(size.with_x(size.x - window.x + 1), |x, y| {
            (x..x + window.x).map(|x| errors.at(x, y)).sum::<f32>()
        });
        let sums = Grid::from_fn(size - window + 1, |x, y| {
            (y..y + window.y).map(|y| rows.at(x, y)).sum::<f32>()
        });
        let (worst, sum) = sums
            .pixels
            .iter()
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(b.1))
            .expect("a picture has pixels");
        Ok(Self {
            mean: errors.pixels.iter().map(|&error| f64::from(error)).sum::<f64>() / errors.pixels.len() as f64,
            region: f64::from(*sum) / f64::from(window.element_product()),
            corner: UVec2::new(worst as u32 % sums.size.x, worst as u32 / sums.size.x),
            errors,
        })
    }

    pub fn is_within(&self, tolerance: Tolerance) -> bool {
        self.mean <= tolerance.mean && self.region <= tolerance.region
    }

    pub fn describe(&self, tolerance: Tolerance) -> String {
        let against = |score: f64, limit: f64| {
            if score > limit {
                format!("{score:.4} (over {limit})")
            } else {
                format!("{score:.4}")
            }
        };
        let (mean, region) = (
            against(self.mean, tolerance.mean),
            against(self.region, tolerance.region),
        );
        let place = if self.region > 0.0 {
            format!(" at {},{}", self.corner.x, self.corner.y)
        } else {
            String::new()
        };
        format!("FLIP mean {mean}, worst region {region}{place}")
    }
}

/// Over a colour that pictures seldom have, so that a change of alpha alone shows.
fn opaque(picture: &Display) -> Grid<Vec3> {
    let over = |pixel: &Vec4| Vec3::new(0.8, 0.2, 0.7).lerp(pixel.truncate(), pixel.w);
    Grid {
        size: picture.0.size,
        pixels: picture.0.pixels.iter().map(over).collect(),
    }
}
