//! Seeded gradient noise in a plane (Perlin, 2002).

use glam::{DVec2, I64Vec2, Vec2};

/// Each octave is rotated by this cosine and sine, and then shifted, so that no two octaves' grids line up.
pub const OCTAVE_ROTATION: DVec2 = DVec2::new(0.8, 0.6);
pub const OCTAVE_OFFSET: f64 = 0.37;

/// The multipliers are large odd numbers, which stir the high bits best.
pub fn hash(seed: u32, cell: I64Vec2) -> u32 {
    let x = (cell.x as u32).wrapping_mul(0x8da6_b343);
    let y = (cell.y as u32).wrapping_mul(0xd816_3841);
    let mut bits = x ^ y ^ seed.wrapping_mul(0xcb1a_b31f);
    bits = (bits ^ (bits >> 15)).wrapping_mul(0x2c1b_3c6d);
    (bits ^ (bits >> 13)).wrapping_mul(0x297a_2d39)
}

/// The cell that holds a point, and the point within it. A cast is quicker than `floor` without SSE 4.
pub fn cell_of(point: DVec2) -> (I64Vec2, Vec2) {
    let floor = |value: f64| value as i64 - i64::from(value < 0.0);
    let cell = I64Vec2::new(floor(point.x), floor(point.y));
    (cell, (point - cell.as_dvec2()).as_vec2())
}

/// Within -1 to 1, with a standard deviation of about 0.25.
pub fn gradient_noise(seed: u32, point: DVec2) -> f32 {
    let (cell, fraction) = cell_of(point);
    let corner = |right: i64, down: i64| {
        let offset = I64Vec2::new(right, down);
        let bits = hash(seed, cell + offset);
        let gradient = Vec2::new(f32::from((bits >> 24) as i8), f32::from((bits >> 16) as i8)) / 128.0;
        gradient.dot(fraction - offset.as_vec2())
    };
    let fade = fraction * fraction * fraction * (fraction * (fraction * 6.0 - 15.0) + 10.0);
    let row = |down: i64| corner(0, down) + (corner(1, down) - corner(0, down)) * fade.x;
    let top = row(0);
    top + (row(1) - top) * fade.y
}

/// How much of a feature to keep: all if it is two footprints long, and none if it is one.
pub fn nyquist_fade(wavelength: f64, footprint: f64) -> f32 {
    (wavelength / footprint.max(1e-12) - 1.0).clamp(0.0, 1.0) as f32
}

pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
