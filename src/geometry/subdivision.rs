//! Catmull-Clark subdivision, with the semi-sharp creases of DeRose, Kass and Truong (1998).

use std::{
    collections::BTreeMap,
    ops::{Add, Mul},
};

use bytemuck::bytes_of;
use glam::{Vec2, Vec3, Vec4};

use super::{
    cells::Cells,
    deform::Influence,
    mesh::VertexAttributes,
    normals,
    polygon_mesh::{Classes, PolygonMesh},
};

/// As in OpenSubdiv, a sharpness of this much never wears off.
pub const INFINITELY_SHARP: f32 = 10.0;

const MAX_JOINTS_PER_POINT: usize = 8;

/// For how many levels each edge or point stays sharp.
#[derive(Default)]
pub struct Creases {
    /// By its two points, the lower first.
    pub edges: BTreeMap<[u32; 2], f32>,
    pub corners: BTreeMap<u32, f32>,
}

impl Creases {
    pub fn sharpen(&mut self, from: u32, to: u32, sharpness: f32) {
        self.edges.insert(ordered(from, to), sharpness);
    }
}

fn ordered(from: u32, to: u32) -> [u32; 2] {
    [from.min(to), from.max(to)]
}

/// Every face must have three corners or more. The result has normals of its own.
pub fn subdivide(mut mesh: PolygonMesh, mut creases: Creases, levels: u32) -> PolygonMesh {
    for _ in 0..levels {
        let level = Level::new(&mesh.faces, mesh.positions.len(), &creases, Boundary::Curved);
        let material_of = |face: usize| mesh.materials.get(face).copied();
        mesh = PolygonMesh {
            positions: level.mix(&mesh.positions),
            normals: Vec::new(),
            attributes: subdivide_attributes(&mesh, &creases),
            materials: mesh.faces.owners().filter_map(material_of).collect(),
            influences: level.mix_influences(&mesh.influences),
            morphs: mesh.morphs.iter().map(|offsets| level.mix(offsets)).collect(),
            faces: level.faces,
        };
        creases = level.creases;
    }
    mesh.normals = creased_normals(&mesh, &creases);
    mesh
}

/// Texture coordinates are a mesh of their own, which is open along their seams.
fn subdivide_attributes(mesh: &PolygonMesh, creases: &Creases) -> Vec<VertexAttributes> {
    if mesh.attributes.is_empty() {
        return Vec::new();
    }
    let distinct = Classes::of(mesh.faces.corners.iter().zip(mesh.attributes.iter().map(bytes_of)));
    let faces = mesh.faces.with_corners(distinct.of_items);
    let mut own_creases = Creases::default();
    for ([from, to], [own_from, own_to]) in sides(&mesh.faces).zip(sides(&faces)) {
        if let Some(&sharpness) = creases.edges.get(&ordered(from, to)) {
            own_creases.sharpen(own_from, own_to, sharpness);
        }
    }
    let level = Level::new(&faces, distinct.firsts.len(), &own_creases, Boundary::Straight);
    let mixed = |part: fn(&VertexAttributes) -> Vec4| {
        let values = distinct
            .firsts
            .iter()
            .map(|&first| part(&mesh.attributes[first as usize]));
        level.mix(&values.collect::<Vec<Vec4>>())
    };
    let uvs = mixed(|each| Vec4::from((each.uv, each.second_uv)));
    // Counted from white, which then stays exact.
    let shades = mixed(|each| Vec4::ONE - Vec4::from(each.color));
    let at = |&point: &u32| {
        let [u, v, second_u, second_v] = uvs[point as usize].into();
        VertexAttributes {
            uv: Vec2::new(u, v),
            second_uv: Vec2::new(second_u, second_v),
            color: (Vec4::ONE - shades[point as usize]).into(),
        }
    };
    level.faces.corners.iter().map(at).collect()
}

/// Smooth, but at the points of edges that are still sharp.
fn creased_normals(mesh: &PolygonMesh, creases: &Creases) -> Vec<Vec3> {
    const CREASE_DEGREES: f32 = 30.0;
    let mut all = normals::smoothed(&mesh.positions, &mesh.faces, 180.0);
    if creases.edges.is_empty() {
        return all;
    }
    let mut is_creased = vec![false; mesh.positions.len()];
    for &point in creases.edges.keys().flatten() {
        is_creased[point as usize] = true;
    }
    let split = normals::smoothed(&mesh.positions, &mesh.faces, CREASE_DEGREES);
    for (corner, &point) in mesh.faces.corners.iter().enumerate() {
        if is_creased[point as usize] {
            all[corner] = split[corner];
        }
    }
    all
}

/// From each corner to the next.
fn sides(faces: &Cells) -> impl Iterator<Item = [u32; 2]> {
    let next = |face: &[u32], corner: usize| face[(corner + 1) % face.len()];
    faces
        .iter()
        .flat_map(move |face| (0..face.len()).map(move |corner| [face[corner], next(face, corner)]))
}

