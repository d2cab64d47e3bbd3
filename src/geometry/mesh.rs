//! The one form that every shape and model takes.

use bytemuck::{Pod, Zeroable, cast_slice};
use glam::{DAffine3, Mat4, Vec2, Vec3};

use super::bounds::Bounds;
use crate::digest::{self, Digest};

/// The part of a vertex that a skeleton moves.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Point {
    pub position: Vec3,
    pub normal: Vec3,
    /// With the bitangent's sign in the last place.
    pub tangent: [f32; 4],
}

/// The part of a vertex that stays.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Paint {
    pub uv: Vec2,
    pub color: [f32; 4],
}

impl Paint {
    pub fn white(uv: Vec2) -> Self {
        Self { uv, color: [1.0; 4] }
    }
}

/// The joints that move a vertex. The weights add up to 1.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Influence {
    pub joints: [u16; 4],
    pub weights: [f32; 4],
}

impl Influence {
    pub fn weighted_joints(&self) -> impl Iterator<Item = (usize, f32)> {
        self.joints.into_iter().map(usize::from).zip(self.weights).filter(|(_, weight)| *weight > 0.0)
    }

    /// Linear blend skinning.
    pub fn apply(&self, point: &Point, joints: &[Mat4]) -> Point {
        let matrix = self.weighted_joints().fold(Mat4::ZERO, |sum, (joint, weight)| sum + joints[joint] * weight);
        let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(glam::Vec3A::from_vec4);
        // Cofactors turn a normal rightly under any scale, with no division.
        let normal = y.cross(z) * point.normal.x + z.cross(x) * point.normal.y + x.cross(y) * point.normal.z;
        let tangent = matrix.transform_vector3(Vec3::from_slice(&point.tangent)).extend(point.tangent[3]);
        Point { position: matrix.transform_point3(point.position), normal: normal.into(), tangent: tangent.into() }
    }
}

/// Vertices, and the counter-clockwise triangles between them.
#[derive(Clone, Debug, Default)]
pub struct Triangles {
    pub points: Vec<Point>,
    pub paint: Vec<Paint>,
    /// Empty, or one for each vertex.
    pub influences: Vec<Influence>,
    pub indices: Vec<u32>,
}

impl Triangles {
    /// These vertices, in this order, with no triangles yet.
    pub fn pick(&self, vertices: &[u32]) -> Self {
        fn pick<T: Copy>(from: &[T], vertices: &[u32]) -> Vec<T> {
            vertices.iter().filter_map(|&vertex| from.get(vertex as usize).copied()).collect()
        }
        let influences = pick(&self.influences, vertices);
        Self {
            points: pick(&self.points, vertices),
            paint: pick(&self.paint, vertices),
            influences,
            indices: Vec::new(),
        }
    }

    /// Where a vertex lies once its joints, if it has any, have moved it.
    pub fn posed(&self, vertex: usize, joints: Option<&[Mat4]>) -> Vec3 {
        let rest = self.points[vertex].position;
        joints.map_or(rest, |joints| {
            let carried = |(joint, weight): (usize, f32)| joints[joint].transform_point3(rest) * weight;
            self.influences[vertex].weighted_joints().map(carried).sum()
        })
    }

    /// Gives each triangle its own three vertices.
    pub fn unwelded(&self) -> Self {
        Self { indices: (0..self.indices.len() as u32).collect(), ..self.pick(&self.indices) }
    }

    /// Merges the vertices that are the same in every way.
    pub fn welded(&self) -> Self {
        let mut numbers = std::collections::HashMap::new();
        let mut kept = Vec::new();
        let number = |&index: &u32| {
            let i = index as usize;
            let influence = self.influences.get(i).map(bytemuck::bytes_of);
            *numbers
                .entry((bytemuck::bytes_of(&self.points[i]), bytemuck::bytes_of(&self.paint[i]), influence))
                .or_insert_with(|| {
                    kept.push(index);
                    kept.len() as u32 - 1
                })
        };
        let indices = self.indices.iter().map(number).collect();
        Self { indices, ..self.pick(&kept) }
    }

