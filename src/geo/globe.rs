//! A planet, as it lies in a film's world.

use glam::{DAffine3, DMat3, DVec2, DVec3};
use serde::Serialize;

use super::body::{Body, Ellipsoid, Geodetic, local_axes, up_at};

/// The world's origin is on its reference surface, with +X east, +Y up and -Z north.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Globe {
    /// `None` for a sphere that has only a radius.
    pub body: Option<Body>,
    pub ellipsoid: Ellipsoid,
    pub origin: DVec2,
    pub world_from_body: DMat3,
    /// In the world.
    pub centre: DVec3,
}

impl Globe {
    pub fn new(body: Option<Body>, ellipsoid: Ellipsoid, origin: DVec2) -> Self {
        let world_from_body = local_axes(origin).transpose();
        Self {
            body,
            ellipsoid,
            origin,
            world_from_body,
            centre: -(world_from_body * ellipsoid.point(up_at(origin), 0.0)),
        }
    }

    pub fn in_world(&self, body_fixed: DVec3) -> DVec3 {
        self.world_from_body * body_fixed + self.centre
    }

    pub fn body_fixed(&self, point: DVec3) -> DVec3 {
        self.world_from_body.mul_transpose_vec3(point - self.centre)
    }

    pub fn point(&self, place: Geodetic) -> DVec3 {
        self.in_world(self.ellipsoid.point(up_at(place.lon_lat()), place.altitude))
    }

    pub fn geodetic(&self, point: DVec3) -> Geodetic {
        self.ellipsoid.geodetic(self.body_fixed(point))
    }

    /// In the world's axes.
    pub fn up(&self, point: DVec3) -> DVec3 {
        self.world_from_body * self.ellipsoid.up_at(self.body_fixed(point))
    }

    /// East, up and south, in the world's axes.
    pub fn axes(&self, lon_lat: DVec2) -> DMat3 {
        self.world_from_body * local_axes(lon_lat)
    }

    pub fn axes_at(&self, point: DVec3) -> DMat3 {
        self.axes(self.geodetic(point).lon_lat())
    }

    /// `world_from_place`.
    pub fn frame(&self, place: Geodetic) -> DAffine3 {
        DAffine3::from_mat3_translation(self.axes(place.lon_lat()), self.point(place))
    }
}