#[derive(Clone, Copy, PartialEq)]
enum Boundary {
    Curved,
    Straight,
}

struct Edge {
    points: [u32; 2],
    faces: Vec<usize>,
    sharpness: f32,
}

/// One level. Its points are the old ones, then one for each edge, then one for each face.
#[derive(Default)]
struct Level {
    faces: Cells,
    creases: Creases,
    /// The old points that each new one is a mean of, and their weights.
    stencils: Cells,
    weights: Vec<f32>,
}

/// Old points with their weights.
#[derive(Default)]
struct Stencil(Vec<(u32, f32)>);

impl Stencil {
    /// The mean of some points, with this weight.
    fn add(&mut self, points: &[u32], weight: f32) {
        if weight != 0.0 {
            let each = weight / points.len() as f32;
            self.0.extend(points.iter().map(|&point| (point, each)));
        }
    }
}

impl Level {
    fn new(faces: &Cells, point_count: usize, creases: &Creases, boundary: Boundary) -> Self {
        let all_sides: Vec<[u32; 2]> = sides(faces).map(|[from, to]| ordered(from, to)).collect();
        let of_sides = Classes::of(all_sides.iter());
        let edges = edges(faces, &all_sides, &of_sides, creases);
        let ends: Vec<u32> = edges.iter().flat_map(|edge| edge.points).collect();
        let ends_at_points = Cells::inverse_of(&ends, point_count);

        let mut level = Self::default();
        for (ends, point) in ends_at_points.iter().zip(0..) {
            let around: Vec<&Edge> = ends.iter().map(|&end| &edges[end as usize / 2]).collect();
            let is_on_boundary = around.iter().any(|edge| edge.faces.len() != 2);
            let is_pinned = around.len() <= 2 || boundary == Boundary::Straight;
            let mut sharpness = creases.corners.get(&point).copied().unwrap_or(0.0);
            level.creases.corners.extend(worn(sharpness).map(|left| (point, left)));
            if is_on_boundary && is_pinned || around.is_empty() {
                sharpness = INFINITELY_SHARP;
            }
            level.push(vertex_stencil(point, &around, sharpness, faces));
        }
        for (edge, middle) in edges.iter().zip(point_count as u32..) {
            level.push(edge_stencil(edge, faces));
            if let Some(left) = worn(edge.sharpness).filter(|_| edge.faces.len() == 2) {
                edge.points
                    .into_iter()
                    .for_each(|end| level.creases.sharpen(end, middle, left));
            }
        }
        for (face, centre) in (0..faces.len()).zip((point_count + edges.len()) as u32..) {
            let points = faces.points(face);
            let mut stencil = Stencil::default();
            stencil.add(points, 1.0);
            level.push(stencil);
            let middle = |side: usize| point_count as u32 + of_sides.of_items[faces.range(face)][side % points.len()];
            for (corner, &point) in points.iter().enumerate() {
                level
                    .faces
                    .push([point, middle(corner), centre, middle(corner + points.len() - 1)]);
            }
        }
        level
    }

    fn push(&mut self, Stencil(terms): Stencil) {
        self.stencils.push(terms.iter().map(|&(point, _)| point));
        self.weights.extend(terms.iter().map(|&(_, weight)| weight));
    }

    fn terms(&self, point: usize) -> impl Iterator<Item = (usize, f32)> {
        let terms = self.stencils.range(point);
        terms.map(|term| (self.stencils.corners[term] as usize, self.weights[term]))
    }

    fn mix<T: Copy + Default + Add<Output = T> + Mul<f32, Output = T>>(&self, values: &[T]) -> Vec<T> {
        let add = |sum: T, (point, weight): (usize, f32)| sum + values[point] * weight;
        (0..self.stencils.len())
            .map(|point| self.terms(point).fold(T::default(), add))
            .collect()
    }

    fn mix_influences(&self, influences: &[Influence]) -> Vec<Influence> {
        if influences.is_empty() {
            return Vec::new();
        }
        let mix = |point: usize| {
            let mut by_joint: BTreeMap<u32, f32> = BTreeMap::new();
            let mut dual_quaternion_share = 0.0;
            for (old, share) in self.terms(point) {
                dual_quaternion_share += share * influences[old].dual_quaternion_share;
                for (joint, weight) in influences[old].weighted_joints() {
                    *by_joint.entry(joint as u32).or_default() += share * weight;
                }
            }
            let mut strongest: Vec<(u32, f32)> = by_joint.into_iter().collect();
            strongest.sort_by(|a, b| b.1.total_cmp(&a.1));
            strongest.truncate(MAX_JOINTS_PER_POINT);
            Influence::new(strongest).with_dual_quaternions(dual_quaternion_share)
        };
        (0..self.stencils.len()).map(mix).collect()
    }
}

