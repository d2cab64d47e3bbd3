//! What plants are built from. Their shades are vertex colours.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use crate::{anim::noise::mixed, geometry::mesh::Triangles};

/// A stream of seeded random numbers.
pub struct Random(u64);

impl Random {
    pub fn new(keys: [u64; 3]) -> Self {
        Self(keys.into_iter().fold(0, |state, key| mixed(state ^ key)))
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        self.0 = mixed(self.0);
        low + (high - low) * (self.0 >> 40) as f32 / (1 << 24) as f32
    }

    /// Even over the sphere.
    pub fn direction(&mut self) -> Vec3 {
        let rise = self.between(-1.0, 1.0);
        level(self.between(0.0, TAU)) * (1.0 - rise * rise).sqrt() + Vec3::Y * rise
    }
}

/// The level direction at an angle.
pub fn level(angle: f32) -> Vec3 {
    let Vec2 { x, y } = Vec2::from_angle(angle);
    Vec3::new(x, 0.0, y)
}

#[derive(Clone, Copy)]
pub struct Corner {
    pub position: Vec3,
    pub normal: Vec3,
    pub shade: Vec3,
}

pub fn push_corner(mesh: &mut Triangles, corner: Corner) -> u32 {
    mesh.push_vertex(corner.position, corner.normal.normalize_or(Vec3::Y), Vec2::ZERO);
    let index = mesh.vertices.len() - 1;
    mesh.attributes[index].color = corner.shade.extend(1.0).into();
    index as u32
}

/// A flat polygon that faces along `outward`. Its normal leans that way too, so that a crown is lit as one body.
pub fn add_leaf(mesh: &mut Triangles, outline: &[Vec3], outward: Vec3, shade: Vec3) {
    let own = (outline[1] - outline[0])
        .cross(outline[2] - outline[0])
        .normalize_or(outward);
    let is_reversed = own.dot(outward) < 0.0;
    let normal = if is_reversed { -own } else { own } + outward.normalize_or_zero();
    let first = mesh.vertices.len() as u32;
    for &position in outline {
        push_corner(
            mesh,
            Corner {
                position,
                normal,
                shade,
            },
        );
    }
    for last in first + 2..first + outline.len() as u32 {
        let pair = if is_reversed {
            [last, last - 1]
        } else {
            [last - 1, last]
        };
        mesh.indices.extend([first, pair[0], pair[1]]);
    }
}

/// A place along a trunk or a branch.
#[derive(Clone, Copy)]
pub struct Ring {
    pub centre: Vec3,
    pub radius: f32,
}

pub fn add_limb(mesh: &mut Triangles, rings: &[Ring], sides: u32, random: &mut Random) {
    let along = (rings[rings.len() - 1].centre - rings[0].centre).normalize_or(Vec3::Y);
    let across = along.any_orthonormal_vector();
    let first = mesh.vertices.len() as u32;
    for (row, ring) in (0..).zip(rings) {
        for side in 0..sides {
            let on_circle = Vec2::from_angle(TAU * side as f32 / sides as f32);
            let normal = across * on_circle.x + along.cross(across) * on_circle.y;
            let corner = Corner {
                position: ring.centre + normal * ring.radius * random.between(0.9, 1.1),
                normal,
                shade: Vec3::splat(random.between(0.6, 1.3)),
            };
            let here = push_corner(mesh, corner);
            if row > 0 {
                let next = first + row * sides + (side + 1) % sides;
                mesh.indices
                    .extend([here - sides, next - sides, next, here - sides, next, here]);
            }
        }
    }
}

/// A fan from `apex` to the first of some ragged, level rims, and a band to each later one. It faces outward.
pub fn add_cone(mesh: &mut Triangles, apex: Corner, rims: &[Ring], sides: u32, random: &mut Random) {
    let top = push_corner(mesh, apex);
    let is_upright = apex.position.y > rims[0].centre.y;
    let wound = |[a, b, c]: [u32; 3]| if is_upright { [a, c, b] } else { [a, b, c] };
    let start = random.between(0.0, TAU);
    for (row, rim) in (0..).zip(rims) {
        for side in 0..sides {
            let outward = level(start + TAU * side as f32 / sides as f32);
            let corner = Corner {
                position: rim.centre
                    + (outward * random.between(0.8, 1.2) + Vec3::Y * random.between(-0.2, 0.2)) * rim.radius,
                normal: outward + apex.normal * 0.4 + random.direction() * 0.3,
                shade: apex.shade * random.between(0.6, 0.9),
            };
            let here = push_corner(mesh, corner);
            let next = top + 1 + row * sides + (side + 1) % sides;
            if row == 0 {
                mesh.indices.extend(wound([top, here, next]));
            } else {
                mesh.indices.extend(wound([here - sides, here, next]));
                mesh.indices.extend(wound([here - sides, next, next - sides]));
            }
        }
    }
}
