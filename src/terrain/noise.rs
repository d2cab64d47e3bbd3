//! Seeded gradient noise in a plane (Perlin, 2002).

use glam::{DVec2, Vec2};

/// Turns each octave against the last, so that their grids never line up.
pub const TURN: DVec2 = DVec2::new(0.8, 0.6);

pub fn hash(seed: u32, x: i64, y: i64) -> u32 {
    let mut bits =
        (x as u32).wrapping_mul(0x8da6_b343) ^ (y as u32).wrapping_mul(0xd816_3841) ^ seed.wrapping_mul(0xcb1a_b31f);
    bits = (bits ^ (bits >> 15)).wrapping_mul(0x2c1b_3c6d);
    (bits ^ (bits >> 13)).wrapping_mul(0x297a_2d39)
}

/// The cell that holds a point, and the place within it. A cast is quicker than `floor` without SSE 4.
pub fn cell_of(point: DVec2) -> ([i64; 2], Vec2) {
    let cell = point.to_array().map(|value| value as i64 - i64::from(value < 0.0));
    (cell, (point - DVec2::new(cell[0] as f64, cell[1] as f64)).as_vec2())
}

/// Within -1 to 1, with a deviation of about 0.25.
pub fn gradient(seed: u32, point: DVec2) -> f32 {
    let ([x, y], within) = cell_of(point);
    let corner = |right: i64, down: i64| {
        let bits = hash(seed, x + right, y + down);
        let slope = Vec2::new(f32::from((bits >> 24) as i8), f32::from((bits >> 16) as i8)) / 128.0;
        slope.dot(within - Vec2::new(right as f32, down as f32))
    };
    let ease = within * within * within * (within * (within * 6.0 - 15.0) + 10.0);
    let row = |down: i64| corner(0, down) + (corner(1, down) - corner(0, down)) * ease.x;
    let top = row(0);
    top + (row(1) - top) * ease.y
}

/// How much of a feature of this size survives sampling `footprint` apart.
pub fn resolved(size: f64, footprint: f64) -> f32 {
    (size / footprint.max(1e-12) - 1.0).clamp(0.0, 1.0) as f32
}

pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