/// What is left of a sharpness a level later.
fn worn(sharpness: f32) -> Option<f32> {
    let left = sharpness - f32::from(sharpness < INFINITELY_SHARP);
    (left > 0.0).then_some(left)
}

/// One that does not lie between two faces is sharp.
fn edges(faces: &Cells, sides: &[[u32; 2]], of_sides: &Classes, creases: &Creases) -> Vec<Edge> {
    let owners: Vec<usize> = faces.owners().collect();
    let sides_of_edges = Cells::inverse_of(&of_sides.of_items, of_sides.firsts.len());
    let edge = |own_sides: &[u32]| {
        let points = sides[own_sides[0] as usize];
        let sharpness = match own_sides.len() {
            2 => creases.edges.get(&points).copied().unwrap_or(0.0),
            _ => INFINITELY_SHARP,
        };
        Edge {
            points,
            faces: own_sides.iter().map(|&side| owners[side as usize]).collect(),
            sharpness,
        }
    };
    sides_of_edges.iter().map(edge).collect()
}

fn edge_stencil(edge: &Edge, faces: &Cells) -> Stencil {
    let smooth = 1.0 - edge.sharpness.clamp(0.0, 1.0);
    let mut stencil = Stencil::default();
    stencil.add(&edge.points, 1.0 - smooth / 2.0);
    for &face in &edge.faces {
        stencil.add(faces.points(face), smooth / 4.0);
    }
    stencil
}

/// A point on two sharp edges follows their curve, and one on more stays put.
fn vertex_stencil(point: u32, around: &[&Edge], own_sharpness: f32, faces: &Cells) -> Stencil {
    let mut sharpest = around.to_vec();
    sharpest.sort_by(|a, b| b.sharpness.total_cmp(&a.sharpness));
    let sharpness_of = |rank: usize| sharpest.get(rank).map_or(0.0, |edge| edge.sharpness);
    let corner = own_sharpness.max(sharpness_of(2)).clamp(0.0, 1.0);
    let crease = (sharpness_of(1).min(1.0) - corner).max(0.0);
    let smooth = 1.0 - corner - crease;

    let mut stencil = Stencil::default();
    stencil.add(&[point], corner + crease / 2.0);
    for edge in sharpest.iter().take(2) {
        stencil.add(&edge.points, crease / 4.0);
    }
    if smooth > 0.0 {
        // (Q + 2R + (n - 3)S) / n, in which each face is met along two edges.
        let valence = around.len() as f32;
        stencil.add(&[point], smooth * (valence - 3.0) / valence);
        for edge in around {
            stencil.add(&edge.points, smooth * 2.0 / valence.powi(2));
            for &face in &edge.faces {
                stencil.add(faces.points(face), smooth / 2.0 / valence.powi(2));
            }
        }
    }
    stencil
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cube() -> PolygonMesh {
        let corner = |index: u32| Vec3::from([1, 2, 4].map(|bit| if index & bit == 0 { -1.0 } else { 1.0 }));
        let mut mesh = PolygonMesh {
            positions: (0..8).map(corner).collect(),
            ..PolygonMesh::default()
        };
        for face in [
            [0, 2, 3, 1],
            [4, 5, 7, 6],
            [0, 1, 5, 4],
            [2, 6, 7, 3],
            [0, 4, 6, 2],
            [1, 3, 7, 5],
        ] {
            mesh.faces.push(face);
        }
        mesh
    }

    #[test]
    fn a_cube_shrinks_as_catmull_and_clark_say() {
        let once = subdivide(cube(), Creases::default(), 1);
        assert_eq!(once.faces.len(), 24);
        assert!(once.positions[7].abs_diff_eq(Vec3::splat(5.0 / 9.0), 1e-6));
        assert!((once.positions[8].abs().element_sum() - 1.5).abs() < 1e-6);
        // Its corners' limit is halfway in.
        let fine = subdivide(cube(), Creases::default(), 5);
        assert!(fine.positions[7].abs_diff_eq(Vec3::splat(0.5), 1e-3));
        assert!(fine.triangulate()[&0].is_solid());
    }

    #[test]
    fn creases_keep_a_cube_for_as_many_levels_as_they_are_sharp() {
        let corner_after = |sharpness: f32, levels: u32| {
            let mut creases = Creases::default();
            sides(&cube().faces).for_each(|[from, to]| creases.sharpen(from, to, sharpness));
            subdivide(cube(), creases, levels).positions[7].x
        };
        assert_eq!(corner_after(2.0, 2), 1.0);
        assert!(corner_after(2.0, 3) < 0.99);
        assert_eq!(corner_after(INFINITELY_SHARP, 4), 1.0);
        assert!((corner_after(0.5, 1) - 7.0 / 9.0).abs() < 1e-6);
    }
}
