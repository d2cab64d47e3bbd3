//! The one form that every shape and model takes.

use std::sync::Arc;

use bytemuck::cast_slice;
use glam::DAffine3;

pub use super::triangles::{Triangles, Vertex, VertexAttributes};
use super::{
    bounds::Bounds,
    deform::Deform,
    point_cloud::{CloudPose, PointCloud},
};
use crate::base::digest::{self, Digest};

/// The test for convexity compares every vertex with every triangle, so larger meshes skip it.
const MAX_CONVEX_VERTICES: usize = 64;

/// Triangles that no longer change, with what is worth knowing about them.
///
/// Every field is computed from a `MeshInputs` alone, so the digest identifies the whole mesh.
#[derive(Debug, serde::Serialize)]
pub struct Mesh {
    pub digest: Digest,
    #[serde(skip)]
    pub triangles: Triangles,
    #[serde(skip)]
    pub bounds: Bounds,
    #[serde(skip)]
    pub area: f64,
    #[serde(skip)]
    pub has_vertex_colors: bool,
    /// Whether it is a plane, a box or as simple a shape that cannot shadow itself.
    #[serde(skip)]
    pub is_simple_convex: bool,
    /// Whether it is made for one frame, and not worth simplifying.
    #[serde(skip)]
    pub is_transient: bool,
    /// They follow from the mesh, so its digest stands for them too.
    #[serde(skip)]
    pub proxies: Option<Proxies>,
    /// With this it has no triangles, and the digest is the cloud's.
    #[serde(skip)]
    pub cloud: Option<PointCloud>,
    /// For each joint, the box around the vertices that it moves, before it moves them.
    #[serde(skip)]
    joint_bounds: Vec<Bounds>,
    #[serde(skip)]
    has_dual_quaternions: bool,
    /// For each morph target, the farthest that it moves a vertex.
    #[serde(skip)]
    max_morph_offsets: Vec<f32>,
}

/// What stands in for a mesh of loose leaves, which cannot be simplified, where less detail will do. `None` leaves it out.
#[derive(Clone, Debug)]
pub struct Proxies {
    pub shadow: Option<Arc<Mesh>>,
    /// In a lake's rippled reflection.
    pub reflection: Option<Arc<Mesh>>,
    pub rays: Option<Arc<Mesh>>,
}

struct MeshInputs {
    triangles: Triangles,
    is_transient: bool,
}

impl MeshInputs {
    /// The patterns have no `..`, so a new field does not compile until it is digested.
    ///
    /// The renderer sorts its draws by these bytes, and that order decides depth ties: other bytes are other pixels.
    #[deny(unused_variables)]
    fn digest(&self) -> Digest {
        let Self {
            triangles,
            is_transient,
        } = self;
        let Triangles {
            vertices,
            attributes,
            influences,
            morphs,
            indices,
        } = triangles;
        let mut influence_bytes = Vec::new();
        for influence in influences {
            influence_bytes.extend_from_slice(influence.bytes());
            if influence.dual_quaternion_share > 0.0 {
                influence_bytes.extend(influence.dual_quaternion_share.to_le_bytes());
            }
            // They vary in length, so each has a terminator.
            influence_bytes.push(0);
        }
        let mut bytes: [u8; 32] = digest::of_parts(&[
            cast_slice(vertices),
            cast_slice(attributes),
            &influence_bytes,
            cast_slice(&morphs.concat()),
            cast_slice(indices),
        ])
        .into();
        // In the last byte, the flag tells the two kinds apart and leaves the order of draws to the triangles.
        bytes[31] ^= u8::from(*is_transient);
        bytes.into()
    }
}

impl Mesh {
    pub fn new(triangles: Triangles) -> Self {
        Self::build(MeshInputs {
            triangles,
            is_transient: false,
        })
    }

    pub fn transient(triangles: Triangles) -> Self {
        Self::build(MeshInputs {
            triangles,
            is_transient: true,
        })
    }

    pub fn of_cloud(cloud: PointCloud) -> Self {
        let at_rest = CloudPose {
            motion: 0.0,
            radius: 0.0,
        };
        Self {
            digest: cloud.digest(),
            bounds: cloud.extent.bounds(at_rest),
            has_vertex_colors: !cloud.points.colors.is_empty(),
            cloud: Some(cloud),
            ..Self::transient(Triangles::default())
        }
    }

    /// A mesh that rays alone can see.
    pub fn only_for_rays(mesh: Self) -> Self {
        Self {
            digest: digest::of_parts(&[mesh.digest.as_bytes()]),
            bounds: mesh.bounds,
            proxies: Some(Proxies {
                shadow: None,
                reflection: None,
                rays: Some(Arc::new(mesh)),
            }),
            ..Self::transient(Triangles::default())
        }
    }

    fn build(inputs: MeshInputs) -> Self {
        let digest = inputs.digest();
        let MeshInputs {
            triangles,
            is_transient,
        } = inputs;
        let max_offset = |morph: &Vec<Vertex>| morph.iter().map(|delta| delta.position.length()).fold(0.0, f32::max);
        Self {
            digest,
            bounds: Bounds::around(triangles.vertices.iter().map(|vertex| vertex.position.as_dvec3())),
            area: surface_area(&triangles),
            has_vertex_colors: triangles
                .attributes
                .iter()
                .any(|attributes| attributes.color != [1.0; 4]),
            is_simple_convex: !is_transient && is_simple_convex(&triangles),
            is_transient,
            proxies: None,
            cloud: None,
            joint_bounds: joint_bounds(&triangles),
            has_dual_quaternions: triangles.influences.iter().any(|each| each.dual_quaternion_share > 0.0),
            max_morph_offsets: triangles.morphs.iter().map(max_offset).collect(),
            triangles,
        }
    }

