//! Takes the noise out of traced light, and leaves the detail.
//!
//! An edge-avoiding à-trous wavelet transform (Dammertz and others, 2010) splits the light into bands of detail. Two
//! independent halves of the rays tell how much of each band is noise, and each is shrunk by that. With more rays it
//! therefore does less, and it needs no other frame.

use std::ops::AddAssign;

use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use glam::{IVec2, UVec2, Vec3};
use rayon::prelude::*;

use super::{
    guide::{Guide, GuidePlanes},
    kernel::{EdgeStopping, Kernel},
    outliers::Outliers,
    planes::{Coverage, Planes, Span},
    regions::regions,
    simd::Vec3x8,
};
use crate::base::picture::Grid;

/// A tap across an edge in the light counts for half where its squared difference is so many times the threshold.
const EDGE_SHARE: f32 = 2.4;
const EDGE_OUTLIER_SHARE: f32 = 0.12;

/// The same in the finest band of light that has sharp edges, in a texel's own variances.
const FINEST_EDGE_MARGIN: f32 = 10.0;

/// Of the threshold, for detail that follows the normal.
const FIT_SHARE: f32 = 0.04;

/// No rough lobe's light is truly this many times that of all its neighbours.
const FIREFLY_RATIO: f32 = 3.0;

/// Normals that vary less than this, squared, are flat.
const MIN_NORMAL_ENERGY: f32 = 1e-4;

#[derive(Clone, Copy, PartialEq)]
pub enum Lobe {
    Diffuse,
    Specular,
    /// The sum of many samples, with the colour of the surface and of all that it reflects.
    Smooth,
}

/// Those for diffuse light were fitted to the same light with twelve times the rays, with a penalty for detail that is not
/// there.
pub struct Tuning {
    pub bands: u32,
    /// The finest band is dropped where its energy is under so many times the noise's, and this share of an outlier's.
    noise_margin: f32,
    pub outlier_margin: f32,
    /// From one band to the next wider one, each of those shrinks by this.
    noise_decay: f32,
    outlier_decay: f32,
    /// Scales the differences in the light that the filter crosses.
    pub edge_margin: f32,
    /// Whether the light has sharp edges that no guide shows, as an image in a mirror does.
    pub has_sharp_edges: bool,
    pub stopping: EdgeStopping,
}

impl Tuning {
    pub fn noise_margin_in(&self, band: u32) -> f32 {
        self.noise_margin * self.noise_decay.powi(band as i32)
    }

    pub fn outlier_scale_in(&self, band: u32) -> f32 {
        self.outlier_decay.powi(band as i32)
    }
}

const DIFFUSE: Tuning = Tuning {
    bands: 5,
    noise_margin: 4.0,
    outlier_margin: 0.25,
    noise_decay: 0.72,
    outlier_decay: 0.85,
    edge_margin: 1.0,
    has_sharp_edges: false,
    stopping: EdgeStopping {
        is_specular: false,
        min_weight_sum: 1.0,
    },
};

/// Texels share its rays, so its noise is known less surely.
const SPECULAR: Tuning = Tuning {
    noise_margin: 7.0,
    outlier_margin: 0.7,
    stopping: EdgeStopping {
        is_specular: true,
        min_weight_sum: 1.0,
    },
    ..DIFFUSE
};

/// It has more true detail, and less noise.
const SMOOTH: Tuning = Tuning {
    bands: 5,
    noise_margin: 1.6,
    outlier_margin: 0.15,
    noise_decay: 1.0,
    outlier_decay: 0.2,
    edge_margin: 0.6,
    has_sharp_edges: true,
    stopping: EdgeStopping {
        is_specular: true,
        min_weight_sum: 0.3,
    },
};

impl Lobe {
    pub fn tuning(self) -> Tuning {
        match self {
            Self::Diffuse => DIFFUSE,
            Self::Specular => SPECULAR,
            Self::Smooth => SMOOTH,
        }
    }
}

/// Two independent estimates of one texel's light.
#[derive(Clone, Copy)]
pub struct Halves {
    pub mean: Vec3,
    /// Half of their difference, which is about as large as the mean's error.
    pub error: Vec3,
}

impl Halves {
    pub const ZERO: Self = Self {
        mean: Vec3::ZERO,
        error: Vec3::ZERO,
    };

    pub fn new(first: Vec3, second: Vec3) -> Self {
        Self {
            mean: (first + second) / 2.0,
            error: (first - second) / 2.0,
        }
    }

    pub fn times(self, factor: Vec3) -> Self {
        Self {
            mean: self.mean * factor,
            error: self.error * factor,
        }
    }
}

impl AddAssign for Halves {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.mean += other.mean;
        self.error += other.error;
    }
}

/// The first channels of a mean and of its error, in the planes of `Halves`.
const MEAN: usize = 0;
const ERROR: usize = 3;

