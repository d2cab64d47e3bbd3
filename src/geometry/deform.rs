//! Morph targets and skinning.

use bytemuck::{Pod, Zeroable, cast_slice};
use glam::{DAffine3, Mat4, Quat, Vec3, Vec4};
use smallvec::SmallVec;

use super::mesh::{Triangles, Vertex};
use crate::{
    anim::transform::Transform,
    base::digest::{self, Digest},
};

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
struct JointWeight {
    joint: u32,
    weight: f32,
}

/// The joints that move a vertex. The weights add up to 1.
#[derive(Clone, Debug)]
pub struct Influence {
    entries: SmallVec<[JointWeight; 4]>,
    /// From 0 to 1, how far it follows the joints' dual quaternions, and not their matrices.
    pub dual_quaternion_share: f32,
}

impl Influence {
    /// A vertex with no weight at all follows the first joint.
    pub fn new(weighted_joints: impl IntoIterator<Item = (u32, f32)>) -> Self {
        let mut entries = SmallVec::<[JointWeight; 4]>::new();
        for (joint, weight) in weighted_joints {
            if weight > 0.0 {
                entries.push(JointWeight { joint, weight });
            }
        }
        let total: f32 = entries.iter().map(|entry| entry.weight).sum();
        if !total.is_normal() {
            return Self::new([(0, 1.0)]);
        }
        for entry in &mut entries {
            entry.weight /= total;
        }
        Self {
            entries,
            dual_quaternion_share: 0.0,
        }
    }

    pub fn with_dual_quaternions(self, share: f32) -> Self {
        Self {
            dual_quaternion_share: share.clamp(0.0, 1.0),
            ..self
        }
    }

    pub fn weighted_joints(&self) -> impl Iterator<Item = (usize, f32)> {
        self.entries.iter().map(|entry| (entry.joint as usize, entry.weight))
    }

    pub fn bytes(&self) -> &[u8] {
        cast_slice(&self.entries)
    }

    /// The normal and the tangent are left unnormalised.
    pub fn apply(&self, vertex: &Vertex, joints: &[Mat4]) -> Vertex {
        let mut matrix = Mat4::ZERO;
        for (joint, weight) in self.weighted_joints() {
            matrix += joints[joint] * weight;
        }
        if self.dual_quaternion_share > 0.0 {
            matrix += (self.blend_dual_quaternions(joints) - matrix) * self.dual_quaternion_share;
        }
        let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(Vec4::truncate);
        // The cofactor matrix is the inverse transpose up to scale, and needs no division.
        let normal = y.cross(z) * vertex.normal.x + z.cross(x) * vertex.normal.y + x.cross(y) * vertex.normal.z;
        let tangent = matrix.transform_vector3(Vec3::from_slice(&vertex.tangent));
        Vertex {
            position: matrix.transform_point3(vertex.position),
            normal,
            tangent: tangent.extend(vertex.tangent[3]).into(),
        }
    }

    /// As in Kavan and others (2007), with scales blended apart. It keeps a twisted limb's volume.
    fn blend_dual_quaternions(&self, joints: &[Mat4]) -> Mat4 {
        let mut real = Vec4::ZERO;
        let mut dual = Vec4::ZERO;
        let mut scale = Vec3::ZERO;
        let mut first = None;
        for (joint, weight) in self.weighted_joints() {
            let transform = Transform::of(&DAffine3::from_mat4(joints[joint].as_dmat4()));
            let rotation = transform.rotation.as_quat();
            let translation = Quat::from_vec4(transform.position.as_vec3().extend(0.0));
            // q and -q are the same rotation, and must not cancel.
            let signed = if first.get_or_insert(rotation).dot(rotation) < 0.0 {
                -weight
            } else {
                weight
            };
            real += Vec4::from(rotation) * signed;
            dual += Vec4::from(translation * rotation) * signed;
            scale += transform.scale.as_vec3() * weight;
        }
        let rotation = Quat::from_vec4(real.normalize());
        let translation = Quat::from_vec4(dual / real.length()) * rotation.conjugate();
        Mat4::from_scale_rotation_translation(scale, rotation, translation.xyz())
    }
}

/// One pose of a mesh.
///
/// Every field comes from a `DeformInputs` alone, so the digest identifies the pose, and copies in it share their work.
#[derive(Debug, serde::Serialize)]
pub struct Deform {
    pub digest: Digest,
    /// The skinning matrices, within the mesh's space. Empty with no skin.
    #[serde(skip)]
    pub joints: Vec<Mat4>,
    /// Of the morph targets.
    #[serde(skip)]
    pub weights: Vec<f32>,
}

struct DeformInputs {
    joints: Vec<Mat4>,
    weights: Vec<f32>,
}

impl DeformInputs {
    /// The pattern has no `..`, so a new field does not compile until it is digested. As with a mesh, the renderer
    /// sorts its draws by these bytes.
    #[deny(unused_variables)]
    fn digest(&self) -> Digest {
        let Self { joints, weights } = self;
        digest::of_parts(&[cast_slice(joints), cast_slice(weights)])
    }
}

impl Deform {
    pub fn new(joints: Vec<Mat4>, weights: Vec<f32>) -> Self {
        Self::build(DeformInputs { joints, weights })
    }

    fn build(inputs: DeformInputs) -> Self {
        Self {
            digest: inputs.digest(),
            joints: inputs.joints,
            weights: inputs.weights,
        }
    }

    /// One vertex, morphed and then skinned.
    pub fn apply(&self, triangles: &Triangles, index: usize) -> Vertex {
        let mut vertex = triangles.vertices[index];
        for (morph, &weight) in triangles.morphs.iter().zip(&self.weights) {
            if weight != 0.0 {
                let delta = &morph[index];
                vertex.position += delta.position * weight;
                vertex.normal += delta.normal * weight;
                vertex.tangent = (Vec4::from(vertex.tangent) + Vec4::from(delta.tangent) * weight).into();
            }
        }
        match triangles.influences.get(index) {
            Some(influence) if !self.joints.is_empty() => influence.apply(&vertex, &self.joints),
            _ => vertex,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_input_changes_the_digest() {
        let digest = |joints: &[Mat4], weights: &[f32]| Deform::new(joints.into(), weights.into()).digest;
        let digests = [
            digest(&[Mat4::IDENTITY], &[0.5]),
            digest(&[Mat4::from_translation(Vec3::X)], &[0.5]),
            digest(&[Mat4::IDENTITY], &[0.25]),
            // The same numbers, as a joint and as weights.
            digest(&[Mat4::IDENTITY], &[]),
            digest(&[], &Mat4::IDENTITY.to_cols_array()),
        ];
        assert_eq!(HashSet::from(digests).len(), digests.len());
        assert_eq!(digest(&[Mat4::IDENTITY], &[0.5]), digests[0]);
    }
}
