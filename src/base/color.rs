//! The sRGB curve (IEC 61966-2-1). Light is linear with BT.709 primaries everywhere else.

use std::sync::{LazyLock, OnceLock};

use glam::Vec3;

pub fn srgb_from_linear(linear: f32) -> f32 {
    if linear <= 0.003_130_8 {
        linear * 12.92
    } else {
        1.055 * linear.powf(1.0 / 2.4) - 0.055
    }
}

/// By a table, whose steps are under a twentieth of a level.
#[inline]
pub fn srgb8_from_linear(linear: f32) -> u8 {
    const LAST: f32 = u16::MAX as f32;
    let encode = |step: u16| (srgb_from_linear(f32::from(step) / LAST) * 255.0 + 0.5) as u8;
    static TABLE: OnceLock<Vec<u8>> = OnceLock::new();
    let table = TABLE.get_or_init(|| (0..=u16::MAX).map(encode).collect());
    table[usize::from((linear * LAST + 0.5) as u16)]
}

pub fn linear_from_srgb(encoded: f32) -> f32 {
    if encoded <= 0.04045 {
        encoded / 12.92
    } else {
        ((encoded + 0.055) / 1.055).powf(2.4)
    }
}

#[inline]
pub fn linear_from_srgb8(encoded: u8) -> f32 {
    static TABLE: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|i| linear_from_srgb(i as f32 / 255.0)));
    TABLE[usize::from(encoded)]
}

/// Relative luminance, with BT.709's weights.
pub fn luminance(color: Vec3) -> f32 {
    color.dot(Vec3::new(0.2126, 0.7152, 0.0722))
}
