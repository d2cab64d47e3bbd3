//! A comparison's errors in false colour, with the worst region outlined.

use glam::{UVec2, Vec3};

use super::comparison::{Comparison, REGION_SIZE};
use crate::base::picture::Grid;

/// From black through red to pale yellow, in 8-bit sRGB.
const COLOR_RAMP: [Vec3; 5] = [
    Vec3::new(0.0, 0.0, 0.0),
    Vec3::new(70.0, 15.0, 115.0),
    Vec3::new(190.0, 50.0, 110.0),
    Vec3::new(250.0, 140.0, 80.0),
    Vec3::new(255.0, 250.0, 200.0),
];

const OUTLINE_COLOR: [u8; 4] = [0, 255, 255, 255];

/// How many pixels outside the region its outline runs, so that it hides none of it.
const OUTLINE_OFFSET: i32 = 2;

pub fn heat_map(comparison: &Comparison) -> Grid<[u8; 4]> {
    Grid::from_fn(comparison.errors.size, |x, y| {
        if comparison.region > 0.0 && is_on_outline(UVec2::new(x, y), comparison.corner) {
            OUTLINE_COLOR
        } else {
            false_color(comparison.errors.at(x, y))
        }
    })
}

fn is_on_outline(pixel: UVec2, region_corner: UVec2) -> bool {
    let first = region_corner.as_ivec2();
    let last = first + (REGION_SIZE as i32 - 1);
    let pixel = pixel.as_ivec2();
    let distance_outside = (first - pixel).max(pixel - last).max_element();
    distance_outside == OUTLINE_OFFSET
}

fn false_color(error: f32) -> [u8; 4] {
    // The square root spreads out the small errors, where tolerances lie. Staying below 1 leaves a next colour to blend to.
    let position = error.sqrt().min(0.999) * (COLOR_RAMP.len() - 1) as f32;
    let index = position as usize;
    let color = COLOR_RAMP[index].lerp(COLOR_RAMP[index + 1], position.fract());
    color.extend(255.0).to_array().map(|channel| channel as u8)
}
