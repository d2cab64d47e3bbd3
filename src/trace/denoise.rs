//! Takes the noise out of traced light, and leaves the detail.
//!
//! An edge-avoiding à-trous wavelet transform (Dammertz and others, 2010) splits the light into bands of detail. Two
//! independent halves of the rays tell how much of each band is noise, and each is shrunk by that. With more rays it
//! therefore does less, and it needs no other frame.

use std::ops::AddAssign;

use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;
use wide::f32x4;

use super::{guide::Guide, outliers::Outliers};
use crate::base::picture::Grid;

/// The offsets of a 3 × 3 kernel, less its centre, and their binomial weights against the centre's 1.
const TAPS: [[i32; 2]; 8] = [[-1, -1], [0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1], [1, 1]];
const TAP_WEIGHTS: [f32; 8] = [0.25, 0.5, 0.25, 0.5, 0.5, 0.25, 0.5, 0.25];

/// From one band to the next wider one, the margins of `Tuning` shrink by this.
const MARGIN_DECAY: f32 = 0.72;

/// A tap across an edge in the light counts for half where its squared difference is this share of the threshold.
const EDGE_SHARE: f32 = 0.6;
const EDGE_OUTLIER_SHARE: f32 = 0.03;

#[derive(Clone, Copy, PartialEq)]
pub enum Lobe {
    Diffuse,
    Specular,
    /// The sum of many samples, with the colour of the surface and of all that it reflects.
    Smooth,
}

/// Those for diffuse light were fitted to the same light with twelve times the rays, with a penalty for detail that is not
/// there.
struct Tuning {
    bands: u32,
    /// The finest band is dropped where its energy is under so many times the noise's, and this share of an outlier's.
    noise_margin: f32,
    outlier_margin: f32,
    /// Of the taps, out of 3.
    min_weight_sum: f32,
}

impl Lobe {
    fn tuning(self) -> Tuning {
        match self {
            // Texels share its rays, so its noise is known less surely.
            Self::Specular => Tuning {
                noise_margin: 7.0,
                outlier_margin: 0.7,
                ..Self::Diffuse.tuning()
            },
            Self::Diffuse => Tuning {
                bands: 5,
                noise_margin: 4.0,
                outlier_margin: 0.25,
                min_weight_sum: 1.0,
            },
            // It has more true detail, and less noise.
            Self::Smooth => Tuning {
                bands: 4,
                noise_margin: 2.2,
                outlier_margin: 0.04,
                min_weight_sum: 0.3,
            },
        }
    }
}

/// Two independent estimates of one texel's light.
#[derive(Clone, Copy)]
pub struct Halves([f32x4; 2]);

impl Halves {
    pub const ZERO: Self = Self([f32x4::ZERO; 2]);

    pub fn new(first: Vec3, second: Vec3) -> Self {
        Self([first, second].map(|half| f32x4::from(half.extend(0.0).to_array())))
    }

    pub fn map(self, change: impl Fn(Vec3) -> Vec3) -> Self {
        let [first, second] = self.0.map(|half| change(Vec3::from_slice(half.as_array())));
        Self::new(first, second)
    }

    #[inline]
    pub fn mean(self) -> Vec3 {
        Vec3::from_slice(((self.0[0] + self.0[1]) * 0.5).as_array())
    }

    #[inline]
    pub fn less(self, other: Self) -> Self {
        Self([self.0[0] - other.0[0], self.0[1] - other.0[1]])
    }

    /// The square of their mean, and of its error; each times four.
    #[inline]
    fn energies(self) -> Vec2 {
        let [sum, difference] = [self.0[0] + self.0[1], self.0[0] - self.0[1]];
        Vec2::new((sum * sum).reduce_add(), (difference * difference).reduce_add())
    }
}

impl AddAssign for Halves {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.0 = [self.0[0] + other.0[0], self.0[1] + other.0[1]];
    }
}

impl std::ops::Mul<f32> for Halves {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f32) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor])
    }
}

/// One level's weights, at each texel.
struct Kernel {
    weights: Grid<[f32; 8]>,
    step: i32,
}

impl Kernel {
    fn new(guides: &Grid<Guide>, lobe: Lobe, step: i32) -> Self {
        let size = guides.size;
        let weights = Grid::from_fn(size, |x, y| {
            let centre = &guides.pixels[(y * size.x + x) as usize];
            let mut weights = [0.0; 8];
            if !centre.is_surface() {
                return weights;
            }
            let tap = |[across, down]: [i32; 2]| {
                let [x, y] = [x.wrapping_add_signed(across * step), y.wrapping_add_signed(down * step)];
                if x < size.x && y < size.y {
                    &guides.pixels[(y * size.x + x) as usize]
                } else {
                    &Guide::NONE
                }
            };
            for index in 0..TAPS.len() {
                let likeness = match lobe {
                    Lobe::Diffuse => centre.likeness(tap(TAPS[index])),
                    Lobe::Specular | Lobe::Smooth => centre.specular_likeness(tap(TAPS[index])),
                };
                weights[index] = TAP_WEIGHTS[index] * likeness;
            }
            // A thin edge has few like neighbours, and makes do with near ones.
            let lack = 1.0 - weights.iter().sum::<f32>() / lobe.tuning().min_weight_sum;
            if lack > 0.0 {
                for index in 0..TAPS.len() {
                    weights[index] += TAP_WEIGHTS[index] * centre.nearness(tap(TAPS[index]), step as f32) * lack / 2.0;
                }
            }
            weights
        });
        Self { weights, step }
    }

