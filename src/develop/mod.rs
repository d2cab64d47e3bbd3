//! From a frame's light to its file: exposure, bloom, the tone map and quantisation.
//!
//! It runs on the CPU, beside the next frame's rendering, so that it needs no adapter and is the same on all of them.

mod bloom;
pub mod captions;
pub mod guides;
mod tonemap;

use glam::{Vec3, Vec4};
use rayon::prelude::*;
pub use tonemap::ToneMap;

use crate::base::{
    color::srgb_from_linear,
    picture::{Grid, Picture},
};

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Grade {
    /// The exposure and the fade together.
    pub gain: f32,
    pub bloom: f32,
}

impl Grade {
    pub fn apply(self, picture: &mut Picture) {
        let gain = Vec3::splat(self.gain).extend(1.0);
        // The limit leaves room to sum pixels without reaching infinity.
        picture
            .pixels
            .iter_mut()
            .for_each(|pixel| *pixel = (*pixel * gain).max(Vec4::ZERO).min(Vec4::splat(1e30)));
        if self.bloom > 0.0 {
            bloom::apply(picture, self.bloom);
        }
    }
}

/// sRGB-encoded colour from 0 to 1, with straight alpha.
pub struct Display(pub Grid<Vec4>);

impl Display {
    pub fn new(mut light: Picture, tonemap: ToneMap) -> Self {
        light.pixels.par_iter_mut().with_min_len(1024).for_each(|pixel| {
            let straight = if pixel.w > 0.0 {
                pixel.truncate() / pixel.w
            } else {
                Vec3::ZERO
            };
            *pixel = tonemap
                .apply(straight)
                .clamp(Vec3::ZERO, Vec3::ONE)
                .map(srgb_from_linear)
                .extend(pixel.w.min(1.0));
        });
        Self(light)
    }

    /// `overlay` has premultiplied sRGB colour, and blends as it would in an editing program.
    pub fn overlay(&mut self, overlay: &Grid<Vec4>) {
        for (pixel, over) in self
            .0
            .pixels
            .iter_mut()
            .zip(&overlay.pixels)
            .filter(|(_, over)| over.w > 0.0)
        {
            let both = *over + (pixel.truncate() * pixel.w).extend(pixel.w) * (1.0 - over.w);
            *pixel = (both.truncate() / both.w).extend(both.w);
        }
    }

    pub fn over_black(mut self) -> Self {
        self.0
            .pixels
            .iter_mut()
            .for_each(|pixel| *pixel = (pixel.truncate() * pixel.w).extend(1.0));
        self
    }

    /// With a dither that depends only on the pixel's place. It stays under half a step, so exact colours stay exact.
    pub fn to_8_bits(&self) -> Grid<[u8; 4]> {
        Grid::from_fn(self.0.size, |x, y| {
            // The R2 sequence (Roberts, 2018), folded so that it has no jumps.
            let phase = x
                .wrapping_mul(3_242_174_889)
                .wrapping_add(y.wrapping_mul(2_447_445_414));
            let dither = 0.02 + 0.96 * (phase as i32 as f32 / 2f32.powi(31)).abs();
            (self.0.at(x, y) * 255.0 + Vec3::splat(dither).extend(0.5))
                .to_array()
                .map(|channel| channel as u8)
        })
    }

    pub fn to_16_bits(&self) -> Grid<[u16; 4]> {
        Grid::from_fn(self.0.size, |x, y| {
            (self.0.at(x, y) * 65_535.0 + 0.5)
                .to_array()
                .map(|channel| channel as u16)
        })
    }
}
