//! All that rays can hit at one instant, and the questions that they ask of it.

use std::sync::Arc;

use glam::Vec3;

use super::{
    group::{Group, PartCrossing},
    hit::Hit,
    part::Part,
    ray::Ray,
    sampler::{hash, unit},
    texture::Filter,
};

#[derive(Clone)]
pub struct Geometry {
    /// The same for all of a frame's samples.
    pub still: Arc<Group>,
    pub moving: Arc<Group>,
}

impl Geometry {
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.still.parts.iter().chain(&self.moving.parts)
    }

    /// By its place among `parts`.
    pub fn part(&self, index: u32) -> &Part {
        let still = &self.still.parts;
        let index = index as usize;
        still
            .get(index)
            .unwrap_or_else(|| &self.moving.parts[index - still.len()])
    }

    #[inline]
    fn walk<'a>(&'a self, ray: &Ray, reach: f32, mut cross: impl FnMut(PartCrossing<'a>) -> Option<f32>) -> f32 {
        let reach = self.still.walk(ray, reach, &mut cross);
        if reach <= 0.0 || self.moving.parts.is_empty() {
            return reach;
        }
        self.moving.walk(ray, reach, &mut cross)
    }

    /// The nearest surface between two distances. One that is partly there is hit by that share of the rays.
    #[inline]
    pub fn first_hit(&self, ray: &Ray, near: f32, reach: f32) -> Option<Hit<'_>> {
        let mut nearest = None;
        self.walk(ray, reach, |found| {
            let crossing = &found.crossing;
            if crossing.distance <= near {
                return None;
            }
            if !found.part.is_opaque {
                let chance = unit(hash(crossing.barycentric.x.to_bits() ^ crossing.distance.to_bits()));
                if found.part.coverage(crossing.id.index, crossing.barycentric) <= chance {
                    return None;
                }
            }
            nearest = Some(found);
            Some(crossing.distance)
        });
        nearest.map(|found| Hit::new(&found, ray))
    }

    /// The share of a light at `reach` that arrives at the ray's origin.
    #[inline]
    pub fn transmittance(&self, ray: &Ray, reach: f32) -> Vec3 {
        let mut transmittance = Vec3::ONE;
        self.walk(ray, reach, |PartCrossing { part, crossing, .. }| {
            if part.is_opaque {
                transmittance = Vec3::ZERO;
            } else if part.casts_shadow {
                let maps = part.maps(crossing.id.index, crossing.barycentric, Filter::Nearest);
                let coverage = part.coverage(crossing.id.index, crossing.barycentric);
                let through = maps.glass_share() * part.material.face_transmittance() * maps.shadow_tint();
                transmittance *= Vec3::ONE.lerp(through, coverage);
            }
            (transmittance == Vec3::ZERO).then_some(0.0)
        });
        transmittance
    }

    /// The nearest surface that stops all light.
    pub fn first_opaque(&self, ray: &Ray, reach: f32) -> Option<Hit<'_>> {
        let mut nearest = None;
        self.walk(ray, reach, |found| {
            nearest = Some(found).filter(|found| found.part.is_opaque).or(nearest);
            found.part.is_opaque.then_some(found.crossing.distance)
        });
        nearest.map(|found| Hit::new(&found, ray))
    }
}