/// The guides' normals are split into the same bands.
const NORMAL: usize = 6;

type Light = Planes<9>;

/// A texel with no guide is left as it is.
pub fn denoise(
    size: UVec2,
    light: impl Fn(u32, u32) -> Halves + Sync,
    guide: impl Fn(u32, u32) -> Guide + Sync,
    lobe: Lobe,
) -> Grid<Vec3> {
    let mut denoised = Grid::from_fn(size, |x, y| light(x, y).mean);
    for region in regions(size, |x, y| guide(x, y).is_some()) {
        let UVec2 { x: left, y: top } = region.corner;
        let coverage = Coverage::new(region.size, |x, y| guide(left + x, top + y).is_some());
        let guides = Guide::planes(&coverage, |x, y| guide(left + x, top + y));
        let planes = Planes::from_pixels(&coverage, |x, y| {
            let Halves { mean, mut error } = light(left + x, top + y);
            if is_firefly(&light, region.corner + UVec2::new(x, y), size, lobe) {
                error = mean;
            }
            bytemuck::cast([mean, error, Guide::at(&guides, x, y).normal])
        });
        let kept = denoise_planes(planes, &guides, &lobe.tuning());
        let rows = denoised.pixels.par_chunks_mut(size.x as usize).skip(top as usize);
        rows.take(region.size.y as usize).enumerate().for_each(|(y, row)| {
            for x in coverage.columns_in(y) {
                row[left as usize + x] = Vec3::from(kept.pixel(x as u32, y as u32)).max(Vec3::ZERO);
            }
        });
    }
    denoised
}

/// Whether both halves have happened on one rare, bright ray. Their difference would then pass it off as detail.
fn is_firefly(light: impl Fn(u32, u32) -> Halves, texel: UVec2, size: UVec2, lobe: Lobe) -> bool {
    let step = match lobe {
        Lobe::Diffuse => 1,
        // The nearest neighbours may share its very rays.
        Lobe::Specular => 2,
        Lobe::Smooth => return false,
    };
    let lesser_half = |at: UVec2| {
        let Halves { mean, error } = light(at.x, at.y);
        mean.element_sum() - error.element_sum().abs()
    };
    let limit = lesser_half(texel) / FIREFLY_RATIO;
    let neighbour = |index: i32| texel.wrapping_add_signed(IVec2::new(index % 3 - 1, index / 3 - 1) * step);
    let mut neighbours = (0..9).map(neighbour).filter(|&at| at != texel && at.cmplt(size).all());
    neighbours.all(|at| lesser_half(at) < limit)
}

fn denoise_planes(light: Light, guides: &GuidePlanes, tuning: &Tuning) -> Planes<3> {
    dispatch!(Level::new(), simd => shrink_bands(simd, light, guides, tuning))
}

/// One band of detail, at eight texels.
struct Band<S: Simd> {
    light: Vec3x8<S>,
    noise: Vec3x8<S>,
    normal: Vec3x8<S>,
    /// The light in all the wider bands.
    rest: Vec3x8<S>,
}

/// Products within a band: the squares of its light, its noise and its normal, then its brightness times its normal.
type Moments = Planes<6>;
const NOISE_ENERGY: usize = 1;

impl<S: Simd> Band<S> {
    #[inline(always)]
    fn between(simd: S, finer: &Light, coarser: &Light, span: Span) -> Self {
        let rest = coarser.vector(simd, span, MEAN);
        Self {
            light: finer.vector(simd, span, MEAN) - rest,
            noise: finer.vector(simd, span, ERROR) - coarser.vector(simd, span, ERROR),
            normal: finer.vector(simd, span, NORMAL) - coarser.vector(simd, span, NORMAL),
            rest,
        }
    }

    #[inline(always)]
    fn moments(&self) -> [f32x8<S>; 6] {
        let with_normal = self.normal * self.light.element_sum();
        [
            self.light.length_squared(),
            self.noise.length_squared(),
            self.normal.length_squared(),
            with_normal.x,
            with_normal.y,
            with_normal.z,
        ]
    }

    /// What is not noise, by the mean moments around it. Detail that follows the normal stands out of far more noise than
    /// other detail, as a fit over many texels finds it.
    #[inline(always)]
    fn signal(&self, moments: [f32x8<S>; 6], noise_margin: f32, outlier_threshold: f32x8<S>) -> Vec3x8<S> {
        let [energy, noise, normal_energy, x, y, z] = moments;
        let threshold = noise * noise_margin + outlier_threshold;
        let covariance = Vec3x8::new(x, y, z);
        let slope = covariance * (normal_energy + MIN_NORMAL_ENERGY).recip();
        let fitted_energy = slope.dot(covariance) / 3.0;
        let brightness = slope.dot(self.normal) * share_above(threshold * FIT_SHARE, fitted_energy);
        let fitted = self.rest * (brightness / self.rest.element_sum().max(f32::MIN_POSITIVE)).clamp(-1.0, 1.0);
        fitted + (self.light - fitted) * share_above(threshold, energy)
    }
}

