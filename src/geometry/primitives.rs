//! The built-in shapes, each filling the unit cube about the origin.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Mat4, Vec2, Vec3, vec2};

use super::{
    deform::Influence,
    mesh::{Triangles, Vertex, VertexAttributes},
};

/// Keeps the outline within a quarter of a pixel up to a radius of 800. Distant shapes are simplified.
const SEGMENTS: u32 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Plane,
    Box,
    Sphere,
    Cylinder,
    Cone,
    /// A sphere whose halves are on two joints, which `capsule_joints` pulls apart.
    Capsule,
}

impl Shape {
    pub fn triangles(self) -> Triangles {
        let mut mesh = Triangles::default();
        match self {
            Self::Plane => add_square(&mut mesh, Vec3::Y, Vec3::NEG_Z, 0.0),
            Self::Box => {
                for side in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
                    add_square(&mut mesh, side, Vec3::Y, 0.5);
                }
                add_square(&mut mesh, Vec3::Y, Vec3::NEG_Z, 0.5);
                add_square(&mut mesh, Vec3::NEG_Y, Vec3::Z, 0.5);
            }
            Self::Sphere => revolve(&mut mesh, &arc(0.0, PI, SEGMENTS / 2)),
            Self::Cylinder => {
                revolve(&mut mesh, &[(vec2(0.5, 0.5), Vec2::X), (vec2(0.5, -0.5), Vec2::X)]);
                add_disc(&mut mesh, 1.0);
                add_disc(&mut mesh, -1.0);
            }
            Self::Cone => {
                // Rings crowd toward the tip, where one long triangle would shade as a facet.
                let ring = |down: f32| (vec2(0.5 * down, 0.5 - down), vec2(2.0, 1.0).normalize());
                revolve(&mut mesh, &[0.0, 0.01, 0.03, 0.1, 0.25, 0.5, 1.0].map(ring));
                add_disc(&mut mesh, -1.0);
            }
            Self::Capsule => {
                revolve(
                    &mut mesh,
                    &[arc(0.0, FRAC_PI_2, SEGMENTS / 4), arc(FRAC_PI_2, PI, SEGMENTS / 4)].concat(),
                );
                let count = mesh.vertices.len();
                for (index, paint) in mesh.attributes.iter_mut().enumerate() {
                    let lower = index >= count / 2;
                    // A quarter of the texture's height goes to each cap, and half to the tube.
                    paint.uv.y = paint.uv.y / 2.0 + if lower { 0.5 } else { 0.0 };
                    mesh.influences.push(Influence::new([(lower.into(), 1.0)]));
                }
            }
        }
        mesh
    }
}

/// Poses the capsule's two caps in the unit cube, so that they are round once it is scaled to `size`.
pub fn capsule_joints(size: Vec3) -> [Mat4; 2] {
    let size = size.max(Vec3::splat(1e-9));
    let caps = (size.x.min(size.z) / size.y).clamp(1e-6, 1.0);
    let cap = |side: f32| {
        Mat4::from_translation(Vec3::Y * side * (1.0 - caps) / 2.0) * Mat4::from_scale(Vec3::new(1.0, caps, 1.0))
    };
    [cap(1.0), cap(-1.0)]
}

fn add_vertex(mesh: &mut Triangles, position: Vec3, normal: Vec3, uv: Vec2) {
    mesh.vertices.push(Vertex {
        position,
        normal,
        tangent: [0.0; 4],
    });
    mesh.attributes.push(VertexAttributes::white(uv));
}

fn add_square(mesh: &mut Triangles, normal: Vec3, up: Vec3, distance: f32) {
    let first = mesh.vertices.len() as u32;
    for uv in [vec2(0.0, 0.0), vec2(0.0, 1.0), vec2(1.0, 1.0), vec2(1.0, 0.0)] {
        add_vertex(
            mesh,
            normal * distance + up.cross(normal) * (uv.x - 0.5) + up * (0.5 - uv.y),
            normal,
            uv,
        );
    }
    mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
}

