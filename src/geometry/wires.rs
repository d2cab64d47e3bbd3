//! Points and lines as thin solids, so that they are lit, blurred and shadowed like all else.

use glam::{Vec2, Vec3};

use super::{bounds::Bounds, mesh::Triangles};

/// As shares of the mesh's diagonal.
const LINE_RADIUS: f32 = 0.003;
const MAX_POINT_RADIUS: f32 = 3.0 * LINE_RADIUS;

const OCTAHEDRON_CORNERS: [Vec3; 6] = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z];
const OCTAHEDRON_INDICES: [u32; 24] = [0, 1, 2, 3, 2, 1, 0, 2, 4, 3, 4, 2, 0, 5, 1, 3, 1, 5, 0, 4, 5, 3, 5, 4];

/// A tube has this ring of corners at each end.
const TUBE_RING: [Vec2; 4] = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];
const TUBE_CAP_INDICES: [u32; 12] = [0, 2, 1, 0, 3, 2, 4, 5, 6, 4, 6, 7];

/// A copy of one of the source's vertices, to be pushed out by the solid's radius.
struct Corner {
    vertex: u32,
    outward: Vec3,
}

/// An octahedron on each of `points`. Those of a dense cloud are smaller, and about touch if they sample a surface.
pub fn beads(source: &Triangles, points: &[u32]) -> Triangles {
    let mut corners = Vec::new();
    for &vertex in points {
        corners.extend(OCTAHEDRON_CORNERS.map(|outward| Corner { vertex, outward }));
    }
    let relative_radius = MAX_POINT_RADIUS.min((points.len() as f32).sqrt().recip());
    let radius = diagonal(source) * relative_radius;
    solids(source, &corners, radius, OCTAHEDRON_CORNERS.len(), &OCTAHEDRON_INDICES)
}

/// A square tube along each of `lines`.
pub fn tubes(source: &Triangles, lines: impl Iterator<Item = [u32; 2]>) -> Triangles {
    let mut corners = Vec::new();
    for line in lines {
        let [from, to] = line.map(|vertex| source.vertices[vertex as usize].position);
        let along = (to - from).normalize_or(Vec3::Z);
        let across = along.any_orthonormal_vector();
        let ring = TUBE_RING.map(|corner| across * corner.x + along.cross(across) * corner.y);
        for vertex in line {
            corners.extend(ring.map(|outward| Corner { vertex, outward }));
        }
    }
    let mut indices = Vec::new();
    for side in 0..4 {
        let next = (side + 1) % 4;
        indices.extend([side, next, 4 + side, next, 4 + next, 4 + side]);
    }
    indices.extend(TUBE_CAP_INDICES);
    solids(
        source,
        &corners,
        diagonal(source) * LINE_RADIUS,
        2 * TUBE_RING.len(),
        &indices,
    )
}

/// One solid for each run of `corners_per_solid`, whose corners `indices` joins.
fn solids(source: &Triangles, corners: &[Corner], radius: f32, corners_per_solid: usize, indices: &[u32]) -> Triangles {
    let copied: Vec<u32> = corners.iter().map(|corner| corner.vertex).collect();
    let mut mesh = source.pick(&copied);
    for (vertex, corner) in mesh.vertices.iter_mut().zip(corners) {
        vertex.position += corner.outward * radius;
        vertex.normal = vertex.normal.normalize_or(corner.outward);
    }
    for first in (0..corners.len() as u32).step_by(corners_per_solid) {
        mesh.indices.extend(indices.iter().map(|index| first + index));
    }
    mesh
}

/// Of the bounding box, or 1 if that has no size.
fn diagonal(mesh: &Triangles) -> f32 {
    let bounds = Bounds::around(mesh.vertices.iter().map(|vertex| vertex.position.as_dvec3()));
    let length = bounds.size().length();
    if length.is_normal() { length as f32 } else { 1.0 }
}
