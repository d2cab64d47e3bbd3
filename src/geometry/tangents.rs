//! Tangents by MikkTSpace, which is what normal maps are baked against.

use super::mesh::Triangles;

/// Along the first set of texture coordinates, or the second.
pub fn with_tangents(triangles: &Triangles, uses_second_uv: bool) -> Triangles {
    let mut corners = Corners {
        mesh: triangles.unwelded(),
        uses_second_uv,
    };
    // Its error type has no values.
    let _ = bevy_mikktspace::generate_tangents(&mut corners);
    corners.mesh.welded()
}

struct Corners {
    /// Unwelded, so that each corner of each face can take its own tangent.
    mesh: Triangles,
    uses_second_uv: bool,
}

impl bevy_mikktspace::Geometry for Corners {
    fn num_faces(&self) -> usize {
        self.mesh.vertices.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.mesh.vertices[3 * face + corner].position.into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.mesh.vertices[3 * face + corner].normal.into()
    }

    /// A normal map's green points up the picture, and our v runs down it.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let attributes = self.mesh.attributes[3 * face + corner];
        let uv = if self.uses_second_uv {
            attributes.second_uv
        } else {
            attributes.uv
        };
        [uv.x, 1.0 - uv.y]
    }

    fn set_tangent(&mut self, space: Option<bevy_mikktspace::TangentSpace>, face: usize, corner: usize) {
        self.mesh.vertices[3 * face + corner].tangent = space.unwrap_or_default().tangent_encoded();
    }
}
