//! Tells a texel's surface from its neighbours', so that no filter blurs one into another.

use glam::Vec3;

use super::receiver::Receiver;

#[derive(Clone, Copy)]
pub struct Guide {
    position: Vec3,
    pub normal: Vec3,
    pub face_normal: Vec3,
    /// Metres.
    pixel: f32,
    roughness: f32,
}

impl Guide {
    /// With no normal and no size, it is like nothing.
    pub const NONE: Self = Self {
        position: Vec3::ZERO,
        normal: Vec3::ZERO,
        face_normal: Vec3::ZERO,
        pixel: 0.0,
        roughness: 0.0,
    };

    pub fn new(receiver: &Receiver) -> Self {
        Self {
            position: receiver.position,
            normal: receiver.surface.normal(),
            face_normal: receiver.surface.face_normal(),
            pixel: receiver.pixel,
            roughness: receiver.surface.finish().roughness,
        }
    }

    #[inline]
    pub fn is_surface(&self) -> bool {
        self.pixel > 0.0
    }

    /// 1 for two points on one plane, falling to 0 across a crease or an outline.
    #[inline]
    pub fn likeness(&self, other: &Self) -> f32 {
        let offset = other.position - self.position;
        let off_plane = offset.dot(self.face_normal).abs() + offset.dot(other.face_normal).abs();
        let slope_squared = off_plane * off_plane / (offset.length_squared() + 4.0 * self.pixel * self.pixel + 1e-30);
        let flatness = (1.0 - 2.0 * slope_squared).max(0.0);
        let alignment = self.normal.dot(other.normal).max(0.0);
        (flatness * alignment * alignment).powi(2)
    }

    /// 1 for two points that are `pixels` apart in the picture and about that in the scene, and do not face apart.
    #[inline]
    pub fn nearness(&self, other: &Self, pixels: f32) -> f32 {
        let reach = 4.0 * pixels * self.pixel.min(other.pixel);
        f32::from(self.position.distance_squared(other.position) < reach * reach)
            * (self.normal.dot(other.normal) + 0.3).max(0.0)
    }

    /// The narrower a lobe, the less its normal may turn.
    #[inline]
    pub fn specular_likeness(&self, other: &Self) -> f32 {
        let turn = 1.0 - self.normal.dot(other.normal);
        let lobe = self.roughness * self.roughness * 0.3 + 0.002;
        let same_roughness = (1.0 - 4.0 * (self.roughness - other.roughness).abs()).max(0.0);
        self.likeness(other) * same_roughness * lobe / (lobe + turn.max(0.0))
    }
}
