//! Where a ray meets a surface.

use glam::{Vec2, Vec3};

use super::{
    group::PartCrossing,
    part::Part,
    ray::Ray,
    sphere_bvh::PosedCloud,
    texture::{Filter, Maps},
};
use crate::geometry::octahedral;

/// About eight times a float's rounding, as a share of the numbers that a position is worked out from.
const ROUNDING: f32 = 1e-6;

/// About what a smooth and a wholly rough non-metal reflect of even light, before any reaches their colour.
const SMOOTH_ALBEDO: f32 = 0.09;
const ROUGH_ALBEDO: f32 = 0.02;

#[derive(Clone, Copy)]
pub struct Hit<'a> {
    pub part: &'a Part,
    pub triangle: u32,
    pub barycentric: Vec2,
    pub distance: f32,
    pub position: Vec3,
    /// On the ray's side.
    pub face_normal: Vec3,
    pub is_front: bool,
    /// How far from the surface a ray must start, so as not to hit it again.
    pub clearance: f32,
}

impl<'a> Hit<'a> {
    #[inline]
    pub fn new(found: &PartCrossing<'a>, ray: &Ray) -> Self {
        let PartCrossing { part, crossing, .. } = *found;
        if let Some(posed) = part.cloud() {
            return Self::on_sphere(found, posed, ray);
        }
        let mut corner = crossing.first_corner();
        let mut sides = crossing.sides();
        let mut magnitudes = corner.abs() + sides[0].abs() + sides[1].abs();
        if found.is_instanced {
            let matrix = &part.scene_from_mesh;
            corner = matrix.transform_point3(corner);
            sides = sides.map(|side| matrix.transform_vector3(side));
            magnitudes = matrix.matrix3.abs() * magnitudes + Vec3::from(matrix.translation).abs();
        }
        let normal = sides[0].cross(sides[1]).normalize_or(-ray.direction);
        let faces_ray = normal.dot(ray.direction) < 0.0;
        Self {
            part,
            triangle: crossing.id.index,
            barycentric: crossing.barycentric,
            distance: crossing.distance,
            position: corner + sides[0] * crossing.barycentric.x + sides[1] * crossing.barycentric.y,
            face_normal: if faces_ray { normal } else { -normal },
            is_front: faces_ray != part.is_mirrored,
            clearance: ROUNDING * (normal.abs().dot(magnitudes) + 1.0),
        }
    }

    fn on_sphere(&PartCrossing { part, crossing, .. }: &PartCrossing<'a>, posed: PosedCloud<'_>, ray: &Ray) -> Self {
        let (centre, radius) = posed.cloud.sphere(crossing.id.index as usize, posed.pose);
        let outward = octahedral::decode(crossing.barycentric);
        let normal = (part.normal_matrix * outward).normalize_or(-ray.direction);
        let is_front = normal.dot(ray.direction) < 0.0;
        let matrix = &part.scene_from_mesh;
        let magnitudes = matrix.matrix3.abs() * (centre.abs() + radius) + Vec3::from(matrix.translation).abs();
        Self {
            part,
            triangle: crossing.id.index,
            barycentric: crossing.barycentric,
            distance: crossing.distance,
            position: matrix.transform_point3(centre + outward * radius),
            face_normal: if is_front { normal } else { -normal },
            is_front,
            clearance: ROUNDING * (magnitudes.max_element() + 1.0),
        }
    }

    /// Of a cloud's sphere, in the scene. It is infinite on a triangle.
    #[inline]
    pub fn radius(&self) -> f32 {
        let in_scene = |posed: PosedCloud<'_>| {
            let (_, radius) = posed.cloud.sphere(self.triangle as usize, posed.pose);
            radius * self.part.scene_from_mesh.matrix3.x_axis.length()
        };
        self.part.cloud().map_or(f32::INFINITY, in_scene)
    }

    /// Just off the surface, on the ray's side.
    pub fn outside(&self) -> Vec3 {
        self.position + self.face_normal * self.clearance
    }

    pub fn beyond(&self) -> Vec3 {
        self.position - self.face_normal * self.clearance
    }

    #[inline]
    pub fn maps(&self, filter: Filter) -> Maps<'a> {
        self.part.maps(self.triangle, self.barycentric, filter)
    }
}

/// The matt surface that stands in for a real one, once light has been scattered.
pub struct MattAlbedo {
    /// About all that the real one reflects.
    pub albedo: Vec3,
    /// The share of that which it has for suns and lamps. A smooth lobe sends those one way, as a caustic.
    pub direct_share: f32,
}

impl Maps<'_> {
    #[inline]
    pub fn matt_albedo(&self) -> MattAlbedo {
        let material = self.material;
        let color = self.base_color().truncate();
        let roughness = self.roughness();
        let metallic = self.metallic();
        let base = SMOOTH_ALBEDO + (ROUGH_ALBEDO - SMOOTH_ALBEDO) * roughness;
        let gloss = base * material.specular * (1.0 - metallic) + SMOOTH_ALBEDO * material.layers.coat;
        let albedo = color.lerp(Vec3::ONE, gloss) * f32::from(!material.unlit);
        let diffuse = (1.0 - gloss) * (1.0 - metallic);
        let diffuse_share = color.element_sum() * diffuse / albedo.element_sum().max(1e-9);
        let width = roughness * roughness;
        MattAlbedo {
            albedo,
            direct_share: diffuse_share + (1.0 - diffuse_share) * width,
        }
    }
}
