//! Oak planks 120 mm wide, whose grain runs across the texture. The numbers are tuned by eye.

use glam::{I64Vec2, Vec2, Vec3};

use super::{
    Finish, Recipe,
    pattern::{Pattern, unit},
};
use crate::terrain::noise::{hash, smoothstep};

pub const PLANKS: Recipe = Recipe {
    period: 2.4,
    color: Vec3::new(0.36, 0.2, 0.09),
    peak: 1.8,
    finish: planks,
};

const LATEWOOD: Vec3 = Vec3::new(0.66, 0.56, 0.48);
const WEATHERED: Vec3 = Vec3::new(0.8, 1.15, 1.8);

fn planks(at: &Pattern) -> Finish {
    let piece = at.piece([1, 20], |row| unit(hash(7, I64Vec2::splat(row))));
    let [tone, shift, slide] = piece.random;
    // Each plank is cut from another part of the log.
    let own = at.shifted(Vec2::new(shift, slide));
    let rings = 9.0 * own.noise(1, [3, 17]) + 1.0 * own.noise(2, [9, 60]) + at.uv.y * 120.0;
    let season = rings - rings.floor();
    let late = smoothstep(0.3, 0.85, season) * smoothstep(1.0, 0.85, season);
    let fibres = own.fractal(3, [14, 250], 3);
    let face = smoothstep(0.0003, 0.0028, piece.inset * PLANKS.period);
    let worn = smoothstep(-0.2, 0.9, at.fractal(4, [3, 6], 5)) * at.wear;
    let fresh = Vec3::ONE.lerp(LATEWOOD, late) * (0.9 + 0.45 * tone) * (1.0 + 0.2 * fibres);
    Finish {
        shade: fresh * Vec3::ONE.lerp(WEATHERED, worn * 0.8) * (0.25 + 0.75 * face),
        height: 0.0012 * face + (0.0001 + 0.0004 * at.wear) * (fibres - late),
        roughness: 0.48 + 0.08 * late + 0.4 * worn,
        metallic: 0.0,
    }
}
