//! How finely a frame's camera sees each part of the ground.

use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::snapshot::{Projection, Viewpoint};

/// Radians: a pixel of a usual lens at 720p. Tiles are sized for it.
pub const USUAL_PIXEL_ANGLE: f64 = 1e-3;

/// A finer lens counts as this one, which bounds the number of tiles.
const MIN_PIXEL_ANGLE: f64 = 1e-4;

/// What lies out of view only casts shadows and shows in mirrors. A pixel there grows by so much for each radian.
const OUT_OF_VIEW_GROWTH: f64 = 0.012;

/// Metres, in pixels of its own, that an orthographic view reaches at most.
const MAX_ORTHOGRAPHIC_REACH: f64 = 5000.0;

#[derive(Clone, Copy, PartialEq)]
pub struct Outlook {
    pub camera: Viewpoint,
    pub rows: u32,
    /// The picture's width over its height.
    pub aspect: f64,
}

impl Outlook {
    /// Metres, at the nearest part of a sphere.
    pub fn pixel_at(&self, centre: DVec3, radius: f64) -> f64 {
        let offset = centre - self.camera.position;
        let forward = self.camera.rotation * DVec3::NEG_Z;
        let to_corner = (DVec2::new(self.aspect, 1.0) + 2.0 * self.camera.shift.abs()).length();
        let distance = offset.length();
        match self.camera.lens.projection {
            Projection::Perspective { .. } if distance <= radius => 0.0,
            Projection::Perspective { fov } => {
                let tangent = libm::tan((fov / 2.0).to_radians());
                let off_axis = libm::acos((offset.dot(forward) / distance).clamp(-1.0, 1.0));
                let outside = off_axis - libm::asin(radius / distance) - libm::atan(tangent * to_corner);
                (distance - radius) * (self.pixel_angle(fov) + OUT_OF_VIEW_GROWTH * outside.max(0.0))
            }
            Projection::Orthographic { height, .. } => {
                let outside = offset.reject_from(forward).length() - radius - height / 2.0 * to_corner;
                height / f64::from(self.rows) + OUT_OF_VIEW_GROWTH * outside.max(0.0)
            }
        }
    }

    fn pixel_angle(&self, fov: f64) -> f64 {
        (2.0 * libm::tan((fov / 2.0).to_radians()) / f64::from(self.rows)).max(MIN_PIXEL_ANGLE)
    }

    /// The least and the greatest x and z at which a pixel may span no more than so many metres.
    pub fn area_within(&self, pixel: f64) -> [DVec2; 2] {
        let reach = match self.camera.lens.projection {
            Projection::Perspective { fov } => pixel / self.pixel_angle(fov),
            Projection::Orthographic { .. } => pixel * MAX_ORTHOGRAPHIC_REACH,
        };
        [-reach, reach].map(|offset| self.camera.position.xz() + offset)
    }
}
