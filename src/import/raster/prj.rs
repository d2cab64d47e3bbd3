//! The `.prj` file beside a grid, which names its projection and its units.

use std::path::Path;

use glam::DVec2;

use super::{
    georeference::EARTH_RADIUS,
    length_unit,
    projection::{Parameters, Projection},
};
use crate::{
    base::files,
    import::{AssetReader, Result},
};

#[derive(Clone, Copy)]
pub enum Coordinates {
    Degrees { radius: f64 },
    Projected { metres_per_unit: f64 },
}

#[derive(Default)]
pub struct Prj {
    pub projection: Projection,
    pub coordinates: Option<Coordinates>,
    pub metres_per_height: Option<f64>,
}

/// With no such file, it knows nothing.
pub fn read_beside(grid: &Path, reader: &AssetReader) -> Result<Prj> {
    let expected = grid.with_extension("prj");
    reader.watch(&expected);
    let Some(path) = files::find_in_any_case(&expected) else {
        return Ok(Prj::default());
    };
    let text = reader
        .text(&path)
        .map_err(|cause| format!("{}: {cause}", path.display()))?
        .to_uppercase();
    Ok(if text.contains('[') {
        from_wkt(&text)
    } else {
        from_arc_info(&text)
    })
}

fn from_wkt(text: &str) -> Prj {
    let vertical_start = ["VERTCS", "VERT_CS", "VERTCRS"]
        .iter()
        .find_map(|keyword| text.find(keyword));
    let (horizontal, vertical) = text.split_at(vertical_start.unwrap_or(text.len()));
    let coordinates = if horizontal.contains("PROJC") {
        // The earlier units are those of the angles.
        last_number(horizontal, "UNIT[").map(|metres_per_unit| Coordinates::Projected { metres_per_unit })
    } else {
        let radius = last_number(horizontal, "SPHEROID[").or_else(|| last_number(horizontal, "ELLIPSOID["));
        radius.map(|radius| Coordinates::Degrees { radius })
    };
    let projection = match coordinates {
        Some(Coordinates::Projected { metres_per_unit }) => projection_of(horizontal, metres_per_unit),
        _ => None,
    };
    Prj {
        projection: projection.unwrap_or_default(),
        coordinates,
        metres_per_height: last_number(vertical, "UNIT["),
    }
}

fn projection_of(wkt: &str, metres_per_unit: f64) -> Option<Projection> {
    if let Some(code) = own_epsg_code(wkt) {
        return Some(Projection::from_epsg(code));
    }
    let (_, method) = wkt
        .split_once("PROJECTION[\"")
        .or_else(|| wkt.split_once("METHOD[\""))?;
    let method = method.split('"').next()?;
    let named = wkt.replace(' ', "_");
    let parameter = |names: &[&str]| {
        let value = |name: &&str| number_in(named.split_once(&format!("PARAMETER[\"{name}\""))?.1, 1);
        names.iter().find_map(value)
    };
    let length = |name: &str| parameter(&[name]).unwrap_or(0.0) * metres_per_unit;
    let parameters = Parameters {
        centre_longitude: parameter(&["CENTRAL_MERIDIAN", "LONGITUDE_OF_CENTER", "LONGITUDE_OF_NATURAL_ORIGIN"]),
        centre_latitude: parameter(&["LATITUDE_OF_ORIGIN", "LATITUDE_OF_CENTER", "LATITUDE_OF_NATURAL_ORIGIN"]),
        standard_parallels: [
            parameter(&["STANDARD_PARALLEL_1", "LATITUDE_OF_1ST_STANDARD_PARALLEL"]),
            parameter(&["STANDARD_PARALLEL_2"]),
        ],
        scale: parameter(&["SCALE_FACTOR", "SCALE_FACTOR_AT_NATURAL_ORIGIN"]),
        false_origin: DVec2::new(length("FALSE_EASTING"), length("FALSE_NORTHING")),
    };
    let (_, spheroid) = wkt.split_once("SPHEROID[").or_else(|| wkt.split_once("ELLIPSOID["))?;
    let after_name = spheroid.splitn(3, '"').nth(2)?;
    let radius = number_in(after_name, 1)?;
    let figure = match number_in(after_name, 2)? {
        inverse_flattening if inverse_flattening > 0.0 && !method.contains("AUXILIARY_SPHERE") => {
            format!("+a={radius} +rf={inverse_flattening}")
        }
        _ => format!("+R={radius}"),
    };
    Some(Projection::named(method, &parameters, &figure))
}

/// That of the whole system, which comes last and inside no other element.
fn own_epsg_code(wkt: &str) -> Option<u16> {
    let (_, last) = wkt.rsplit_once("[\"EPSG\",")?;
    let code = last.trim_end().strip_suffix("]]")?;
    code.trim_matches('"').parse().ok()
}

/// The field of an element that follows so many commas.
fn number_in(fields: &str, commas: usize) -> Option<f64> {
    let number: f64 = fields.split([',', ']']).nth(commas)?.trim().parse().ok()?;
    number.is_finite().then_some(number)
}

/// The number after the name in the last element of a kind, such as `UNIT["Foot",0.3048]`.
fn last_number(wkt: &str, opening: &str) -> Option<f64> {
    let (_, element) = wkt.rsplit_once(opening)?;
    let after_name = element.splitn(3, '"').nth(2)?;
    number_in(after_name, 1).filter(|&number| number > 0.0)
}

/// Lines such as `PROJECTION GEOGRAPHIC` and `ZUNITS FEET`.
fn from_arc_info(text: &str) -> Prj {
    let value = |key: &str| {
        text.lines()
            .find_map(|line| line.trim().strip_prefix(key))
            .map(str::trim)
    };
    // ArcInfo's foot is the survey foot.
    let metres = |name: &str| length_unit::from_name(if name == "FEET" { "US survey foot" } else { name });
    let coordinates = match value("PROJECTION") {
        Some("GEOGRAPHIC") => Some(Coordinates::Degrees { radius: EARTH_RADIUS }),
        _ => value("UNITS")
            .and_then(metres)
            .map(|metres_per_unit| Coordinates::Projected { metres_per_unit }),
    };
    let projection = match (
        value("PROJECTION"),
        value("ZONE").and_then(|zone| zone.parse::<i8>().ok()),
    ) {
        (Some("UTM"), Some(zone)) => {
            let hemisphere = if zone < 0 { "+south" } else { "" };
            let datum = if value("DATUM") == Some("NAD27") {
                "NAD27"
            } else {
                "WGS84"
            };
            Projection::Defined(format!(
                "+proj=utm +zone={} {hemisphere} +datum={datum}",
                zone.unsigned_abs()
            ))
        }
        _ => Projection::Unstated,
    };
    Prj {
        projection,
        coordinates,
        metres_per_height: value("ZUNITS").and_then(metres),
    }
}
