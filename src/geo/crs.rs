//! A map's coordinate reference system (CRS), through proj4rs.

use std::sync::Arc;

use glam::DVec2;
use proj4rs::{Proj, adaptors::transform_xy};

/// A datum is shifted to this one. A definition that names none, as a planet's, is not shifted.
const WGS_84: &str = "+proj=longlat +datum=WGS84";

/// NAD 27 is defined by grids, which rushes does not have. This shift is good to about 10 m.
const NAD_27: &str = "+ellps=clrk66 +towgs84=-8,160,176";

/// Rasters give their coordinates in metres, east and north, whatever these say.
const DROPPED_PARAMETERS: [&str; 7] = [
    "+units=",
    "+to_meter=",
    "+vunits=",
    "+nadgrids=",
    "+geoidgrids=",
    "+type=",
    "+wktext",
];

/// A projected one, in metres.
#[derive(Clone)]
pub struct Crs(Arc<Projections>);

struct Projections {
    definition: String,
    geographic: Proj,
    projected: Proj,
}

impl Crs {
    /// From a PROJ string.
    pub fn new(definition: &str) -> Result<Self, String> {
        let is_kept = |parameter: &&str| !DROPPED_PARAMETERS.iter().any(|start| parameter.starts_with(start));
        let parameters: Vec<&str> = definition.split_whitespace().filter(is_kept).collect();
        let definition = parameters.join(" ").replace("+datum=NAD27", NAD_27);
        let parse = |text: &str| Proj::from_proj_string(text).map_err(|cause| format!("{cause}, in `{text}`"));
        Ok(Self(Arc::new(Projections {
            geographic: parse(WGS_84)?,
            projected: parse(&definition)?,
            definition,
        })))
    }

    /// `None` where the map does not reach.
    pub fn project(&self, lon_lat: DVec2) -> Option<DVec2> {
        let radians = lon_lat.map(f64::to_radians);
        let point = transform_xy(&self.0.geographic, &self.0.projected, radians.x, radians.y).ok()?;
        Some(DVec2::from(point)).filter(|point| point.is_finite())
    }

    pub fn lon_lat(&self, point: DVec2) -> Option<DVec2> {
        let radians = transform_xy(&self.0.projected, &self.0.geographic, point.x, point.y).ok()?;
        Some(DVec2::from(radians).map(f64::to_degrees)).filter(|lon_lat| lon_lat.is_finite())
    }

    /// Of the body, in metres.
    pub fn radius(&self) -> f64 {
        self.0.projected.ellipse_parameters().0
    }

    /// Whether x follows the longitude alone, and so repeats after a turn.
    pub fn is_cylindrical(&self) -> bool {
        matches!(self.0.projected.projname(), "eqc" | "merc" | "webmerc" | "cea" | "mill")
    }

    pub fn is_equirectangular(&self) -> bool {
        self.0.projected.projname() == "eqc"
    }

    /// The map's point at its central meridian and its latitude of origin.
    pub fn false_origin(&self) -> DVec2 {
        DVec2::new(self.0.projected.false_easting(), self.0.projected.false_northing())
    }
}

impl PartialEq for Crs {
    fn eq(&self, other: &Self) -> bool {
        self.0.definition == other.0.definition
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_state_plane_in_feet_agrees_with_the_epsg_example_in_metres() {
        // IOGP Guidance Note 7-2: Texas South Central, on its own datum.
        let texas = "+proj=lcc +lat_1=28.38333333333333 +lat_2=30.28333333333333 +lat_0=27.83333333333333 +lon_0=-99 \
            +x_0=609601.2192024384 +ellps=clrk66 +units=us-ft";
        let point = Crs::new(texas).unwrap().project(DVec2::new(-96.0, 28.5)).unwrap();
        let feet = DVec2::new(2_963_503.91, 254_759.80);
        assert!(point.distance(feet * 1200.0 / 3937.0) < 0.01, "{point}");
    }
}
