//! The sphere that clouds lie around. Over flat ground it is as large as the Earth, so that they sink to the horizon.

use glam::DVec3;

use crate::{geo::body::Body, snapshot::Clouds};

pub struct Shell {
    centre: DVec3,
    pub radius: f64,
    /// Along the polar axis. Adding this times a vector's part along it makes an ellipsoid a sphere.
    stretch: DVec3,
}

/// In the shell's own space. Its direction is stretched too, so that distances along it stay the world's.
#[derive(Clone, Copy)]
pub struct ShellRay {
    /// From the centre.
    pub origin: DVec3,
    pub direction: DVec3,
}

impl Shell {
    pub fn new(clouds: &Clouds, eye: DVec3) -> Self {
        let Some(globe) = &clouds.globe else {
            let radius = Body::Earth.ellipsoid().radius;
            return Self {
                centre: eye.with_y(-radius),
                radius,
                stretch: DVec3::ZERO,
            };
        };
        let flattening = globe.ellipsoid.flattening;
        Self {
            centre: globe.centre,
            radius: globe.ellipsoid.radius,
            stretch: globe.world_from_body.z_axis * (flattening / (1.0 - flattening)).sqrt(),
        }
    }

    pub fn stretched(&self, vector: DVec3) -> DVec3 {
        vector + self.stretch * self.stretch.dot(vector)
    }

    pub fn local(&self, point: DVec3) -> DVec3 {
        self.stretched(point - self.centre)
    }

    pub fn ray(&self, origin: DVec3, direction: DVec3) -> ShellRay {
        ShellRay {
            origin: self.local(origin),
            direction: self.stretched(direction),
        }
    }

    /// Where a ray's line enters and leaves the sphere of an altitude.
    pub fn crossings(&self, ray: &ShellRay, altitude: f64) -> Option<[f64; 2]> {
        let squared = ray.direction.length_squared();
        let nearest = -ray.origin.dot(ray.direction) / squared;
        let half_chord_squared = ((self.radius + altitude).powi(2) - ray.at(nearest).length_squared()) / squared;
        let half_chord = (half_chord_squared > 0.0).then(|| half_chord_squared.sqrt())?;
        Some([nearest - half_chord, nearest + half_chord])
    }

    /// The stretches of a ray that lie between two altitudes. It may dip under them and come up again.
    pub fn spans(&self, ray: &ShellRay, [low, high]: [f64; 2]) -> impl Iterator<Item = [f64; 2]> + use<> {
        let [enters, leaves] = self.crossings(ray, high).unwrap_or_default();
        let [sinks, rises] = self.crossings(ray, low).unwrap_or([leaves; 2]);
        let spans = [[enters.max(0.0), sinks], [rises.max(0.0), leaves]];
        spans.into_iter().filter(|[start, end]| start < end)
    }
}

impl ShellRay {
    pub fn at(&self, distance: f64) -> DVec3 {
        self.origin + self.direction * distance
    }
}
