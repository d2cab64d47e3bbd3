//! Faces of any shape over shared points, as FBX, USD and solvers give them.

use std::{collections::BTreeMap, hash::Hash};

use bytemuck::bytes_of;
use glam::{Vec2, Vec3};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{
    cells::Cells,
    deform::Influence,
    mesh::{Triangles, Vertex, VertexAttributes},
    normals,
};

#[derive(Clone, Debug, Default)]
pub struct PolygonMesh {
    pub positions: Vec<Vec3>,
    pub faces: Cells,
    /// Each of these two is empty, or has one for each corner. With no normals, its faces are flat.
    pub normals: Vec<Vec3>,
    pub attributes: Vec<VertexAttributes>,
    /// Empty, or one for each face.
    pub materials: Vec<u32>,
    /// Empty, or one for each point.
    pub influences: Vec<Influence>,
    /// What each morph target adds to each point.
    pub morphs: Vec<Vec<Vec3>>,
}

/// Some items, told apart by their values.
pub struct Classes {
    /// The class of each item.
    pub of_items: Vec<u32>,
    /// The first item of each class.
    pub firsts: Vec<u32>,
}

impl Classes {
    pub fn of<Key: Eq + Hash>(keys: impl Iterator<Item = Key>) -> Self {
        let mut seen = IndexSet::with_hasher(FxBuildHasher);
        let mut firsts = Vec::new();
        let classify = |(key, item): (Key, u32)| {
            let (class, is_new) = seen.insert_full(key);
            if is_new {
                firsts.push(item);
            }
            class as u32
        };
        let of_items = keys.zip(0..).map(classify).collect();
        Self { of_items, firsts }
    }
}

impl PolygonMesh {
    /// By material. One whose faces have no area is left out.
    pub fn triangulate(mut self) -> BTreeMap<u32, Triangles> {
        if self.normals.is_empty() {
            self.normals = normals::smoothed(&self.positions, &self.faces, 0.0);
        }
        let corners = &self.faces.corners;
        let smooth_groups = Classes::of(corners.iter().zip(self.normals.iter().map(bytes_of)));
        let attributes_at = |corner: usize| self.attributes.get(corner).map(bytes_of);
        let vertices =
            Classes::of((0..corners.len()).map(|corner| (smooth_groups.of_items[corner], attributes_at(corner))));
        let all = self.vertices(&vertices.firsts, &smooth_groups);

        let mut by_material: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
        let mut triangulator = earcut::Earcut::new();
        for face in 0..self.faces.len() {
            let material = self.materials.get(face).copied().unwrap_or(0);
            let indices = by_material.entry(material).or_default();
            let first = indices.len();
            triangulate_face(&self.positions, self.faces.points(face), &mut triangulator, indices);
            let of_face = &vertices.of_items[self.faces.range(face)];
            for index in &mut indices[first..] {
                *index = of_face[*index as usize];
            }
        }
        by_material.retain(|_, indices| !indices.is_empty());
        let keep_used = |(material, indices): (u32, Vec<u32>)| {
            let used = Classes::of(indices.iter());
            let kept: Vec<u32> = used.firsts.iter().map(|&first| indices[first as usize]).collect();
            let triangles = Triangles {
                indices: used.of_items,
                ..all.pick(&kept)
            };
            (material, triangles)
        };
        by_material.into_iter().map(keep_used).collect()
    }

    /// One at each of `corners`, with no triangles.
    fn vertices(&self, corners: &[u32], smooth_groups: &Classes) -> Triangles {
        let point_at = |corner: u32| self.faces.corners[corner as usize] as usize;
        let mut all = Triangles::default();
        for &corner in corners {
            all.vertices.push(Vertex {
                position: self.positions[point_at(corner)],
                normal: self.normals[corner as usize].normalize_or_zero(),
                ..Vertex::default()
            });
            let attributes = self.attributes.get(corner as usize).copied();
            all.attributes
                .push(attributes.unwrap_or(VertexAttributes::white(Vec2::ZERO)));
            all.influences.extend(self.influences.get(point_at(corner)).cloned());
        }
        if self.morphs.is_empty() {
            return all;
        }
        // A morph turns the file's normals by as much as it turns those of the faces.
        let at_rest = self.group_normals(&self.positions, smooth_groups);
        for offsets in &self.morphs {
            let moved: Vec<Vec3> = self.positions.iter().zip(offsets).map(|(at, by)| at + by).collect();
            let morphed = self.group_normals(&moved, smooth_groups);
            let delta = |&corner: &u32| {
                let group = smooth_groups.of_items[corner as usize] as usize;
                Vertex {
                    position: offsets[point_at(corner)],
                    normal: morphed[group] - at_rest[group],
                    ..Vertex::default()
                }
            };
            all.morphs.push(corners.iter().map(delta).collect());
        }
        all
    }

    fn group_normals(&self, positions: &[Vec3], groups: &Classes) -> Vec<Vec3> {
        let mut sums = vec![Vec3::ZERO; groups.firsts.len()];
        for (weighted, &group) in normals::weighted_by_angle(positions, &self.faces)
            .iter()
            .zip(&groups.of_items)
        {
            sums[group as usize] += weighted;
        }
        sums.into_iter().map(Vec3::normalize_or_zero).collect()
    }
}

/// Adds the face's triangles to `indices`, as the numbers of its own corners.
fn triangulate_face(positions: &[Vec3], face: &[u32], triangulator: &mut earcut::Earcut<f64>, indices: &mut Vec<u32>) {
    let count = face.len() as u32;
    if count <= 3 {
        indices.extend((0..3).filter(|_| count == 3));
        return;
    }
    let normal = normals::face_normal(positions, face).as_dvec3();
    let at = |corner: u32| (positions[face[corner as usize] as usize] - positions[face[0] as usize]).as_dvec3();
    let is_reversed = |[a, b, c]: [u32; 3]| (at(b) - at(a)).cross(at(c) - at(a)).dot(normal) < 0.0;
    let fan = (2..count).map(|last| [0, last - 1, last]);
    if !fan.clone().any(is_reversed) {
        indices.extend(fan.flatten());
        return;
    }
    if count == 4 {
        // Its other diagonal. Ear clipping would leave a hole in one that crosses itself.
        indices.extend([1, 2, 3, 1, 3, 0]);
        return;
    }
    let (across, up) = normal.any_orthonormal_pair();
    let in_plane = (0..count).map(|corner| [at(corner).dot(across), at(corner).dot(up)]);
    let mut ears: Vec<u32> = Vec::new();
    triangulator.earcut(in_plane, &[], &mut ears);
    // Ear clipping does not keep the outline's winding.
    for &[a, b, c] in ears.as_chunks().0 {
        indices.extend(if is_reversed([a, b, c]) { [a, c, b] } else { [a, b, c] });
    }
}
