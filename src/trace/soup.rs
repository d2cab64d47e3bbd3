//! Triangles that rays can hit, tested four at a time.

use glam::{Vec2, Vec3};
use wide::f32x4;

use super::bvh::{Aabb, Bvh, Ray};

/// Triangles overlap by this share of their sides, so that no ray slips between two.
const OVERLAP: f32 = 1e-5;

#[derive(Clone, Copy)]
pub struct Face {
    pub corners: [Vec3; 3],
    pub uvs: [Vec2; 3],
    /// The mean of its vertices' colours.
    pub color: Vec3,
    /// An index into the tracer's finishes.
    pub finish: u32,
}

impl Face {
    /// As long as twice its area.
    pub fn normal(&self) -> Vec3 {
        (self.corners[1] - self.corners[0]).cross(self.corners[2] - self.corners[0])
    }

    /// `within` weighs the second corner and the third.
    pub fn uv(&self, within: Vec2) -> Vec2 {
        self.uvs[0] * (1.0 - within.x - within.y) + self.uvs[1] * within.x + self.uvs[2] * within.y
    }
}

type Vectors = [f32x4; 3];

struct Packet {
    corner: Vectors,
    sides: [Vectors; 2],
}

#[derive(Default)]
pub struct Soup {
    pub faces: Vec<Face>,
    tree: Bvh,
    packets: Vec<Packet>,
}

impl Soup {
    pub fn new(faces: Vec<Face>) -> Self {
        let tree = Bvh::new(faces.iter().map(|face| Aabb::around(&face.corners)));
        let pack = |leaf: &[u32; 4]| {
            let gather = |part: &dyn Fn(&[Vec3; 3]) -> Vec3| {
                [0, 1, 2].map(|axis| f32x4::from(leaf.map(|face| part(&faces[face as usize].corners)[axis])))
            };
            Packet {
                corner: gather(&|c| c[0]),
                sides: [gather(&|c| c[1] - c[0]), gather(&|c| c[2] - c[0])],
            }
        };
        Self {
            packets: tree.leaves.iter().map(pack).collect(),
            faces,
            tree,
        }
    }

    /// Offers each crossing within reach to `cross`, with its place in the face and its distance. `cross` returns the
    /// ray's new reach, or `None` for a hole. Möller and Trumbore (1997).
    #[inline]
    pub fn walk<'a>(&'a self, ray: &Ray, reach: f32, mut cross: impl FnMut(&'a Face, Vec2, f32) -> Option<f32>) -> f32 {
        let dot = |a: &Vectors, b: &Vectors| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        let across = |a: &Vectors, b: &Vectors| {
            [
                a[1] * b[2] - a[2] * b[1],
                a[2] * b[0] - a[0] * b[2],
                a[0] * b[1] - a[1] * b[0],
            ]
        };
        let [origin, direction] = [ray.origin, ray.direction].map(|vector| vector.to_array().map(f32x4::splat));
        self.tree.walk(ray, reach, |leaf, mut reach| {
            let Packet { corner, sides } = &self.packets[leaf];
            let from = [origin[0] - corner[0], origin[1] - corner[1], origin[2] - corner[2]];
            let (p, q) = (across(&direction, &sides[1]), across(&from, &sides[0]));
            let scale = f32x4::ONE / dot(&sides[0], &p);
            let (u, v, distance) = (
                dot(&from, &p) * scale,
                dot(&direction, &q) * scale,
                dot(&sides[1], &q) * scale,
            );
            let inside = u.fast_min(v).simd_ge(f32x4::splat(-OVERLAP)) & (u + v).simd_le(f32x4::splat(1.0 + OVERLAP));
            let mut crossed =
                (inside & distance.simd_gt(f32x4::ZERO) & distance.simd_lt(f32x4::splat(reach))).to_bitmask();
            while crossed != 0 {
                let lane = crossed.trailing_zeros() as usize % 4;
                crossed &= crossed - 1;
                let [u, v, distance] = [u, v, distance].map(|lanes| lanes.to_array()[lane]);
                if distance < reach {
                    let face = &self.faces[self.tree.leaves[leaf][lane] as usize];
                    reach = cross(face, Vec2::new(u, v), distance).unwrap_or(reach);
                }
            }
            reach
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::anim::noise::random;

    #[test]
    fn the_tree_finds_what_testing_every_triangle_finds() {
        let vector = |seed: u64, index: i64| Vec3::from([0, 1, 2].map(|axis| random(seed, 3 * index + axis) as f32));
        let face = |index: i64| Face {
            corners: [1, 2, 3].map(|corner| vector(0, index) * 5.0 + vector(corner, index)),
            uvs: [Vec2::ZERO; 3],
            color: Vec3::ONE,
            finish: 0,
        };
        let all = Soup::new((0..500).map(face).collect());
        let each: Vec<Soup> = all.faces.iter().map(|face| Soup::new(vec![*face])).collect();
        let mut hits = 0;
        for index in 0..300 {
            let ray = Ray {
                origin: vector(7, index) * 5.0,
                direction: vector(8, index).normalize(),
            };
            let nearest = |soup: &Soup| soup.walk(&ray, 100.0, |_, _, distance| Some(distance));
            assert_eq!(nearest(&all), each.iter().map(nearest).fold(100.0, f32::min));
            hits += usize::from(nearest(&all) < 100.0);
        }
        assert!(hits > 100);
    }
}
