//! A point that the rasteriser has found, which rays start from.

use glam::Vec3;

use super::{hit::Hit, ray::Ray, scene::Scene, surface::PackedSurface};

/// How far the triangles that rays see may stand above those that were drawn, in pixels. The rasteriser draws a
/// coarser LOD of a mesh, and rays see a coarser one of terrain.
const MESH_PIXELS: f32 = 1.0;
const GROUND_PIXELS: f32 = 8.0;

/// Some drivers' depths on a huge triangle are off by several pixels.
const DRIVER_PIXELS: f32 = 6.0;

/// A depth is rounded along the line of sight, so a point is drawn back along it: by this many pixels, and this share
/// of its coordinates.
const PULL_PIXELS: f32 = 0.1;
const ROUNDING: f32 = 1e-6;

/// Surfaces whose normals have a greater cosine are taken for two versions of one.
const PARALLEL_COSINE: f32 = 0.7;

#[derive(Clone, Copy)]
pub struct Receiver {
    /// In the scene.
    pub position: Vec3,
    pub toward_eye: Vec3,
    pub surface: PackedSurface,
    /// A pixel's side there, in metres.
    pub pixel: f32,
}

impl Receiver {
    /// Just off its surface, as rays see that.
    #[inline]
    pub(super) fn outside(&self, scene: &Scene, face_normal: Vec3) -> Vec3 {
        let origin = self.position + self.toward_eye * (PULL_PIXELS * self.pixel) + face_normal * self.rounding();
        self.cleared(scene, origin, face_normal)
    }

    /// The same, on the far side.
    pub(super) fn beyond(&self, scene: &Scene, face_normal: Vec3) -> Vec3 {
        let start = self.outside(scene, face_normal);
        let ray = Ray {
            origin: start,
            direction: -face_normal,
        };
        let reach = 2.0 * (MESH_PIXELS * self.pixel + self.rounding());
        let own = scene.geometry.first_hit(&ray, 0.0, reach);
        own.map_or(self.position, |hit| hit.beyond())
    }

    fn rounding(&self) -> f32 {
        ROUNDING * (self.position.abs().max_element() + 1.0)
    }

    /// Steps through the surface if the point has turned out to be under it.
    #[inline]
    fn cleared(&self, scene: &Scene, origin: Vec3, face_normal: Vec3) -> Vec3 {
        let first_hit = |direction: Vec3, pixels: f32| {
            scene
                .geometry
                .first_hit(&Ray { origin, direction }, 0.0, pixels * self.pixel)
        };
        if self.surface.is_ground() {
            // Far round a planet, the world's Y may lead into the ground.
            let out = if face_normal.y > 0.3 { Vec3::Y } else { face_normal };
            let above = first_hit(out, GROUND_PIXELS / face_normal.y.max(0.3));
            return above
                .filter(|hit| hit.part.is_ground)
                .map_or(origin, |hit| hit.beyond());
        }
        let is_parallel = |hit: &Hit<'_>| hit.face_normal.dot(face_normal) < -PARALLEL_COSINE;
        let Some(above) = first_hit(face_normal, DRIVER_PIXELS).filter(is_parallel) else {
            return origin;
        };
        if above.distance <= MESH_PIXELS * self.pixel {
            return above.beyond();
        }
        // So far away, it may be a ledge. But the camera could not have seen the point through that.
        let in_sight = first_hit(
            self.toward_eye,
            DRIVER_PIXELS / face_normal.dot(self.toward_eye).max(0.01),
        );
        let is_same_face = |hit: &Hit<'_>| std::ptr::eq(hit.part, above.part) && hit.triangle == above.triangle;
        let is_culled = above.is_front && !above.part.material.double_sided;
        let blocks_sight = above.part.is_opaque && above.part.is_camera_visible && !is_culled;
        let is_own = blocks_sight && in_sight.as_ref().is_some_and(is_same_face);
        if is_own { above.beyond() } else { origin }
    }
}
