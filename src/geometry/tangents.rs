//! Tangents by MikkTSpace, which is what normal maps are baked against.

use super::mesh::Triangles;

/// Along the first set of texture coordinates, or the second.
pub fn with_tangents(triangles: &Triangles, is_second: bool) -> Triangles {
    let mut corners = Corners(triangles.unwelded(), is_second);
    // Its error type has no values.
    let _ = bevy_mikktspace::generate_tangents(&mut corners);
    corners.0.welded()
}

struct Corners(Triangles, bool);

impl bevy_mikktspace::Geometry for Corners {
    fn num_faces(&self) -> usize {
        self.0.vertices.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.0.vertices[3 * face + corner].position.into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.0.vertices[3 * face + corner].normal.into()
    }

    /// A normal map's green points up the picture, and our v runs down it.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let paint = self.0.attributes[3 * face + corner];
        let uv = if self.1 { paint.second_uv } else { paint.uv };
        [uv.x, 1.0 - uv.y]
    }

    fn set_tangent(&mut self, space: Option<bevy_mikktspace::TangentSpace>, face: usize, corner: usize) {
        self.0.vertices[3 * face + corner].tangent = space.unwrap_or_default().tangent_encoded();
    }
}
