//! Convex polygons, as lists of their corners.

use std::ops::{Add, Mul, Sub};

use glam::DVec2;

/// Each corner with the next.
pub fn sides<T: Copy>(corners: &[T]) -> impl Iterator<Item = (T, T)> {
    corners.iter().copied().zip(corners.iter().copied().cycle().skip(1))
}

/// The part where `distance`, which is linear, is not negative (Sutherland and Hodgman, 1974).
pub fn clip<T>(corners: &[T], distance: impl Fn(T) -> f64) -> Vec<T>
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T>,
{
    let mut kept = Vec::new();
    for (from, to) in sides(corners) {
        let from_distance = distance(from);
        let to_distance = distance(to);
        if from_distance >= 0.0 {
            kept.push(from);
        }
        if (from_distance >= 0.0) != (to_distance >= 0.0) {
            kept.push(from + (to - from) * (from_distance / (from_distance - to_distance)));
        }
    }
    kept
}

/// By the shoelace formula. The corners run counter-clockwise.
pub fn area_and_centroid(corners: &[DVec2]) -> (f64, DVec2) {
    // Measuring from a corner keeps the precision of a small polygon far from the origin.
    let origin = corners[0];
    let mut twice_area = 0.0;
    let mut moment = DVec2::ZERO;
    for (from, to) in sides(corners) {
        let a = from - origin;
        let b = to - origin;
        twice_area += a.perp_dot(b);
        moment += (a + b) * a.perp_dot(b);
    }
    (twice_area / 2.0, origin + moment / (3.0 * twice_area))
}
