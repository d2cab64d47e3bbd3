//! Points on glowing surfaces, and where lamps' rays land.
//!
//! A probe's own rays would rarely find a flashlight's spot or a small ceiling panel, so it also looks straight at each
//! spark. The balance heuristic (Veach and Guibas, 1995) shares each surface between the two ways of finding it.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use super::{
    bvh::Ray,
    lights::{Lights, PlacedLamp},
    sphere::lattice,
    tracer::Tracer,
    world::lifted,
};
use crate::base::color::luminance;

/// Shared equally among the lamps, so that dimming one moves no spark.
const FROM_LAMPS: usize = 256;
const ON_EMITTERS: usize = 128;

pub struct Spark {
    pub position: Vec3,
    pub normal: Vec3,
    pub radiance: Vec3,
    /// Of sparks like it, a square metre.
    pub density: f32,
}

pub struct Sparks {
    pub all: Vec<Spark>,
    /// Times an emitter's luminance, this is its density of sparks.
    pub emitter_density: f32,
}

impl Sparks {
    /// Also tells each lamp how dense its sparks are.
    pub fn new(set: &Tracer, lights: &mut Lights) -> Self {
        let count = FROM_LAMPS.div_ceil(lights.lamps.len().max(1));
        let cap = |lamp: &PlacedLamp| 1.0 - lamp.lamp.cone.map_or(-1.0, |cone| cone.outer.cos());
        lights
            .lamps
            .iter_mut()
            .for_each(|lamp| lamp.spark_density = count as f32 / (TAU * cap(lamp)));
        let mut all = Vec::new();
        for lamp in &lights.lamps {
            for Vec2 { x, y } in (0..count).map(|index| lattice(index, count)) {
                let cosine = 1.0 - x * cap(lamp);
                let local = (Vec2::from_angle(TAU * y) * (1.0 - cosine * cosine).sqrt()).extend(-cosine);
                let direction = lamp.lamp.rotation.as_quat() * local;
                let ray = Ray {
                    origin: lamp.position + direction * lamp.clearance,
                    direction,
                };
                let Some(hit) = set.first(&ray, f32::MAX) else { continue };
                let position = lifted(&ray, &hit);
                let (lux, toward, distance) = lamp.at(position, hit.normal);
                let radiance = lux * hit.albedo / PI * lights.through_glass(&ray, hit.distance);
                let density = lamp.sparks_at(hit.normal, toward, distance);
                all.push(Spark {
                    position,
                    normal: hit.normal,
                    radiance,
                    density,
                });
            }
        }

        let powers = || {
            set.emitters()
                .map(|(face, finish)| face.normal().length() / 2.0 * luminance(finish.emission))
        };
        let total: f32 = powers().sum();
        let emitter_density = if total > 0.0 { ON_EMITTERS as f32 / total } else { 0.0 };
        let (mut passed, mut index) = (0.0, 0);
        for ((face, finish), power) in set.emitters().zip(powers()) {
            let share = power * emitter_density;
            while (index as f32 + 0.5) < passed + share {
                let (depth, across) = (((index as f32 + 0.5 - passed) / share).sqrt(), lattice(index, 1).y);
                let ([a, b, c], within) = (face.corners, Vec2::new(1.0 - across, across) * depth);
                let (position, normal) = (a + (b - a) * within.x + (c - a) * within.y, face.normal().normalize());
                let (radiance, density) = (
                    finish.at(face.uv(within), face.color).1,
                    luminance(finish.emission) * emitter_density,
                );
                all.extend([normal, -normal].map(|normal| Spark {
                    position,
                    normal,
                    radiance,
                    density,
                }));
                index += 1;
            }
            passed += share;
        }
        all.retain(|spark| spark.radiance.max_element() > 0.0 && spark.density > 0.0);
        Self { all, emitter_density }
    }
}
