//! GeoJSON (RFC 7946), with the times that converters from GPX put among a feature's properties.

use geojson::{GeoJson, GeometryValue, JsonObject, JsonValue, Position};
use glam::DVec2;

use super::{Altitude, Feature, Property, Route, Waypoint, date};
use crate::import::Result;

pub fn parse(text: &str) -> Result<Route> {
    let document: GeoJson = serde_json::from_str(text).map_err(|cause| format!("it is not GeoJSON: {cause}"))?;
    let features = match document {
        GeoJson::FeatureCollection(collection) => collection.features,
        GeoJson::Feature(feature) => vec![feature],
        GeoJson::Geometry(geometry) => vec![geometry.into()],
    };
    let numbered = |(feature, number): (geojson::Feature, usize)| {
        read(feature).map_err(|cause| format!("in feature {number}, {cause}"))
    };
    Ok(Route {
        features: features.into_iter().zip(1..).map(numbered).collect::<Result<_>>()?,
        is_local: false,
    })
}

fn read(source: geojson::Feature) -> Result<Feature> {
    let properties = source.properties.unwrap_or_default();
    let mut feature = Feature {
        properties: properties
            .iter()
            .filter_map(|(name, value)| property(name, value))
            .collect(),
        ..Feature::default()
    };
    if let Some(geometry) = source.geometry {
        add(&mut feature, &geometry.value)?;
    }
    let mut times = Vec::new();
    if let Some(listed) = listed_times(&properties) {
        add_times(&mut times, listed)?;
    }
    for (point, time) in feature.lines.iter_mut().flatten().zip(times) {
        point.time = time;
    }
    Ok(feature)
}

fn property(name: &str, value: &JsonValue) -> Option<Property> {
    let value = match value {
        JsonValue::String(text) => text.clone(),
        JsonValue::Number(_) | JsonValue::Bool(_) => value.to_string(),
        _ => return None,
    };
    Some(Property {
        name: name.into(),
        value,
    })
}

fn add(feature: &mut Feature, geometry: &GeometryValue) -> Result<()> {
    match geometry {
        GeometryValue::Point { coordinates } => feature.points.push(point(coordinates)?),
        GeometryValue::MultiPoint { coordinates } => feature.points.extend(line(coordinates)?),
        GeometryValue::LineString { coordinates } => feature.lines.push(line(coordinates)?),
        GeometryValue::MultiLineString { coordinates } => {
            for each in coordinates {
                feature.lines.push(line(each)?);
            }
        }
        GeometryValue::Polygon { coordinates } => feature.polygons.push(rings(coordinates)?),
        GeometryValue::MultiPolygon { coordinates } => {
            for each in coordinates {
                feature.polygons.push(rings(each)?);
            }
        }
        GeometryValue::GeometryCollection { geometries } => {
            for each in geometries {
                add(feature, &each.value)?;
            }
        }
    }
    Ok(())
}

fn point(position: &Position) -> Result<Waypoint> {
    match *position.as_slice() {
        [lon, lat, ref rest @ ..] => Waypoint::new(DVec2::new(lon, lat), Altitude::of(rest.first().copied()), None),
        _ => Err("a position has no latitude".into()),
    }
}

fn line(positions: &[Position]) -> Result<Vec<Waypoint>> {
    positions.iter().map(point).collect()
}

fn rings(rings: &[Vec<Position>]) -> Result<Vec<Vec<DVec2>>> {
    let ring = |positions: &Vec<Position>| positions.iter().map(|each| Ok(point(each)?.lon_lat)).collect();
    rings.iter().map(ring).collect()
}

fn listed_times(properties: &JsonObject) -> Option<&JsonValue> {
    let nested = || properties.get("coordinateProperties")?.get("times");
    properties.get("coordTimes").or_else(nested)
}

/// They are dates or seconds, and nested as the lines are.
fn add_times(times: &mut Vec<Option<f64>>, listed: &JsonValue) -> Result<()> {
    match listed {
        JsonValue::Array(items) => return items.iter().try_for_each(|item| add_times(times, item)),
        JsonValue::String(text) => times.push(Some(date(text)?)),
        other => times.push(other.as_f64()),
    }
    Ok(())
}
