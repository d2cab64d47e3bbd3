//! Routes and areas: GPX, KML, GeoJSON and CSV.

mod csv;
mod geojson;
mod gpx;
mod kml;
mod xml;

use std::path::Path;

use glam::DVec2;

use super::{AssetReader, Result, words};
use crate::base::files;

const MAX_BYTES: u64 = 256 << 20;

/// The error is the cause, and `text` has `\n` for its line ends.
type Parser = fn(text: &str) -> Result<Route>;

const FORMATS: [(&str, Parser); 6] = [
    ("gpx", gpx::parse),
    ("kml", kml::parse),
    ("geojson", geojson::parse),
    ("json", geojson::parse),
    ("csv", csv::parse),
    ("tsv", csv::parse),
];

#[derive(Default)]
pub struct Route {
    pub features: Vec<Feature>,
    /// Whether its points are the scene's x and z, with y for their altitudes.
    pub is_local: bool,
}

/// A track, a placemark or a row.
#[derive(Default)]
pub struct Feature {
    pub properties: Vec<Property>,
    pub lines: Vec<Vec<Waypoint>>,
    pub points: Vec<Waypoint>,
    /// Each is its rings, of longitudes and latitudes.
    pub polygons: Vec<Vec<Vec<DVec2>>>,
}

#[derive(Clone)]
pub struct Property {
    pub name: String,
    pub value: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Waypoint {
    pub lon_lat: DVec2,
    pub altitude: Altitude,
    /// Seconds.
    pub time: Option<f64>,
}

/// In metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Altitude {
    Absolute(f64),
    AboveGround(f64),
}

impl Altitude {
    /// A point with no height lies on the ground.
    fn of(height: Option<f64>) -> Self {
        height.map_or(Self::AboveGround(0.0), Self::Absolute)
    }
}

impl Waypoint {
    fn new(lon_lat: DVec2, altitude: Altitude, time: Option<f64>) -> Result<Self> {
        if !(lon_lat.y.abs() <= 90.0 && lon_lat.x.abs() <= 720.0) {
            return Err(format!(
                "longitude {} and latitude {} are no place; they may be swapped, or in a map's metres",
                lon_lat.x, lon_lat.y
            ));
        }
        Ok(Self {
            lon_lat,
            altitude,
            time,
        })
    }
}

impl Feature {
    /// By its name in any letter case.
    pub fn property(&self, name: &str) -> Option<&str> {
        let found = self
            .properties
            .iter()
            .find(|property| property.name.eq_ignore_ascii_case(name))?;
        Some(&found.value)
    }
}

pub fn is_route(path: &Path) -> bool {
    FORMATS
        .iter()
        .any(|(extension, _)| *extension == files::extension(path))
}

pub fn load(path: &Path, reader: &AssetReader) -> Result<Route> {
    let extension = files::extension(path);
    let Some((_, parse)) = FORMATS.iter().find(|(known, _)| *known == extension) else {
        let advice = if extension == "kmz" {
            "; unzip it, and name its .kml"
        } else {
            ""
        };
        let known = words::alternatives(FORMATS.map(|(extension, _)| format!(".{extension}")));
        return Err(format!("a route's name ends in {known}{advice}"));
    };
    reader.watch(path);
    files::check(path, MAX_BYTES).map_err(|cause| cause.to_string())?;
    parse(&reader.text(path)?)
}

/// The lines of some features. Where there are none, their points are one line, in order.
pub fn lines_of(features: &[&Feature]) -> Vec<Vec<Waypoint>> {
    let mut lines: Vec<Vec<Waypoint>> = features.iter().flat_map(|feature| feature.lines.clone()).collect();
    if lines.iter().all(Vec::is_empty) {
        lines = vec![features.iter().flat_map(|feature| feature.points.clone()).collect()];
    }
    lines.retain(|line| !line.is_empty());
    lines
}

fn date(text: &str) -> Result<f64> {
    let cause = || {
        format!(
            "`{}` is not a date such as 2021-04-19T07:34:00Z",
            words::shortened(text.trim())
        )
    };
    crate::geo::date::parse(text).ok_or_else(cause)
}
