//! Where a raster's samples lie: in degrees, or in the metres of a map.

use glam::{DVec2, UVec2};

use super::{body::Body, crs::Crs};

#[derive(Clone, PartialEq)]
pub enum Map {
    Geographic,
    Projected(Crs),
    /// Metres, in a projection that the file does not name, or that rushes does not know.
    Unknown,
}

/// A `pixel` has the first sample's centre at (0, 0), and runs east and south.
#[derive(Clone)]
pub struct MapGrid {
    pub map: Map,
    /// The first sample's centre, east and north, in the map's unit.
    first: DVec2,
    /// East and south from one sample to the next.
    step: DVec2,
    pub size: UVec2,
    /// Of the body in metres, if the file gives it.
    pub radius: Option<f64>,
    /// The map's units in a whole turn, if its x follows the longitude alone.
    turn: Option<f64>,
}

impl MapGrid {
    pub fn geographic(first: DVec2, step: DVec2, size: UVec2, radius: Option<f64>) -> Self {
        // Labels round their scales, and a map of a whole planet must meet itself exactly.
        let period = 360.0 / step.x;
        let is_global = (period - f64::from(size.x)).abs() < 1.25 && (period - period.round()).abs() < 0.25;
        let exact = if is_global && size.x > 1 {
            step * period / period.round()
        } else {
            step
        };
        let first = first + (step - exact) * (size - 1).as_dvec2() * DVec2::new(0.5, -0.5);
        let step = exact;
        Self {
            map: Map::Geographic,
            first,
            step,
            size,
            radius,
            turn: Some(360.0),
        }
    }

    /// From its outer edges: west, south, east and north, in degrees. It may cross the date line.
    pub fn within([west, south, east, north]: [f64; 4], size: UVec2) -> Self {
        let width = if east > west { east - west } else { east - west + 360.0 };
        let step = DVec2::new(width, north - south) / size.as_dvec2();
        Self::geographic(DVec2::new(west, north) + step * DVec2::new(0.5, -0.5), step, size, None)
    }

    pub fn projected(first: DVec2, step: DVec2, size: UVec2, crs: Option<Crs>) -> Self {
        let mut grid = Self {
            radius: crs.as_ref().map(Crs::radius),
            map: Map::Unknown,
            first,
            step,
            size,
            turn: None,
        };
        let Some(crs) = crs else { return grid };
        if let Some(centre) = crs.lon_lat(crs.false_origin())
            && let Some(beside) = crs.project(centre + DVec2::new(1.0, -centre.y.signum()))
        {
            let per_degree = (beside - crs.false_origin()).abs();
            // In degrees it needs no projection, and may run past the poles by half a sample.
            if crs.is_equirectangular() {
                let first = centre + (first - crs.false_origin()) / per_degree;
                return Self::geographic(first, step / per_degree, size, grid.radius);
            }
            grid.turn = crs.is_cylindrical().then_some(per_degree.x * 360.0);
        }
        grid.map = Map::Projected(crs);
        grid
    }

    pub fn middle(&self) -> DVec2 {
        (self.size - 1).as_dvec2() / 2.0
    }

    /// East and north, in the map's unit.
    pub fn point_of(&self, pixel: DVec2) -> DVec2 {
        self.first + pixel * self.step * DVec2::new(1.0, -1.0)
    }

    /// Of a point on its own map. Among the turns of the longitude, it takes the nearest.
    pub fn pixel_of(&self, point: DVec2) -> DVec2 {
        let mut pixel = (point - self.first) * DVec2::new(1.0, -1.0) / self.step;
        if let Some(turn) = self.turn {
            let period = turn / self.step.x;
            pixel.x -= ((pixel.x - self.middle().x) / period).round() * period;
        }
        pixel
    }

    pub fn pixel_at(&self, lon_lat: DVec2) -> Option<DVec2> {
        match &self.map {
            Map::Geographic => Some(self.pixel_of(lon_lat)),
            Map::Projected(crs) => Some(self.pixel_of(crs.project(lon_lat)?)),
            Map::Unknown => None,
        }
    }

    pub fn lon_lat(&self, pixel: DVec2) -> Option<DVec2> {
        let point = self.point_of(pixel);
        match &self.map {
            Map::Geographic => Some(point.with_y(point.y.clamp(-90.0, 90.0))),
            Map::Projected(crs) => crs.lon_lat(point),
            Map::Unknown => None,
        }
    }

    /// Where one of its pixels lies among another grid's. An unknown map is taken to be the other's.
    pub fn pixel_in(&self, other: &Self, pixel: DVec2) -> Option<DVec2> {
        if self.shares_map_with(other) {
            Some(other.pixel_of(self.point_of(pixel)))
        } else {
            other.pixel_at(self.lon_lat(pixel)?)
        }
    }

    fn shares_map_with(&self, other: &Self) -> bool {
        match (&self.map, &other.map) {
            (Map::Unknown, Map::Projected(_)) | (Map::Projected(_), Map::Unknown) => true,
            (own, other) => own == other,
        }
    }

    /// A grid on the same map, among whose pixels this one's lie at pixel × `scale` + `offset`.
    pub fn resampled(&self, scale: DVec2, offset: DVec2, size: UVec2) -> Self {
        Self {
            first: self.point_of(-offset / scale),
            step: self.step / scale,
            size,
            ..self.clone()
        }
    }

    /// At its middle.
    pub fn spacing(&self) -> DVec2 {
        self.spacing_at(self.middle())
    }

    /// Metres between samples on its map, east and south. Degrees are of the Earth if it gives no radius.
    pub fn spacing_at(&self, pixel: DVec2) -> DVec2 {
        if self.map != Map::Geographic {
            return self.step;
        }
        let radius = self.radius.unwrap_or(Body::Earth.ellipsoid().radius);
        let latitude = self.point_of(pixel).y.to_radians();
        self.step * DVec2::new(libm::cos(latitude).max(1e-3), 1.0) * radius.to_radians()
    }

    /// Pixels that are spread evenly over it, from one outer edge to the other.
    pub fn lattice(&self) -> impl Iterator<Item = DVec2> + use<> {
        const CELLS: u32 = 8;
        let cell = self.size.as_dvec2() / f64::from(CELLS);
        (0..=CELLS).flat_map(move |y| (0..=CELLS).map(move |x| UVec2::new(x, y).as_dvec2() * cell - 0.5))
    }

    /// Whether a pixel is within its outer edges.
    pub fn holds(&self, pixel: DVec2) -> bool {
        (pixel - self.middle())
            .abs()
            .cmple(self.size.as_dvec2() / 2.0 + 1e-6)
            .all()
    }

    /// How many samples go round the planet, if it does.
    pub fn period(&self) -> Option<f64> {
        let period = self.turn? / self.step.x;
        (f64::from(self.size.x) > period - 0.5).then_some(period)
    }

    /// Whether it goes round the planet and reaches the north pole, and the south.
    pub fn poles(&self) -> [bool; 2] {
        let is_global = self.map == Map::Geographic && self.period().is_some();
        let outer_rows = [-1.0, f64::from(self.size.y)];
        outer_rows.map(|row| is_global && self.point_of(DVec2::Y * row).y.abs() >= 90.0)
    }
}
