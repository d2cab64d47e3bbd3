//! A frame that the adapter may still be drawing, while the next one is prepared.

use glam::{UVec2, Vec2, Vec4};

use super::{
    blur::{BlurLayer, Gap},
    draw_sample::DrawCounts,
    gpu::readback::Readback,
    view::Rect,
};
use crate::{
    base::{
        error::Result,
        picture::{Grid, Picture},
        profile,
    },
    develop::Development,
    trace::Patch,
};

pub struct PendingFrame {
    pixels: Readback<Vec4>,
    /// `None` if the adapter finishes the picture.
    remaining: Option<RemainingWork>,
    pub counts: DrawCounts,
}

/// What makes a picture of the sum of a frame's samples, on whichever thread waits for it.
pub struct RemainingWork {
    /// What rays have added.
    pub traced_sum: Option<Patch>,
    pub blur: Option<FrameBlur>,
    pub samples: u32,
    pub development: Option<Development>,
}

impl PendingFrame {
    pub(super) fn new(pixels: Readback<Vec4>, remaining: Option<RemainingWork>, counts: DrawCounts) -> Self {
        Self {
            pixels,
            remaining,
            counts,
        }
    }

    /// The mean of its samples, in nits, with the development that it was asked for.
    pub fn wait(self) -> Result<Picture> {
        let gpu = self.pixels.gpu().clone();
        let mut picture = gpu.catch_device_faults(|| self.pixels.wait())?;
        if let Some(remaining) = self.remaining {
            remaining.apply(&mut picture);
        }
        Ok(picture)
    }
}

impl RemainingWork {
    fn apply(self, picture: &mut Picture) {
        let mut blur = self.blur;
        if let Some(Patch { corner, light }) = self.traced_sum {
            for y in 0..light.size.y {
                for x in 0..light.size.x {
                    let pixel = corner + UVec2::new(x, y);
                    let traced = light.at(x, y).extend(0.0);
                    picture[pixel] += traced;
                    if let Some(blur) = &mut blur {
                        blur.add_traced(pixel, traced);
                    }
                }
            }
        }
        if let Some(blur) = blur {
            profile::on(profile::Side::Writing, "smooth blur", || blur.layer.smooth(picture));
        }
        for pixel in &mut picture.pixels {
            *pixel /= self.samples as f32;
        }
        if let Some(development) = self.development {
            development.apply(picture);
        }
    }
}

/// The blur layer of a frame's light. Its grids count from that layer's corner.
pub struct FrameBlur {
    pub layer: BlurLayer<Vec4>,
    /// The accumulation target, before the latest sample.
    earlier_sum: Picture,
    /// Of the samples whose smooth lobes were traced, how many are in the layer, and how many there are.
    traced_counts: Grid<Vec2>,
}

impl FrameBlur {
    pub fn new(rect: Rect) -> Self {
        Self {
            layer: BlurLayer::new(rect),
            earlier_sum: Grid::filled(rect.size(), Vec4::ZERO),
            traced_counts: Grid::filled(rect.size(), Vec2::ZERO),
        }
    }

    pub fn add_sample(&mut self, sum: Picture, gaps: &Grid<Gap>, traced: &[UVec2]) {
        self.layer
            .add_sample(gaps, |pixel| sum[pixel] - self.earlier_sum[pixel]);
        self.earlier_sum = sum;
        for pixel in traced.iter().filter_map(|&pixel| self.layer.rect.inside(pixel)) {
            self.traced_counts[pixel] += Vec2::new(gaps[pixel].share(), 1.0);
        }
    }

    fn add_traced(&mut self, pixel: UVec2, light: Vec4) {
        if let Some(pixel) = self.layer.rect.inside(pixel) {
            let counts = self.traced_counts[pixel];
            self.layer.add_value(pixel, &light, counts.x / counts.y.max(1.0));
        }
    }
}