#[inline(always)]
fn share_above<S: Simd>(threshold: f32x8<S>, energy: f32x8<S>) -> f32x8<S> {
    let ratio = threshold / energy.max(f32::MIN_POSITIVE);
    (-ratio * ratio + 1.0).max(0.0)
}

fn stop_at_finest_edges<S: Simd>(simd: S, kernel: &mut Kernel<S>, light: &Light) {
    let mut explained = Planes::zeros(&light.coverage);
    let mut half_blurred = Planes::zeros(&light.coverage);
    explained.update(
        simd,
        #[inline(always)]
        |span, _| [light.vector(simd, span, ERROR).length_squared() * FINEST_EDGE_MARGIN],
    );
    kernel.blur(&explained, &mut half_blurred);
    kernel.blur(&half_blurred, &mut explained);
    kernel.stop_at_edges(light, &explained);
}

fn shrink_bands<S: Simd>(simd: S, mut light: Light, guides: &GuidePlanes, tuning: &Tuning) -> Planes<3> {
    let coverage = &guides.coverage;
    let outliers = Outliers::new(simd, &light);
    let mut coarser = Light::zeros(coverage);
    let mut moments = Moments::zeros(coverage);
    let mut mean_moments = Moments::zeros(coverage);
    let mut explained = Planes::zeros(coverage);
    let mut kept = Planes::zeros(coverage);
    let mut kernel = Kernel::new(simd, coverage);
    kernel.fit(guides, tuning.stopping, 1);
    if tuning.has_sharp_edges {
        stop_at_finest_edges(simd, &mut kernel, &light);
    }
    for level in 0..tuning.bands {
        kernel.blur(&light, &mut coarser);
        moments.update(
            simd,
            #[inline(always)]
            |span, _| Band::between(simd, &light, &coarser, span).moments(),
        );
        let outliers = outliers.energies(simd, &moments, NOISE_ENERGY);
        kernel.blur(&moments, &mut mean_moments);
        kernel.blur(&mean_moments, &mut moments);
        kernel.fit(guides, tuning.stopping, 2 << level);
        kernel.blur(&moments, &mut mean_moments);

        let noise_margin = tuning.noise_margin_in(level);
        let outlier_scale = tuning.outlier_scale_in(level);
        kept.update(
            simd,
            #[inline(always)]
            |span, [red, green, blue]| {
                let band = Band::between(simd, &light, &coarser, span);
                let outlier_threshold = outliers.at(simd, span) * (tuning.outlier_margin * outlier_scale);
                let signal = band.signal(mean_moments.channels(simd, span), noise_margin, outlier_threshold);
                (Vec3x8::new(red, green, blue) + signal).to_array()
            },
        );
        if level + 1 < tuning.bands {
            // The widest mean has crossed the light's edges. It would let a clean texel take a ghost of a noisy edge.
            let noise = if tuning.has_sharp_edges {
                &moments
            } else {
                &mean_moments
            };
            explained.update(
                simd,
                #[inline(always)]
                |span, _| {
                    let threshold = noise.channel(simd, span, NOISE_ENERGY) * noise_margin;
                    let outlier = outliers.at(simd, span) * outlier_scale;
                    [(threshold * EDGE_SHARE + outlier * EDGE_OUTLIER_SHARE) * tuning.edge_margin]
                },
            );
            kernel.stop_at_edges(&coarser, &explained);
        }
        std::mem::swap(&mut light, &mut coarser);
    }
    kept.update(
        simd,
        #[inline(always)]
        |span, [red, green, blue]| (Vec3x8::new(red, green, blue) + light.vector(simd, span, MEAN)).to_array(),
    );
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::{
        PackedSurface, Receiver,
        sampler::{hash, unit},
    };

    /// The mean error on a floor whose light steps from 1 to 2, with noise of that width in each half.
    fn error_with(noise: f32) -> f32 {
        let size = UVec2::splat(96);
        let truth = |x: u32| if x < 48 { 1.0 } else { 2.0 };
        let guide = |x: u32, y: u32| {
            Guide::new(&Receiver {
                position: Vec3::new(x as f32, 0.0, y as f32),
                toward_eye: Vec3::Y,
                surface: PackedSurface::matt_white(Vec3::Y),
                pixel: 1.0,
            })
        };
        let light = Grid::from_fn(size, |x, y| {
            let half = |half: u32| Vec3::splat(truth(x) + noise * (unit(hash(x << 16 | y << 1 | half)) - 0.5));
            Halves::new(half(0), half(1))
        });
        let denoised = denoise(size, |x, y| light.at(x, y), guide, Lobe::Diffuse);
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
