//! Terrain as rays meet it: a plane that touches the land below where they start.

use glam::{DVec3, Vec3};

use super::{bvh::Ray, tracer::Hit};
use crate::snapshot::{HeightField, Sun};

/// The land toward a sun is tried at distances that double, this many times.
const HORIZON_STEPS: i32 = 11;

#[derive(Clone, Copy)]
pub struct Ground {
    point: Vec3,
    normal: Vec3,
    albedo: Vec3,
    /// The share of the first sun that hills let through to the rays' start.
    pub sunlit: f32,
}

impl Ground {
    /// `start` counts from `origin`.
    pub fn below(fields: &[HeightField], sun: Option<&Sun>, origin: DVec3, start: Vec3) -> Option<Self> {
        let at = origin + start.as_dvec3();
        let (field, height) = highest(fields, at)?;
        let span = (at.y - height).max(1.0);
        let rise =
            |axis: DVec3| field.mean_surface(at + axis * span, span) - field.mean_surface(at - axis * span, span);
        let clearance = |step: i32, toward: DVec3| {
            let distance = 4.0 * 2f64.powi(step);
            let far = at + toward * distance;
            if field.covers(far) {
                (far.y - field.mean_surface(far, distance / 8.0)) / distance
            } else {
                1.0
            }
        };
        let lowest = |sun: &Sun| {
            (0..HORIZON_STEPS)
                .map(|step| clearance(step, sun.direction))
                .fold(1.0, f64::min)
        };
        Some(Self {
            point: start.with_y(start.y - (at.y - height).max(1e-3) as f32),
            normal: DVec3::new(-rise(DVec3::X), 2.0 * span, -rise(DVec3::Z))
                .normalize()
                .as_vec3(),
            albedo: field.albedo(at),
            sunlit: sun.map_or(1.0, |sun| (0.5 + 20.0 * lowest(sun)).clamp(0.0, 1.0) as f32),
        })
    }

    pub fn first(&self, ray: &Ray, reach: f32) -> Option<Hit> {
        let distance = (self.point - ray.origin).dot(self.normal) / ray.direction.dot(self.normal);
        let (normal, albedo) = (self.normal, self.albedo);
        (distance > 0.0 && distance < reach).then_some(Hit {
            distance,
            normal,
            albedo,
            emission: Vec3::ZERO,
            apparent_size: f32::INFINITY,
            listed_emission: Vec3::ZERO,
        })
    }
}

/// The land that is highest there, and its y.
pub fn highest(fields: &[HeightField], point: DVec3) -> Option<(&HeightField, f64)> {
    let heights = fields
        .iter()
        .filter(|field| field.covers(point))
        .map(|field| (field, field.surface(point)));
    heights.max_by(|a, b| a.1.total_cmp(&b.1))
}
