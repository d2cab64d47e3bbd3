//! Where a raster's samples lie on its map.

use glam::{DVec2, UVec2};

use super::projection::Projection;
use crate::geo::{body::Body, map_grid::MapGrid};

pub const EARTH_RADIUS: f64 = Body::Earth.ellipsoid().radius;

/// Where a file does not say, a step below this is taken for degrees: few maps have pixels smaller than a centimetre.
pub const MIN_STEP_IN_METRES: f64 = 0.01;

#[derive(Clone, Copy, Debug)]
pub enum Georeference {
    Unknown,
    /// Its pixels are in degrees, on a body whose radius it does not give.
    Degrees(Option<DegreeGrid>),
    Known(GeoTransform),
}

#[derive(Clone, Copy, Debug)]
pub struct DegreeGrid {
    /// The first sample's longitude and latitude.
    pub first: DVec2,
    /// East and south from one sample to the next.
    pub step: DVec2,
}

/// Takes a raster's samples to metres on a map.
#[derive(Clone, Copy, Debug)]
pub struct GeoTransform {
    /// Metres east and south from one sample to the next.
    pub spacing: DVec2,
    /// Metres east and north of the projection's origin, at the centre of the first sample.
    pub origin: Option<DVec2>,
    /// `None` for any other projection.
    pub equirectangular: Option<Equirectangular>,
    /// Whether the file gives its pixels in degrees.
    pub from_degrees: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Equirectangular {
    /// Along the standard parallel, and along a meridian.
    metres_per_degree: DVec2,
    central_longitude: f64,
}

impl Equirectangular {
    /// It is true to scale along the `standard_parallel`. Angles are in degrees.
    pub fn new(radius: f64, standard_parallel: f64, central_longitude: f64) -> Self {
        // An arc of one degree is radius × π / 180 long.
        let along_meridian = radius.to_radians();
        Self {
            metres_per_degree: DVec2::new(libm::cos(standard_parallel.to_radians()), 1.0) * along_meridian,
            central_longitude,
        }
    }
}

impl Georeference {
    /// `Unknown` if the transform's numbers cannot be used.
    pub fn known(transform: GeoTransform) -> Self {
        let has_spacing = transform.spacing.cmpgt(DVec2::ZERO).all() && transform.spacing.is_finite();
        if has_spacing && transform.origin.is_none_or(DVec2::is_finite) {
            Self::Known(transform)
        } else {
            Self::Unknown
        }
    }

    /// `corner` is the outer, north-west one of the first sample. All are in metres.
    pub fn from_corner(corner: Option<DVec2>, spacing: DVec2, equirectangular: Option<Equirectangular>) -> Self {
        Self::known(GeoTransform {
            spacing,
            origin: corner.map(|corner| corner + spacing * DVec2::new(0.5, -0.5)),
            equirectangular,
            from_degrees: false,
        })
    }

    /// True to scale at the raster's middle latitude. `first` is the first sample's longitude and latitude.
    pub fn from_degrees(first: DVec2, step: DVec2, size: UVec2, radius: f64) -> Self {
        let middle_latitude = first.y - step.y * f64::from(size.y - 1) / 2.0;
        let projection = Equirectangular::new(radius, middle_latitude, 0.0);
        if middle_latitude.abs() < 90.0 {
            Self::known(GeoTransform {
                spacing: step * projection.metres_per_degree,
                origin: Some(first * projection.metres_per_degree),
                equirectangular: Some(projection),
                from_degrees: true,
            })
        } else {
            Self::Degrees(None)
        }
    }

    /// `None` if it does not say where the raster lies.
    pub fn grid(self, size: UVec2, projection: &Projection) -> Option<MapGrid> {
        let transform = match self {
            Self::Unknown => return None,
            Self::Degrees(grid) => {
                let is_usable = |grid: &DegreeGrid| {
                    grid.first.is_finite() && grid.step.to_array().iter().all(|&step| step > 0.0 && step <= 360.0)
                };
                let DegreeGrid { first, step } = grid.filter(is_usable)?;
                return Some(MapGrid::geographic(first, step, size, None));
            }
            Self::Known(transform) => transform,
        };
        let first = transform.origin?;
        let Some(Equirectangular {
            metres_per_degree,
            central_longitude,
        }) = transform.equirectangular
        else {
            return Some(projection.grid(first, transform.spacing, size));
        };
        let first = first / metres_per_degree + DVec2::X * central_longitude;
        let radius = metres_per_degree.y.to_degrees();
        Some(MapGrid::geographic(
            first,
            transform.spacing / metres_per_degree,
            size,
            Some(radius),
        ))
    }

    pub fn transform(self) -> Option<GeoTransform> {
        match self {
            Self::Known(transform) => Some(transform),
            _ => None,
        }
    }
}

impl GeoTransform {
    /// `[scale, offset]` such that this raster's sample s lies at s × scale + offset among the other's.
    pub fn onto(&self, other: &Self) -> Option<[DVec2; 2]> {
        let mut origin = self.origin?;
        let mut spacing = self.spacing;
        let other_origin = other.origin?;
        if let Some(from) = self.equirectangular
            && let Some(to) = other.equirectangular
        {
            let longitude = origin.x / from.metres_per_degree.x + from.central_longitude - to.central_longitude;
            let latitude = origin.y / from.metres_per_degree.y;
            // One may count longitude from -180, and the other from 0.
            let turns = ((longitude - other_origin.x / to.metres_per_degree.x) / 360.0).round();
            origin = DVec2::new(longitude - 360.0 * turns, latitude) * to.metres_per_degree;
            spacing *= to.metres_per_degree / from.metres_per_degree;
        }
        let scale = spacing / other.spacing;
        // Maps count north, and rows count south.
        let offset = (origin - other_origin) * DVec2::new(1.0, -1.0) / other.spacing;
        Some([scale, offset])
    }
}
