//! Follows paths of light back from the camera, a bounce at a time for many at once (Laine and others, 2013).
//!
//! While a path is sharp, the shaders scatter it by the true material of each surface that it meets. Once it is
//! blurred, the next surface is taken as matt, and its light comes from the irradiance cache.

use glam::{UVec2, Vec3};
use rayon::prelude::*;

use super::{
    guiding::DiffuseLobe,
    irradiance_cache::{CachePoint, CellId, IrradianceCache},
    ray::Ray,
    receiver::Receiver,
    sampler::Sampler,
    scatter::{Lobes, Scatterer},
    scene::Scene,
    surface::PackedLayers,
    wave::{Ending, MIN_WEIGHT, Path, Wave},
};
use crate::base::{error::Result, profile};

/// Paths are started so many at a time, which bounds their memory, and handed to threads in runs.
const BATCH: usize = 1 << 16;
const RUN: usize = 512;

const AMBIENT_RAYS: usize = 6 * 2048;

/// To the irradiance cache, of a sharp path of full weight. One cell then shows by itself.
const SHARP_IMPORTANCE: f32 = 32.0;

/// All that following a path needs.
pub struct Tracer<'a> {
    pub scene: &'a Scene,
    pub cache: &'a mut IrradianceCache,
    pub scatterer: &'a mut dyn Scatterer,
}

/// The lobes of one pixel of one sample that are too smooth to gather.
#[derive(Clone, Copy)]
pub struct SmoothSample {
    pub receiver: Receiver,
    pub layers: PackedLayers,
    pub lobes: Lobes,
    /// The share of its light that reaches the camera.
    pub throughput: Vec3,
    pub pixel: UVec2,
}

impl Tracer<'_> {
    /// The light that each reflects and transmits toward the camera, in sample `index` of `count`.
    pub fn smooth_light(&mut self, samples: &[SmoothSample], index: u32, count: u32) -> Result<Vec<Vec3>> {
        // With few samples, roulette would show as speckle.
        let min_weight = MIN_WEIGHT * (count as f32 / 16.0).min(1.0);
        self.trace(samples.len(), min_weight, |wave, slot| {
            let sample = &samples[slot];
            let path = Path::new(slot, Sampler::for_pixel(sample.pixel, index, count, 0));
            wave.start_smooth(path, sample.throughput, &sample.receiver, sample.layers, sample.lobes);
        })
    }

    /// The radiance that reaches a point from each direction, less that of suns and lamps.
    pub fn radiance_toward(&mut self, origin: Vec3, directions: &[Vec3]) -> Result<Vec<Vec3>> {
        self.trace(directions.len(), MIN_WEIGHT, |wave, slot| {
            let ray = Ray {
                origin,
                direction: directions[slot],
            };
            let path = Path::new(slot, Sampler::new(slot as u32, 0));
            wave.end_matt(&path, &wave.scene.matt_light_along(&ray, None));
        })
    }

    /// Over all directions. It is taken as the mean over a white cube's faces.
    pub fn mean_radiance_at(&mut self, origin: Vec3) -> Result<Vec3> {
        let sums = self.trace(AMBIENT_RAYS, MIN_WEIGHT, |wave, slot| {
            let normal = Vec3::AXES[slot % 3] * if slot % 6 < 3 { 1.0 } else { -1.0 };
            let sampler = Sampler::new(slot as u32 / 6, slot as u32 % 6);
            wave.start_diffuse(
                Path::new(slot, sampler),
                origin,
                DiffuseLobe { normal, region: None },
                normal,
            );
        })?;
        Ok(sums.iter().sum::<Vec3>() / AMBIENT_RAYS as f32)
    }

    /// `start` begins the paths of one slot. Returns the sum of each slot's light.
    pub(super) fn trace(
        &mut self,
        slots: usize,
        min_weight: f32,
        start: impl Fn(&mut Wave<'_>, usize) + Sync,
    ) -> Result<Vec<Vec3>> {
        let mut sums = vec![Vec3::ZERO; slots];
        let mut endings = Vec::new();
        for first in (0..slots).step_by(BATCH) {
            let count = BATCH.min(slots - first);
            let mut waves = self.waves(count, min_weight, |wave, index| start(wave, first + index));
            while !waves.is_empty() {
                let mut vertices = Vec::new();
                let mut queries = Vec::new();
                for mut wave in waves {
                    for deposit in wave.deposits {
                        sums[deposit.slot as usize] += deposit.radiance;
                    }
                    endings.extend(wave.endings.iter().map(|ending| ending.landed(self.cache)));
                    vertices.append(&mut wave.vertices);
                    queries.append(&mut wave.queries);
                }
                let responses = self.scatterer.scatter(&queries)?;
                waves = self.waves(vertices.len(), min_weight, |wave, index| {
                    wave.scatter(&vertices[index], &responses[index]);
                });
            }
        }
        profile::stage("irradiance cache", || self.cache.update(self.scene, self.scatterer))?;
        for ending in endings {
            sums[ending.slot as usize] += ending.weight * self.cache.light(ending.place, ending.direct_share);
        }
        Ok(sums)
    }

    /// Runs have a fixed length, so the order of sums does not depend on the threads.
    fn waves<'s>(&self, count: usize, min_weight: f32, step: impl Fn(&mut Wave<'_>, usize) + Sync) -> Vec<Wave<'s>>
    where
        Self: 's,
    {
        let scene = self.scene;
        let sizes = self.cache.sizes;
        let run = |first: usize| {
            let mut wave = Wave::new(scene, sizes, min_weight);
            for index in first..count.min(first + RUN) {
                step(&mut wave, index);
            }
            wave
        };
        (0..count).into_par_iter().step_by(RUN).map(run).collect()
    }
}

impl Ending<CachePoint> {
    #[inline]
    fn landed(&self, cache: &mut IrradianceCache) -> Ending<CellId> {
        let mut importance = 1;
        if self.is_sharp {
            importance += (SHARP_IMPORTANCE * self.weight.max_element().min(1.0).powi(2)) as u32;
        }
        Ending {
            slot: self.slot,
            weight: self.weight,
            place: cache.land(&self.place, importance),
            direct_share: self.direct_share,
            is_sharp: self.is_sharp,
        }
    }
}