    /// Itself, or the proxy that `choose` picks.
    pub fn or_proxy(self: &Arc<Self>, choose: fn(&Proxies) -> &Option<Arc<Self>>) -> Option<&Arc<Self>> {
        self.proxies
            .as_ref()
            .map_or(Some(self), |proxies| choose(proxies).as_ref())
    }

    pub fn triangle_count(&self) -> usize {
        self.triangles.indices.len() / 3
    }

    /// How many joints a skeleton needs to move this mesh; 0 if it is rigid.
    pub fn joint_count(&self) -> usize {
        self.joint_bounds.len()
    }

    /// A skinned vertex is a weighted mean of where its joints put it, so it stays within the box around their boxes.
    pub fn posed_bounds(&self, deform: &Deform) -> Bounds {
        if let Some(cloud) = &self.cloud {
            return cloud.extent.bounds(CloudPose::of(Some(deform)));
        }
        let morphs = self.max_morph_offsets.iter().zip(&deform.weights);
        let margin: f32 = morphs.map(|(offset, weight)| offset * weight.abs()).sum();
        if deform.joints.is_empty() {
            return self.bounds.grown(margin.into());
        }
        let mut posed = Bounds::EMPTY;
        for (bounds, joint) in self.joint_bounds.iter().zip(&deform.joints) {
            let matrix = DAffine3::from_mat4(joint.as_dmat4());
            posed = posed.union(bounds.grown(margin.into()).transformed(&matrix));
        }
        // Dual quaternions swing a vertex along an arc, which bulges past that.
        posed.grown(if self.has_dual_quaternions {
            posed.size().length() / 4.0
        } else {
            0.0
        })
    }
}

fn surface_area(triangles: &Triangles) -> f64 {
    let area = |triangle: &[u32]| {
        let [a, b, c] = triangles.corners_f64(triangle);
        (b - a).cross(c - a).length() / 2.0
    };
    triangles.indices.chunks(3).map(area).sum()
}

fn is_simple_convex(triangles: &Triangles) -> bool {
    let has_every_vertex_behind = |triangle: &[u32]| {
        let [a, b, c] = triangles.corners_f64(triangle);
        let normal = (b - a).cross(c - a).normalize_or_zero();
        let mut offsets = triangles.vertices.iter().map(|vertex| vertex.position.as_dvec3() - a);
        offsets.all(|offset| normal.dot(offset) <= 1e-6 * offset.length())
    };
    triangles.vertices.len() <= MAX_CONVEX_VERTICES
        && triangles.is_rigid()
        && triangles.indices.chunks(3).all(has_every_vertex_behind)
}

fn joint_bounds(triangles: &Triangles) -> Vec<Bounds> {
    let mut bounds = Vec::new();
    for (vertex, influence) in triangles.vertices.iter().zip(&triangles.influences) {
        for (joint, _) in influence.weighted_joints() {
            if joint >= bounds.len() {
                bounds.resize(joint + 1, Bounds::EMPTY);
            }
            bounds[joint] = bounds[joint].including(vertex.position.as_dvec3());
        }
    }
    bounds
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::geometry::{deform::Influence, primitives::Shape};

    #[test]
    fn each_input_changes_the_digest() {
        let mut base = Shape::Plane.triangles();
        base.influences = vec![Influence::new([(0, 1.0), (1, 1.0)]); 4];
        base.morphs = vec![vec![Vertex::default(); 4]];
        let edits: [fn(&mut Triangles); 12] = [
            |mesh| mesh.vertices[3].position.x += 1.0,
            |mesh| mesh.vertices[3].normal.x += 1.0,
            |mesh| mesh.vertices[3].tangent[3] += 1.0,
            |mesh| mesh.attributes[3].uv.x += 1.0,
            |mesh| mesh.attributes[3].second_uv.x += 1.0,
            |mesh| mesh.attributes[3].color[3] = 0.5,
            |mesh| mesh.influences[3] = Influence::new([(0, 1.0), (2, 1.0)]),
            |mesh| mesh.influences[3] = Influence::new([(0, 1.0), (1, 2.0)]),
            |mesh| mesh.influences[3].dual_quaternion_share = 1.0,
            |mesh| mesh.morphs[0][3].position.x += 1.0,
            |mesh| mesh.morphs.push(mesh.morphs[0].clone()),
            |mesh| mesh.indices.reverse(),
        ];
        let mut seen = HashSet::from([Mesh::new(base.clone()).digest]);
        for (index, edit) in edits.into_iter().enumerate() {
            let mut edited = base.clone();
            edit(&mut edited);
            assert!(seen.insert(Mesh::new(edited).digest), "edit {index}");
        }
        assert!(seen.insert(Mesh::transient(base.clone()).digest));
        assert!(!seen.insert(Mesh::new(base).digest));
    }
}
