//! How far a place is from the edge of a raster's holes and blank margins.

use glam::{DVec2, IVec2, UVec2};

use super::heights::{bilinear, place_in_level};
use crate::base::picture::Grid;

/// Such fields are kept at the first mip level that is no larger than this.
const MAX_SIDE: u32 = 512;

/// The mip level at which a raster of this size has its outline.
pub fn summary_level(size: UVec2) -> usize {
    size.max_element().div_ceil(MAX_SIDE).next_power_of_two().ilog2() as usize
}

/// A signed distance field, in samples. It is negative within the data.
pub struct Outline {
    distances: Grid<f32>,
    level: usize,
}

impl Outline {
    /// `valid` is of that mip level. `None` if it has data everywhere, or nowhere.
    pub fn new(valid: &Grid<bool>, level: usize) -> Option<Self> {
        if !valid.pixels.contains(&false) || !valid.pixels.contains(&true) {
            return None;
        }
        let cell_size = (1 << level) as f32;
        let outside = distance_transform(valid, cell_size);
        let inside = distance_transform(&Grid::from_fn(valid.size, |x, y| !valid.at(x, y)), cell_size);
        let distances = Grid::from_fn(valid.size, |x, y| {
            let between_centres = outside.at(x, y) - inside.at(x, y);
            between_centres - (cell_size / 2.0).copysign(between_centres)
        });
        Some(Self { distances, level })
    }

    pub fn distance(&self, pixel: DVec2) -> f64 {
        bilinear(&self.distances, place_in_level(pixel, self.level)).into()
    }
}

/// The distance to the nearest valid sample, by a chamfer transform: one sweep forward and one back.
pub fn distance_transform(valid: &Grid<bool>, cell_size: f32) -> Grid<f32> {
    const DIAGONAL: f32 = 1.41;
    const FORWARD_STEPS: [IVec2; 4] = [IVec2::X, IVec2::ONE, IVec2::Y, IVec2::new(-1, 1)];
    let mut distances = Grid::from_fn(valid.size, |x, y| if valid.at(x, y) { 0.0 } else { f32::INFINITY });
    let mut relax = |index: usize, direction: i32| {
        let here = UVec2::new(index as u32 % valid.size.x, index as u32 / valid.size.x).as_ivec2();
        for step in FORWARD_STEPS {
            let from = here - step * direction;
            let length = if step.length_squared() == 1 { 1.0 } else { DIAGONAL };
            let via_neighbour = distances.clamped(from.x, from.y) + length * cell_size;
            distances.pixels[index] = distances.pixels[index].min(via_neighbour);
        }
    };
    for index in 0..valid.pixels.len() {
        relax(index, 1);
    }
    for index in (0..valid.pixels.len()).rev() {
        relax(index, -1);
    }
    distances
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_distance_field_is_within_a_chamfers_error_of_the_true_distance() {
        let centre = UVec2::new(9, 6);
        let valid = Grid::from_fn(UVec2::splat(16), |x, y| UVec2::new(x, y) == centre);
        let field = distance_transform(&valid, 2.0);
        for y in 0..16 {
            for x in 0..16 {
                let exact = 2.0 * UVec2::new(x, y).as_vec2().distance(centre.as_vec2());
                // Steps in eight directions are at most 1 / cos 22.5° times as long as the straight line.
                assert!((0.99 * exact..=1.083 * exact).contains(&field.at(x, y)), "{x}, {y}");
            }
        }
    }
}
