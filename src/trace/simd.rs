//! Eight vectors at once, in whichever instructions the processor has.
//!
//! Code that is generic over `Simd` gets those instructions only if it is inlined into `dispatch!` or `vectorize`.
//! Hence `inline(always)`, and loops in place of iterator adaptors.

use std::ops::{Add, Mul, Sub};

use fearless_simd::{f32x8, prelude::*};

pub const LANES: usize = 8;

/// As they are stored.
pub type Lanes = [f32; LANES];

#[derive(Clone, Copy)]
pub struct Vec3x8<S: Simd> {
    pub x: f32x8<S>,
    pub y: f32x8<S>,
    pub z: f32x8<S>,
}

impl<S: Simd> Vec3x8<S> {
    #[inline(always)]
    pub fn new(x: f32x8<S>, y: f32x8<S>, z: f32x8<S>) -> Self {
        Self { x, y, z }
    }

    #[inline(always)]
    pub fn splat(simd: S, vector: glam::Vec3) -> Self {
        Self {
            x: f32x8::splat(simd, vector.x),
            y: f32x8::splat(simd, vector.y),
            z: f32x8::splat(simd, vector.z),
        }
    }

    #[inline(always)]
    pub fn load(simd: S, axes: &[Lanes; 3]) -> Self {
        Self {
            x: axes[0].simd_into(simd),
            y: axes[1].simd_into(simd),
            z: axes[2].simd_into(simd),
        }
    }

    #[inline(always)]
    pub fn to_array(self) -> [f32x8<S>; 3] {
        [self.x, self.y, self.z]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f32x8<S> {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn element_sum(self) -> f32x8<S> {
        self.x + self.y + self.z
    }

    #[inline(always)]
    pub fn length_squared(self) -> f32x8<S> {
        self.dot(self)
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }
}

impl<S: Simd> Add for Vec3x8<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl<S: Simd> Sub for Vec3x8<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl<S: Simd> Mul<f32x8<S>> for Vec3x8<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32x8<S>) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}
