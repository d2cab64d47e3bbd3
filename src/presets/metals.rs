//! Brushed and painted steel. The numbers are tuned by eye.

use glam::Vec3;

use super::{Finish, Recipe, pattern::Pattern};
use crate::terrain::noise::smoothstep;

pub const BRUSHED: Recipe = Recipe {
    period: 1.0,
    color: Vec3::new(0.62, 0.62, 0.63),
    peak: 1.2,
    finish: brushed,
};

pub const PAINTED: Recipe = Recipe {
    period: 2.0,
    color: Vec3::new(0.1, 0.2, 0.3),
    peak: 1.2,
    finish: painted,
};

fn brushed(at: &Pattern) -> Finish {
    let lines = at.noise(1, [5, 700]) * 0.6 + at.noise(2, [3, 170]) * 0.4 + at.noise(3, [2, 40]) * 0.25;
    let smudge = smoothstep(0.0, 0.9, at.fractal(4, [5, 5], 5)) * at.wear;
    Finish {
        shade: Vec3::splat((1.0 + 0.1 * lines) * (1.0 - 0.25 * smudge)),
        height: 0.00005 * lines,
        roughness: 0.36 + 0.07 * lines + 0.25 * smudge,
        metallic: 1.0,
    }
}

/// Where the paint has flaked, the steel under it is dark and dull.
fn painted(at: &Pattern) -> Finish {
    let flaking = at.fractal(1, [9, 9], 6) + 0.9 * at.wear - 1.15;
    let bare = smoothstep(0.0, 0.03, flaking);
    let grime = smoothstep(-0.2, 0.9, at.fractal(2, [12, 2], 5)) * at.wear;
    let paint = (1.0 + 0.04 * at.fractal(3, [4, 4], 3)) * (1.0 - 0.4 * grime);
    Finish {
        shade: Vec3::splat(paint).lerp(Vec3::new(0.75, 0.3, 0.14), bare),
        height: 0.00004 * at.noise(4, [220, 220]) + 0.0006 * at.noise(5, [6, 6]) - 0.0004 * bare,
        roughness: 0.34 + 0.35 * grime + 0.35 * bare,
        metallic: 0.0,
    }
}
