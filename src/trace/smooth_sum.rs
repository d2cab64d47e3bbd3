//! Adds up the light of smooth lobes over a frame's samples, and denoises the sum.

use glam::{UVec2, Vec3};

use super::{
    denoise::{Halves, Lobe, denoise},
    guide::Guide,
    paths::SmoothSample,
};
use crate::base::picture::Grid;

/// With fewer samples, the two halves say too little about the noise.
const MIN_DENOISED_SAMPLES: u32 = 2;

#[derive(Clone, Copy)]
struct Pixel {
    /// Of each half of the samples that showed a smooth lobe here.
    sums: [Vec3; 2],
    count: u32,
    /// From the first of them.
    guide: Guide,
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
        };
        Self {
            pixels: Grid::filled(size, empty),
            min: size,
            max: UVec2::ZERO,
        }
    }

    pub fn add(&mut self, sample: &SmoothSample, light: Vec3) {
        let pixel = &mut self.pixels.pixels[(sample.pixel.y * self.pixels.size.x + sample.pixel.x) as usize];
        // Thue and Morse's sequence. Taking turns would give each half its own half of the sample points.
        pixel.sums[pixel.count.count_ones() as usize % 2] += light;
        if pixel.count == 0 {
            pixel.guide = Guide::new(&sample.receiver);
        }
        pixel.count += 1;
        self.min = self.min.min(sample.pixel);
        self.max = self.max.max(sample.pixel + 1);
    }

    /// The sum. What is filtered is each pixel's mean, so that an outline keeps its coverage.
    pub fn denoised(&self) -> Patch {
        let size = self.max.saturating_sub(self.min);
        let pixel = |x: u32, y: u32| self.pixels.at(self.min.x + x, self.min.y + y);
        let is_denoised = |x: u32, y: u32| pixel(x, y).count >= MIN_DENOISED_SAMPLES;
        let guides = Grid::from_fn(size, |x, y| {
            if is_denoised(x, y) {
                pixel(x, y).guide
            } else {
                Guide::NONE
            }
        });
        let halves = Grid::from_fn(size, |x, y| {
            let Pixel { sums, count, .. } = pixel(x, y);
            let share = 2.0 / count.max(1) as f32;
            Halves::new(sums[0] * share, sums[1] * share)
        });
        let means = denoise(halves, &guides, Lobe::Smooth);
        Patch {
            corner: self.min,
            light: Grid::from_fn(size, |x, y| means.at(x, y) * pixel(x, y).count as f32),
        }
    }
}
