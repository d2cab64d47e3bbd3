//! Tells a texel's surface from its neighbours', so that no filter blurs one into another.

use fearless_simd::{f32x8, prelude::*};
use glam::Vec3;

use super::{
    planes::{Coverage, Planes, Span},
    receiver::Receiver,
    simd::Vec3x8,
};

/// The fields of `Guide`, in order.
pub type GuidePlanes = Planes<11>;

/// Beyond this cosine, two normals are on different surfaces.
const MIN_COSINE: f32 = 0.7;
/// So are two points if the line between them rises from their planes by more than this sine.
const MAX_SINE: f32 = 0.25;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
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
    pub fn is_some(&self) -> bool {
        self.pixel > 0.0
    }

    /// Whether no crease or outline lies between them.
    #[inline]
    pub fn is_on_surface_of(&self, other: &Self) -> bool {
        let offset = other.position - self.position;
        let off_plane = offset
            .dot(self.face_normal)
            .abs()
            .max(offset.dot(other.face_normal).abs());
        let distance_squared = offset.length_squared() + 4.0 * self.pixel * self.pixel;
        self.normal.dot(other.normal) > MIN_COSINE && off_plane * off_plane < MAX_SINE * MAX_SINE * distance_squared
    }

    #[inline]
    pub fn at(planes: &GuidePlanes, x: u32, y: u32) -> Self {
        bytemuck::cast(planes.pixel(x, y))
    }

    pub fn planes(coverage: &Coverage, guide: impl Fn(u32, u32) -> Self + Sync) -> GuidePlanes {
        Planes::from_pixels(coverage, |x, y| bytemuck::cast(guide(x, y)))
    }
}

/// Those of eight texels in a row.
pub struct Guides<S: Simd> {
    position: Vec3x8<S>,
    pub normal: Vec3x8<S>,
    face_normal: Vec3x8<S>,
    pixel: f32x8<S>,
    roughness: f32x8<S>,
}

impl<S: Simd> Guides<S> {
    #[inline(always)]
    pub fn read(simd: S, planes: &GuidePlanes, span: Span) -> Self {
        Self {
            position: planes.vector(simd, span, 0),
            normal: planes.vector(simd, span, 3),
            face_normal: planes.vector(simd, span, 6),
            pixel: planes.channel(simd, span, 9),
            roughness: planes.channel(simd, span, 10),
        }
    }

    #[inline(always)]
    pub fn has_surface(&self) -> bool {
        self.pixel.simd_gt(0.0).any_true()
    }

    /// 1 for two points on one plane, falling to 0 across a crease or an outline.
    #[inline(always)]
    pub fn likeness(&self, other: &Self) -> f32x8<S> {
        let offset = other.position - self.position;
        let off_plane = offset.dot(self.face_normal).abs() + offset.dot(other.face_normal).abs();
        let slope_squared = off_plane * off_plane / (offset.length_squared() + self.pixel * self.pixel * 4.0 + 1e-30);
        let flatness = (slope_squared * -2.0 + 1.0).max(0.0);
        let alignment = self.normal.dot(other.normal).max(0.0);
        let root = flatness * alignment * alignment;
        root * root
    }

    /// 1 for two points that are `pixels` apart in the picture and about that in the scene, and do not face apart.
    #[inline(always)]
    pub fn nearness(&self, other: &Self, pixels: f32) -> f32x8<S> {
        let reach = self.pixel.min(other.pixel) * (4.0 * pixels);
        let is_near = (other.position - self.position).length_squared().simd_lt(reach * reach);
        is_near.select((self.normal.dot(other.normal) + 0.3).max(0.0), reach * 0.0)
    }

    /// 1 for two specular lobes that are the same. The narrower a lobe, the less its normal may turn.
    #[inline(always)]
    pub fn lobe_likeness(&self, other: &Self) -> f32x8<S> {
        let turn = (-self.normal.dot(other.normal) + 1.0).max(0.0);
        let width = self.roughness * self.roughness * 0.3 + 0.002;
        let same_roughness = ((self.roughness - other.roughness).abs() * -4.0 + 1.0).max(0.0);
        same_roughness * width / (width + turn)
    }
}
