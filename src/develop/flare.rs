//! Light that strays within a lens: ghosts across the picture's middle, and an anamorphic lens's level streaks.
//!
//! Both are made at a fixed height, so a draft has the final frame's. The sizes and colours are chosen by eye.

use glam::{UVec2, Vec2, Vec3, Vec4};

use super::bloom::{blur, upsampled_pixel};
use crate::base::picture::{Grid, Picture};

const STREAK_ROWS: u32 = 360;
const GHOST_ROWS: u32 = 180;

/// Only light above this strays, and it counts for no more than the limit, or the sun would white out the picture.
const THRESHOLD: f32 = 4.0;
const LIMIT: f32 = 200.0;

/// Nor does its mean over the picture pass this, or a wide glare on water would.
const MEAN_LIMIT: f32 = 0.08;

const STREAK_COLOR: Vec3 = Vec3::new(0.25, 0.5, 1.0);
/// In heights of the picture, over which each of a streak's two parts falls by a factor of e.
const STREAK_LENGTHS: [f32; 2] = [0.08, 0.4];

struct Ghost {
    /// Of the picture, about its middle. A negative one turns it over.
    scale: f32,
    /// In heights of the picture.
    radius: f32,
    color: Vec3,
}

const GHOSTS: [Ghost; 5] = [
    Ghost {
        scale: -1.0,
        radius: 0.085,
        color: Vec3::new(0.08, 0.2, 0.3),
    },
    Ghost {
        scale: -0.62,
        radius: 0.045,
        color: Vec3::new(0.05, 0.12, 0.05),
    },
    Ghost {
        scale: -0.3,
        radius: 0.022,
        color: Vec3::new(0.06, 0.035, 0.012),
    },
    Ghost {
        scale: 0.42,
        radius: 0.034,
        color: Vec3::new(0.06, 0.03, 0.08),
    },
    Ghost {
        scale: -1.45,
        radius: 0.06,
        color: Vec3::new(0.14, 0.08, 0.035),
    },
];

fn highlights(picture: &Picture, rows: u32) -> Picture {
    let size = UVec2::new((f64::from(rows) * picture.aspect()).ceil() as u32, rows).min(picture.size);
    let excess = |pixel: Vec4| pixel.with_w(0.0) * (1.0 - THRESHOLD / pixel.truncate().max_element().max(THRESHOLD));
    let mut highlights = picture.shrunk(size, excess, |mean| mean / (1.0 + mean.max_element() / LIMIT));
    let mean = highlights.pixels.iter().sum::<Vec4>().max_element() / highlights.pixels.len() as f32;
    for pixel in &mut highlights.pixels {
        *pixel /= 1.0 + mean / MEAN_LIMIT;
    }
    highlights
}

fn add(picture: &mut Picture, stray: &Picture, strength: f32) {
    let stray = blur(stray);
    *picture = Grid::from_fn(picture.size, |x, y| {
        picture.at(x, y) + upsampled_pixel(&stray, picture.size, x, y) * strength
    });
}

pub fn add_streaks(picture: &mut Picture, strength: f32) {
    let source = highlights(picture, STREAK_ROWS);
    let width = source.size.x as usize;
    let mut streaks = Grid::filled(source.size, Vec4::ZERO);
    for (row, lights) in streaks.pixels.chunks_mut(width).zip(source.pixels.chunks(width)) {
        for length in STREAK_LENGTHS {
            let kept = (-1.0 / (length * source.size.y as f32)).exp();
            let [mut rightward, mut leftward] = [Vec4::ZERO; 2];
            for (x, mirrored) in (0..width).zip((0..width).rev()) {
                rightward = lights[x].lerp(rightward, kept);
                leftward = lights[mirrored].lerp(leftward, kept);
                row[x] += rightward * STREAK_COLOR.extend(0.0) / 4.0;
                row[mirrored] += leftward * STREAK_COLOR.extend(0.0) / 4.0;
            }
        }
    }
    add(picture, &streaks, strength);
}

/// Each is an image of the aperture, so every bright pixel spreads into a disc.
pub fn add_ghosts(picture: &mut Picture, strength: f32) {
    let source = highlights(picture, GHOST_ROWS);
    let size = source.size.as_vec2();
    let mut ghosts = Grid::filled(source.size, Vec4::ZERO);
    for (&light, index) in source.pixels.iter().zip(0..).filter(|(light, _)| **light != Vec4::ZERO) {
        let outward = UVec2::new(index % source.size.x, index / source.size.x).as_vec2() + 0.5 - size / 2.0;
        // A ghost fades as its light nears the edge, where it would otherwise go out at once.
        let fade = ((size / 2.0 - outward.abs()).min_element() / (0.08 * size.y)).min(1.0);
        for ghost in &GHOSTS {
            let light = light * ghost.color.extend(0.0) * fade;
            add_disc(
                &mut ghosts,
                size / 2.0 + outward * ghost.scale,
                ghost.radius * size.y,
                light,
            );
        }
    }
    add(picture, &ghosts, strength);
}

fn add_disc(picture: &mut Picture, centre: Vec2, radius: f32, light: Vec4) {
    let first = (centre - radius - 1.0).as_uvec2();
    let end = (centre + radius + 2.0).as_uvec2().min(picture.size);
    let brightness = light / (std::f32::consts::PI * radius * radius);
    for y in first.y..end.y {
        for x in first.x..end.x {
            let pixel = UVec2::new(x, y);
            picture[pixel] += brightness * (radius + 0.5 - centre.distance(pixel.as_vec2() + 0.5)).clamp(0.0, 1.0);
        }
    }
}
