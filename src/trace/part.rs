//! A mesh instance, as rays see it.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, DVec3, Mat3A, Vec2, Vec3, Vec4};

use super::{
    bvh::Aabb,
    sphere_bvh::PosedCloud,
    texture::{Filter, Maps},
    triangle_bvh::{Triangle, TriangleId},
};
use crate::{
    geometry::{
        deform::Deform,
        mesh::{Mesh, Vertex, VertexAttributes},
        point_cloud::CloudPose,
    },
    snapshot::{
        Instance,
        material::{Alpha, Material, TextureSlot},
    },
};

/// A mesh that stands in for something which is not one.
pub struct Prop {
    pub mesh: Arc<Mesh>,
    pub material: Material,
    pub world_from_mesh: DAffine3,
}

pub struct Part {
    pub mesh: Arc<Mesh>,
    pub deform: Option<Arc<Deform>>,
    pub material: Arc<Material>,
    pub scene_from_mesh: Affine3A,
    pub normal_matrix: Mat3A,
    pub is_mirrored: bool,
    pub is_ground: bool,
    pub moves: bool,
    pub is_camera_visible: bool,
    pub casts_shadow: bool,
    /// Whether it stops every shadow ray, with no need to look at its material.
    pub is_opaque: bool,
    /// Whether shadow maps leave it out, for rays to find what it does to the light of suns and lamps.
    pub tints_direct_light: bool,
    /// Whether rays are aimed at its glow. Its group decides.
    pub is_sampled: bool,
    /// Whether its shading reads the attributes of its vertices.
    pub is_painted: bool,
}

impl Part {
    pub fn new(instance: &Instance, material: Arc<Material>, origin: DVec3) -> Self {
        let scene_from_mesh = DAffine3::from_translation(-origin) * instance.world_from_mesh;
        let casts_shadow = instance.visibility.shadow;
        Self {
            mesh: instance.mesh.clone(),
            deform: instance.deform.clone(),
            scene_from_mesh: scene_from_mesh.as_affine3a(),
            is_mirrored: scene_from_mesh.matrix3.determinant() < 0.0,
            normal_matrix: scene_from_mesh.matrix3.inverse().transpose().as_mat3().into(),
            is_ground: false,
            moves: instance.moves,
            is_camera_visible: instance.visibility.camera,
            casts_shadow,
            is_opaque: casts_shadow && material.alpha == Alpha::Opaque && !material.is_transmissive(),
            tints_direct_light: casts_shadow && material.is_plain_glass(),
            is_sampled: false,
            is_painted: instance.mesh.has_vertex_colors || material.maps.all().next().is_some(),
            material,
        }
    }

    /// Across its box at rest, in metres.
    pub fn diagonal(&self) -> f32 {
        self.scene_from_mesh
            .transform_vector3(self.mesh.bounds.size().as_vec3())
            .length()
    }

    pub fn scene_box(&self) -> Aabb {
        let bounds = match &self.deform {
            Some(deform) => self.mesh.posed_bounds(deform),
            None => self.mesh.bounds,
        };
        let corner = |index: usize| self.scene_from_mesh.transform_point3(bounds.corner(index).as_vec3());
        Aabb::around(&std::array::from_fn::<Vec3, 8, _>(corner))
    }

