//! The bodies that rushes knows, and their reference surfaces.

use glam::{DMat3, DVec2, DVec3, Vec3Swizzles};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Body {
    Earth,
    Mars,
    Moon,
}

impl Body {
    /// WGS 84, and the spheres of the IAU's report of 2015.
    pub const fn ellipsoid(self) -> Ellipsoid {
        match self {
            Self::Earth => Ellipsoid {
                radius: 6_378_137.0,
                flattening: 1.0 / 298.257_223_563,
            },
            Self::Mars => Ellipsoid::sphere(3_396_190.0),
            Self::Moon => Ellipsoid::sphere(1_737_400.0),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Geodetic {
    pub lat: f64,
    pub lon: f64,
    /// Metres above the reference surface.
    pub altitude: f64,
}

impl Geodetic {
    pub fn new(lon_lat: DVec2, altitude: f64) -> Self {
        Self {
            lat: lon_lat.y,
            lon: lon_lat.x,
            altitude,
        }
    }

    pub fn lon_lat(self) -> DVec2 {
        DVec2::new(self.lon, self.lat)
    }
}

/// Its body-fixed axes have Z through the north pole, and X through longitude 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Ellipsoid {
    /// At the equator, in metres.
    pub radius: f64,
    pub flattening: f64,
}

impl Ellipsoid {
    pub const fn sphere(radius: f64) -> Self {
        Self {
            radius,
            flattening: 0.0,
        }
    }

    /// The body-fixed point at an altitude over the place whose surface faces `up`.
    pub fn point(self, up: DVec3, altitude: f64) -> DVec3 {
        let axes = DVec3::new(1.0, 1.0, 1.0 - self.flattening);
        let squeezed = up * axes;
        squeezed * axes * (self.radius / squeezed.length()) + up * altitude
    }

    /// The way up at a body-fixed point, by Bowring's (1976) iteration.
    pub fn up_at(self, point: DVec3) -> DVec3 {
        const ITERATIONS: usize = 2;
        let ratio = 1.0 - self.flattening;
        let reach = (1.0 - ratio * ratio) * self.radius;
        let meridian = DVec2::new(point.xy().length(), point.z);
        let mut normal = DVec2::new(meridian.x * ratio * ratio, meridian.y);
        for _ in 0..ITERATIONS {
            let parametric = DVec2::new(normal.x, normal.y * ratio).normalize_or(DVec2::Y);
            normal = meridian + parametric * parametric * parametric * DVec2::new(-reach, reach / ratio);
        }
        let outward = point.xy().normalize_or(DVec2::X);
        (outward * normal.x).extend(normal.y).normalize_or(DVec3::Z)
    }

    pub fn geodetic(self, point: DVec3) -> Geodetic {
        let up = self.up_at(point);
        Geodetic::new(lon_lat_of(up), (point - self.point(up, 0.0)).dot(up))
    }

    /// Along the surface, in metres. It is exact on a sphere, and within 0.1% on the Earth.
    pub fn distance(self, from: DVec2, to: DVec2) -> f64 {
        let [from, to] = [from, to].map(up_at);
        let chord = self.point(from, 0.0).distance(self.point(to, 0.0));
        let half_angle = angle_between(from, to) / 2.0;
        if half_angle == 0.0 {
            return 0.0;
        }
        chord * half_angle / libm::sin(half_angle)
    }
}

/// The surface's normal, in body-fixed axes.
pub fn up_at(lon_lat: DVec2) -> DVec3 {
    let (sin_lon, cos_lon) = libm::sincos(lon_lat.x.to_radians());
    let (sin_lat, cos_lat) = libm::sincos(lon_lat.y.to_radians());
    DVec3::new(cos_lat * cos_lon, cos_lat * sin_lon, sin_lat)
}

/// The inverse of `up_at`, with a longitude from -180 to 180.
pub fn lon_lat_of(up: DVec3) -> DVec2 {
    let lon = libm::atan2(up.y, up.x);
    let lat = libm::atan2(up.z, up.xy().length());
    DVec2::new(lon.to_degrees(), lat.to_degrees())
}

/// East, up and south at a place, in body-fixed axes. At a pole, they are those of the longitude's own meridian.
pub fn local_axes(lon_lat: DVec2) -> DMat3 {
    let (sin_lon, cos_lon) = libm::sincos(lon_lat.x.to_radians());
    let east = DVec3::new(-sin_lon, cos_lon, 0.0);
    let up = up_at(lon_lat);
    DMat3::from_cols(east, up, east.cross(up))
}

/// In radians. It keeps its precision when they are close, which an arc cosine would not.
pub fn angle_between(from: DVec3, to: DVec3) -> f64 {
    libm::atan2(from.cross(to).length(), from.dot(to))
}

/// Which way the great circle sets out from one unit vector to another. Between antipodes, it goes over a pole.
pub fn heading(from: DVec3, to: DVec3) -> DVec3 {
    let across = (to - from).reject_from_normalized(from);
    if across.length() > 1e-14 {
        across.normalize()
    } else {
        -local_axes(lon_lat_of(from)).z_axis
    }
}

/// A share of the way along the great circle from one unit vector to another.
pub fn along_great_circle(from: DVec3, to: DVec3, share: f64) -> DVec3 {
    let (sine, cosine) = libm::sincos(angle_between(from, to) * share);
    from * cosine + heading(from, to) * sine
}

#[cfg(test)]
mod tests {
    use super::*;

    const EARTH: Ellipsoid = Body::Earth.ellipsoid();

    #[test]
    fn the_earth_agrees_with_the_epsg_example() {
        // IOGP Guidance Note 7-2, on geographic and geocentric conversions.
        let lon_lat = DVec2::new(2.0 + 7.0 / 60.0 + 46.38 / 3600.0, 53.0 + 48.0 / 60.0 + 33.82 / 3600.0);
        let point = EARTH.point(up_at(lon_lat), 73.0);
        assert!(point.distance(DVec3::new(3_771_793.968, 140_253.342, 5_124_304.349)) < 2e-3);
    }

    #[test]
    fn a_point_gives_its_place_back_at_any_height() {
        for lat in [-90.0, -89.999, -45.0, 0.0, 27.9, 90.0] {
            for altitude in [-11_000.0, 0.0, 8848.0, 2e7] {
                let up = up_at(DVec2::new(-179.9, lat));
                let back = EARTH.geodetic(EARTH.point(up, altitude));
                assert!(up_at(back.lon_lat()).distance(up) < 1e-12, "{lat}, {altitude}");
                assert!((back.altitude - altitude).abs() < 1e-6, "{lat}, {altitude}");
            }
        }
    }

    #[test]
    fn a_quarter_of_a_meridian_is_ten_thousand_kilometres() {
        let length = EARTH.distance(DVec2::ZERO, DVec2::new(0.0, 90.0));
        assert!((length / 10_001_965.7 - 1.0).abs() < 1e-3, "{length}");
    }
}
