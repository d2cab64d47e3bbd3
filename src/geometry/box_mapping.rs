//! Texture coordinates in metres, for meshes of unit size that are to be scaled.

use std::f32::consts::PI;

use glam::{Affine3A, Vec2, Vec3, vec2};

use super::{mesh::Triangles, primitives::Shape};

/// A box with rounded edges, which fills the unit cube and has them round once it is scaled to `size`. Each face has
/// all of a texture, as a plain box's has.
pub fn bevelled_box(size: Vec3, radius: f32) -> Triangles {
    let size = size.max(Vec3::splat(1e-3));
    let mut triangles = Triangles::default();
    triangles.add_box((-size / 2.0).into(), (size / 2.0).into(), radius);
    let mut triangles = triangles.transformed(Affine3A::from_scale(size.recip()));
    // Each face is a sheet of its own, with as many vertices as the others.
    let per_face = triangles.vertices.len() / 6;
    for (index, (vertex, attributes)) in triangles.vertices.iter().zip(&mut triangles.attributes).enumerate() {
        let face = index / per_face;
        let facing = Vec3::AXES[face / 2] * if face % 2 == 1 { 1.0 } else { -1.0 };
        attributes.uv = on_face(vertex.position, facing) + 0.5;
    }
    triangles
}

/// A round shape is unrolled, and all else is projected along the axis that each triangle faces most.
pub fn in_metres(triangles: &Triangles, shape: Option<Shape>, size: Vec3) -> Triangles {
    let girth = PI * size.x.midpoint(size.z);
    let unrolled = match shape {
        Some(Shape::Sphere) => Some(vec2(girth, PI * size.y / 2.0)),
        Some(Shape::Cylinder | Shape::Cone | Shape::Capsule) => Some(vec2(girth, size.y)),
        _ => None,
    };
    let has_ends = matches!(shape, Some(Shape::Cylinder | Shape::Cone));
    let mut mapped = triangles.unwelded();
    let corners = mapped.vertices.chunks(3).zip(mapped.attributes.chunks_mut(3));
    for (vertices, attributes) in corners {
        let [a, b, c] = [0, 1, 2].map(|corner| vertices[corner].position * size);
        let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
        let axis = normal.abs().max_position();
        let facing = Vec3::AXES[axis] * normal[axis].signum();
        let is_end = has_ends && normal.y.abs() > 0.9999;
        for (vertex, attributes) in vertices.iter().zip(attributes) {
            attributes.uv = match unrolled {
                Some(extent) if !is_end => attributes.uv * extent,
                _ => on_face(vertex.position * size, facing),
            };
        }
    }
    mapped.welded()
}

/// Right and down, for one who looks at a face with +Y up or, on the top, with north up.
fn on_face(position: Vec3, facing: Vec3) -> Vec2 {
    let up = if facing.y == 0.0 {
        Vec3::Y
    } else {
        Vec3::NEG_Z * facing.y
    };
    vec2(position.dot(up.cross(facing)), -position.dot(up))
}
