//! Points and lines as thin solids, so that they are lit, blurred and shadowed like all else.

use glam::{Vec2, Vec3};

use super::{bounds::Bounds, mesh::Triangles};

/// A line's radius, as a share of the mesh's diagonal.
const THICKNESS: f32 = 0.003;

fn diagonal(vertices: &Triangles) -> f32 {
    let length = Bounds::around(vertices.vertices.iter().map(|point| point.position.as_dvec3()))
        .size()
        .length();
    if length.is_normal() { length as f32 } else { 1.0 }
}

/// Each corner is a vertex, and the direction in which a copy of it stands `radius` away.
fn solid(vertices: &Triangles, corners: &[(u32, Vec3)], radius: f32, (stride, faces): (usize, &[u32])) -> Triangles {
    let mut solid = vertices.pick(&corners.iter().map(|(vertex, _)| *vertex).collect::<Vec<u32>>());
    for (point, (_, outward)) in solid.vertices.iter_mut().zip(corners) {
        point.position += *outward * radius;
        point.normal = point.normal.normalize_or(*outward);
    }
    let firsts = (0..corners.len() as u32).step_by(stride);
    solid.indices = firsts
        .flat_map(|first| faces.iter().map(move |corner| first + corner))
        .collect();
    solid
}

/// An octahedron on each. Those of a dense cloud are smaller, and about touch.
pub fn beads(vertices: &Triangles, listed: &[u32]) -> Triangles {
    let axes = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z];
    let corners: Vec<(u32, Vec3)> = listed
        .iter()
        .flat_map(|&vertex| axes.map(|axis| (vertex, axis)))
        .collect();
    let faces = [0, 1, 2, 3, 2, 1, 0, 2, 4, 3, 4, 2, 0, 5, 1, 3, 1, 5, 0, 4, 5, 3, 5, 4];
    let share = (3.0 * THICKNESS).min((listed.len() as f32).sqrt().recip());
    solid(vertices, &corners, diagonal(vertices) * share, (6, &faces))
}

/// A square tube along each.
pub fn tubes(vertices: &Triangles, lines: impl Iterator<Item = [u32; 2]>) -> Triangles {
    let ends = |line: [u32; 2]| {
        let [from, to] = line.map(|vertex| vertices.vertices[vertex as usize].position);
        let along = (to - from).normalize_or(Vec3::Z);
        let across = along.any_orthonormal_vector();
        let ring = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].map(|at| across * at.x + along.cross(across) * at.y);
        line.into_iter()
            .flat_map(move |vertex| ring.map(|outward| (vertex, outward)))
    };
    let corners: Vec<(u32, Vec3)> = lines.flat_map(ends).collect();
    let sides = (0..4).flat_map(|side| {
        [
            side,
            (side + 1) % 4,
            4 + side,
            (side + 1) % 4,
            4 + (side + 1) % 4,
            4 + side,
        ]
    });
    let faces: Vec<u32> = sides.chain([0, 2, 1, 0, 3, 2, 4, 5, 6, 4, 6, 7]).collect();
    solid(vertices, &corners, diagonal(vertices) * THICKNESS, (8, &faces))
}
