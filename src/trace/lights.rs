//! Chooses a point on a sun, on a lamp or on an emitter, for a shadow ray to aim at.
//!
//! Emitters are what a ray can also hit by chance: glowing triangles and the sky.

use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3};

use super::{
    geometry::Geometry,
    hit::Hit,
    light_tree::{LightTree, area_vector},
    part::interpolate,
    portals::Portals,
    sampler::{Choice, Sampler, choose, in_disc_around},
    sky::Sky,
    texture::Filter,
};
use crate::{base::color::luminance, snapshot::Snapshot};

/// A shadow ray stops short of an emitter, so as not to hit it: by this share of its coordinates, along the normal.
const EMITTER_MARGIN: f32 = 4e-6;

/// A light just below a triangle's horizon can still be above its shading normal's.
const MIN_FACING: f32 = 0.05;

pub struct Sun {
    pub direction: Vec3,
    /// The sine of half its width.
    pub radius: f32,
    pub illuminance: Vec3,
}

impl Sun {
    /// Points even on the disc's projection, each divided by its cosine, give a facing surface exactly its lux.
    #[inline]
    fn sample(&self, point: Vec2) -> LightSample {
        let offset = in_disc_around(self.direction, point) * self.radius;
        let cosine = (1.0 - offset.length_squared()).max(1e-6).sqrt();
        LightSample {
            direction: self.direction * cosine + offset,
            reach: f32::MAX,
            strength: self.illuminance / cosine,
        }
    }
}

pub struct Lamp {
    pub position: Vec3,
    pub radius: f32,
    /// Nothing within so many metres shadows it.
    pub clearance: f32,
    intensity: Vec3,
    /// It gives no light outside this cone, or past this range.
    axis: Vec3,
    min_cosine: f32,
    range: f32,
}

impl Lamp {
    /// To a point on the disc that it shows from there.
    #[inline]
    fn offset_to(&self, from: Vec3, point: Vec2) -> Vec3 {
        let to_centre = self.position - from;
        to_centre + in_disc_around(to_centre.normalize_or(Vec3::Y), point) * self.radius
    }

    #[inline]
    fn sample(&self, offset: Vec3) -> LightSample {
        LightSample {
            direction: offset.normalize_or(Vec3::Y),
            reach: offset.length() - self.clearance,
            strength: self.intensity,
        }
    }

    pub fn may_light(&self, point: Vec3) -> bool {
        let offset = point - self.position;
        let distance = offset.length();
        distance < self.range && offset.dot(self.axis) + self.radius >= self.min_cosine * distance
    }
}

#[derive(Clone, Copy)]
pub struct LightSample {
    pub direction: Vec3,
    /// Of its shadow ray.
    pub reach: f32,
    /// Lux or, for a lamp, candela; divided by the chance of this sample.
    pub strength: Vec3,
}

#[derive(Clone, Copy)]
pub struct LampSample {
    pub light: LightSample,
    pub index: u16,
    pub offset: Vec3,
}

#[derive(Clone, Copy)]
pub struct EmitterSample {
    pub light: LightSample,
    /// Per steradian.
    pub density: f32,
}

pub struct Lights {
    pub suns: Vec<Sun>,
    pub lamps: Vec<Lamp>,
    pub sky: Sky,
    pub triangles: Arc<LightTree>,
    pub portals: Portals,
    /// The share of emitter samples that go to the sky, and the share of those that go through portals.
    pub sky_share: f32,
    pub portal_share: f32,
}

impl Lights {
    pub fn new(snapshot: &Snapshot, origin: DVec3, sky: Sky, triangles: Arc<LightTree>, portals: Portals) -> Self {
        let suns = snapshot.suns.iter().map(|sun| Sun {
            direction: sun.direction.as_vec3(),
            radius: sun.radius.sin() as f32,
            illuminance: sun.illuminance * sun.transmittance,
        });
        let lamps = snapshot.lamps.iter().map(|lamp| Lamp {
            position: (lamp.position - origin).as_vec3(),
            radius: lamp.radius as f32,
            clearance: snapshot.bulb_radius(lamp) as f32,
            intensity: lamp.intensity,
            axis: (lamp.rotation * DVec3::NEG_Z).as_vec3(),
            min_cosine: lamp.cone.map_or(-2.0, |cone| cone.outer.cos()),
            range: lamp.range,
        });
        let sky_share = first_share(sky.is_sampled() || !portals.is_empty(), !triangles.is_empty());
        let portal_share = first_share(!portals.is_empty(), sky.is_sampled());
        Self {
            suns: suns.collect(),
            lamps: lamps.collect(),
            sky,
            triangles,
            portals,
            sky_share,
            portal_share,
        }
    }

    #[inline]
    pub fn sample_sun(&self, normal: Vec3, sampler: Sampler) -> Option<LightSample> {
        let importance = |sun: &Sun| luminance(sun.illuminance) * facing(sun.direction.dot(normal) + sun.radius);
        let chosen = choose(&self.suns, importance, || sampler.point(Choice::Sun))?;
        let mut light = self.suns[chosen.index].sample(chosen.point);
        light.strength /= chosen.chance;
        Some(light)
    }

