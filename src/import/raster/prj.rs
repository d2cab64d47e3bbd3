//! The `.prj` file beside a grid, which says what its coordinates and its heights are in.

use std::path::Path;

use super::{georeference::EARTH_RADIUS, length_unit};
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
pub struct Units {
    pub coordinates: Option<Coordinates>,
    pub metres_per_height: Option<f64>,
}

/// With no such file, it knows nothing.
pub fn read_beside(grid: &Path, reader: &AssetReader) -> Result<Units> {
    let expected = grid.with_extension("prj");
    reader.watch(&expected);
    let Some(path) = files::find_in_any_case(&expected) else {
        return Ok(Units::default());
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

fn from_wkt(text: &str) -> Units {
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
    Units {
        coordinates,
        metres_per_height: last_number(vertical, "UNIT["),
    }
}

/// The number after the name in the last element of a kind, such as `UNIT["Foot",0.3048]`.
fn last_number(wkt: &str, opening: &str) -> Option<f64> {
    let (_, element) = wkt.rsplit_once(opening)?;
    let after_name = element.splitn(3, '"').nth(2)?;
    let number: f64 = after_name.split([',', ']']).nth(1)?.trim().parse().ok()?;
    (number.is_finite() && number > 0.0).then_some(number)
}

/// Lines such as `PROJECTION GEOGRAPHIC` and `ZUNITS FEET`.
fn from_arc_info(text: &str) -> Units {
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
    Units {
        coordinates,
        metres_per_height: value("ZUNITS").and_then(metres),
    }
}
