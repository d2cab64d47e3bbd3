//! Where a raster's samples lie on its map.

use glam::{DVec2, UVec2};

#[derive(Clone, Copy, Debug)]
pub enum Scale {
    Unknown,
    /// Its pixels are in degrees, on a body whose radius it does not give.
    Degrees,
    Known(Map),
}

#[derive(Clone, Copy, Debug)]
pub struct Map {
    /// Metres east and south from one sample to the next.
    pub spacing: DVec2,
    /// Metres east and north of the projection's origin, at the centre of the first sample.
    pub origin: Option<DVec2>,
    pub cylinder: Option<Cylinder>,
    /// Whether the file gives its pixels in degrees.
    pub from_degrees: bool,
}

/// An equirectangular projection.
#[derive(Clone, Copy, Debug)]
pub struct Cylinder {
    /// Along the parallel of true scale, and along a meridian.
    metres_a_degree: DVec2,
    central_longitude: f64,
}

impl Cylinder {
    pub fn new(radius: f64, true_latitude: f64, central_longitude: f64) -> Self {
        Self {
            metres_a_degree: DVec2::new(true_latitude.to_radians().cos(), 1.0) * radius.to_radians(),
            central_longitude,
        }
    }
}

impl Scale {
    pub fn known(map: Map) -> Self {
        let is_usable =
            map.spacing.cmpgt(DVec2::ZERO).all() && map.spacing.is_finite() && map.origin.is_none_or(DVec2::is_finite);
        if is_usable { Self::Known(map) } else { Self::Unknown }
    }

    /// True to scale at the raster's middle latitude. `first` is the first sample's longitude and latitude.
    pub fn from_degrees(first: DVec2, step: DVec2, size: UVec2, radius: f64) -> Self {
        let latitude = first.y - step.y * f64::from(size.y - 1) / 2.0;
        let cylinder = Cylinder::new(radius, latitude, 0.0);
        let (spacing, origin) = (step * cylinder.metres_a_degree, Some(first * cylinder.metres_a_degree));
        if latitude.abs() < 90.0 {
            Self::known(Map {
                spacing,
                origin,
                cylinder: Some(cylinder),
                from_degrees: true,
            })
        } else {
            Self::Degrees
        }
    }

    pub fn map(self) -> Option<Map> {
        match self {
            Self::Known(map) => Some(map),
            _ => None,
        }
    }
}

impl Map {
    /// `[scale, offset]` such that this map's sample s lies at s × scale + offset among the other's.
    pub fn onto(&self, other: &Self) -> Option<[DVec2; 2]> {
        let (mut origin, mut spacing, other_origin) = (self.origin?, self.spacing, other.origin?);
        if let (Some(from), Some(to)) = (self.cylinder, other.cylinder) {
            let longitude = origin.x / from.metres_a_degree.x + from.central_longitude - to.central_longitude;
            // One may count longitude from -180, and the other from 0.
            let turns = ((longitude - other_origin.x / to.metres_a_degree.x) / 360.0).round();
            origin = DVec2::new(longitude - 360.0 * turns, origin.y / from.metres_a_degree.y) * to.metres_a_degree;
            spacing *= to.metres_a_degree / from.metres_a_degree;
        }
        Some([
            spacing / other.spacing,
            (origin - other_origin) * DVec2::new(1.0, -1.0) / other.spacing,
        ])
    }
}
