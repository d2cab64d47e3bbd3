//! The lit set, which probes look at. It leaves out figures and other small things that move.

use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::{
    bvh::Ray,
    ground::{self, Ground},
    lights::Lights,
    sparks::Sparks,
    tracer::{Hit, Tracer},
};
use crate::{base::color::luminance, snapshot::HeightField};

pub struct World {
    /// Where its positions count from.
    pub origin: DVec3,
    pub set: Arc<Tracer>,
    pub fields: Vec<HeightField>,
    pub lights: Lights,
    pub sparks: Sparks,
}

/// A point just off a surface, in the space that the ray came through.
pub fn lifted(ray: &Ray, hit: &Hit) -> Vec3 {
    let point = ray.at(hit.distance);
    let rounding = (point.abs().max_element() + hit.distance) * 2e-5;
    point + hit.normal * rounding - ray.direction * (2.0 * rounding).min(hit.distance)
}

impl World {
    pub fn ground_below(&self, start: Vec3) -> Option<Ground> {
        Ground::below(&self.fields, self.lights.suns.first(), self.origin, start)
    }

    /// The terrain's y there, or negative infinity.
    pub fn ground_height(&self, point: Vec3) -> f32 {
        let highest = ground::highest(&self.fields, self.origin + point.as_dvec3());
        highest.map_or(f32::NEG_INFINITY, |(_, height)| (height - self.origin.y) as f32)
    }

    pub fn first(&self, ray: &Ray, reach: f32, ground: &Option<Ground>) -> Option<Hit> {
        let land = ground.as_ref().and_then(|ground| ground.first(ray, reach));
        self.set
            .first(ray, land.as_ref().map_or(reach, |hit| hit.distance))
            .or(land)
    }

    pub fn connects(&self, from: Vec3, to: Vec3) -> bool {
        !self.set.blocks(
            &Ray {
                origin: from,
                direction: to - from,
            },
            1.0,
        ) && to.y > self.ground_height(to)
    }

    /// What a hit gives off and reflects of direct light, less the share that sparks carry. The eye casts
    /// `rays_a_steradian`, and looks at the share `of_sparks` of the sparks.
    pub fn first_bounce(
        &self,
        (ray, hit): (&Ray, &Hit),
        ground: &Option<Ground>,
        chance: f32,
        [rays_a_steradian, of_sparks]: [f32; 2],
    ) -> Vec3 {
        let sunlit = ground.map_or(1.0, |ground| ground.sunlit);
        let blocks = |ray: &Ray, reach: f32| self.set.blocks(ray, reach);
        let direct = self
            .lights
            .direct((lifted(ray, hit), hit.normal), chance, sunlit, blocks);
        let rays = (rays_a_steradian * -hit.normal.dot(ray.direction) / hit.distance.powi(2)).clamp(1e-20, 1e20);
        let own_share = |sparks: f32| rays / (rays + sparks * of_sparks);
        let is_land = ground.is_some_and(|ground| {
            ground
                .first(ray, f32::MAX)
                .is_some_and(|land| land.distance == hit.distance)
        });
        let from_lamps = direct.from_lamps * if is_land { 1.0 } else { own_share(direct.sparks) };
        hit.emission * own_share(luminance(hit.listed_emission) * self.sparks.emitter_density)
            + hit.albedo * (direct.from_suns + from_lamps)
    }

    /// Calls `add` with the direction of every `stride`th spark in sight, and its radiance times its solid angle.
    pub fn look_at_sparks(&self, eye: Vec3, rays_a_steradian: f32, stride: usize, mut add: impl FnMut(Vec3, Vec3)) {
        let skipped = eye
            .x
            .to_bits()
            .wrapping_add(eye.y.to_bits() / 3)
            .wrapping_add(eye.z.to_bits() / 7) as usize;
        for spark in self.sparks.all.iter().skip(skipped % stride).step_by(stride) {
            let (offset, distance) = (spark.position - eye, spark.position.distance(eye));
            let ray = Ray {
                origin: eye,
                direction: offset / distance,
            };
            let seen = -spark.normal.dot(ray.direction) / (distance * distance);
            if seen > 0.0 && !self.set.blocks(&ray, distance * 0.999) {
                let solid_angle = seen / (rays_a_steradian * seen + spark.density / stride as f32);
                add(
                    ray.direction,
                    spark.radiance * solid_angle * self.lights.through_glass(&ray, distance),
                );
            }
        }
    }
}
