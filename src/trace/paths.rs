//! Follows paths of light back from the camera, a bounce at a time for many at once (Laine and others, 2013).
//!
//! While a path is sharp, the shaders scatter it by the true material of each surface that it meets. Once it is
//! blurred, the next surface is taken as matt, and its light comes from the irradiance cache.

use glam::{UVec2, Vec3};
use rayon::prelude::*;

use super::{
    irradiance_cache::{IrradianceCache, Landings},
    ray::Ray,
    receiver::Receiver,
    sampler::{Sampler, half_of},
    scatter::{Lobes, Scatterer},
    scene::Scene,
    surface::PackedLayers,
    wave::{MIN_WEIGHT, Path, Wave, WaveOutput},
};
use crate::base::{error::Result, profile};

/// Paths are started so many at a time, which bounds their memory, and handed to threads in runs.
const BATCH: usize = 1 << 15;
const RUN: usize = 512;

const AMBIENT_RAYS: usize = 6 * 2048;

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

/// A wave's output, with its arrivals looked up.
struct Run {
    output: WaveOutput,
    landings: Landings,
}

impl Tracer<'_> {
    /// The light that each reflects and transmits toward the camera, in sample `index` of `count`.
    pub fn smooth_light(&mut self, samples: &[SmoothSample], index: u32, count: u32) -> Result<Vec<Vec3>> {
        // With few samples, roulette would show as speckle.
        let min_weight = MIN_WEIGHT * (count as f32 / 8.0).min(1.0);
        self.trace(samples.len(), min_weight, |wave, slot| {
            let sample = &samples[slot];
            let mut path = Path::new(slot, Sampler::for_pixel(sample.pixel, index, count, 0));
            path.half = half_of(index);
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
            wave.start_diffuse(Path::new(slot, sampler), origin, normal, normal);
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
        let mut ended = Vec::new();
        for first in (0..slots).step_by(BATCH) {
            let count = BATCH.min(slots - first);
            let mut runs = self.waves(count, min_weight, |wave, index| start(wave, first + index));
            while !runs.is_empty() {
                let mut vertices = Vec::new();
                let mut queries = Vec::new();
                for Run { mut output, landings } in runs {
                    for deposit in output.deposits {
                        sums[deposit.slot as usize] += deposit.radiance;
                    }
                    ended.push((output.endings, self.cache.land(landings)));
                    vertices.append(&mut output.vertices);
                    queries.append(&mut output.queries);
                }
                let responses = self.scatterer.scatter(&queries)?;
                runs = self.waves(vertices.len(), min_weight, |wave, index| {
                    wave.scatter(&vertices[index], &responses[index]);
                });
            }
        }
        profile::stage("irradiance cache", || self.cache.update(self.scene, self.scatterer))?;
        for (endings, cells) in ended {
            for (ending, cell) in endings.into_iter().zip(cells) {
                sums[ending.slot as usize] += ending.weight * self.cache.light(cell, ending.direct_share);
            }
        }
        Ok(sums)
    }

    /// Runs have a fixed length, so the order of sums does not depend on the threads.
    fn waves(&self, count: usize, min_weight: f32, step: impl Fn(&mut Wave<'_>, usize) + Sync) -> Vec<Run> {
        let scene = self.scene;
        let cache = &*self.cache;
        let run = |first: usize| {
            let mut wave = Wave {
                scene,
                sizes: cache.sizes,
                min_weight,
                output: WaveOutput::default(),
            };
            for index in first..count.min(first + RUN) {
                step(&mut wave, index);
            }
            Run {
                landings: cache.look_up(&std::mem::take(&mut wave.output.arrivals)),
                output: wave.output,
            }
        };
        (0..count).into_par_iter().step_by(RUN).map(run).collect()
    }
}
