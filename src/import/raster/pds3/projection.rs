//! A product's georeference, from its IMAGE_MAP_PROJECTION object.

use glam::{DVec2, UVec2};

use crate::import::{
    Result,
    raster::{
        georeference::{Equirectangular, GeoTransform, Georeference},
        label::{Block, Value},
        length_unit,
        projection::{Parameters, Projection},
    },
};

pub fn read(projection: &Block, size: UVec2) -> Result<Georeference> {
    let radius = metres(projection, "A_AXIS_RADIUS")?;
    let sample_offset = projection.number("SAMPLE_PROJECTION_OFFSET")?;
    let line_offset = projection.number("LINE_PROJECTION_OFFSET")?;
    // In pixels east and north of the projection's origin.
    let first_sample = sample_offset
        .zip(line_offset)
        .map(|(sample, line)| DVec2::new(-sample, line));
    let latitude = projection.number("CENTER_LATITUDE")?.unwrap_or(0.0);
    let longitude = centre_longitude(projection)?;
    let is_equirectangular = matches!(
        projection.word("MAP_PROJECTION_TYPE").as_deref(),
        Some("EQUIRECTANGULAR" | "SIMPLE_CYLINDRICAL")
    );
    let equirectangular_radius = radius.filter(|_| is_equirectangular);
    let metres_per_pixel = metres(projection, "MAP_SCALE")?;
    let pixels_per_degree = projection.number("MAP_RESOLUTION")?;

    if let Some(spacing) = metres_per_pixel {
        return Ok(Georeference::known(GeoTransform {
            spacing: DVec2::splat(spacing),
            origin: first_sample.map(|first_sample| first_sample * spacing),
            equirectangular: equirectangular_radius.map(|radius| Equirectangular::new(radius, latitude, longitude)),
            from_degrees: false,
        }));
    }
    let Some(pixels_per_degree) = pixels_per_degree else {
        return Ok(Georeference::Unknown);
    };
    let Some((radius, first_sample)) = equirectangular_radius.zip(first_sample) else {
        return Ok(Georeference::Degrees(None));
    };
    let step = DVec2::new(1.0 / libm::cos(latitude.to_radians()), 1.0) / pixels_per_degree;
    let first = first_sample * step + DVec2::X * longitude;
    Ok(Georeference::from_degrees(first, step, size, radius))
}

pub fn definition(projection: &Block) -> Result<Projection> {
    let Some(name) = projection.word("MAP_PROJECTION_TYPE") else {
        return Ok(Projection::Unstated);
    };
    let number = |key: &str| projection.get(key).and_then(Value::number);
    let is_conic = name.contains("CONFORMAL") || name.contains("ALBERS");
    let parallels = ["FIRST_STANDARD_PARALLEL", "SECOND_STANDARD_PARALLEL"];
    let parameters = Parameters {
        centre_longitude: Some(centre_longitude(projection)?),
        centre_latitude: number("CENTER_LATITUDE"),
        standard_parallels: parallels.map(|key| number(key).filter(|_| is_conic)),
        ..Parameters::default()
    };
    let mut radius = metres(projection, "A_AXIS_RADIUS")?;
    if name.contains("POLAR") {
        radius = metres(projection, "C_AXIS_RADIUS")?.or(radius);
    }
    Ok(Projection::planetary(&name, parameters, radius))
}

/// To the east.
fn centre_longitude(projection: &Block) -> Result<f64> {
    let longitude = projection.number("CENTER_LONGITUDE")?.unwrap_or(0.0);
    let is_west = projection.word("POSITIVE_LONGITUDE_DIRECTION").as_deref() == Some("WEST");
    Ok(if is_west { -longitude } else { longitude })
}

/// A length, or a length for each pixel. With no unit it is in kilometres, and with an unknown unit it is `None`.
fn metres(projection: &Block, key: &str) -> Result<Option<f64>> {
    let unit = projection.get(key).and_then(Value::unit);
    let name = unit.and_then(|unit| unit.split('/').next()).unwrap_or("KM");
    let Some(metres_per_unit) = length_unit::from_name(name) else {
        return Ok(None);
    };
    Ok(projection.number(key)?.map(|length| length * metres_per_unit))
}
