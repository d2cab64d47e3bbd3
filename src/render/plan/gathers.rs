//! How often a frame gathers indirect light, how finely, and with how many rays. All three grow with its samples.

use std::ops::Range;

use glam::UVec2;

use crate::snapshot::{
    RenderSettings,
    sampling::{self, Sample},
};

/// A pixel gets one pair of rays for each lobe for every so many samples.
const SAMPLES_PER_PAIR: f64 = 8.0;

/// A frame with n² times this many samples gathers n times, each for a part of the shutter.
const SAMPLES_FOR_ONE_GATHER: u32 = 16;

/// A buffer has between so many rows, unless the picture has fewer.
const MIN_ROWS: f64 = 128.0;
const MAX_ROWS: f64 = 1200.0;

/// A small picture gets more rays a pixel, as the denoiser has fewer pixels to average.
/// This many pairs for each of its first four samples, within a limit for each texel.
const MIN_PAIRS_PER_SAMPLE: f64 = 24_000.0;
const MAX_EXTRA_PAIRS: f64 = 6.0;

pub struct Gather {
    /// The indices of the samples that look it up.
    pub samples: Range<usize>,
    /// The time, the lens and the pixel offset that it is drawn with.
    pub sample: Sample,
    /// Of its buffers.
    pub size: UVec2,
    /// Of rays, for each texel and lobe.
    pub pairs: u32,
}

/// `drawn` is the number of samples that look them up.
pub fn gathers(settings: &RenderSettings, drawn: usize) -> Vec<Gather> {
    let count = (settings.samples / SAMPLES_FOR_ONE_GATHER).isqrt().max(1);
    let rows = f64::from(settings.size.y);
    let coarsest: f64 = match settings.samples {
        ..3 => 4.0,
        3..12 => 2.0,
        12.. => 1.0,
    };
    let texel_pixels = coarsest.min(rows / MIN_ROWS).max(rows / MAX_ROWS).max(1.0);
    let size = (settings.size.as_dvec2() / texel_pixels).ceil().as_uvec2();
    let pairs = f64::from(settings.samples) / SAMPLES_PER_PAIR / f64::from(count) * coarsest.min(texel_pixels).powi(2);
    let min_pairs_in_all = MIN_PAIRS_PER_SAMPLE * f64::from(settings.samples.min(4));
    let min_pairs = (min_pairs_in_all / f64::from(size.element_product())).clamp(1.0, MAX_EXTRA_PAIRS);
    let first_sample = |gather: u32| gather as usize * drawn / count as usize;
    let gather = |sample: Sample| Gather {
        samples: first_sample(sample.index)..first_sample(sample.index + 1),
        sample: Sample {
            tolerance: sampling::tolerance(settings.samples),
            ..sample
        },
        size,
        pairs: pairs.max(min_pairs).round() as u32,
    };
    sampling::samples(count).into_iter().map(gather).collect()
}
