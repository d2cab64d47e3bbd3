//! From a coaster's control points, as they are written, to its spline.

use glam::DVec3;

use super::table::{CoasterTable, UpAxis};
use crate::{
    geometry::spline::{Spline, SplineKind},
    import::track::MAX_POINTS,
};

/// A cubic's spans each share this many points with the next, so files close a track by repeating that many.
const WRAPPED_POINTS: usize = 3;

/// Whether the last three points repeat the first three.
pub fn wraps_around(points: &[DVec3]) -> bool {
    if points.len() < 2 * WRAPPED_POINTS {
        return false;
    }
    let tail = &points[points.len() - WRAPPED_POINTS..];
    points
        .iter()
        .zip(tail)
        .all(|(first, last)| first.abs_diff_eq(*last, 1e-6))
}

/// The error is a message for the user.
pub fn spline(table: &CoasterTable, written: &[DVec3]) -> Result<Spline, String> {
    let is_closed = table.closed.unwrap_or(wraps_around(written));
    let repeated = if is_closed { repeated_count(written) } else { 0 };
    let distinct = &written[..written.len() - repeated];
    let mut points: Vec<DVec3> = distinct.iter().map(|&point| to_metres(table, point)).collect();
    if is_closed && repeated < WRAPPED_POINTS && table.spline != SplineKind::Natural && !points.is_empty() {
        // A span starts at its second point, and the ride should start at the first that was written.
        points.rotate_right(1);
    }
    if points.len() > MAX_POINTS {
        return Err(format!("the limit is {MAX_POINTS} points"));
    }
    Spline::uniform(table.spline, &points, is_closed).ok_or_else(|| {
        let needed = match table.spline {
            _ if is_closed => 3,
            SplineKind::Natural => 2,
            _ => 4,
        };
        let count = points.len();
        format!("this track needs at least {needed} points, not all at one place, and has {count}")
    })
}

/// How many points at the end of a closed track only repeat its start.
fn repeated_count(points: &[DVec3]) -> usize {
    if wraps_around(points) {
        WRAPPED_POINTS
    } else {
        usize::from(points.len() > 1 && points.first() == points.last())
    }
}

/// With Y up.
fn to_metres(table: &CoasterTable, point: DVec3) -> DVec3 {
    let upright = match table.up {
        UpAxis::Y => point,
        UpAxis::Z => DVec3::new(point.x, point.z, -point.y),
    };
    table.scale * upright
}
