//! What `info` says of a coaster's track.

use std::path::Path;

use serde_json::json;

use super::Description;
use crate::{
    base::console,
    geometry::{
        bounds::Bounds,
        spline::{Spline, SplineKind},
    },
    import::{self, AssetReader},
    sim::coaster::wraps_around,
};

pub fn describe(path: &Path) -> import::Result<Description> {
    let points = import::track::load(path, &AssetReader::default())?;
    let bounds = Bounds::around(points.iter().copied());
    let is_closed = wraps_around(&points);
    let length = Spline::uniform(SplineKind::BSpline, &points, false).map(|spline| spline.length());
    let json = json!({
        "kind": "track",
        "points": points.len(),
        "length": length,
        "closed": is_closed,
        "size": bounds.size(),
        "min": bounds.min,
        "max": bounds.max,
    });
    let shape = if is_closed { "a closed" } else { "an open" };
    let lines = [
        format!("{shape} track of {}", console::count(points.len(), "point")),
        match length {
            Some(length) => format!("length: {length:.3} as a B-spline"),
            None => "length: none as a B-spline, which needs four points".into(),
        },
        format!(
            "size: {:.3}, from {:.3} to {:.3}",
            bounds.size(),
            bounds.min,
            bounds.max
        ),
    ];
    Ok(Description::new(json, &lines))
}
