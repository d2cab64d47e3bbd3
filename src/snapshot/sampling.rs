//! Where each of a frame's samples lies in the shutter, the pixel, the lens and each light.
//!
//! The points are the same in every frame, so a still scene gives a still picture. Each set is evenly spread and
//! centred on zero. A different irrational stride deals each set to the samples, so that no two sets move together
//! (Kronecker sequences: Niederreiter, 1992).

use std::f64::consts::{PI, TAU};

use glam::DVec2;

const GOLDEN: f64 = 0.618_033_988_749_894_9;

/// The pixel filter's radius, in pixels.
const FILTER_RADIUS: f64 = 1.5;

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub index: u32,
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
    /// In the unit interval, for choices between levels.
    pub choice: [f64; 4],
}

impl Sample {
    /// The middle of everything.
    pub const CENTRE: Self = Self {
        index: 0,
        is_only_sample: true,
        time: 0.5,
        pixel: DVec2::ZERO,
        lens: DVec2::ZERO,
        light: DVec2::ZERO,
        choice: [0.5; 4],
    };

    /// The middle of the shutter and its end, from which comes all that is done once a frame.
    pub const FOR_WHOLE_FRAME: [Self; 2] = [
        Self::CENTRE,
        Self {
            time: 1.0,
            ..Self::CENTRE
        },
    ];
}

pub fn samples(count: u32) -> Vec<Sample> {
    if count == 1 {
        return vec![Sample::CENTRE];
    }
    let stratum = |index: usize| (index as f64 + 0.5) / f64::from(count);
    let deal = |prime: f64| ranks(count, prime.sqrt());
    let (pixel_order, rows) = (deal(2.0), ranks(count, GOLDEN));
    let (lens_order, light_order, disc) = (deal(3.0), deal(7.0), disc(count));
    let choices = [11.0, 13.0, 19.0, 29.0].map(deal);
    let sample = |i: usize| Sample {
        index: i as u32,
        is_only_sample: false,
        time: stratum(i),
        pixel: DVec2::new(
            filter_offset(stratum(pixel_order[i])),
            filter_offset(stratum(rows[pixel_order[i]])),
        ),
        lens: disc[lens_order[i]],
        light: disc[light_order[i]],
        choice: choices.each_ref().map(|order| stratum(order[i])),
    };
    (0..count as usize).map(sample).collect()
}

/// A permutation: the rank of each term of the sequence frac(i × stride).
fn ranks(count: u32, stride: f64) -> Vec<usize> {
    let term = |i: usize| (0.5 + i as f64 * stride).fract();
    let mut sorted: Vec<usize> = (0..count as usize).collect();
    sorted.sort_by(|&a, &b| term(a).total_cmp(&term(b)));
    let mut ranks = vec![0; sorted.len()];
    sorted
        .into_iter()
        .enumerate()
        .for_each(|(rank, index)| ranks[index] = rank);
    ranks
}

/// Vogel's sunflower spiral, with its mean moved to the centre.
fn disc(count: u32) -> Vec<DVec2> {
    let point = |i: f64| DVec2::from_angle(i * GOLDEN * TAU) * ((i + 0.5) / f64::from(count)).sqrt();
    let points: Vec<DVec2> = (0..count).map(f64::from).map(point).collect();
    let mean = points.iter().sum::<DVec2>() / f64::from(count);
    points
        .into_iter()
        .map(|point| (point - mean).clamp_length_max(1.0))
        .collect()
}

/// The offset below which `share` of the Blackman-Harris window lies (Harris, 1978). Placing samples by the
/// filter's weight lets them all count the same.
fn filter_offset(share: f64) -> f64 {
    let area_below = |x: f64| {
        let terms = [(1.0, 0.48829), (2.0, 0.14128), (3.0, 0.01168)].map(|(k, a)| a * (k * PI * x).sin() / (k * PI));
        0.5 + (x + terms.iter().sum::<f64>() / 0.35875) / 2.0
    };
    let (mut low, mut high) = (-1.0, 1.0);
    for _ in 0..30 {
        let middle = (low + high) / 2.0;
        *(if area_below(middle) < share {
            &mut low
        } else {
            &mut high
        }) = middle;
    }
    (low + high) / 2.0 * FILTER_RADIUS
}
