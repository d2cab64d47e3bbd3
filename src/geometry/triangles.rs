//! Indexed triangles, while they are being built or changed.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable, bytes_of};
use glam::{Affine3A, DVec3, Vec2, Vec3};

use super::deform::{Deform, Influence};

/// The part of a vertex that skinning and morph targets move.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    /// With the bitangent's sign in the last place.
    pub tangent: [f32; 4],
}

/// The part of a vertex that no pose changes.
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
    /// One for each vertex.
    pub attributes: Vec<VertexAttributes>,
    /// Empty, or one for each vertex.
    pub influences: Vec<Influence>,
    /// What each morph target adds to each vertex.
    pub morphs: Vec<Vec<Vertex>>,
    pub indices: Vec<u32>,
}

/// The bytes of everything that a vertex has.
#[derive(PartialEq, Eq, Hash)]
struct WeldKey<'a> {
    vertex: &'a [u8],
    attributes: &'a [u8],
    influence: Option<&'a [u8]>,
    morphs: Vec<&'a [u8]>,
}

impl Triangles {
    /// Adds a white vertex with no tangent.
    pub fn push_vertex(&mut self, position: Vec3, normal: Vec3, uv: Vec2) {
        self.vertices.push(Vertex {
            position,
            normal,
            tangent: [0.0; 4],
        });
        self.attributes.push(VertexAttributes::white(uv));
    }

    /// Adds a flat, convex polygon, whose corners run counter-clockwise.
    pub fn push_polygon(&mut self, corners: impl Iterator<Item = Vec3>, normal: Vec3) {
        let first = self.vertices.len() as u32;
        for corner in corners {
            self.push_vertex(corner, normal, Vec2::ZERO);
        }
        for last in first + 2..self.vertices.len() as u32 {
            self.indices.extend([first, last - 1, last]);
        }
    }

    /// The positions at the three indices of `triangle`.
    pub fn corners(&self, triangle: &[u32]) -> [Vec3; 3] {
        [0, 1, 2].map(|corner| self.vertices[triangle[corner] as usize].position)
    }

    pub fn corners_f64(&self, triangle: &[u32]) -> [DVec3; 3] {
        self.corners(triangle).map(Vec3::as_dvec3)
    }

    /// These vertices, in this order, with no triangles yet.
    pub fn pick(&self, vertices: &[u32]) -> Self {
        fn gather<T: Clone>(from: &[T], indices: &[u32]) -> Vec<T> {
            indices
                .iter()
                .filter_map(|&index| from.get(index as usize).cloned())
                .collect()
        }
        Self {
            vertices: gather(&self.vertices, vertices),
            attributes: gather(&self.attributes, vertices),
            influences: gather(&self.influences, vertices),
            morphs: self.morphs.iter().map(|morph| gather(morph, vertices)).collect(),
            indices: Vec::new(),
        }
    }

    /// Where a vertex lies once any morphs and joints have moved it.
    pub fn posed(&self, vertex: usize, deform: Option<&Deform>) -> Vec3 {
        match deform {
            Some(deform) => deform.apply(self, vertex).position,
            None => self.vertices[vertex].position,
        }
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

    /// A mirrored solid still faces outward.
    pub fn transformed(mut self, matrix: Affine3A) -> Self {
        let normal_matrix = matrix.matrix3.inverse().transpose();
        let determinant = matrix.matrix3.determinant();
        for vertex in &mut self.vertices {
            vertex.position = matrix.transform_point3(vertex.position);
            vertex.normal = (normal_matrix * vertex.normal).normalize_or_zero();
            let tangent = matrix.transform_vector3(Vec3::from_slice(&vertex.tangent));
            let handedness = vertex.tangent[3] * determinant.signum();
            vertex.tangent = tangent.normalize_or_zero().extend(handedness).into();
        }
        if determinant < 0.0 {
            self.indices.reverse();
        }
        self
    }

    /// Gives each triangle its own three vertices.
    pub fn unwelded(&self) -> Self {
        Self {
            indices: (0..self.indices.len() as u32).collect(),
            ..self.pick(&self.indices)
        }
    }

    /// Merges the vertices that are the same in every way, and numbers them in order of first use.
    pub fn welded(&self) -> Self {
        let mut new_indices = HashMap::new();
        let mut kept = Vec::new();
        let mut indices = Vec::with_capacity(self.indices.len());
        for &index in &self.indices {
            let new_index = new_indices.entry(self.weld_key(index as usize)).or_insert_with(|| {
                kept.push(index);
                kept.len() as u32 - 1
            });
            indices.push(*new_index);
        }
        Self {
            indices,
            ..self.pick(&kept)
        }
    }

    fn weld_key(&self, vertex: usize) -> WeldKey<'_> {
        WeldKey {
            vertex: bytes_of(&self.vertices[vertex]),
            attributes: bytes_of(&self.attributes[vertex]),
            influence: self.influences.get(vertex).map(Influence::bytes),
            morphs: self.morphs.iter().map(|morph| bytes_of(&morph[vertex])).collect(),
        }
    }