    #[inline]
    pub fn cloud(&self) -> Option<PosedCloud<'_>> {
        let cloud = self.mesh.cloud.as_ref()?;
        Some(PosedCloud {
            cloud,
            pose: CloudPose::of(self.deform.as_deref()),
        })
    }

    pub fn triangle_count(&self) -> usize {
        self.mesh.triangle_count()
    }

    fn vertex_indices(&self, triangle: u32) -> [usize; 3] {
        let indices = &self.mesh.triangles.indices[3 * triangle as usize..][..3];
        [0, 1, 2].map(|corner| indices[corner] as usize)
    }

    /// Posed, and in the mesh's space.
    pub fn vertices(&self, triangle: u32) -> [Vertex; 3] {
        self.vertex_indices(triangle).map(|index| match &self.deform {
            Some(deform) => deform.apply(&self.mesh.triangles, index),
            None => self.mesh.triangles.vertices[index],
        })
    }

    /// The ways that a texture's right and up run on a triangle, in the mesh's space and at any length.
    pub fn texture_axes(&self, triangle: u32) -> [Vec3; 2] {
        let [a, b, c] = self.vertices(triangle).map(|vertex| vertex.position);
        let uvs = self
            .vertex_indices(triangle)
            .map(|index| self.mesh.triangles.attributes[index].uv);
        let [to_b, to_c] = [uvs[1] - uvs[0], uvs[2] - uvs[0]];
        let orientation = to_b.perp_dot(to_c).signum();
        let right = (b - a) * to_c.y - (c - a) * to_b.y;
        let up = (b - a) * to_c.x - (c - a) * to_b.x;
        [right * orientation, up * orientation]
    }

    /// In the scene.
    pub fn corners(&self, triangle: u32) -> [Vec3; 3] {
        self.vertices(triangle)
            .map(|vertex| self.scene_from_mesh.transform_point3(vertex.position))
    }

    #[inline]
    pub fn maps(&self, triangle: u32, barycentric: Vec2, filter: Filter) -> Maps<'_> {
        let mut attributes = VertexAttributes::white(Vec2::ZERO);
        if let Some(cloud) = &self.mesh.cloud {
            attributes = cloud.attributes(triangle as usize);
        } else if self.is_painted {
            let corners = self.vertex_indices(triangle);
            let corners = corners.map(|index| &self.mesh.triangles.attributes[index]);
            attributes = VertexAttributes {
                uv: interpolate(corners.map(|corner| corner.uv), barycentric),
                second_uv: interpolate(corners.map(|corner| corner.second_uv), barycentric),
                color: interpolate(corners.map(|corner| Vec4::from(corner.color)), barycentric).into(),
            };
        }
        Maps {
            material: &self.material,
            attributes,
            filter,
        }
    }

    /// The chance that a ray finds it there, and no hole.
    #[inline]
    pub fn coverage(&self, triangle: u32, barycentric: Vec2) -> f32 {
        let alpha = || self.maps(triangle, barycentric, Filter::Nearest).base_color().w;
        match self.material.alpha {
            Alpha::Opaque => 1.0,
            Alpha::Mask(cutoff) => f32::from(alpha() >= cutoff),
            Alpha::Blend => alpha().clamp(0.0, 1.0),
        }
    }

    /// The most nits that any of it gives off.
    pub fn peak_emission(&self) -> Vec3 {
        self.material.emission + self.material.color.truncate() * f32::from(self.material.unlit)
    }
}

impl Maps<'_> {
    /// Nits. Only a double-sided surface glows from its back.
    #[inline]
    pub fn emission(&self, is_front: bool) -> Vec3 {
        let material = self.material;
        if !material.emits() || !is_front && !material.double_sided {
            return Vec3::ZERO;
        }
        let glow = material.emission * self.read(TextureSlot::Emission).truncate();
        if material.unlit {
            return glow + self.base_color().truncate();
        }
        glow
    }

    /// The share of the surface that is glass.
    pub fn glass_share(&self) -> f32 {
        if !self.material.is_transmissive() {
            return 0.0;
        }
        let transmission = self.material.layers.transmission * self.read(TextureSlot::Transmission).x;
        transmission * (1.0 - self.metallic())
    }

    /// What that does to the light which it lets pass.
    pub fn shadow_tint(&self) -> Vec3 {
        if !self.material.is_transmissive() {
            return Vec3::ZERO;
        }
        self.material.shadow_tint(self.base_color().truncate())
    }
}

/// The posed triangles of a mesh, after `matrix`.
pub fn triangles(mesh: &Mesh, deform: Option<&Deform>, matrix: &Affine3A, part: u32) -> Vec<Triangle> {
    let place = |vertex: usize| matrix.transform_point3(mesh.triangles.posed(vertex, deform));
    let points: Vec<Vec3> = (0..mesh.triangles.vertices.len()).map(place).collect();
    let triangle = |(corners, index): (&[u32; 3], u32)| Triangle {
        corners: corners.map(|corner| points[corner as usize]),
        id: TriangleId { part, index },
    };
    mesh.triangles
        .indices
        .as_chunks()
        .0
        .iter()
        .zip(0..)
        .map(triangle)
        .collect()
}

#[inline]
pub fn interpolate<T>([first, second, third]: [T; 3], barycentric: Vec2) -> T
where
    T: std::ops::Mul<f32, Output = T> + std::ops::Add<Output = T>,
{
    first * (1.0 - barycentric.x - barycentric.y) + second * barycentric.x + third * barycentric.y
}
