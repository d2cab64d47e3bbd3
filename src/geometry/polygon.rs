//! Convex polygons, as lists of their corners.

use std::ops::{Add, Mul, Sub};

use glam::DVec2;

/// Each corner with the next.
pub fn sides<T: Copy>(corners: &[T]) -> impl Iterator<Item = (T, T)> {
    corners.iter().copied().zip(corners.iter().copied().cycle().skip(1))
}

/// The part where `height`, which is linear, is not negative (Sutherland and Hodgman, 1974).
pub fn clip<T>(corners: &[T], height: impl Fn(T) -> f64) -> Vec<T>
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T>,
{
    let mut kept = Vec::new();
    for (from, to) in sides(corners) {
        let (before, after) = (height(from), height(to));
        kept.extend((before >= 0.0).then_some(from));
        kept.extend(((before >= 0.0) != (after >= 0.0)).then(|| from + (to - from) * (before / (before - after))));
    }
    kept
}

/// The corners run counter-clockwise.
pub fn area_and_centroid(corners: &[DVec2]) -> (f64, DVec2) {
    let (twice, moment) = sides(corners).fold((0.0, DVec2::ZERO), |(twice, moment), (a, b)| {
        let (a, b) = (a - corners[0], b - corners[0]);
        (twice + a.perp_dot(b), moment + (a + b) * a.perp_dot(b))
    });
    (twice / 2.0, corners[0] + moment / (3.0 * twice))
}
