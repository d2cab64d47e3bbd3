//! Blurs a panorama by the GGX lobe of each roughness, into the atlas that sky.wgsl reads.
//!
//! Each texel sums the whole sky through a pyramid, finely near its lobe and coarsely far from it. Unlike random
//! sampling, that leaves no blotches around a small, bright sun.

use std::f32::consts::PI;

use glam::{UVec2, Vec3};

use super::octahedral;
use crate::{
    base::{color::luminance, picture::Grid},
    snapshot::panorama::{Panorama, direction_of, solid_angle},
};

const ROUGHEST_LEVEL: u32 = 8;

/// A patch of sky.
#[derive(Clone, Copy, Default)]
struct Patch {
    /// Radiance times solid angle.
    light: Vec3,
    solid_angle: f32,
    middle: Vec3,
    /// The mean direction of its light.
    bright_point: Vec3,
}

/// As tall as its sharp level.
pub fn atlas(panorama: &Panorama) -> Grid<Vec3> {
    let (pyramid, is_soft) = (pyramid(panorama), is_soft(&panorama.radiance));
    let mirror_size = panorama.radiance.size.x.next_power_of_two().clamp(256, 2048);
    let mut levels: Vec<Grid<Vec3>> = (1..=ROUGHEST_LEVEL)
        .map(|level| {
            let alpha = (level as f32 / ROUGHEST_LEVEL as f32).powi(2);
            octahedral((512 >> level).max(32), |direction| match level {
                1 if is_soft => panorama.toward(direction),
                _ => blur(&pyramid, direction, alpha),
            })
        })
        .collect();
    levels.push(octahedral(mirror_size, |direction| panorama.toward(direction)));

    let mut atlas = Grid::filled(
        UVec2::new(levels.iter().map(|level| level.size.x).sum(), mirror_size),
        Vec3::ZERO,
    );
    let mut left = 0;
    for level in levels {
        atlas.paste(&level, UVec2::new(left, 0));
        left += level.size.x;
    }
    atlas
}

/// Whether the narrowest lobe, which costs the most, would change nothing: its core is no wider than a pixel or two,
/// and no spot is bright enough for its tails to show. A preset sky is so, and is made anew whenever its sun moves.
fn is_soft(radiance: &Grid<Vec3>) -> bool {
    let brightnesses = || radiance.pixels.iter().copied().map(luminance);
    radiance.size.x <= 256
        && brightnesses().fold(0.0, f32::max) < 100.0 * brightnesses().sum::<f32>() / radiance.pixels.len() as f32
}

fn octahedral(side: u32, radiance: impl Fn(Vec3) -> Vec3 + Sync) -> Grid<Vec3> {
    Grid::from_fn(UVec2::splat(side), |x, y| {
        radiance(octahedral::direction_at(x, y, side))
    })
}

/// From 512 patches across down to 8.
fn pyramid(panorama: &Panorama) -> Vec<Grid<Patch>> {
    let size = UVec2::new(512, 256);
    let radiance = match panorama.radiance.size.x >= size.x {
        true => panorama
            .radiance
            .shrunk(size, |rgb| rgb.extend(0.0), glam::Vec4::truncate),
        false => Grid::from_fn(size, |x, y| panorama.toward(direction_of(size, x, y))),
    };
    let finest = Grid::from_fn(size, |x, y| {
        let (middle, solid_angle) = (direction_of(size, x, y), solid_angle(size, y));
        Patch {
            light: radiance.at(x, y) * solid_angle,
            solid_angle,
            middle,
            bright_point: middle,
        }
    });
    let merge = |finer: &Grid<Patch>, x: u32, y: u32| {
        let parts = children(x, y).map(|(x, y)| finer.at(x, y));
        let middle = parts
            .iter()
            .map(|part| part.middle * part.solid_angle)
            .sum::<Vec3>()
            .normalize();
        Patch {
            light: parts.iter().map(|part| part.light).sum(),
            solid_angle: parts.iter().map(|part| part.solid_angle).sum(),
            middle,
            bright_point: parts
                .iter()
                .map(|part| part.bright_point * luminance(part.light))
                .sum::<Vec3>()
                .normalize_or(middle),
        }
    };
    let coarser =
        |finer: &Grid<Patch>| (finer.size.x > 8).then(|| Grid::from_fn(finer.size / 2, |x, y| merge(finer, x, y)));
    std::iter::successors(Some(finest), coarser).collect()
}

fn children(x: u32, y: u32) -> [(u32, u32); 4] {
    [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(right, down)| (2 * x + right, 2 * y + down))
}

/// The mean radiance under a lobe that is seen head-on (Karis, 2013).
fn blur(pyramid: &[Grid<Patch>], axis: Vec3, alpha: f32) -> Vec3 {
    let weight = |direction: Vec3| {
        let cosine = direction.dot(axis);
        let spread = (1.0 - cosine) + (1.0 + cosine) * alpha * alpha;
        cosine.max(0.0) / (spread * spread)
    };
    let top = pyramid.len() - 1;
    let mut open: Vec<(usize, u32, u32)> = Vec::with_capacity(64);
    open.extend((0..32).map(|index| (top, index % 8, index / 8)));
    let (mut light, mut total) = (Vec3::ZERO, 0.0);
    while let Some((level, x, y)) = open.pop() {
        let (patch, side) = (pyramid[level].at(x, y), PI / pyramid[level].size.y as f32);
        let near_lobe = (side * side * 4.0) > patch.middle.distance_squared(axis).max(alpha * alpha);
        // A wide lobe still has weight where the horizon cuts it off.
        if level > 0 && (near_lobe || side > 0.2 && alpha > 0.1) {
            open.extend(children(x, y).map(|(x, y)| (level - 1, x, y)));
        } else {
            light += patch.light * weight(patch.bright_point);
            total += patch.solid_angle * weight(patch.middle);
        }
    }
    light / total
}
