//! The one form that every shape and model takes.

use bytemuck::{Pod, Zeroable, cast_slice};
use glam::{DAffine3, Vec2, Vec3};

use super::{
    bounds::Bounds,
    deform::{Deform, Influence},
};
use crate::base::digest::{self, Digest};

/// The part of a vertex that a skeleton moves.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    /// With the bitangent's sign in the last place.
    pub tangent: [f32; 4],
}

/// The part of a vertex that stays.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct VertexAttributes {
    pub uv: Vec2,
    pub second_uv: Vec2,
    pub color: [f32; 4],
}

impl VertexAttributes {
    pub fn white(uv: Vec2) -> Self {
        Self {
            uv,
            second_uv: Vec2::ZERO,
            color: [1.0; 4],
        }
    }
}

/// Vertices, and the counter-clockwise triangles between them.
#[derive(Clone, Debug, Default)]
pub struct Triangles {
    pub vertices: Vec<Vertex>,
    pub attributes: Vec<VertexAttributes>,
    /// Empty, or one for each vertex.
    pub influences: Vec<Influence>,
    /// What each morph target adds to each vertex.
    pub morphs: Vec<Vec<Vertex>>,
    pub indices: Vec<u32>,
}

impl Triangles {
    /// These vertices, in this order, with no triangles yet.
    pub fn pick(&self, vertices: &[u32]) -> Self {
        fn pick<T: Clone>(from: &[T], vertices: &[u32]) -> Vec<T> {
            vertices
                .iter()
                .filter_map(|&vertex| from.get(vertex as usize).cloned())
                .collect()
        }
        let influences = pick(&self.influences, vertices);
        Self {
            vertices: pick(&self.vertices, vertices),
            attributes: pick(&self.attributes, vertices),
            influences,
            morphs: self.morphs.iter().map(|morph| pick(morph, vertices)).collect(),
            indices: Vec::new(),
        }
    }

    /// Where a vertex lies once any morphs and joints have moved it.
    pub fn posed(&self, vertex: usize, deform: Option<&Deform>) -> Vec3 {
        deform
            .map_or(self.vertices[vertex], |deform| deform.apply(self, vertex))
            .position
    }

    pub fn is_rigid(&self) -> bool {
        self.influences.is_empty() && self.morphs.is_empty()
    }

    /// Adds another mesh, which has no morphs, and has joints if this one does.
    pub fn append(&mut self, other: Self) {
        let first = self.vertices.len() as u32;
        self.indices.extend(other.indices.iter().map(|index| first + index));
        self.vertices.extend(other.vertices);
        self.attributes.extend(other.attributes);
        self.influences.extend(other.influences);
    }

    /// Gives each triangle its own three vertices.
    pub fn unwelded(&self) -> Self {
        Self {
            indices: (0..self.indices.len() as u32).collect(),
            ..self.pick(&self.indices)
        }
    }

    /// Merges the vertices that are the same in every way.
    pub fn welded(&self) -> Self {
        let mut numbers = std::collections::HashMap::new();
        let mut kept = Vec::new();
        let number = |&index: &u32| {
            let i = index as usize;
            let influence = self.influences.get(i).map(Influence::bytes);
            let morphs: Vec<&[u8]> = self.morphs.iter().map(|morph| bytemuck::bytes_of(&morph[i])).collect();
            *numbers
                .entry((
                    bytemuck::bytes_of(&self.vertices[i]),
                    bytemuck::bytes_of(&self.attributes[i]),
                    influence,
                    morphs,
                ))
                .or_insert_with(|| {
                    kept.push(index);
                    kept.len() as u32 - 1
                })
        };
        let indices = self.indices.iter().map(number).collect();
        Self {
            indices,
            ..self.pick(&kept)
        }
    }

    /// Whether it is a solid that faces outward, so that its back faces are always hidden from outside.
    pub fn is_solid(&self) -> bool {
        let mut unpaired = std::collections::HashMap::new();
        let mut volume = 0.0;
        for triangle in self.indices.chunks(3) {
            let [a, b, c] = [0, 1, 2].map(|i| self.vertices[triangle[i] as usize].position.as_dvec3());
            volume += a.dot(b.cross(c));
            for (from, to) in [0, 1, 2].map(|i| (triangle[i], triangle[(i + 1) % 3])) {
                *unpaired.entry((from.min(to), from.max(to))).or_insert(0) += from.cmp(&to) as i32;
            }
        }
        volume > 0.0 && unpaired.values().all(|&count| count == 0)
    }

