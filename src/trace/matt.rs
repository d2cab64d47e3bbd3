//! Light that has been scattered widely, to which every surface is as good as matt.

use std::f32::consts::FRAC_1_PI;

use glam::Vec3;

use super::{
    hit::{Hit, MattAlbedo},
    ray::Ray,
    sampler::{Choice, Sampler, cosine_weighted, hash, power_heuristic, unit},
    scene::Scene,
    texture::Filter,
};

/// A ray ends after passing through so many surfaces.
pub const MAX_CROSSINGS: usize = 16;

/// How a ray was drawn, where a shadow ray looked for the same emitters. The two share what they find.
#[derive(Clone, Copy)]
pub struct Drawn {
    pub from: Vec3,
    /// Per steradian.
    pub density: f32,
}

/// The surface that a ray ends on.
pub struct Landing {
    /// Just off it.
    pub position: Vec3,
    pub normal: Vec3,
    pub distance: f32,
    /// Of the cloud's sphere that it is on. It is infinite on a triangle.
    pub radius: f32,
    /// The radiance along the ray, for each nit that a white surface would have there.
    pub weight: Vec3,
    /// Of that, for the light of suns and lamps.
    pub direct_share: f32,
}

#[derive(Default)]
pub struct MattLight {
    /// Straight from emitters.
    pub emitted: Vec3,
    pub landing: Option<Landing>,
}

impl Scene {
    /// A ray's share of the glow of what it has hit.
    #[inline]
    pub(super) fn share_of_hit(&self, drawn: Option<Drawn>, hit: &Hit<'_>) -> f32 {
        drawn.map_or(1.0, |drawn| {
            power_heuristic(drawn.density, self.lights.hit_density(drawn.from, hit))
        })
    }

    #[inline]
    pub(super) fn share_of_sky(&self, drawn: Option<Drawn>, direction: Vec3) -> f32 {
        drawn.map_or(1.0, |drawn| {
            power_heuristic(drawn.density, self.lights.sky_density(drawn.from, direction))
        })
    }

    /// It passes straight through glass and through what casts no shadow, as a shadow ray does. What
    /// glass does not let pass, it mirrors.
    #[inline]
    pub(super) fn matt_light_along(&self, ray: &Ray, drawn: Option<Drawn>) -> MattLight {
        self.matt_light_from(self.geometry.first_hit(ray, 0.0, f32::MAX), ray, drawn)
    }

    /// The same, with the ray's first hit known.
    #[inline]
    pub(super) fn matt_light_from<'a>(
        &'a self,
        mut next: Option<Hit<'a>>,
        ray: &Ray,
        mut drawn: Option<Drawn>,
    ) -> MattLight {
        let mut light = MattLight::default();
        let mut ray = *ray;
        let mut transmittance = Vec3::ONE;
        // Once mirrored, it has no share of a small, bright emitter, which would be a caustic and a firefly.
        let mut is_mirrored = false;
        for _ in 0..MAX_CROSSINGS {
            let Some(hit) = next else {
                let sky = &self.lights.sky;
                if !is_mirrored || sky.density(ray.direction) == 0.0 {
                    light.emitted += transmittance * sky.light(ray.direction) * self.share_of_sky(drawn, ray.direction);
                }
                break;
            };
            let maps = hit.maps(Filter::Coarse);
            let emission = maps.emission(hit.is_front);
            if emission != Vec3::ZERO && !(is_mirrored && hit.part.is_sampled) {
                light.emitted += transmittance * emission * self.share_of_hit(drawn, &hit);
            }
            let random = unit(hash(hit.distance.to_bits()));
            let glass_share = maps.glass_share();
            let is_transmitted = random < glass_share * maps.material.face_transmittance();
            if is_transmitted || !hit.part.casts_shadow {
                if hit.part.casts_shadow {
                    transmittance *= maps.shadow_tint();
                }
                next = self.geometry.first_hit(&ray, hit.distance + hit.clearance, f32::MAX);
                continue;
            }
            if random < glass_share {
                ray = Ray {
                    origin: hit.outside(),
                    direction: ray.direction.reflect(hit.face_normal),
                };
                is_mirrored = true;
                drawn = None;
                next = self.geometry.first_hit(&ray, 0.0, f32::MAX);
                continue;
            }
            let MattAlbedo { albedo, direct_share } = maps.matt_albedo();
            let weight = transmittance * albedo;
            light.landing = (weight != Vec3::ZERO).then(|| Landing {
                position: hit.outside(),
                normal: hit.face_normal,
                distance: hit.distance,
                radius: hit.radius(),
                weight,
                direct_share,
            });
            break;
        }
        light
    }

    /// One sample of the radiance of a white, matt surface, less what comes straight from suns and lamps.
    #[inline]
    pub(super) fn matt_light_at(&self, origin: Vec3, normal: Vec3, face_normal: Vec3, sampler: Sampler) -> MattLight {
        let direction = cosine_weighted(normal, sampler.point(Choice::Direction));
        let drawn = Drawn {
            from: origin,
            density: direction.dot(normal) * FRAC_1_PI,
        };
        let ray = Ray {
            origin,
            direction: above(direction, face_normal),
        };
        let mut light = self.matt_light_along(&ray, Some(drawn));
        if let Some(emitter) = self.lights.sample_emitter(&self.geometry, origin, sampler) {
            // It is also the density with which the first ray goes that way.
            let per_lux = emitter.light.direction.dot(normal) * FRAC_1_PI;
            if per_lux > 0.0 {
                let share = power_heuristic(emitter.density, per_lux);
                light.emitted += self.unshadowed(origin, &emitter.light) * (per_lux * share);
            }
        }
        light
    }
}

/// A shading normal can send a ray into its own triangle. Mirrored back out, it loses no light.
#[inline]
pub fn above(direction: Vec3, face_normal: Vec3) -> Vec3 {
    direction - face_normal * (2.0 * direction.dot(face_normal).min(0.0))
}