    /// Whether it is a solid that faces outward, so that its back faces are always hidden from outside.
    pub fn is_solid(&self) -> bool {
        let mut unpaired = std::collections::HashMap::new();
        let mut volume = 0.0;
        for triangle in self.indices.chunks(3) {
            let [a, b, c] = [0, 1, 2].map(|i| self.points[triangle[i] as usize].position.as_dvec3());
            volume += a.dot(b.cross(c));
            for (from, to) in [0, 1, 2].map(|i| (triangle[i], triangle[(i + 1) % 3])) {
                *unpaired.entry((from.min(to), from.max(to))).or_insert(0) += from.cmp(&to) as i32;
            }
        }
        volume > 0.0 && unpaired.values().all(|&count| count == 0)
    }

    fn is_plainly_convex(&self) -> bool {
        let has_all_behind = |triangle: &[u32]| {
            let [a, b, c] = [0, 1, 2].map(|i| self.points[triangle[i] as usize].position.as_dvec3());
            let normal = (b - a).cross(c - a).normalize_or_zero();
            self.points
                .iter()
                .map(|point| point.position.as_dvec3() - a)
                .all(|offset| normal.dot(offset) <= 1e-6 * offset.length())
        };
        self.points.len() <= 64 && self.influences.is_empty() && self.indices.chunks(3).all(has_all_behind)
    }

    pub fn with_flat_normals(&self) -> Self {
        let mut flat = self.unwelded();
        for corners in flat.points.chunks_exact_mut(3) {
            let [a, b, c] = [0, 1, 2].map(|i| corners[i].position.as_dvec3());
            let normal = (b - a).cross(c - a).normalize_or_zero().as_vec3();
            corners.iter_mut().for_each(|corner| corner.normal = normal);
        }
        flat.welded()
    }
}

/// Triangles that no longer change, with what is worth knowing about them. The digest stands for the rest.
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
    pub is_plainly_convex: bool,
    /// Around the vertices that each joint moves, before it moves them.
    #[serde(skip)]
    joint_bounds: Vec<Bounds>,
}

impl Mesh {
    pub fn new(triangles: Triangles) -> Self {
        let Triangles { points, paint, influences, indices } = &triangles;
        let mut joint_bounds = Vec::new();
        for (point, influence) in points.iter().zip(influences) {
            for (joint, _) in influence.weighted_joints() {
                joint_bounds.resize(joint_bounds.len().max(joint + 1), Bounds::EMPTY);
                joint_bounds[joint] = joint_bounds[joint].including(point.position.as_dvec3());
            }
        }
        let area_of = |triangle: &[u32]| {
            let [a, b, c] = [0, 1, 2].map(|i| points[triangle[i] as usize].position.as_dvec3());
            (b - a).cross(c - a).length() / 2.0
        };
        Self {
            digest: digest::of_parts(&[
                cast_slice(points),
                cast_slice(paint),
                cast_slice(influences),
                cast_slice(indices),
            ]),
            bounds: Bounds::around(points.iter().map(|point| point.position.as_dvec3())),
            area: indices.chunks(3).map(area_of).sum(),
            has_vertex_colors: paint.iter().any(|paint| paint.color != [1.0; 4]),
            is_plainly_convex: triangles.is_plainly_convex(),
            joint_bounds,
            triangles,
        }
    }

    /// How many joints a skeleton needs to move this mesh; 0 if it is rigid.
    pub fn joint_count(&self) -> usize {
        self.joint_bounds.len()
    }

    /// A skinned vertex is a weighted mean of where its joints put it, so it stays within their boxes' union.
    pub fn posed_bounds(&self, joints: &[Mat4]) -> Bounds {
        let moved = self.joint_bounds.iter().zip(joints);
        moved.fold(Bounds::EMPTY, |all, (bounds, joint)| {
            all.union(bounds.transformed(&DAffine3::from_mat4(joint.as_dmat4())))
        })
    }
}