/// The top of the unit cylinder for a `side` of 1, and its bottom for -1.
fn add_disc(mesh: &mut Triangles, side: f32) {
    let first = mesh.vertices.len();
    let radii = if side > 0.0 { [0.0, 0.5] } else { [0.5, 0.0] };
    revolve(mesh, &radii.map(|radius| (vec2(radius, side / 2.0), Vec2::Y * side)));
    for (point, paint) in mesh.vertices.iter().zip(&mut mesh.attributes).skip(first) {
        paint.uv = vec2(point.position.x, point.position.z * side) + 0.5;
    }
    *mesh = mesh.welded();
}

/// Part of the unit sphere's outline, by angle from the top.
fn arc(from: f32, to: f32, steps: u32) -> Vec<(Vec2, Vec2)> {
    let normal = |step: u32| {
        let (out, up) = (from + (to - from) * step as f32 / steps as f32).sin_cos();
        vec2(if out < 1e-6 { 0.0 } else { out }, up)
    };
    (0..=steps).map(normal).map(|normal| (normal / 2.0, normal)).collect()
}

/// Turns an outline about Y. It runs from the top down, as (radius, height) with its normal.
/// The middle of a texture faces +Z.
fn revolve(mesh: &mut Triangles, outline: &[(Vec2, Vec2)]) {
    let first = mesh.vertices.len() as u32;
    for &(point, normal) in outline {
        let v = if normal == point * 2.0 {
            normal.y.acos() / PI
        } else {
            0.5 - point.y
        };
        for segment in 0..=SEGMENTS {
            let (sin, cos) = (TAU * (segment % SEGMENTS) as f32 / SEGMENTS as f32).sin_cos();
            // Adding 0 turns -0 into 0, so that the vertices on the axis are all one.
            let turn = |flat: Vec2| Vec3::new(-sin * flat.x, flat.y, -cos * flat.x) + 0.0;
            add_vertex(
                mesh,
                turn(point),
                turn(normal),
                vec2(segment as f32 / SEGMENTS as f32, v),
            );
        }
    }
    for (ring, pair) in (0..).zip(outline.windows(2)) {
        for above in (0..SEGMENTS).map(|segment| first + ring * (SEGMENTS + 1) + segment) {
            let below = above + SEGMENTS + 1;
            if pair[1].0.x > 0.0 {
                mesh.indices.extend([above, below, below + 1]);
            }
            if pair[0].0.x > 0.0 {
                mesh.indices.extend([above, below + 1, above + 1]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solids_enclose_their_textbook_volumes_facing_outward() {
        // One wide and three tall: a tube two long, and a sphere.
        let capsule = (PI / 4.0 * 2.0 + PI / 6.0) / 3.0;
        for (shape, expected) in [
            (Shape::Box, 1.0),
            (Shape::Sphere, PI / 6.0),
            (Shape::Cylinder, PI / 4.0),
            (Shape::Cone, PI / 12.0),
            (Shape::Capsule, capsule),
        ] {
            let mut mesh = shape.triangles();
            for (point, influence) in mesh.vertices.iter_mut().zip(&mesh.influences) {
                *point = influence.apply(point, &capsule_joints(Vec3::new(1.0, 3.0, 1.0)));
            }
            let mut volume = 0.0;
            for triangle in mesh.indices.chunks(3) {
                let [a, b, c] = [0, 1, 2].map(|i| mesh.vertices[triangle[i] as usize]);
                volume += a.position.dot(b.position.cross(c.position)) / 6.0;
                assert!(
                    (b.position - a.position).cross(c.position - a.position).dot(a.normal) > 0.0,
                    "{shape:?}"
                );
            }
            assert!((volume / expected - 1.0).abs() < 0.002, "{shape:?}: {volume}");
        }
    }
}
