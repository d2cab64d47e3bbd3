//! The octahedral map between a direction and a point in [-1, 1]², as in common.wgsl.

use glam::{Vec2, Vec3, Vec3Swizzles};

pub fn encode(direction: Vec3) -> Vec2 {
    let flat = direction.xz() / direction.abs().element_sum();
    if direction.y < 0.0 {
        (1.0 - Vec2::new(flat.y, flat.x).abs()) * flat.signum()
    } else {
        flat
    }
}

pub fn decode(point: Vec2) -> Vec3 {
    let y = 1.0 - point.abs().element_sum();
    let flat = point - point.signum() * (-y).max(0.0);
    Vec3::new(flat.x, y, flat.y).normalize()
}

/// In the low 16 bits.
pub fn to_snorm8(direction: Vec3) -> u32 {
    let point = encode(direction) * f32::from(i8::MAX);
    let [x, y] = point
        .to_array()
        .map(|value| (value + 0.5f32.copysign(value)) as i8 as u8);
    u32::from(x) | u32::from(y) << 8
}

/// In a map whose outer texels' centres lie on its edges.
pub fn texel_direction(x: u32, y: u32, side: u32) -> Vec3 {
    decode(Vec2::new(x as f32, y as f32) / (side - 1) as f32 * 2.0 - 1.0)
}