    fn is_simple_convex(&self) -> bool {
        let has_all_behind = |triangle: &[u32]| {
            let [a, b, c] = [0, 1, 2].map(|i| self.vertices[triangle[i] as usize].position.as_dvec3());
            let normal = (b - a).cross(c - a).normalize_or_zero();
            self.vertices
                .iter()
                .map(|point| point.position.as_dvec3() - a)
                .all(|offset| normal.dot(offset) <= 1e-6 * offset.length())
        };
        self.vertices.len() <= 64 && self.is_rigid() && self.indices.chunks(3).all(has_all_behind)
    }

    pub fn with_flat_normals(&self) -> Self {
        let normal_of = |[a, b, c]: [Vec3; 3]| {
            (b - a)
                .as_dvec3()
                .cross((c - a).as_dvec3())
                .normalize_or_zero()
                .as_vec3()
        };
        let mut flat = self.unwelded();
        for (face, corners) in flat.vertices.chunks_exact_mut(3).enumerate() {
            let normal = normal_of([0, 1, 2].map(|i| corners[i].position));
            for steps in flat.morphs.iter_mut().map(|morph| &mut morph[3 * face..][..3]) {
                let morphed = normal_of([0, 1, 2].map(|i| corners[i].position + steps[i].position));
                steps.iter_mut().for_each(|step| step.normal = morphed - normal);
            }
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
    pub is_simple_convex: bool,
    /// Whether it is made for one frame, and not worth simplifying.
    #[serde(skip)]
    pub is_transient: bool,
    /// Around the vertices that each joint moves, before it moves them.
    #[serde(skip)]
    joint_bounds: Vec<Bounds>,
    /// The farthest that each morph target moves a vertex.
    #[serde(skip)]
    morph_reaches: Vec<f32>,
}

impl Mesh {
    pub fn new(triangles: Triangles) -> Self {
        let Triangles {
            vertices: points,
            attributes: paint,
            influences,
            morphs,
            indices,
        } = &triangles;
        let weights: Vec<u8> = influences
            .iter()
            .flat_map(|influence| [influence.bytes(), &[0]])
            .flatten()
            .copied()
            .collect();
        let reach_of = |morph: &Vec<Vertex>| morph.iter().map(|step| step.position.length()).fold(0.0, f32::max);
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
                &weights,
                cast_slice(&morphs.concat()),
                cast_slice(indices),
            ]),
            bounds: Bounds::around(points.iter().map(|point| point.position.as_dvec3())),
            area: indices.chunks(3).map(area_of).sum(),
            has_vertex_colors: paint.iter().any(|paint| paint.color != [1.0; 4]),
            is_simple_convex: triangles.is_simple_convex(),
            is_transient: false,
            joint_bounds,
            morph_reaches: morphs.iter().map(reach_of).collect(),
            triangles,
        }
    }

    pub fn transient(triangles: Triangles) -> Self {
        Self {
            is_transient: true,
            is_simple_convex: false,
            ..Self::new(triangles)
        }
    }

    /// How many joints a skeleton needs to move this mesh; 0 if it is rigid.
    pub fn joint_count(&self) -> usize {
        self.joint_bounds.len()
    }

    /// A skinned vertex is a weighted mean of where its joints put it, so it stays within their boxes' union.
    pub fn posed_bounds(&self, deform: &Deform) -> Bounds {
        let reach: f32 = self
            .morph_reaches
            .iter()
            .zip(&deform.weights)
            .map(|(reach, weight)| reach * weight.abs())
            .sum();
        if deform.joints.is_empty() {
            return self.bounds.grown(reach.into());
        }
        self.joint_bounds
            .iter()
            .zip(&deform.joints)
            .fold(Bounds::EMPTY, |all, (bounds, joint)| {
                all.union(
                    bounds
                        .grown(reach.into())
                        .transformed(&DAffine3::from_mat4(joint.as_dmat4())),
                )
            })
    }
}
