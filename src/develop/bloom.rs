//! Bloom: a fraction of all light, with no threshold, spread over every scale from a few pixels to much of the picture.
//!
//! The picture is downsampled into a pyramid of blurred levels, which are then upsampled and summed.

use glam::{UVec2, Vec2, Vec4};

use crate::base::picture::{Grid, Picture};

/// The height of each level, in pixels. They do not depend on the picture's, so a small draft glows as the final
/// frame does.
const LEVEL_HEIGHTS: [u32; 6] = [192, 96, 48, 24, 12, 6];

/// `strength` is the fraction of the light that is spread, so the total is conserved.
pub fn apply(picture: &mut Picture, strength: f32) {
    let levels = pyramid(picture);
    let level_count = levels.len() as f32;
    let coarsest_first = levels.into_iter().rev();
    let sum = coarsest_first.reduce(upsample_and_add).expect("there are levels");
    *picture = Grid::from_fn(picture.size, |x, y| {
        let glow = upsampled_pixel(&sum, picture.size, x, y) / level_count;
        picture.at(x, y).lerp(glow, strength)
    });
}

/// The finest comes first.
pub fn level_sizes(picture_size: UVec2) -> [UVec2; LEVEL_HEIGHTS.len()] {
    let aspect = picture_size.x as f32 / picture_size.y as f32;
    LEVEL_HEIGHTS.map(|height| UVec2::new((height as f32 * aspect).ceil() as u32, height).min(picture_size))
}

fn pyramid(picture: &Picture) -> Vec<Picture> {
    let mut levels: Vec<Picture> = Vec::new();
    for size in level_sizes(picture.size) {
        let finer = levels.last().unwrap_or(picture);
        let downsampled = finer.shrunk(size, |pixel| pixel, |pixel| pixel);
        levels.push(blur(&downsampled));
    }
    levels
}

fn upsample_and_add(coarse: Picture, fine: Picture) -> Picture {
    let sum = Grid::from_fn(fine.size, |x, y| {
        fine.at(x, y) + upsampled_pixel(&coarse, fine.size, x, y)
    });
    blur(&sum)
}

/// The binomial filter [1, 2, 1] / 4, along both axes.
pub(super) fn blur(picture: &Picture) -> Picture {
    Grid::from_fn(picture.size, |x, y| {
        let x = x as i32;
        let y = y as i32;
        let row = |y: i32| picture.clamped(x - 1, y) + picture.clamped(x, y) * 2.0 + picture.clamped(x + 1, y);
        (row(y - 1) + row(y) * 2.0 + row(y + 1)) / 16.0
    })
}

/// One pixel of `picture` stretched to `size`.
pub(super) fn upsampled_pixel(picture: &Picture, size: UVec2, x: u32, y: u32) -> Vec4 {
    let uv = (Vec2::new(x as f32, y as f32) + 0.5) / size.as_vec2();
    picture.bilinear(uv * picture.size.as_vec2())
}
