//! GPX 1.0 and 1.1: tracks, routes and waypoints.

use glam::DVec2;

use super::{
    Altitude, Feature, Property, Route, Waypoint, date,
    xml::{self, Element},
};
use crate::import::{Result, words};

const PROPERTIES: [&str; 4] = ["name", "number", "type", "desc"];

pub fn parse(text: &str) -> Result<Route> {
    let document = xml::parse(text, "gpx")?;
    let root = document.root_element();
    let mut route = Route::default();
    for track in xml::children(root, "trk") {
        let segments = xml::children(track, "trkseg").map(|segment| points(segment, "trkpt"));
        route.features.push(Feature {
            lines: segments.collect::<Result<_>>()?,
            ..feature(track)
        });
    }
    for planned in xml::children(root, "rte") {
        route.features.push(Feature {
            lines: vec![points(planned, "rtept")?],
            ..feature(planned)
        });
    }
    for waypoint in xml::children(root, "wpt") {
        route.features.push(Feature {
            points: vec![xml::at(waypoint, point(waypoint))?],
            ..feature(waypoint)
        });
    }
    Ok(route)
}

fn feature(element: Element<'_>) -> Feature {
    let property = |name: &'static str| {
        Some(Property {
            name: name.into(),
            value: xml::text(element, name)?.into(),
        })
    };
    Feature {
        properties: PROPERTIES.into_iter().filter_map(property).collect(),
        ..Feature::default()
    }
}

fn points(parent: Element<'_>, name: &'static str) -> Result<Vec<Waypoint>> {
    xml::children(parent, name)
        .map(|each| xml::at(each, point(each)))
        .collect()
}

fn point(element: Element<'_>) -> Result<Waypoint> {
    let degrees = |name: &str| {
        words::number(
            element
                .attribute(name)
                .ok_or(format!("a point has no `{name}`"))?
                .trim(),
        )
    };
    let height = xml::text(element, "ele").map(words::number).transpose()?;
    let time = xml::text(element, "time").map(date).transpose()?;
    Waypoint::new(DVec2::new(degrees("lon")?, degrees("lat")?), Altitude::of(height), time)
}
