//! The built-in shapes, each filling the unit cube about the origin.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Mat4, Vec2, Vec3, vec2};

use super::{deform::Influence, mesh::Triangles};

/// Keeps the silhouette within a quarter of a pixel up to a radius of 800 pixels, as 800 × (1 - cos(π / 128)) is 0.24.
/// Distant shapes are simplified.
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
            Self::Box => add_box(&mut mesh),
            Self::Sphere => revolve(&mut mesh, &sphere_profile(0.0, PI, SEGMENTS / 2)),
            Self::Cylinder => add_cylinder(&mut mesh),
            Self::Cone => add_cone(&mut mesh),
            Self::Capsule => add_capsule(&mut mesh),
        }
        mesh
    }
}

/// Poses the capsule's two caps in the unit cube, so that they are round once it is scaled to `size`.
pub fn capsule_joints(size: Vec3) -> [Mat4; 2] {
    let size = size.max(Vec3::splat(1e-9));
    let cap_scale = (size.x.min(size.z) / size.y).clamp(1e-6, 1.0);
    let cap = |side: f32| {
        let offset = Vec3::Y * side * (1.0 - cap_scale) / 2.0;
        Mat4::from_translation(offset) * Mat4::from_scale(Vec3::new(1.0, cap_scale, 1.0))
    };
    [cap(1.0), cap(-1.0)]
}

/// A point of the curve that `revolve` turns. In both vectors, x is away from the axis and y is up.
#[derive(Clone, Copy)]
struct ProfilePoint {
    position: Vec2,
    normal: Vec2,
}

fn add_square(mesh: &mut Triangles, normal: Vec3, up: Vec3, distance: f32) {
    let first = mesh.vertices.len() as u32;
    let right = up.cross(normal);
    for uv in [vec2(0.0, 0.0), vec2(0.0, 1.0), vec2(1.0, 1.0), vec2(1.0, 0.0)] {
        let position = normal * distance + right * (uv.x - 0.5) + up * (0.5 - uv.y);
        mesh.push_vertex(position, normal, uv);
    }
    mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
}

fn add_box(mesh: &mut Triangles) {
    for side in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
        add_square(mesh, side, Vec3::Y, 0.5);
    }
    add_square(mesh, Vec3::Y, Vec3::NEG_Z, 0.5);
    add_square(mesh, Vec3::NEG_Y, Vec3::Z, 0.5);
}

fn add_cylinder(mesh: &mut Triangles) {
    let wall = [0.5, -0.5].map(|y| ProfilePoint {
        position: vec2(0.5, y),
        normal: Vec2::X,
    });
    revolve(mesh, &wall);
    add_disc(mesh, 1.0);
    add_disc(mesh, -1.0);
}

fn add_cone(mesh: &mut Triangles) {
    // Rings crowd toward the tip, where one long triangle would shade as a facet.
    let wall = [0.0, 0.01, 0.03, 0.1, 0.25, 0.5, 1.0].map(|below_tip| ProfilePoint {
        position: vec2(0.5 * below_tip, 0.5 - below_tip),
        normal: vec2(2.0, 1.0).normalize(),
    });
    revolve(mesh, &wall);
    add_disc(mesh, -1.0);
}

/// `mesh` is empty.
fn add_capsule(mesh: &mut Triangles) {
    let upper = sphere_profile(0.0, FRAC_PI_2, SEGMENTS / 4);
    let lower = sphere_profile(FRAC_PI_2, PI, SEGMENTS / 4);
    revolve(mesh, &[upper, lower].concat());
    let count = mesh.vertices.len();
    for (index, attributes) in mesh.attributes.iter_mut().enumerate() {
        let is_lower = index >= count / 2;
        // A quarter of the texture's height goes to each cap, and half to the tube.
        attributes.uv.y = attributes.uv.y / 2.0 + if is_lower { 0.5 } else { 0.0 };
        mesh.influences.push(Influence::new([(is_lower.into(), 1.0)]));
    }
}

