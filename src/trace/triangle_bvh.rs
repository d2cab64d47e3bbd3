//! Triangles that rays can hit, tested eight at a time.

use fearless_simd::{Level, dispatch, prelude::*};
use glam::{Vec2, Vec3};

use super::{
    bvh::{Aabb, Bvh, NO_ITEM},
    ray::Ray,
    simd::{LANES, Lanes, Vec3x8},
};

/// Triangles overlap by this share of their sides, so that no ray slips between two.
const OVERLAP: f32 = 1e-5;

#[derive(Clone, Copy, Default)]
pub struct Triangle {
    pub corners: [Vec3; 3],
    pub id: TriangleId,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TriangleId {
    /// An index into its group's parts.
    pub part: u32,
    /// Among the triangles of that part's mesh.
    pub index: u32,
}

/// Where a ray passes through a triangle, or a cloud's sphere.
#[derive(Clone, Copy)]
pub struct Crossing<'a> {
    pub id: TriangleId,
    /// The weights of the second corner and the third. On a sphere, the octahedral map of the way out.
    pub barycentric: Vec2,
    pub distance: f32,
    packet: &'a Packet,
    lane: usize,
}

impl Crossing<'_> {
    /// It has no corner and no sides.
    pub fn of_sphere(id: TriangleId, outward: Vec2, distance: f32) -> Self {
        static NO_TRIANGLES: Packet = Packet {
            corner: [[0.0; LANES]; 3],
            sides: [[[0.0; LANES]; 3]; 2],
            ids: [TriangleId { part: 0, index: 0 }; LANES],
        };
        Self {
            id,
            barycentric: outward,
            distance,
            packet: &NO_TRIANGLES,
            lane: 0,
        }
    }

    pub fn first_corner(&self) -> Vec3 {
        self.in_lane(&self.packet.corner)
    }

    /// From the first corner to the other two.
    pub fn sides(&self) -> [Vec3; 2] {
        self.packet.sides.each_ref().map(|side| self.in_lane(side))
    }

    fn in_lane(&self, vectors: &Vectors) -> Vec3 {
        Vec3::from(vectors.each_ref().map(|axis| axis[self.lane]))
    }
}

/// An axis at a time.
type Vectors = [Lanes; 3];

#[repr(C, align(32))]
struct Packet {
    corner: Vectors,
    sides: [Vectors; 2],
    ids: [TriangleId; LANES],
}

impl Packet {
    fn new(triangles: [Triangle; LANES]) -> Self {
        let transposed = |vectors: [Vec3; LANES]| [0, 1, 2].map(|axis| vectors.map(|each| each[axis]));
        let side = |to: usize| transposed(triangles.map(|each| each.corners[to] - each.corners[0]));
        Self {
            corner: transposed(triangles.map(|each| each.corners[0])),
            sides: [side(1), side(2)],
            ids: triangles.map(|each| each.id),
        }
    }
}

#[derive(Default)]
pub struct TriangleBvh {
    tree: Bvh<LANES>,
    /// One for each leaf.
    packets: Vec<Packet>,
}

impl TriangleBvh {
    pub fn new(triangles: &[Triangle]) -> Self {
        let boxes = triangles.iter().map(|triangle| Aabb::around(&triangle.corners));
        Self::packed(Bvh::new(boxes), triangles)
    }

    /// For the same triangles in another pose. It is far quicker than building anew.
    pub fn refitted(&self, triangles: &[Triangle]) -> Self {
        let box_of = |item: u32| Aabb::around(&triangles[item as usize].corners);
        Self::packed(self.tree.refitted(box_of), triangles)
    }

    fn packed(tree: Bvh<LANES>, triangles: &[Triangle]) -> Self {
        // No ray crosses a triangle with no area.
        let triangle = |item: u32| match item {
            NO_ITEM => Triangle::default(),
            _ => triangles[item as usize],
        };
        Self {
            packets: tree.leaves.iter().map(|leaf| Packet::new(leaf.map(triangle))).collect(),
            tree,
        }
    }

