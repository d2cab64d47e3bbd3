//! Adds up the light of smooth lobes over a frame's samples, and denoises the sum.

use glam::{UVec2, Vec3};

use super::{
    denoise::{Halves, Lobe, denoise},
    guide::Guide,
    paths::SmoothSample,
    sampler::half_of,
};
use crate::base::picture::Grid;

/// With fewer samples, the two halves say too little about the noise.
const MIN_DENOISED_SAMPLES: u32 = 2;

/// Light is denoised as its square root from so many times its geometric mean, so that a glint does not spread.
const KNEE_PER_MEAN: f32 = 2.0;

#[derive(Clone, Copy)]
struct Pixel {
    /// Of each half of the samples that showed a smooth lobe here.
    sums: [Vec3; 2],
    count: u32,
    /// From the first of them.
    guide: Guide,
    normal_sum: Vec3,
}

pub struct SmoothSum {
    pixels: Grid<Pixel>,
    /// The corners of the part that has any light.
    min: UVec2,
    max: UVec2,
}

/// A part of a picture.
pub struct Patch {
    pub corner: UVec2,
    pub light: Grid<Vec3>,
}

impl SmoothSum {
    pub fn new(size: UVec2) -> Self {
        let empty = Pixel {
            sums: [Vec3::ZERO; 2],
            count: 0,
            guide: Guide::NONE,
            normal_sum: Vec3::ZERO,
        };
        Self {
            pixels: Grid::filled(size, empty),
            min: size,
            max: UVec2::ZERO,
        }
    }

    pub fn add(&mut self, sample: &SmoothSample, light: Vec3) {
        let pixel = &mut self.pixels[sample.pixel];
        pixel.sums[usize::from(half_of(pixel.count))] += light;
        if pixel.count == 0 {
            pixel.guide = Guide::new(&sample.receiver);
        }
        pixel.normal_sum += sample.receiver.surface.normal();
        pixel.count += 1;
        self.min = self.min.min(sample.pixel);
        self.max = self.max.max(sample.pixel + 1);
    }

    /// The sum. What is filtered is each pixel's mean, so that an outline keeps its coverage.
    pub fn denoised(&self) -> Patch {
        let size = self.max.saturating_sub(self.min);
        let pixel = |x: u32, y: u32| self.pixels.at(self.min.x + x, self.min.y + y);
        let is_denoised = |x: u32, y: u32| pixel(x, y).count >= MIN_DENOISED_SAMPLES;
        let guide = |x: u32, y: u32| {
            if is_denoised(x, y) {
                let Pixel {
                    mut guide, normal_sum, ..
                } = pixel(x, y);
                guide.normal = normal_sum.normalize_or(guide.normal);
                guide
            } else {
                Guide::NONE
            }
        };
        let knee = Knee(KNEE_PER_MEAN * self.geometric_mean());
        let halves = |x: u32, y: u32| knee.compress(pixel(x, y).halves());
        let means = denoise(size, halves, guide, Lobe::Smooth);
        Patch {
            corner: self.min,
            light: Grid::from_fn(size, |x, y| knee.expand(means.at(x, y)) * pixel(x, y).count as f32),
        }
    }

    /// Of the pixels that have any light.
    fn geometric_mean(&self) -> f32 {
        let lit = self.pixels.pixels.iter().map(|pixel| pixel.halves().mean.max_element());
        let logarithms: Vec<f32> = lit.filter(|light| light.is_normal()).map(libm::logf).collect();
        let sum: f64 = logarithms.iter().copied().map(f64::from).sum();
        libm::exp(sum / logarithms.len().max(1) as f64) as f32
    }
}

impl Pixel {
    fn halves(&self) -> Halves {
        let share = 2.0 / self.count.max(1) as f32;
        Halves::new(self.sums[0] * share, self.sums[1] * share)
    }
}

/// The light from which a curve bends from a line into a square root.
struct Knee(f32);

impl Knee {
    fn compress(&self, halves: Halves) -> Halves {
        let divisor = (1.0 + halves.mean.max_element() / self.0).sqrt();
        halves.times(Vec3::splat(divisor.recip()))
    }

    fn expand(&self, light: Vec3) -> Vec3 {
        let half = light.max_element() / self.0 / 2.0;
        light * (half + (half * half + 1.0).sqrt())
    }
}
