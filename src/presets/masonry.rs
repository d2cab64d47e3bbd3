//! Concrete, plaster, brick, tile and asphalt. The numbers are tuned by eye.

use glam::Vec3;

use super::{Finish, Recipe, pattern::Pattern};
use crate::terrain::noise::smoothstep;

pub const CONCRETE: Recipe = Recipe {
    period: 3.6,
    color: Vec3::new(0.4, 0.39, 0.365),
    peak: 1.4,
    finish: concrete,
};

pub const PLASTER: Recipe = Recipe {
    period: 2.5,
    color: Vec3::new(0.78, 0.76, 0.71),
    peak: 1.1,
    finish: plaster,
};

/// Bricks of 215 by 65 mm, with joints of 10 mm.
pub const BRICK: Recipe = Recipe {
    period: 2.25,
    color: Vec3::new(0.3, 0.105, 0.06),
    peak: 6.0,
    finish: brick,
};

/// Of 200 mm.
pub const TILE: Recipe = Recipe {
    period: 1.6,
    color: Vec3::new(0.74, 0.75, 0.73),
    peak: 1.1,
    finish: tile,
};

pub const ASPHALT: Recipe = Recipe {
    period: 4.0,
    color: Vec3::new(0.07, 0.07, 0.073),
    peak: 3.0,
    finish: asphalt,
};

fn concrete(at: &Pattern) -> Finish {
    let mottle = at.fractal(1, [6, 6], 6);
    let sand = at.noise(2, [512, 512]);
    let pore = smoothstep(0.8, 0.95, at.noise(3, [300, 300]) + 0.15 * at.noise(4, [14, 14]) - 0.12);
    let stain = smoothstep(0.0, 0.9, at.fractal(5, [14, 2], 5)) * at.wear;
    let crack = at.cracks(6, 3, 0.012);
    let shade = (1.0 + 0.17 * mottle + 0.06 * sand) * (1.0 - 0.5 * pore) * (1.0 - 0.55 * stain) * (1.0 - 0.6 * crack);
    Finish {
        shade: Vec3::splat(shade),
        height: 0.0012 * mottle + 0.0003 * sand - 0.002 * (pore + crack),
        roughness: 0.85 + 0.1 * mottle,
        metallic: 0.0,
    }
}

fn plaster(at: &Pattern) -> Finish {
    let trowel = at.fractal(1, [12, 12], 4);
    let grain = at.noise(2, [400, 400]);
    let dirt = smoothstep(-0.2, 1.0, at.fractal(3, [5, 3], 6)) * at.wear;
    let crack = at.cracks(4, 2, 0.006);
    Finish {
        shade: (1.0 + 0.02 * trowel - 0.4 * crack) * Vec3::ONE.lerp(Vec3::new(0.68, 0.64, 0.56), dirt),
        height: 0.0009 * trowel + 0.00015 * grain - 0.001 * crack,
        roughness: 0.88,
        metallic: 0.0,
    }
}

fn brick(at: &Pattern) -> Finish {
    const MORTAR: Vec3 = Vec3::new(1.25, 3.3, 5.1);
    let piece = at.piece([10, 30], |row| (row % 2) as f32 / 2.0);
    let [tone, hue, tilt] = piece.random;
    let rough = at.fractal(1, [60, 60], 4);
    let chipped = piece.inset * BRICK.period - (0.001 + 0.004 * at.wear) * at.fractal(2, [40, 40], 3).abs();
    let face = smoothstep(0.003, 0.007, chipped);
    let fired = Vec3::new(1.0, 0.85 + 0.4 * hue, 0.85 + 0.45 * hue) * (0.6 + 0.7 * tone.sqrt()) * (1.0 + 0.2 * rough);
    let soot = smoothstep(-0.1, 0.9, at.fractal(3, [5, 3], 5)) * at.wear;
    Finish {
        shade: (MORTAR * (1.0 + 0.15 * rough)).lerp(fired, face) * (1.0 - 0.6 * soot),
        height: face * (0.004 + 0.0015 * tilt) + 0.0008 * rough,
        roughness: 0.95 - 0.12 * face,
        metallic: 0.0,
    }
}

fn tile(at: &Pattern) -> Finish {
    let piece = at.piece([8, 8], |_| 0.0);
    let inset = piece.inset * TILE.period;
    let face = smoothstep(0.0012, 0.003, inset);
    let film = smoothstep(-0.3, 0.9, at.fractal(1, [4, 4], 6)) * at.wear;
    let glaze = (0.95 + 0.09 * piece.random[0]) * (1.0 - 0.12 * film);
    let grout = 0.5 - 0.35 * at.wear;
    Finish {
        shade: Vec3::splat(grout + (glaze - grout) * face),
        height: 0.0012 * smoothstep(0.001, 0.006, inset) + 0.0002 * at.noise(2, [24, 24]),
        roughness: 0.9 + (0.16 + 0.35 * film - 0.9) * face,
        metallic: 0.0,
    }
}

fn asphalt(at: &Pattern) -> Finish {
    let chips = at.noise(1, [420, 420]) * 0.7 + at.noise(2, [230, 230]) * 0.5;
    let bare = smoothstep(0.35, 0.8, chips + 0.25 * at.wear);
    let patches = at.fractal(3, [4, 4], 6);
    let crack = at.cracks(4, 4, 0.022);
    let shade = (0.8 + 0.25 * chips + 1.1 * bare) * (1.0 + (0.1 + 0.35 * at.wear) * patches) * (1.0 - 0.8 * crack);
    Finish {
        shade: Vec3::splat(shade),
        height: 0.0016 * chips - 0.006 * crack,
        roughness: 0.88 - 0.15 * bare,
        metallic: 0.0,
    }
}
