//! Where each of a frame's samples lies in the shutter, the pixel, the lens and each light.
//!
//! The points are the same in every frame, so a still scene gives a still picture. Each set is evenly spread and
//! centred on zero. A different irrational stride deals each set to the samples, so that no two sets move together
//! (Kronecker sequences: Niederreiter, 1992).

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec4};

const GOLDEN_FRACTION: f64 = 0.618_033_988_749_894_9;

/// The pixel filter's radius, in pixels.
const FILTER_RADIUS: f64 = 1.5;

const USUAL_SAMPLES: f64 = 16.0;
const MIN_TOLERANCE: f64 = 0.125;

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub index: u32,
    /// Of the samples that its frame draws.
    pub count: u32,
    /// From `tolerance`.
    pub tolerance: f64,
    /// Whether it stands for the whole frame, as in a draft, and should be quick.
    pub is_only_sample: bool,
    /// From 0 at the shutter's opening to 1 at its closing.
    pub time: f64,
    /// From the pixel's centre, in pixels.
    pub pixel: DVec2,
    /// In the unit disc.
    pub lens: DVec2,
    /// In the unit disc.
    pub light: DVec2,
    pub dither: Dither,
}

/// A sample's place in [0, 1) for each choice that differs between samples, so that their mean blends its options.
#[derive(Clone, Copy, Debug)]
pub struct Dither {
    pub cascade_split: f64,
    pub shadow_grid: DVec2,
    pub penumbra: f64,
    pub alpha: DVec4,
    pub mip_bias: f64,
    pub lod: f64,
    pub blur: f64,
    pub fog: f64,
    pub indirect_jitter: DVec2,
}

impl Dither {
    /// From four independent sequences. Choices share one only where their effects do not multiply.
    const fn from_sequences([a, b, c, d]: [f64; 4]) -> Self {
        Self {
            cascade_split: a,
            shadow_grid: DVec2::new(b, c),
            penumbra: d,
            alpha: DVec4::new(d, b, c, a),
            mip_bias: b,
            lod: c,
            blur: c,
            fog: c,
            indirect_jitter: DVec2::new(a, d),
        }
    }
}

impl Sample {
    /// The middle of everything.
    pub const CENTRE: Self = Self {
        index: 0,
        count: 1,
        tolerance: 1.0,
        is_only_sample: true,
        time: 0.5,
        pixel: DVec2::ZERO,
        lens: DVec2::ZERO,
        light: DVec2::ZERO,
        dither: Dither::from_sequences([0.5; 4]),
    };

    /// The middle of the shutter and its end, from which comes all that is done once a frame.
    pub const FOR_WHOLE_FRAME: [Self; 2] = [
        Self::CENTRE,
        Self {
            time: 1.0,
            ..Self::CENTRE
        },
    ];

    /// At the middle of the shutter, the pixel, the lens and each light.
    pub fn centred(&self) -> Self {
        Self {
            count: self.count,
            tolerance: self.tolerance,
            is_only_sample: self.is_only_sample,
            ..Self::CENTRE
        }
    }
}

/// Scales how far LODs, shadow maps and the irradiance cache may stray. Past the usual number of samples it falls as
/// their noise does, so that more of them always give a truer picture.
pub fn tolerance(samples: u32) -> f64 {
    (USUAL_SAMPLES / f64::from(samples)).sqrt().clamp(MIN_TOLERANCE, 1.0)
}

/// For a frame in which little moves. Their times are among those of all the samples, which a frame's digest covers.
pub fn half_of_samples(count: u32) -> Vec<Sample> {
    let all = samples(count);
    // The earlier and the later of each two by turns, which keeps their mean in the middle.
    let retimed = |sample: Sample| Sample {
        time: all[(2 * sample.index + sample.index % 2) as usize].time,
        tolerance: tolerance(count),
        ..sample
    };
    samples(count / 2).into_iter().map(retimed).collect()
}

pub fn samples(count: u32) -> Vec<Sample> {
    if count == 1 {
        return vec![Sample::CENTRE];
    }
    let stratum = |index: usize| (index as f64 + 0.5) / f64::from(count);
    let shuffled = |prime: f64| ranks(count, prime.sqrt());
    let pixel_order = shuffled(2.0);
    let lens_order = shuffled(3.0);
    let light_order = shuffled(7.0);
    let dither_orders = [11.0, 13.0, 19.0, 29.0].map(shuffled);
    // With the columns in order, these rows make a Fibonacci lattice.
    let rows = ranks(count, GOLDEN_FRACTION);
    let disc = vogel_disc(count);
    let sample = |index: usize| {
        let column = pixel_order[index];
        let mut dither = Dither::from_sequences(dither_orders.each_ref().map(|order| stratum(order[index])));
        // Two blended layers then overlap in very nearly the right share of the samples.
        dither.alpha.y = stratum(rows[dither_orders[3][index]]);
        Sample {
            index: index as u32,
            count,
            tolerance: tolerance(count),
            is_only_sample: false,
            time: stratum(index),
            pixel: DVec2::new(filter_offset(stratum(column)), filter_offset(stratum(rows[column]))),
            lens: disc[lens_order[index]],
            light: disc[light_order[index]],
            dither,
        }
    };
    (0..count as usize).map(sample).collect()
}

/// A permutation: the rank of each term of the sequence frac(i × stride).
fn ranks(count: u32, stride: f64) -> Vec<usize> {
    let term = |index: usize| (0.5 + index as f64 * stride).fract();
    let mut sorted: Vec<usize> = (0..count as usize).collect();
    sorted.sort_by(|&a, &b| term(a).total_cmp(&term(b)));
    let mut ranks = vec![0; sorted.len()];
    for (rank, index) in sorted.into_iter().enumerate() {
        ranks[index] = rank;
    }
    ranks
}

/// Vogel's sunflower spiral, with its mean moved to the centre.
fn vogel_disc(count: u32) -> Vec<DVec2> {
    let point =
        |index: f64| DVec2::from_angle(index * GOLDEN_FRACTION * TAU) * ((index + 0.5) / f64::from(count)).sqrt();
    let points: Vec<DVec2> = (0..count).map(f64::from).map(point).collect();
    let mean = points.iter().sum::<DVec2>() / f64::from(count);
    points
        .into_iter()
        .map(|point| (point - mean).clamp_length_max(1.0))
        .collect()
}

/// The offset below which `share` of the filter lies. Placing samples by its weight lets them all count the same.
fn filter_offset(share: f64) -> f64 {
    let mut low = -1.0;
    let mut high = 1.0;
    for _ in 0..30 {
        let middle = (low + high) / 2.0;
        if blackman_harris_cdf(middle) < share {
            low = middle;
        } else {
            high = middle;
        }
    }
    (low + high) / 2.0 * FILTER_RADIUS
}

/// Of the four-term window over -1 to 1 (Harris, 1978).
#[expect(clippy::disallowed_methods, reason = "a place in the pixel feeds no simulation")]
fn blackman_harris_cdf(x: f64) -> f64 {
    let integral = |harmonic: f64, weight: f64| weight * (harmonic * PI * x).sin() / (harmonic * PI);
    let harmonics = integral(1.0, 0.48829) + integral(2.0, 0.14128) + integral(3.0, 0.01168);
    0.5 + (x + harmonics / 0.35875) / 2.0
}
