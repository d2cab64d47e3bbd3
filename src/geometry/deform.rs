//! Morph targets and skinning.

use bytemuck::{Pod, Zeroable, cast_slice};
use glam::{Mat4, Vec3, Vec4};
use smallvec::SmallVec;

use super::mesh::{Triangles, Vertex};
use crate::base::digest::{self, Digest};

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
struct Share {
    joint: u32,
    weight: f32,
}

/// The joints that move a vertex. The weights add up to 1.
#[derive(Clone, Debug)]
pub struct Influence(SmallVec<[Share; 4]>);

impl Influence {
    /// A vertex with no weight at all follows the first joint.
    pub fn new(weighted_joints: impl IntoIterator<Item = (u32, f32)>) -> Self {
        let shares = weighted_joints
            .into_iter()
            .map(|(joint, weight)| Share { joint, weight });
        let mut shares: SmallVec<[Share; 4]> = shares.filter(|share| share.weight > 0.0).collect();
        let total: f32 = shares.iter().map(|share| share.weight).sum();
        shares.iter_mut().for_each(|share| share.weight /= total);
        if total.is_normal() {
            Self(shares)
        } else {
            Self::new([(0, 1.0)])
        }
    }

    pub fn weighted_joints(&self) -> impl Iterator<Item = (usize, f32)> {
        self.0.iter().map(|share| (share.joint as usize, share.weight))
    }

    pub fn bytes(&self) -> &[u8] {
        cast_slice(&self.0)
    }

    /// Linear blend skinning.
    pub fn apply(&self, point: &Vertex, joints: &[Mat4]) -> Vertex {
        let matrix = self
            .weighted_joints()
            .fold(Mat4::ZERO, |sum, (joint, weight)| sum + joints[joint] * weight);
        let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(Vec4::truncate);
        // Cofactors turn a normal rightly under any scale, with no division.
        let normal = y.cross(z) * point.normal.x + z.cross(x) * point.normal.y + x.cross(y) * point.normal.z;
        let tangent = matrix
            .transform_vector3(Vec3::from_slice(&point.tangent))
            .extend(point.tangent[3]);
        Vertex {
            position: matrix.transform_point3(point.position),
            normal,
            tangent: tangent.into(),
        }
    }
}

/// One pose of a mesh. The digest stands for the rest, and lets copies in one pose share their work.
#[derive(Debug, serde::Serialize)]
pub struct Deform {
    pub digest: Digest,
    /// Where each joint carries its vertices, within the mesh's space. Empty with no skin.
    #[serde(skip)]
    pub joints: Vec<Mat4>,
    /// Of the morph targets.
    #[serde(skip)]
    pub weights: Vec<f32>,
}

impl Deform {
    pub fn new(joints: Vec<Mat4>, weights: Vec<f32>) -> Self {
        Self {
            digest: digest::of_parts(&[cast_slice(&joints), cast_slice(&weights)]),
            joints,
            weights,
        }
    }

    pub fn apply(&self, triangles: &Triangles, vertex: usize) -> Vertex {
        let mut point = triangles.vertices[vertex];
        for (morph, &weight) in triangles
            .morphs
            .iter()
            .zip(&self.weights)
            .filter(|(_, weight)| **weight != 0.0)
        {
            point.position += morph[vertex].position * weight;
            point.normal += morph[vertex].normal * weight;
            point.tangent = (Vec4::from(point.tangent) + Vec4::from(morph[vertex].tangent) * weight).into();
        }
        let influence = triangles.influences.get(vertex).filter(|_| !self.joints.is_empty());
        influence.map_or(point, |influence| influence.apply(&point, &self.joints))
    }
}
