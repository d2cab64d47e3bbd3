//! From a frame's light to its file: exposure, bloom, the grade, the tone map, overlays and quantisation.
//!
//! It runs on the CPU, beside the next frame's rendering, and needs no adapter. For a frame with no grade, the hardware path has
//! its twin in develop.wgsl.

pub mod bloom;
pub mod captions;
mod eyes;
mod flare;
pub mod grade;
pub mod grading;
pub mod graphics;
pub mod guides;
mod lens;
mod tonemap;

pub use eyes::mask_circle;
use glam::{Vec3, Vec4};
use rayon::prelude::*;
pub use tonemap::ToneMap;

use crate::{
    base::{
        color::srgb_from_linear,
        picture::{Grid, MIN_PIXELS_PER_TASK, Picture},
    },
    snapshot::panoramic::FrameLayout,
};

/// What makes a frame's nits the light that an EXR holds.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Exposure {
    /// The exposure and the fade together.
    pub gain: f32,
    /// The fraction of the light that bloom spreads.
    pub bloom: f32,
}

impl Exposure {
    pub fn apply(self, picture: &mut Picture, layout: FrameLayout) {
        // Far enough below `f32::MAX` that sums of pixels stay finite.
        const MAX_VALUE: Vec4 = Vec4::splat(1e30);
        let gain = Vec3::splat(self.gain).extend(1.0);
        for pixel in &mut picture.pixels {
            *pixel = (*pixel * gain).max(Vec4::ZERO).min(MAX_VALUE);
        }
        if self.bloom > 0.0 {
            eyes::filter_each(picture, layout, |eye| bloom::apply(eye, self.bloom));
        }
    }
}

/// All that is done to a plain frame's light before titles go over it.
#[derive(Clone, Copy)]
pub struct Development {
    pub exposure: Exposure,
    /// With one, the picture becomes the pixels of a `Display`. Otherwise it stays linear.
    pub tonemap: Option<ToneMap>,
}

impl Development {
    pub fn apply(self, picture: &mut Picture) {
        self.exposure.apply(picture, FrameLayout::default());
        if let Some(tonemap) = self.tonemap {
            encode_for_display(picture, tonemap);
        }
    }
}

fn encode_for_display(light: &mut Picture, tonemap: ToneMap) {
    let pixels = light.pixels.par_iter_mut().with_min_len(MIN_PIXELS_PER_TASK);
    pixels.for_each(|pixel| {
        let straight = if pixel.w > 0.0 {
            pixel.truncate() / pixel.w
        } else {
            Vec3::ZERO
        };
        let mapped = tonemap.apply(straight).clamp(Vec3::ZERO, Vec3::ONE);
        *pixel = mapped.map(srgb_from_linear).extend(pixel.w.min(1.0));
    });
}

/// A display-referred picture: sRGB-encoded colour from 0 to 1, with straight alpha.
pub struct Display(pub Grid<Vec4>);

impl Display {
    pub fn new(mut light: Picture, tonemap: ToneMap) -> Self {
        encode_for_display(&mut light, tonemap);
        Self(light)
    }

    /// Composites a layer of premultiplied sRGB over this. It blends the encoded values, as editing programs do.
    pub fn overlay(&mut self, overlay: &Grid<Vec4>) {
        for (pixel, &over) in self.0.pixels.iter_mut().zip(&overlay.pixels) {
            if over.w > 0.0 {
                let under = (pixel.truncate() * pixel.w).extend(pixel.w);
                let blended = over + under * (1.0 - over.w);
                *pixel = (blended.truncate() / blended.w).extend(blended.w);
            }
        }
    }

    pub fn over_black(mut self) -> Self {
        for pixel in &mut self.0.pixels {
            *pixel = (pixel.truncate() * pixel.w).extend(1.0);
        }
        self
    }

    /// Dithers the colour, and rounds the alpha.
    pub fn to_8_bits(&self) -> Grid<[u8; 4]> {
        Grid::from_fn(self.0.size, |x, y| {
            let offset = Vec3::splat(dither(x, y)).extend(0.5);
            let scaled = self.0.at(x, y) * 255.0 + offset;
            scaled.to_array().map(|channel| channel as u8)
        })
    }

    pub fn to_16_bits(&self) -> Grid<[u16; 4]> {
        Grid::from_fn(self.0.size, |x, y| {
            let scaled = self.0.at(x, y) * 65_535.0 + 0.5;
            scaled.to_array().map(|channel| channel as u16)
        })
    }
}

/// What to add to a pixel before truncating it, in place of the 0.5 that would round it. It depends only on the
/// pixel's position, so it stays still from frame to frame.
fn dither(x: u32, y: u32) -> f32 {
    // The R2 sequence (Roberts, 2018) in 32-bit fixed point: 2³²/ρ and 2³²/ρ², where ρ is the plastic number.
    const R2_STEP_X: u32 = 3_242_174_889;
    const R2_STEP_Y: u32 = 2_447_445_414;
    let phase = x.wrapping_mul(R2_STEP_X).wrapping_add(y.wrapping_mul(R2_STEP_Y));
    // Folding the sawtooth into a triangle wave removes its jumps.
    let triangle = (phase as i32 as f32 / 2f32.powi(31)).abs();
    // Keeping clear of 0 and 1 leaves a colour that is exact in 8 bits exact, despite rounding errors.
    0.02 + 0.96 * triangle
}
