//! Seeded gradient noise in a plane and in space (Perlin, 2002).

use glam::{DMat3, DVec2, DVec3, I64Vec2, IVec3, UVec4, Vec2, Vec3, Vec4};

/// Each octave is rotated by this cosine and sine, and then shifted, so that no two octaves' grids line up.
pub const OCTAVE_ROTATION: DVec2 = DVec2::new(0.8, 0.6);
pub const OCTAVE_OFFSET: f64 = 0.37;

/// The same in space.
pub const OCTAVE_TURN: DMat3 = DMat3::from_cols_array(&[0.36, 0.48, -0.8, -0.8, 0.6, 0.0, 0.48, 0.64, 0.6]);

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

/// As `cell_of`.
pub fn solid_cell_of(point: DVec3) -> (IVec3, Vec3) {
    let floor = |value: f64| value as i64 - i64::from(value < 0.0);
    let cell = glam::I64Vec3::new(floor(point.x), floor(point.y), floor(point.z));
    (cell.as_ivec3(), (point - cell.as_dvec3()).as_vec3())
}

pub fn solid_hash(seed: u32, cell: IVec3) -> u32 {
    hash(
        seed ^ (cell.z as u32).wrapping_mul(0x9e37_79b1),
        cell.truncate().as_i64vec2(),
    )
}

/// As `gradient_noise`. Each face of the cell has its four corners in SIMD lanes.
pub fn solid_noise(seed: u32, point: DVec3) -> f32 {
    const RIGHT: UVec4 = UVec4::new(0, 1, 0, 1);
    const DOWN: UVec4 = UVec4::new(0, 0, 1, 1);
    let (cell, fraction) = solid_cell_of(point);
    let cell = cell.as_uvec3();
    let times = |lanes: UVec4, odd: u32| lanes.wrapping_mul(UVec4::splat(odd));
    let in_face = times(RIGHT.wrapping_add(UVec4::splat(cell.x)), 0x8da6_b343)
        ^ times(DOWN.wrapping_add(UVec4::splat(cell.y)), 0xd816_3841);
    let across = fraction.x - RIGHT.as_vec4();
    let down = fraction.y - DOWN.as_vec4();
    let face = |back: u32| -> Vec4 {
        let bits = in_face ^ (cell.z.wrapping_add(back).wrapping_mul(0x9e37_79b1) ^ seed.wrapping_mul(0xcb1a_b31f));
        let bits = times(bits ^ (bits >> 15_u32), 0x2c1b_3c6d);
        let bits = times(bits ^ (bits >> 13_u32), 0x297a_2d39);
        let component = |shift: u32| ((bits << shift).as_ivec4() >> 24_u32).as_vec4();
        component(0) * across + component(8) * down + component(16) * (fraction.z - back as f32)
    };
    let fade = fraction * fraction * fraction * (fraction * (fraction * 6.0 - 15.0) + 10.0);
    let front = face(0);
    let corners = front + (face(1) - front) * fade.z;
    let top = corners.x + (corners.y - corners.x) * fade.x;
    let bottom = corners.z + (corners.w - corners.z) * fade.x;
    (top + (bottom - top) * fade.y) / 128.0
}

/// How much of a feature to keep: all if it is two footprints long, and none if it is one.
pub fn nyquist_fade(wavelength: f64, footprint: f64) -> f32 {
    (wavelength / footprint.max(1e-12) - 1.0).clamp(0.0, 1.0) as f32
}

pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
