//! What `info` says of a route.

use std::{collections::BTreeSet, path::Path};

use glam::DVec2;
use serde_json::json;

use super::Description;
use crate::{
    base::console,
    geo::body::Body,
    import::{
        self, AssetReader,
        route::{self, Feature, Waypoint},
    },
};

pub fn describe(path: &Path) -> import::Result<Description> {
    let route = route::load(path, &AssetReader::default())?;
    let features: Vec<&Feature> = route.features.iter().collect();
    let lines = route::lines_of(&features);
    let step = |pair: &[Waypoint]| {
        let [from, to] = [pair[0].lon_lat, pair[1].lon_lat];
        if route.is_local {
            from.distance(to)
        } else {
            Body::Earth.ellipsoid().distance(from, to)
        }
    };
    let length = lines
        .iter()
        .flat_map(|line| line.windows(2))
        .map(step)
        .fold(0.0, |sum, step| sum + step);
    let points = || lines.iter().flatten();
    let corner = |extreme: fn(DVec2, DVec2) -> DVec2| points().map(|point| point.lon_lat).reduce(extreme);
    let bounds = corner(DVec2::min)
        .zip(corner(DVec2::max))
        .map(|(min, max)| [min.x, min.y, max.x, max.y]);
    let times = || points().filter_map(|point| point.time);
    let duration = times()
        .next()
        .zip(times().next_back())
        .map(|(first, last)| last - first);
    let polygons: usize = features.iter().map(|feature| feature.polygons.len()).sum();
    let names = features
        .iter()
        .flat_map(|feature| &feature.properties)
        .map(|property| property.name.as_str());
    let properties = Vec::from_iter(BTreeSet::from_iter(names));

    let json = json!({
        "kind": "route",
        "points": points().count(),
        "length": length,
        "lines": lines.len(),
        "polygons": polygons,
        "bounds": bounds,
        "duration": duration,
        "properties": properties,
    });
    let mut text = vec![
        format!(
            "a route of {} in {}, and {}",
            console::count(points().count(), "point"),
            console::count(lines.len(), "line"),
            console::count(polygons, "polygon")
        ),
        format!(
            "length: {length:.1} m on the level{}",
            if route.is_local { "" } else { ", if it is on the Earth" }
        ),
    ];
    text.extend(
        bounds
            .filter(|_| !route.is_local)
            .map(|bounds| format!("west, south, east and north: {bounds:.6?}")),
    );
    text.extend(duration.map(|seconds| format!("its times span {seconds:.1} s")));
    if !properties.is_empty() {
        text.push(format!("`where` can choose by: {}", properties.join(", ")));
    }
    Ok(Description::new(json, &text))
}
