//! One level of an edge-avoiding à-trous filter (Dammertz and others, 2010): nine taps, some way apart.

use fearless_simd::{f32x8, prelude::*};

use super::{
    guide::{GuidePlanes, Guides},
    planes::{Coverage, Planes, Span},
};

/// The offsets of a 3 × 3 kernel, less its centre, and their binomial weights against the centre's 1.
const TAPS: [[isize; 2]; 8] = [[-1, -1], [0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1], [1, 1]];
const TAP_WEIGHTS: [f32; 8] = [0.25, 0.5, 0.25, 0.5, 0.5, 0.25, 0.5, 0.25];

/// What makes a tap count.
#[derive(Clone, Copy)]
pub struct EdgeStopping {
    /// Whether its lobe must point the same way, as well as its surface.
    pub is_specular: bool,
    /// A thin edge has few like neighbours. If their weights sum to less than this, out of 3, it takes near ones too.
    pub min_weight_sum: f32,
}

pub struct Kernel<S: Simd> {
    simd: S,
    weights: Planes<8>,
    step: isize,
}

impl<S: Simd> Kernel<S> {
    /// It changes nothing until it is fitted.
    pub fn new(simd: S, coverage: &Coverage) -> Self {
        Self {
            simd,
            weights: Planes::zeros(coverage),
            step: 1,
        }
    }

    /// With taps that are `step` pixels apart.
    pub fn fit(&mut self, guides: &GuidePlanes, stopping: EdgeStopping, step: isize) {
        let simd = self.simd;
        self.step = step;
        self.weights.update(
            simd,
            #[inline(always)]
            |span, _| {
                let mut sum = f32x8::splat(simd, 0.0);
                let mut weights = [sum; 8];
                let centre = Guides::read(simd, guides, span);
                if !centre.has_surface() {
                    return weights;
                }
                for index in 0..TAPS.len() {
                    let other = Guides::read(simd, guides, tap(span, index, step));
                    weights[index] = centre.likeness(&other) * TAP_WEIGHTS[index];
                    if stopping.is_specular {
                        weights[index] *= centre.lobe_likeness(&other);
                    }
                    sum += weights[index];
                }
                let lack = (sum * -stopping.min_weight_sum.recip() + 1.0).max(0.0);
                if lack.simd_gt(0.0).any_true() {
                    for index in 0..TAPS.len() {
                        let other = Guides::read(simd, guides, tap(span, index, step));
                        weights[index] += centre.nearness(&other, step as f32) * lack * (TAP_WEIGHTS[index] / 2.0);
                    }
                }
                weights
            },
        );
    }

    /// Lowers the weight of each tap whose light differs from the centre's by more than their noise. `light` starts
    /// with its red, green and blue, and `explained` is the square of a difference that noise explains.
    pub fn stop_at_edges<const CHANNELS: usize>(&mut self, light: &Planes<CHANNELS>, explained: &Planes<1>) {
        let Self { simd, step, .. } = *self;
        self.weights.update(
            simd,
            #[inline(always)]
            |span, mut weights| {
                let centre = light.vector(simd, span, 0);
                let own_noise = explained.channel(simd, span, 0) + f32::MIN_POSITIVE;
                for (index, weight) in weights.iter_mut().enumerate() {
                    let other = tap(span, index, step);
                    let difference = (light.vector(simd, other, 0) - centre).length_squared();
                    let other_noise = explained.channel(simd, other, 0) + f32::MIN_POSITIVE;
                    // The geometric mean, so that a clean texel takes nothing from a noisy one that differs.
                    let ratio = difference / (own_noise.sqrt() * other_noise.sqrt() * 2.0);
                    *weight /= ratio * ratio + 1.0;
                }
                weights
            },
        );
    }

    pub fn blur<const CHANNELS: usize>(&self, values: &Planes<CHANNELS>, blurred: &mut Planes<CHANNELS>) {
        let Self { simd, step, .. } = *self;
        blurred.update(
            simd,
            #[inline(always)]
            |span, _| {
                let weights = self.weights.channels(simd, span);
                let mut sums = values.channels(simd, span);
                let mut total = f32x8::splat(simd, 1.0);
                for weight in weights {
                    total += weight;
                }
                if total.simd_eq(1.0).all_true() {
                    return sums;
                }
                for (index, &weight) in weights.iter().enumerate() {
                    let others = values.channels(simd, tap(span, index, step));
                    for channel in 0..CHANNELS {
                        sums[channel] += others[channel] * weight;
                    }
                }
                let scale = total.recip();
                for sum in &mut sums {
                    *sum *= scale;
                }
                sums
            },
        );
    }
}

#[inline(always)]
fn tap(span: Span, index: usize, step: isize) -> Span {
    span.moved(TAPS[index][0] * step, TAPS[index][1] * step)
}