    /// A point on every sun and lamp that may light a surface, with about the lux that it gives there.
    pub fn sample_each(&self, from: Vec3, normal: Vec3, sampler: Sampler) -> impl Iterator<Item = LightSample> {
        let point = sampler.point(Choice::Sun);
        let suns = self.suns.iter().map(move |sun| sun.sample(point));
        let lamps = self
            .lamps
            .iter()
            .filter(move |lamp| lamp.may_light(from))
            .map(move |lamp| {
                let offset = lamp.offset_to(from, point);
                let mut light = lamp.sample(offset);
                light.strength /= offset.length_squared().max(1e-12);
                light
            });
        suns.chain(lamps).filter_map(move |mut light| {
            light.strength *= facing(light.direction.dot(normal));
            (light.strength != Vec3::ZERO).then_some(light)
        })
    }

    #[inline]
    pub fn sample_lamp(&self, from: Vec3, normal: Vec3, sampler: Sampler) -> Option<LampSample> {
        let importance = |lamp: &Lamp| {
            let offset = lamp.position - from;
            let squared = offset.length_squared().max(lamp.radius * lamp.radius).max(1e-12);
            let cosine = (offset.dot(normal) + lamp.radius) / squared.sqrt();
            luminance(lamp.intensity) * facing(cosine) / squared * f32::from(lamp.may_light(from))
        };
        let chosen = choose(&self.lamps, importance, || sampler.point(Choice::Lamp))?;
        let lamp = &self.lamps[chosen.index];
        let offset = lamp.offset_to(from, chosen.point);
        let mut light = lamp.sample(offset);
        light.strength /= chosen.chance;
        Some(LampSample {
            light,
            index: chosen.index as u16,
            offset,
        })
    }

    #[inline]
    pub fn sample_emitter(&self, geometry: &Geometry, from: Vec3, sampler: Sampler) -> Option<EmitterSample> {
        if self.sky_share == 0.0 && self.triangles.is_empty() {
            return None;
        }
        let Vec2 { x, y } = sampler.point(Choice::Emitter);
        if x >= self.sky_share {
            let point = Vec2::new((x - self.sky_share) / (1.0 - self.sky_share), y);
            return self.sample_triangle(geometry, from, point);
        }
        let direction = self.sample_sky(from, Vec2::new(x / self.sky_share, y))?;
        emitter_sample(
            direction,
            f32::MAX,
            self.sky.light(direction),
            self.sky_density(from, direction),
        )
    }

    #[inline]
    fn sample_sky(&self, from: Vec3, Vec2 { x, y }: Vec2) -> Option<Vec3> {
        if x < self.portal_share {
            self.portals.sample(from, Vec2::new(x / self.portal_share, y))
        } else {
            self.sky
                .sample(Vec2::new((x - self.portal_share) / (1.0 - self.portal_share), y))
        }
    }

    fn sample_triangle(&self, geometry: &Geometry, from: Vec3, point: Vec2) -> Option<EmitterSample> {
        let chosen = self.triangles.choose(from, point.x)?;
        let emitter = chosen.emitter;
        let part = geometry.part(emitter.part);
        let root = chosen.rest.sqrt();
        let barycentric = Vec2::new(1.0 - point.y, point.y) * root;
        let (direction, distance) = (interpolate(emitter.corners, barycentric) - from).normalize_and_length();
        let projected_area = -area_vector(&emitter.corners).dot(direction);
        let is_front = (projected_area > 0.0) != part.is_mirrored;
        let maps = part.maps(emitter.triangle, barycentric, Filter::Coarse);
        let radiance = maps.emission(is_front) * part.coverage(emitter.triangle, barycentric);
        let density = (1.0 - self.sky_share) * chosen.chance * distance * distance / projected_area.abs();
        let cosine = projected_area.abs() / area_vector(&emitter.corners).length();
        let margin = EMITTER_MARGIN * (from.abs().max_element() + distance + 1.0) / cosine.max(0.01);
        emitter_sample(direction, distance - margin, radiance, density)
    }

    /// With which `sample_emitter` gives a direction on the sky.
    #[inline]
    pub fn sky_density(&self, from: Vec3, direction: Vec3) -> f32 {
        if self.sky_share == 0.0 {
            return 0.0;
        }
        let through_portals = self.portal_share * self.portals.density(from, direction);
        let toward_bright_parts = (1.0 - self.portal_share) * self.sky.density(direction);
        self.sky_share * (through_portals + toward_bright_parts)
    }

    /// With which it gives the direction of a hit.
    pub fn hit_density(&self, from: Vec3, hit: &Hit<'_>) -> f32 {
        if !hit.part.is_sampled {
            return 0.0;
        }
        let corners = hit.part.corners(hit.triangle);
        let (direction, distance) = (hit.position - from).normalize_and_length();
        let chance = (1.0 - self.sky_share) * self.triangles.chance_of(from, hit.part, &corners);
        chance * distance * distance / area_vector(&corners).dot(direction).abs().max(1e-20)
    }
}

/// Of the samples, between two kinds of which either may be missing.
fn first_share(has_first: bool, has_second: bool) -> f32 {
    match (has_first, has_second) {
        (false, _) => 0.0,
        (true, true) => 0.5,
        (true, false) => 1.0,
    }
}

fn emitter_sample(direction: Vec3, reach: f32, radiance: Vec3, density: f32) -> Option<EmitterSample> {
    let light = LightSample {
        direction,
        reach,
        strength: radiance / density,
    };
    (density.is_normal() && radiance != Vec3::ZERO).then_some(EmitterSample { light, density })
}

fn facing(cosine: f32) -> f32 {
    (cosine + MIN_FACING).clamp(0.0, 1.0)
}