/// The top of the unit cylinder for a `side` of 1, and its bottom for -1.
fn add_disc(mesh: &mut Triangles, side: f32) {
    let first = mesh.vertices.len();
    let radii = if side > 0.0 { [0.0, 0.5] } else { [0.5, 0.0] };
    let profile = radii.map(|radius| ProfilePoint {
        position: vec2(radius, side / 2.0),
        normal: Vec2::Y * side,
    });
    revolve(mesh, &profile);
    for (vertex, attributes) in mesh.vertices.iter().zip(&mut mesh.attributes).skip(first) {
        attributes.uv = vec2(vertex.position.x, vertex.position.z * side) + 0.5;
    }
    *mesh = mesh.welded();
}

/// Part of the sphere's profile, by angle from the top.
fn sphere_profile(from: f32, to: f32, steps: u32) -> Vec<ProfilePoint> {
    let point = |step: u32| {
        let (sin, cos) = sin_cos(from + (to - from) * step as f32 / steps as f32);
        // A pole must lie exactly on the axis.
        let normal = vec2(if sin < 1e-6 { 0.0 } else { sin }, cos);
        ProfilePoint {
            position: normal / 2.0,
            normal,
        }
    };
    (0..=steps).map(point).collect()
}

/// Turns a profile, which runs from the top down, about Y. The middle of a texture faces +Z.
fn revolve(mesh: &mut Triangles, profile: &[ProfilePoint]) {
    let first = mesh.vertices.len() as u32;
    for point in profile {
        let v = texture_v(point);
        for segment in 0..=SEGMENTS {
            let (sin, cos) = sin_cos(TAU * (segment % SEGMENTS) as f32 / SEGMENTS as f32);
            // Adding 0 turns -0 into 0, so that the vertices on the axis can be welded.
            let rotate = |flat: Vec2| Vec3::new(-sin * flat.x, flat.y, -cos * flat.x) + 0.0;
            let uv = vec2(segment as f32 / SEGMENTS as f32, v);
            mesh.push_vertex(rotate(point.position), rotate(point.normal), uv);
        }
    }
    for (ring, pair) in (0..).zip(profile.windows(2)) {
        for segment in 0..SEGMENTS {
            let above = first + ring * (SEGMENTS + 1) + segment;
            let below = above + SEGMENTS + 1;
            // A triangle with two corners on the axis would have no area.
            if pair[1].position.x > 0.0 {
                mesh.indices.extend([above, below, below + 1]);
            }
            if pair[0].position.x > 0.0 {
                mesh.indices.extend([above, below + 1, above + 1]);
            }
        }
    }
}

/// By latitude on the sphere, and by height elsewhere.
fn texture_v(point: &ProfilePoint) -> f32 {
    let is_on_sphere = point.normal == point.position * 2.0;
    if is_on_sphere {
        acos(point.normal.y) / PI
    } else {
        0.5 - point.position.y
    }
}

// `sin_cos` and `acos` are the same on every machine. At all of the shapes' angles they also give the bits that glibc
// does, which the goldens' meshes have: one other bit would change a mesh's digest, and with it the order of draws.
// Each differs from the correctly rounded result at just one of those angles.

fn sin_cos(angle: f32) -> (f32, f32) {
    const ROUNDED_UP_BY_GLIBC: f32 = TAU * 6.0 / 128.0;
    let (sin, cos) = libm::sincosf(angle);
    if angle == ROUNDED_UP_BY_GLIBC {
        (sin.next_up(), cos)
    } else {
        (sin, cos)
    }
}

fn acos(cos: f32) -> f32 {
    /// The cosine of `TAU * 62.0 / 128.0`.
    const ROUNDED_UP_BY_GLIBC: f32 = -0.995_184_7;
    let angle = libm::acos(cos.into()) as f32;
    if cos == ROUNDED_UP_BY_GLIBC {
        angle.next_up()
    } else {
        angle
    }
}

/// Skinned for one size. It is still of unit size, and must be scaled by that.
pub fn rigid_capsule(size: Vec3) -> Triangles {
    let mut triangles = Shape::Capsule.triangles();
    let joints = capsule_joints(size);
    let influences = std::mem::take(&mut triangles.influences);
    for (vertex, influence) in triangles.vertices.iter_mut().zip(influences) {
        *vertex = influence.apply(vertex, &joints);
        vertex.normal = vertex.normal.normalize();
    }
    triangles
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
            for (vertex, influence) in mesh.vertices.iter_mut().zip(&mesh.influences) {
                *vertex = influence.apply(vertex, &capsule_joints(Vec3::new(1.0, 3.0, 1.0)));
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
