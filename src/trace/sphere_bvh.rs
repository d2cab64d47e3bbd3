//! A point cloud's spheres, which rays test a leaf at a time.

use fearless_simd::{Level, dispatch, prelude::*};
use glam::Vec3;

use super::{
    bvh::{Aabb, Bvh},
    ray::Ray,
    simd::{LANES, Lanes, Vec3x8},
    triangle_bvh::{Crossing, TriangleId},
};
use crate::geometry::{
    octahedral,
    point_cloud::{CloudPose, LEAF_SIZE, PointCloud},
};

const _: () = assert!(LEAF_SIZE == LANES);

/// Its items are the cloud's own leaves.
pub struct SphereBvh(Bvh<1>);

#[derive(Clone, Copy)]
pub struct PosedCloud<'a> {
    pub cloud: &'a PointCloud,
    pub pose: CloudPose,
}

impl PosedCloud<'_> {
    /// The last leaf repeats its last point.
    #[inline(always)]
    fn point(self, leaf: u32, lane: usize) -> usize {
        (leaf as usize * LEAF_SIZE + lane).min(self.cloud.len() - 1)
    }

    fn leaf_box(self, leaf: u32) -> Aabb {
        let around = |lane: usize| {
            let (centre, radius) = self.cloud.sphere(self.point(leaf, lane), self.pose);
            Aabb {
                min: centre - radius,
                max: centre + radius,
            }
        };
        let Aabb { min, max } = (0..LEAF_SIZE).map(around).fold(Aabb::EMPTY, Aabb::union);
        Aabb::around(&[min, max])
    }

    /// Returns the ray's new reach. A ray that starts within a sphere leaves it unseen, unless it `has_insides`.
    #[inline(always)]
    fn intersect<'a, S: Simd>(self, simd: S, leaf: u32, walk: &mut Walk<'a, '_>, mut reach: f32) -> f32 {
        // A plain loop, since the closures of `array::map` are not inlined into this function's instruction set.
        let mut centres: [Lanes; 3] = [[0.0; LANES]; 3];
        let mut radii: Lanes = [0.0; LANES];
        for lane in 0..LANES {
            let (centre, radius) = self.cloud.sphere(self.point(leaf, lane), self.pose);
            centres[0][lane] = centre.x;
            centres[1][lane] = centre.y;
            centres[2][lane] = centre.z;
            radii[lane] = radius;
        }
        let radii = fearless_simd::f32x8::from_slice(simd, &radii);
        let ray = walk.ray;
        let scale = ray.direction.length_squared().recip();
        let direction = Vec3x8::splat(simd, ray.direction);
        let to_centres = Vec3x8::load(simd, &centres) - Vec3x8::splat(simd, ray.origin);
        let aside = to_centres.cross(direction);
        let inside = radii * radii - aside.dot(aside) * scale;
        let along = to_centres.dot(direction) * scale;
        let mut crossed = inside.simd_gt(0.0).to_bitmask();
        while crossed != 0 {
            let lane = crossed.trailing_zeros() as usize % LANES;
            crossed &= crossed - 1;
            let half_chord = (inside[lane] * scale).sqrt();
            let [entry, exit] = [along[lane] - half_chord, along[lane] + half_chord];
            for distance in [entry, exit].into_iter().take(1 + usize::from(walk.has_insides)) {
                if distance > 0.0 && distance < reach && leaf as usize * LEAF_SIZE + lane < self.cloud.len() {
                    let centre = Vec3::new(centres[0][lane], centres[1][lane], centres[2][lane]);
                    let outward = ray.origin - centre + ray.direction * distance;
                    let id = TriangleId {
                        part: 0,
                        index: self.point(leaf, lane) as u32,
                    };
                    reach =
                        (walk.cross)(Crossing::of_sphere(id, octahedral::encode(outward), distance)).unwrap_or(reach);
                }
            }
        }
        reach
    }
}

pub struct Walk<'a, 'w> {
    pub ray: &'w Ray,
    pub has_insides: bool,
    /// It returns the ray's new reach, or `None` to keep it.
    pub cross: &'w mut dyn FnMut(Crossing<'a>) -> Option<f32>,
}

impl SphereBvh {
    /// Around its centres at rest, so that no frame's pose decides another's tree.
    pub fn new(cloud: &PointCloud) -> Self {
        let posed = PosedCloud {
            cloud,
            pose: CloudPose {
                motion: 0.0,
                radius: 0.0,
            },
        };
        let leaves = 0..posed.cloud.len().div_ceil(LEAF_SIZE) as u32;
        Self(Bvh::new(leaves.map(|leaf| posed.leaf_box(leaf))))
    }

    pub fn refitted(&self, posed: PosedCloud<'_>) -> Self {
        Self(self.0.refitted(|leaf| posed.leaf_box(leaf)))
    }

    pub fn walk(&self, posed: PosedCloud<'_>, mut walk: Walk<'_, '_>, reach: f32) -> f32 {
        let ray = walk.ray;
        dispatch!(Level::new(), simd => self.0.walk(
            simd,
            ray,
            reach,
            #[inline(always)]
            |leaf, reach| posed.intersect(simd, self.0.leaves[leaf][0], &mut walk, reach),
        ))
    }
}
