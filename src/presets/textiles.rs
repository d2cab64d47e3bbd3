//! A carpet of loops. The numbers are tuned by eye.

use glam::Vec3;

use super::{Finish, Recipe, pattern::Pattern};
use crate::terrain::noise::smoothstep;

pub const CARPET: Recipe = Recipe {
    period: 1.5,
    color: Vec3::new(0.13, 0.15, 0.19),
    peak: 2.0,
    finish: carpet,
};

fn carpet(at: &Pattern) -> Finish {
    let tufts = at.noise(1, [330, 330]);
    let yarn = at.noise(2, [70, 260]);
    let nap = at.fractal(3, [7, 7], 4);
    let trodden = smoothstep(0.0, 0.9, at.fractal(4, [3, 3], 4)) * at.wear;
    Finish {
        shade: Vec3::splat((1.0 + 0.35 * tufts + 0.25 * yarn + 0.09 * nap) * (1.0 - 0.3 * trodden)),
        height: 0.0013 * (tufts + 0.5 * yarn) * (1.0 - 0.7 * trodden),
        roughness: 1.0,
        metallic: 0.0,
    }
}
