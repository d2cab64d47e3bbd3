//! Triangulates faces of any shape, whose corners may lack normals, as OBJ and COLLADA give them.

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use crate::geometry::{
    deform::Influence,
    mesh::{Triangles, Vertex, VertexAttributes},
    wires,
};

/// The smoothing group of a face that shares its normals with no other.
pub const FLAT: u32 = 0;

/// Farther out, single precision would lose a tenth of a millimetre, as it does metres in map coordinates.
const MAX_DISTANCE_FROM_ORIGIN: f64 = 2048.0;

/// What to measure a mesh's positions from, given any one of them.
pub fn origin_near(position: DVec3) -> DVec3 {
    if position.length() > MAX_DISTANCE_FROM_ORIGIN {
        position.round()
    } else {
        DVec3::ZERO
    }
}

#[derive(Clone)]
pub struct Corner {
    /// Of its position in the file. Corners with the same index can share a smooth normal.
    pub position_index: usize,
    pub position: Vec3,
    pub normal: Option<Vec3>,
    pub attributes: VertexAttributes,
    pub influence: Option<Influence>,
}

/// The faces, lines and points of one material.
#[derive(Default)]
pub struct Polygons {
    faces: Triangles,
    /// `lines` and `points` index these.
    wire_vertices: Triangles,
    lines: Vec<[u32; 2]>,
    points: Vec<u32>,
    smooth_vertices: Vec<SmoothVertex>,
    normal_sums: FxHashMap<SmoothingKey, Vec3>,
    triangulator: earcut::Earcut<f64>,
}

/// Corners with the same key take the mean of their faces' normals.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SmoothingKey {
    position_index: usize,
    group: u32,
}

struct SmoothVertex {
    index: usize,
    key: SmoothingKey,
}

impl Polygons {
    /// `rings` has the outline, and then any holes.
    pub fn add_face(&mut self, rings: &[&[Corner]], smoothing_group: u32) {
        let Some(&outline) = rings.first() else { return };
        if outline.len() < 3 {
            self.add_line(outline);
            return;
        }
        let Some(normal) = face_normal(outline) else { return };
        let first_vertex = self.faces.vertices.len() as u32;
        for corner in rings.iter().copied().flatten() {
            self.add_face_corner(corner, normal.as_vec3(), smoothing_group);
        }
        if self.faces.vertices.len() as u32 == first_vertex + 3 {
            self.faces.indices.extend(first_vertex..first_vertex + 3);
        } else {
            self.triangulate(rings, normal, first_vertex);
        }
    }

    /// One corner alone is a point.
    pub fn add_line(&mut self, corners: &[Corner]) {
        let indices: Vec<u32> = corners
            .iter()
            .map(|corner| push_corner(&mut self.wire_vertices, corner, Vec3::ZERO))
            .collect();
        if let [point] = indices[..] {
            self.points.push(point);
        }
        self.lines.extend(indices.windows(2).map(|ends| [ends[0], ends[1]]));
    }

    /// `None` if nothing would show.
    pub fn finish(mut self) -> Option<Triangles> {
        for vertex in self.smooth_vertices {
            let normal = &mut self.faces.vertices[vertex.index].normal;
            *normal = self.normal_sums[&vertex.key].normalize_or(*normal);
        }
        self.faces
            .append(wires::tubes(&self.wire_vertices, self.lines.into_iter()));
        self.faces.append(wires::beads(&self.wire_vertices, &self.points));
        (!self.faces.indices.is_empty()).then(|| self.faces.welded())
    }

    fn add_face_corner(&mut self, corner: &Corner, face_normal: Vec3, smoothing_group: u32) {
        let index = push_corner(&mut self.faces, corner, face_normal) as usize;
        if smoothing_group != FLAT && corner.normal.is_none() {
            let key = SmoothingKey {
                position_index: corner.position_index,
                group: smoothing_group,
            };
            self.smooth_vertices.push(SmoothVertex { index, key });
            *self.normal_sums.entry(key).or_default() += face_normal;
        }
    }

    /// By ear clipping, in the face's plane. Its corners are already vertices, from `first_vertex` on.
    fn triangulate(&mut self, rings: &[&[Corner]], normal: DVec3, first_vertex: u32) {
        let (across, up) = normal.any_orthonormal_pair();
        let in_plane = rings.iter().copied().flatten().map(|corner| {
            let offset = (corner.position - rings[0][0].position).as_dvec3();
            [offset.dot(across), offset.dot(up)]
        });
        let mut hole_starts = Vec::new();
        let mut corner_count = 0;
        for ring in &rings[..rings.len() - 1] {
            corner_count += ring.len() as u32;
            hole_starts.push(corner_count);
        }
        let mut indices: Vec<u32> = Vec::new();
        self.triangulator.earcut(in_plane, &hole_starts, &mut indices);

        // Ear clipping does not keep the outline's winding.
        for triangle in indices.as_chunks().0 {
            let [a, b, c] = triangle.map(|corner| first_vertex + corner);
            let position = |vertex: u32| self.faces.vertices[vertex as usize].position.as_dvec3();
            let is_reversed = (position(b) - position(a)).cross(position(c) - position(a)).dot(normal) < 0.0;
            self.faces
                .indices
                .extend(if is_reversed { [a, c, b] } else { [a, b, c] });
        }
    }
}

/// From the summed areas of a fan, which is right for a concave outline too. `None` if it has no area.
fn face_normal(outline: &[Corner]) -> Option<DVec3> {
    let from_first = |corner: &Corner| (corner.position - outline[0].position).as_dvec3();
    let area: DVec3 = outline
        .windows(2)
        .map(|side| from_first(&side[0]).cross(from_first(&side[1])))
        .sum();
    area.try_normalize()
}

/// Returns the new vertex's index.
fn push_corner(triangles: &mut Triangles, corner: &Corner, default_normal: Vec3) -> u32 {
    triangles.vertices.push(Vertex {
        position: corner.position,
        normal: corner.normal.and_then(Vec3::try_normalize).unwrap_or(default_normal),
        ..Vertex::default()
    });
    triangles.attributes.push(corner.attributes);
    triangles.influences.extend(corner.influence.clone());
    triangles.vertices.len() as u32 - 1
}
