//! KML's placemarks: points, lines, polygons and Google's timed tracks.

use glam::DVec2;

use super::{
    Altitude, Feature, Property, Route, Waypoint, date,
    xml::{self, Element},
};
use crate::import::{Result, words};

pub fn parse(text: &str) -> Result<Route> {
    let document = xml::parse(text, "kml")?;
    let placemarks = xml::descendants(document.root(), "Placemark");
    Ok(Route {
        features: placemarks.map(placemark).collect::<Result<_>>()?,
        is_local: false,
    })
}

fn placemark(element: Element<'_>) -> Result<Feature> {
    let mut feature = Feature {
        properties: properties(element),
        ..Feature::default()
    };
    for part in element.descendants() {
        if xml::is_named(part, "LineString") {
            feature.lines.push(coordinates(part)?);
        } else if xml::is_named(part, "Track") {
            feature.lines.push(track(part)?);
        } else if xml::is_named(part, "Point") {
            feature.points.extend(coordinates(part)?);
        } else if xml::is_named(part, "Polygon") {
            let ring = |ring: Element<'_>| Ok(coordinates(ring)?.iter().map(|point| point.lon_lat).collect());
            feature
                .polygons
                .push(xml::descendants(part, "LinearRing").map(ring).collect::<Result<_>>()?);
        }
    }
    Ok(feature)
}

fn properties(placemark: Element<'_>) -> Vec<Property> {
    let property = |name: Option<&str>, value: Option<&str>| {
        Some(Property {
            name: name?.into(),
            value: value?.trim().into(),
        })
    };
    let data =
        xml::descendants(placemark, "Data").map(|data| property(data.attribute("name"), xml::text(data, "value")));
    let simple = xml::descendants(placemark, "SimpleData").map(|data| property(data.attribute("name"), data.text()));
    let name = property(Some("name"), xml::text(placemark, "name"));
    [name].into_iter().chain(data).chain(simple).flatten().collect()
}

/// Tuples stand apart by spaces. People put spaces after their commas too, and Google Earth forgives it.
fn coordinates(geometry: Element<'_>) -> Result<Vec<Waypoint>> {
    let text = xml::text(geometry, "coordinates").unwrap_or_default();
    let joined = text.split(',').map(str::trim).collect::<Vec<_>>().join(",");
    let altitude = altitude_mode(geometry);
    let points = joined
        .split_whitespace()
        .map(|tuple| point(&tuple.replace(',', " "), altitude, None));
    xml::at(geometry, points.collect())
}

fn track(element: Element<'_>) -> Result<Vec<Waypoint>> {
    let mut times = xml::children(element, "when");
    let altitude = altitude_mode(element);
    let mut points = Vec::new();
    for place in xml::children(element, "coord") {
        let time = times
            .next()
            .map(|when| xml::at(when, date(when.text().unwrap_or_default())));
        // An empty one stands for a fix that was lost.
        if let Some(numbers) = place.text().filter(|text| !text.trim().is_empty()) {
            points.push(xml::at(place, point(numbers, altitude, time.transpose()?))?);
        }
    }
    Ok(points)
}

/// By default, heights are left out and a line lies on the ground.
fn altitude_mode(geometry: Element<'_>) -> fn(f64) -> Altitude {
    let mode = geometry
        .ancestors()
        .take(2)
        .find_map(|each| xml::text(each, "altitudeMode"));
    match mode.unwrap_or_default().to_lowercase().as_str() {
        "absolute" => Altitude::Absolute,
        "relativetoground" | "relativetoseafloor" => Altitude::AboveGround,
        _ => |_| Altitude::AboveGround(0.0),
    }
}

fn point(numbers: &str, altitude: fn(f64) -> Altitude, time: Option<f64>) -> Result<Waypoint> {
    match words::numbers(numbers)?[..] {
        [lon, lat] => Waypoint::new(DVec2::new(lon, lat), Altitude::of(None), time),
        [lon, lat, height] => Waypoint::new(DVec2::new(lon, lat), altitude(height), time),
        _ => Err(format!(
            "`{}` is not a longitude, a latitude and perhaps a height",
            words::shortened(numbers)
        )),
    }
}
