//! Blurs a panorama by the GGX lobe of each roughness, into the atlas that sky.wgsl reads.
//!
//! Each texel sums the whole sky through a pyramid, finely near its lobe and coarsely far from it. Unlike random
//! sampling, that leaves no blotches around a small, bright sun.

use std::f32::consts::PI;

use glam::{UVec2, Vec3, Vec4};

use crate::{
    base::{color::luminance, picture::Grid},
    geometry::octahedral,
    snapshot::panorama::{Panorama, direction_of, solid_angle},
};

/// Level n is blurred for roughness n / 8.
const ROUGHEST_LEVEL: u32 = 8;

/// In patches.
const PYRAMID_BASE: UVec2 = UVec2::new(512, 256);
const PYRAMID_TOP: UVec2 = UVec2::new(8, 4);

/// A patch of sky.
#[derive(Clone, Copy, Default)]
struct Patch {
    /// Radiance times solid angle.
    flux: Vec3,
    solid_angle: f32,
    centre: Vec3,
    /// The mean direction of its light.
    flux_centroid: Vec3,
}

/// Where a patch is in the pyramid.
struct PatchIndex {
    level: usize,
    cell: UVec2,
}

/// The blurred levels side by side, and then the sharp one, which sets the height.
pub fn atlas(panorama: &Panorama) -> Grid<Vec3> {
    let pyramid = pyramid(panorama);
    let is_smooth = is_smooth(&panorama.radiance);
    let mut levels = Vec::new();
    for level in 1..=ROUGHEST_LEVEL {
        let alpha = (level as f32 / ROUGHEST_LEVEL as f32).powi(2);
        let side = (512 >> level).max(32);
        levels.push(octahedral_map(side, |direction| match level {
            1 if is_smooth => panorama.toward(direction),
            _ => convolve(&pyramid, direction, alpha),
        }));
    }
    let sharp_side = panorama.radiance.size.x.next_power_of_two().clamp(256, 2048);
    levels.push(octahedral_map(sharp_side, |direction| panorama.toward(direction)));

    let width = levels.iter().map(|level| level.size.x).sum();
    let mut atlas = Grid::filled(UVec2::new(width, sharp_side), Vec3::ZERO);
    let mut left = 0;
    for level in levels {
        atlas.paste(&level, UVec2::new(left, 0));
        left += level.size.x;
    }
    atlas
}

/// Whether the narrowest lobe, which costs the most, would change nothing: its core is no wider than a pixel or two,
/// and no spot is bright enough for its tails to show. A preset sky is so, and is made anew whenever its sun moves.
fn is_smooth(radiance: &Grid<Vec3>) -> bool {
    const MAX_WIDTH: u32 = 256;
    const MAX_PEAK_OVER_MEAN: f32 = 100.0;
    let luminances = || radiance.pixels.iter().copied().map(luminance);
    radiance.size.x <= MAX_WIDTH
        && luminances().fold(0.0, f32::max)
            < MAX_PEAK_OVER_MEAN * luminances().sum::<f32>() / radiance.pixels.len() as f32
}

fn octahedral_map(side: u32, radiance: impl Fn(Vec3) -> Vec3 + Sync) -> Grid<Vec3> {
    Grid::from_fn(UVec2::splat(side), |x, y| {
        radiance(octahedral::texel_direction(x, y, side))
    })
}

/// The finest level first.
fn pyramid(panorama: &Panorama) -> Vec<Grid<Patch>> {
    let size = PYRAMID_BASE;
    let radiance = if panorama.radiance.size.x >= size.x {
        panorama.radiance.shrunk(size, |rgb| rgb.extend(0.0), Vec4::truncate)
    } else {
        Grid::from_fn(size, |x, y| panorama.toward(direction_of(size, x, y)))
    };
    let finest = Grid::from_fn(size, |x, y| {
        let centre = direction_of(size, x, y);
        let solid_angle = solid_angle(size, y);
        Patch {
            flux: radiance.at(x, y) * solid_angle,
            solid_angle,
            centre,
            flux_centroid: centre,
        }
    });
    let coarser = |finer: &Grid<Patch>| {
        let merged = |x: u32, y: u32| merge(children(UVec2::new(x, y)).map(|cell| finer.at(cell.x, cell.y)));
        (finer.size != PYRAMID_TOP).then(|| Grid::from_fn(finer.size / 2, merged))
    };
    std::iter::successors(Some(finest), coarser).collect()
}

fn merge(parts: [Patch; 4]) -> Patch {
    let centre = parts
        .iter()
        .map(|part| part.centre * part.solid_angle)
        .sum::<Vec3>()
        .normalize();
    let flux_centroid: Vec3 = parts.iter().map(|part| part.flux_centroid * luminance(part.flux)).sum();
    Patch {
        flux: parts.iter().map(|part| part.flux).sum(),
        solid_angle: parts.iter().map(|part| part.solid_angle).sum(),
        centre,
        flux_centroid: flux_centroid.normalize_or(centre),
    }
}

fn children(cell: UVec2) -> [UVec2; 4] {
    [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE].map(|step| 2 * cell + step)
}

/// The mean radiance under a lobe that is seen head-on (Karis, 2013).
fn convolve(pyramid: &[Grid<Patch>], axis: Vec3, alpha: f32) -> Vec3 {
    // GGX's D at the half angle, less its constant factor, times n·l. (n·h)² is (1 + n·l) / 2.
    let weight = |direction: Vec3| {
        let cosine = direction.dot(axis);
        let denominator = (1.0 - cosine) + (1.0 + cosine) * alpha * alpha;
        cosine.max(0.0) / (denominator * denominator)
    };
    let mut stack = Vec::with_capacity(64);
    for y in 0..PYRAMID_TOP.y {
        stack.extend((0..PYRAMID_TOP.x).map(|x| PatchIndex {
            level: pyramid.len() - 1,
            cell: UVec2::new(x, y),
        }));
    }
    let mut flux = Vec3::ZERO;
    let mut total_weight = 0.0;
    while let Some(PatchIndex { level, cell }) = stack.pop() {
        let patch = pyramid[level].at(cell.x, cell.y);
        let side = PI / pyramid[level].size.y as f32;
        // The weight varies over a patch that is more than half as wide as the lobe, or as its distance from it.
        let is_near_lobe = (side * side * 4.0) > patch.centre.distance_squared(axis).max(alpha * alpha);
        // A wide lobe still has weight where the horizon cuts it off, which a large patch would miss.
        let may_span_horizon = side > 0.2 && alpha > 0.1;
        if level > 0 && (is_near_lobe || may_span_horizon) {
            stack.extend(children(cell).map(|cell| PatchIndex { level: level - 1, cell }));
        } else {
            flux += patch.flux * weight(patch.flux_centroid);
            total_weight += patch.solid_angle * weight(patch.centre);
        }
    }
    flux / total_weight
}