    /// Whether it is watertight and faces outward, so that its back faces are always hidden from outside.
    pub fn is_solid(&self) -> bool {
        // For each edge, how many more times it is crossed one way than the other.
        let mut edge_balance = HashMap::new();
        let mut signed_volume = 0.0;
        for triangle in self.indices.chunks(3) {
            let [a, b, c] = self.corners_f64(triangle);
            signed_volume += a.dot(b.cross(c));
            for corner in 0..3 {
                let from = triangle[corner];
                let to = triangle[(corner + 1) % 3];
                *edge_balance.entry((from.min(to), from.max(to))).or_insert(0) += from.cmp(&to) as i32;
            }
        }
        signed_volume > 0.0 && edge_balance.values().all(|&balance| balance == 0)
    }

    pub fn with_flat_normals(&self) -> Self {
        let mut flat = self.unwelded();
        for (face, corners) in flat.vertices.chunks_exact_mut(3).enumerate() {
            let normal = face_normal([0, 1, 2].map(|i| corners[i].position));
            for morph in &mut flat.morphs {
                let deltas = &mut morph[3 * face..][..3];
                let morphed_normal = face_normal([0, 1, 2].map(|i| corners[i].position + deltas[i].position));
                for delta in deltas {
                    delta.normal = morphed_normal - normal;
                }
            }
            for corner in corners {
                corner.normal = normal;
            }
        }
        flat.welded()
    }

    /// Bisects edges until none is longer than `max_length`, so that the mesh can bend. An edge is split in the same
    /// places from both sides, so no crack opens. The mesh is rigid.
    pub fn divided(mut self, max_length: f32) -> Self {
        let mut pending: Vec<[u32; 3]> = std::mem::take(&mut self.indices).as_chunks().0.to_vec();
        while let Some(triangle @ [a, b, c]) = pending.pop() {
            let first_edge = |rotated: &[u32; 3]| {
                let [from, to, _] = self.corners(rotated);
                from.distance(to)
            };
            let longest_first = [[a, b, c], [b, c, a], [c, a, b]]
                .into_iter()
                .filter(|rotated| first_edge(rotated) > max_length)
                .max_by(|one, other| first_edge(one).total_cmp(&first_edge(other)));
            let Some([from, to, apex]) = longest_first else {
                self.indices.extend(triangle);
                continue;
            };
            let middle = self.vertices.len() as u32;
            push_midpoint(&mut self.vertices, from, to);
            push_midpoint(&mut self.attributes, from, to);
            pending.extend([[from, middle, apex], [middle, to, apex]]);
        }
        self.welded()
    }
}

/// In f64, where a tiny triangle's cross product does not underflow.
fn face_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    let normal = (b - a).as_dvec3().cross((c - a).as_dvec3());
    normal.normalize_or_zero().as_vec3()
}

/// Adds the mean of two items. `T` consists of `f32`s only.
fn push_midpoint<T: Pod>(items: &mut Vec<T>, one: u32, other: u32) {
    let mut mean = [items[one as usize]];
    let other = [items[other as usize]];
    let other: &[f32] = bytemuck::cast_slice(&other);
    for (value, other) in bytemuck::cast_slice_mut::<T, f32>(&mut mean).iter_mut().zip(other) {
        *value = value.midpoint(*other);
    }
    items.extend(mean);
}