    /// Offers each crossing within reach to `cross`, which returns the ray's new reach, or `None` to keep it.
    #[inline]
    pub fn walk<'a>(&'a self, ray: &Ray, reach: f32, cross: &mut dyn FnMut(Crossing<'a>) -> Option<f32>) -> f32 {
        if self.tree.is_empty() {
            return reach;
        }
        self.walk_tree(ray, reach, cross)
    }

    fn walk_tree<'a>(&'a self, ray: &Ray, reach: f32, cross: &mut dyn FnMut(Crossing<'a>) -> Option<f32>) -> f32 {
        dispatch!(Level::new(), simd => self.tree.walk(
            simd,
            ray,
            reach,
            #[inline(always)]
            |leaf, reach| self.packets[leaf].intersect(simd, ray, reach, cross),
        ))
    }
}

impl Packet {
    /// By Möller and Trumbore's test (1997). Returns the ray's new reach.
    #[inline(always)]
    fn intersect<'a, S: Simd>(
        &'a self,
        simd: S,
        ray: &Ray,
        mut reach: f32,
        cross: &mut dyn FnMut(Crossing<'a>) -> Option<f32>,
    ) -> f32 {
        let direction = Vec3x8::splat(simd, ray.direction);
        let first_side = Vec3x8::load(simd, &self.sides[0]);
        let second_side = Vec3x8::load(simd, &self.sides[1]);
        let from = Vec3x8::splat(simd, ray.origin) - Vec3x8::load(simd, &self.corner);
        let p = direction.cross(second_side);
        let q = from.cross(first_side);
        let scale = first_side.dot(p).recip();
        let u = from.dot(p) * scale;
        let v = direction.dot(q) * scale;
        let distances = second_side.dot(q) * scale;
        let inside = u.min(v).simd_ge(-OVERLAP) & (u + v).simd_le(1.0 + OVERLAP);
        let within_reach = distances.simd_gt(0.0) & distances.simd_lt(reach);
        let mut crossed = (inside & within_reach).to_bitmask();
        while crossed != 0 {
            let lane = crossed.trailing_zeros() as usize % LANES;
            crossed &= crossed - 1;
            if distances[lane] < reach {
                let crossing = Crossing {
                    id: self.ids[lane],
                    barycentric: Vec2::new(u[lane], v[lane]),
                    distance: distances[lane],
                    packet: self,
                    lane,
                };
                reach = cross(crossing).unwrap_or(reach);
            }
        }
        reach
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::anim::noise::random;

    fn vector(seed: u64, index: i64) -> Vec3 {
        Vec3::from([0, 1, 2].map(|axis| random(seed, 3 * index + axis) as f32))
    }

    fn scattered(seed: u64, count: i64, size: f32) -> Vec<Triangle> {
        let triangle = |index| Triangle {
            corners: [1, 2, 3].map(|corner| vector(seed, index) * 5.0 + vector(seed + corner, index) * size),
            id: TriangleId::default(),
        };
        (0..count).map(triangle).collect()
    }

    fn assert_finds_the_nearest(tree: &TriangleBvh, triangles: &[Triangle]) {
        let each: Vec<_> = triangles.chunks(LANES).map(TriangleBvh::new).collect();
        let mut hits = 0;
        for index in 0..60 {
            let ray = Ray {
                origin: vector(70, index) * 5.0,
                direction: vector(80, index).normalize(),
            };
            let nearest = |tree: &TriangleBvh| tree.walk(&ray, 100.0, &mut |crossing| Some(crossing.distance));
            assert_eq!(nearest(tree), each.iter().map(nearest).fold(100.0, f32::min));
            hits += usize::from(nearest(tree) < 100.0);
        }
        assert!(hits > 15);
    }

    #[test]
    fn a_tree_built_in_parallel_finds_what_testing_every_triangle_finds() {
        let triangles = scattered(0, 25_000, 0.15);
        assert_finds_the_nearest(&TriangleBvh::new(&triangles), &triangles);
    }

    #[test]
    fn a_refitted_tree_finds_triangles_that_have_moved() {
        let moved = scattered(10, 500, 1.0);
        assert_finds_the_nearest(&TriangleBvh::new(&scattered(0, 500, 1.0)).refitted(&moved), &moved);
    }
}
