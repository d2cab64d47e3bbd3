//! The sky, for rays that reach it and for aiming rays at its bright parts.

use std::sync::Arc;

use glam::{UVec2, Vec2, Vec3, Vec4};

use super::distribution::Distribution;
use crate::{
    base::{color::luminance, digest::Digest, picture::Grid},
    snapshot::{self, Environment, panorama::Panorama},
};

/// Of the octahedral map that scattered rays look up. A texel is about 1.6° wide.
const SIDE: u32 = 128;
type Directions = Distribution<{ SIDE as usize }>;
const SAMPLES_PER_TEXEL_SIDE: u32 = 4;

/// Rays are aimed only at what outshines the mean this many times, as other rays find the rest well enough (Karlík and
/// others, 2019), and only if that holds a fair share of the light.
const BRIGHT_FACTOR: f32 = 4.0;
const MIN_BRIGHT_SHARE: f32 = 0.1;

/// A panorama, small enough to stay in the processor's cache.
pub struct SkyMap {
    pub digest: Digest,
    radiance: Grid<Vec3>,
    /// If any are worth aiming at.
    bright_parts: Option<Directions>,
}

impl SkyMap {
    pub fn new(panorama: &Panorama) -> Self {
        let size = panorama.radiance.size.min(UVec2::new(4 * SIDE, 2 * SIDE));
        let small = Panorama::new(panorama.radiance.shrunk(size, |rgb| rgb.extend(0.0), Vec4::truncate));
        let radiance = Grid::from_fn(UVec2::splat(SIDE), |x, y| {
            let count = SAMPLES_PER_TEXEL_SIDE;
            let within = |index: u32| (UVec2::new(index % count, index / count).as_vec2() + 0.5) / count as f32;
            let sample = |index: u32| small.toward(Directions::direction_in((y * SIDE + x) as usize, within(index)));
            (0..count * count).map(sample).sum::<Vec3>() / (count * count) as f32
        });
        Self {
            digest: panorama.digest,
            bright_parts: bright_parts(&radiance),
            radiance,
        }
    }

    /// As `sky_map` in ray_sky.wgsl: its texels and then its rows, with their running chances in the last channel.
    pub fn table(&self) -> Vec<Vec4> {
        let rows = std::iter::repeat_n(&Vec3::ZERO, SIDE as usize);
        let mut table: Vec<Vec4> = self
            .radiance
            .pixels
            .iter()
            .chain(rows)
            .map(|rgb| rgb.extend(0.0))
            .collect();
        for (texel, sum) in table
            .iter_mut()
            .zip(self.bright_parts.iter().flat_map(Directions::running_sums))
        {
            texel.w = sum;
        }
        table
    }
}

fn bright_parts(radiance: &Grid<Vec3>) -> Option<Directions> {
    let solid_angle = |texel: usize| Directions::solid_angle(Directions::direction_in(texel, Vec2::splat(0.5)));
    let above = |threshold: f32| {
        let excess = move |(texel, rgb): (usize, &Vec3)| (luminance(*rgb) - threshold).max(0.0) * solid_angle(texel);
        radiance.pixels.iter().enumerate().map(excess)
    };
    let total: f32 = above(0.0).sum();
    let threshold = BRIGHT_FACTOR * total / (4.0 * std::f32::consts::PI);
    (above(threshold).sum::<f32>() > MIN_BRIGHT_SHARE * total)
        .then(|| Directions::new(&above(threshold).collect::<Vec<f32>>()))
}

pub struct Sky {
    light: Environment,
    backdrop: Environment,
    /// Of the light's panorama.
    pub map: Option<Arc<SkyMap>>,
    /// A cosine and a sine.
    rotation: Vec2,
}

impl Sky {
    pub fn new(sky: &snapshot::Sky, map: Option<Arc<SkyMap>>) -> Self {
        Self {
            light: sky.light.clone(),
            backdrop: sky.backdrop.clone(),
            map,
            rotation: Vec2::from_angle(sky.rotation),
        }
    }

    #[inline]
    fn to_sky_space(&self, direction: Vec3) -> Vec3 {
        turned(direction, self.rotation)
    }

    /// Blurred by about a degree.
    #[inline]
    pub fn light(&self, direction: Vec3) -> Vec3 {
        match &self.map {
            Some(map) => map.radiance.pixels[Directions::bin_toward(self.to_sky_space(direction))] * self.light.tint,
            None => self.light.tint,
        }
    }

    pub fn sharp_light(&self, direction: Vec3) -> Vec3 {
        self.look_up(&self.light, direction)
    }

    pub fn backdrop(&self, direction: Vec3) -> Vec3 {
        self.look_up(&self.backdrop, direction)
    }

    fn look_up(&self, environment: &Environment, direction: Vec3) -> Vec3 {
        match &environment.panorama {
            Some(panorama) => panorama.toward(self.to_sky_space(direction)) * environment.tint,
            None => environment.tint,
        }
    }

    fn bright_parts(&self) -> Option<&Directions> {
        self.map.as_ref()?.bright_parts.as_ref()
    }

    pub fn is_sampled(&self) -> bool {
        self.bright_parts().is_some() && self.light.tint != Vec3::ZERO
    }

    /// A direction toward one of its bright parts.
    pub fn sample(&self, point: Vec2) -> Option<Vec3> {
        let inverse_rotation = Vec2::new(self.rotation.x, -self.rotation.y);
        Some(turned(self.bright_parts()?.sample(point), inverse_rotation))
    }

    /// Of `sample`, per steradian.
    #[inline]
    pub fn density(&self, direction: Vec3) -> f32 {
        self.bright_parts()
            .map_or(0.0, |parts| parts.density(self.to_sky_space(direction)))
    }
}

#[inline]
fn turned(v: Vec3, Vec2 { x: cosine, y: sine }: Vec2) -> Vec3 {
    Vec3::new(cosine * v.x + sine * v.z, v.y, cosine * v.z - sine * v.x)
}