    /// Lowers the weight of each tap whose light differs from the centre's by more than their noise. Each texel has its
    /// light, and then the square of a difference that noise explains.
    fn stop_at_edges(&mut self, light: &Grid<Vec4>) {
        let offsets = self.offsets();
        self.weights
            .pixels
            .par_iter_mut()
            .enumerate()
            .for_each(|(index, weights)| {
                let centre = light.pixels[index];
                for (offset, weight) in offsets.into_iter().zip(weights).filter(|(_, weight)| **weight > 0.0) {
                    let other = light.pixels[index.wrapping_add_signed(offset)];
                    let ratio =
                        centre.truncate().distance_squared(other.truncate()) / (centre.w + other.w + f32::MIN_POSITIVE);
                    *weight /= 1.0 + ratio * ratio;
                }
            });
    }

    fn offsets(&self) -> [isize; 8] {
        let width = self.weights.size.x as i32;
        TAPS.map(|[across, down]| ((down * width + across) * self.step) as isize)
    }

    fn blur<T>(&self, values: &Grid<T>) -> Grid<T>
    where
        T: Copy + Send + Sync + AddAssign + std::ops::Mul<f32, Output = T>,
    {
        let offsets = self.offsets();
        Grid::from_fn(values.size, |x, y| {
            let index = (y * values.size.x + x) as usize;
            let mut sum = values.pixels[index];
            let mut total = 1.0;
            for (offset, weight) in offsets.into_iter().zip(self.weights.pixels[index]) {
                if weight > 0.0 {
                    sum += values.pixels[index.wrapping_add_signed(offset)] * weight;
                    total += weight;
                }
            }
            sum * total.recip()
        })
    }
}

/// A texel with no guide is left as it is.
pub fn denoise(mut light: Grid<Halves>, guides: &Grid<Guide>, lobe: Lobe) -> Grid<Vec3> {
    let size = light.size;
    if !guides.pixels.iter().any(Guide::is_surface) {
        return Grid::from_fn(size, |x, y| light.at(x, y).mean());
    }
    let tuning = lobe.tuning();
    let outliers = Outliers::new(size, |x, y| light.at(x, y).mean());
    let mut kept = Grid::filled(size, Vec3::ZERO);
    let mut kernel = Kernel::new(guides, lobe, 1);
    for level in 0..tuning.bands {
        let coarser = kernel.blur(&light);
        let band = |x: u32, y: u32| light.at(x, y).less(coarser.at(x, y));
        let energies = Grid::from_fn(size, |x, y| band(x, y).energies());
        let outliers = outliers.energies(size, |x, y| energies.at(x, y).y);
        let energies = kernel.blur(&kernel.blur(&energies));
        kernel = Kernel::new(guides, lobe, 2 << level);
        let energies = kernel.blur(&energies);

        let decay = MARGIN_DECAY.powi(level as i32);
        let noise_threshold = |x: u32, y: u32| tuning.noise_margin * decay * energies.at(x, y).y;
        kept = Grid::from_fn(size, |x, y| {
            let threshold = noise_threshold(x, y) + tuning.outlier_margin * decay * outliers.at(x, y);
            let ratio = threshold / energies.at(x, y).x.max(f32::MIN_POSITIVE);
            kept.at(x, y) + band(x, y).mean() * (1.0 - ratio * ratio).max(0.0)
        });
        if level + 1 < tuning.bands {
            kernel.stop_at_edges(&Grid::from_fn(size, |x, y| {
                let explained = EDGE_SHARE * noise_threshold(x, y) + EDGE_OUTLIER_SHARE * outliers.at(x, y);
                coarser.at(x, y).mean().extend(explained)
            }));
        }
        light = coarser;
    }
    Grid::from_fn(size, |x, y| (light.at(x, y).mean() + kept.at(x, y)).max(Vec3::ZERO))
}

#[cfg(test)]
mod tests {
    use glam::UVec2;

    use super::*;
    use crate::trace::{
        PackedSurface, Receiver,
        sampler::{hash, unit},
    };

    /// The mean error on a floor whose light steps from 1 to 2, with noise of that width in each half.
    fn error_with(noise: f32) -> f32 {
        let size = UVec2::splat(96);
        let truth = |x: u32| if x < 48 { 1.0 } else { 2.0 };
        let guides = Grid::from_fn(size, |x, y| {
            Guide::new(&Receiver {
                position: Vec3::new(x as f32, 0.0, y as f32),
                toward_eye: Vec3::Y,
                surface: PackedSurface::matt_white(Vec3::Y),
                pixel: 1.0,
            })
        });
        let light = Grid::from_fn(size, |x, y| {
            let half = |half: u32| Vec3::splat(truth(x) + noise * (unit(hash(x << 16 | y << 1 | half)) - 0.5));
            Halves::new(half(0), half(1))
        });
        let denoised = denoise(light, &guides, Lobe::Diffuse);
        let errors = Grid::from_fn(size, |x, y| (denoised.at(x, y).x - truth(x)).abs());
        errors.pixels.iter().sum::<f32>() / errors.pixels.len() as f32
    }

    #[test]
    fn clean_light_is_left_alone_and_noise_falls_tenfold() {
        assert!(error_with(0.0) < 1e-6);
        // The mean of two even numbers in ±0.25 is off by a twelfth, on average.
        assert!(error_with(0.5) < 1.0 / 120.0, "{}", error_with(0.5));
    }
}
