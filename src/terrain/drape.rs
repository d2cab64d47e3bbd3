//! One picture that is draped on the land, and its mip levels.

use std::ops::Deref;

use glam::{DVec2, UVec2, Vec3, Vec4};

use super::{
    height_pyramid::Kernel,
    heights::place_in_level,
    noise::{cell_of, smoothstep},
    outline::{Outline, summary_level},
};
use crate::base::picture::Grid;

/// Added before the mip level is rounded down, so that the coarser level takes over a little early.
const MIP_BIAS: f64 = 0.25;
/// Coarser levels fill a gap until this much of the colour is known.
const FULL_COVERAGE: f32 = 0.999;

/// In memory, or mapped from a file.
pub type Bytes = Box<dyn Deref<Target = [u8]> + Send + Sync>;

pub struct MipLevel {
    pub size: UVec2,
    /// Where it starts among the bytes.
    pub start: usize,
}

/// Down to a single texel, each straight after the one before.
pub fn mip_levels(size: UVec2, texel_bytes: usize) -> Vec<MipLevel> {
    let sizes = std::iter::successors(Some(size), |size| (*size != UVec2::ONE).then(|| (size + 1) / 2));
    let mut levels = Vec::new();
    let mut start = 0;
    for size in sizes {
        levels.push(MipLevel { size, start });
        start += size.x as usize * size.y as usize * texel_bytes;
    }
    levels
}

pub struct Drape {
    /// Each level's rows in turn, eight bits a band, and then a byte that is 1 if any pixel has colour.
    bytes: Bytes,
    levels: Vec<MipLevel>,
    /// 1 or 3.
    bands: usize,
    /// Whether 0 in every band means no data. Real pixels are then 1 at least.
    has_gaps: bool,
    pub outline: Option<Outline>,
    pub is_grey: bool,
}

impl Drape {
    pub fn new(bytes: Bytes, size: UVec2, bands: usize, has_gaps: bool) -> Self {
        let levels = mip_levels(size, bands);
        let mut drape = Self {
            is_grey: bytes[levels[levels.len() - 1].start + bands] == 0,
            bytes,
            levels,
            bands,
            has_gaps,
            outline: None,
        };
        if has_gaps {
            let level = summary_level(size);
            let mip = &drape.levels[level];
            let valid = Grid::from_fn(mip.size, |x, y| drape.texel(mip, UVec2::new(x, y)).w > 0.0);
            drape.outline = Outline::new(&valid, level);
        }
        drape
    }

    /// sRGB. `footprint` is in pixels. Where there is no picture, the colour of what is near fades into the mean.
    pub fn at(&self, pixel: DVec2, footprint: f64) -> Vec3 {
        let nearest_inside = pixel.clamp(DVec2::splat(-0.5), self.levels[0].size.as_dvec2() - 0.5);
        let distance_outside = (pixel - nearest_inside).length();
        if distance_outside > 0.0 {
            return self.blurred(pixel, footprint.max(distance_outside / 2.0 + 1.0));
        }
        self.composite(pixel, (self.level_for(footprint) + MIP_BIAS) as usize, 1.0)
    }

    /// Blending two levels hides the steps of a blur that grows with distance.
    pub fn blurred(&self, pixel: DVec2, width: f64) -> Vec3 {
        let level = self.level_for(width);
        self.composite(pixel, level as usize, 1.0 - level.fract() as f32)
    }

    /// For pixels that are many texels wide, where bilinear ones would show as diamonds. It is a cubic B-spline, in four
    /// bilinear look-ups (Sigg and Hadwiger, 2005). With a `period`, the picture goes round a planet in so many pixels.
    pub fn magnified(&self, pixel: DVec2, period: Option<f64>) -> Vec3 {
        let cell = pixel.floor();
        let taps = |axis: usize| {
            let weights = Kernel::BSpline.weights(pixel[axis] - cell[axis]);
            let [before, after] = [weights.x + weights.y, weights.z + weights.w];
            [
                DVec2::new(cell[axis] - 1.0 + weights.y / before, before),
                DVec2::new(cell[axis] + 1.0 + weights.w / after, after),
            ]
        };
        let mut sum = Vec3::ZERO;
        for down in taps(1) {
            for across in taps(0) {
                sum += self.wrapped(DVec2::new(across.x, down.x), period) * (across.y * down.y) as f32;
            }
        }
        sum
    }

    fn wrapped(&self, pixel: DVec2, period: Option<f64>) -> Vec3 {
        let Some(period) = period else {
            return self.composite(pixel, 0, 1.0);
        };
        let x = pixel.x.rem_euclid(period);
        let color = self.composite(pixel.with_x(x), 0, 1.0);
        match x - f64::from(self.levels[0].size.x - 1) {
            past_last if past_last > 0.0 => color.lerp(self.composite(pixel.with_x(0.0), 0, 1.0), past_last as f32),
            _ => color,
        }
    }

    fn level_for(&self, width: f64) -> f64 {
        if width <= 1.0 {
            return 0.0;
        }
        libm::log2(width).min(self.levels.len() as f64 - 1.0)
    }

    /// Lays one level over those that are coarser, which show through its gaps.
    fn composite(&self, pixel: DVec2, first_level: usize, first_opacity: f32) -> Vec3 {
        let mut sum = Vec4::ZERO;
        for level in first_level..self.levels.len() {
            let opacity = if level == first_level { first_opacity } else { 1.0 };
            let sample = self.bilinear(pixel, level);
            let coverage = sample.w;
            if coverage > 0.0 {
                sum += sample / coverage * smoothstep(0.0, 1.0, coverage) * opacity * (1.0 - sum.w);
            }
            if sum.w > FULL_COVERAGE {
                break;
            }
        }
        if sum.w > 0.0 {
            sum.truncate() / sum.w
        } else {
            Vec3::splat(0.5)
        }
    }

    /// Premultiplied by the share that has data.
    fn bilinear(&self, pixel: DVec2, level: usize) -> Vec4 {
        let mip = &self.levels[level];
        let last = mip.size - 1;
        let (cell, fraction) = cell_of(place_in_level(pixel, level).clamp(DVec2::ZERO, last.as_dvec2()));
        let corner = |right: u32, down: u32| self.texel(mip, (cell.as_uvec2() + UVec2::new(right, down)).min(last));
        let top = corner(0, 0).lerp(corner(1, 0), fraction.x);
        let bottom = corner(0, 1).lerp(corner(1, 1), fraction.x);
        top.lerp(bottom, fraction.y)
    }

    /// With an alpha of 0 in a gap.
    #[inline]
    fn texel(&self, mip: &MipLevel, at: UVec2) -> Vec4 {
        let index = at.y as usize * mip.size.x as usize + at.x as usize;
        let bytes = &self.bytes[mip.start + index * self.bands..][..self.bands];
        // With one band, these are all the same byte.
        let color = Vec3::new(
            bytes[0].into(),
            bytes[self.bands / 2].into(),
            bytes[self.bands - 1].into(),
        ) / 255.0;
        color.extend(f32::from(!self.has_gaps || color != Vec3::ZERO))
    }
}

#[cfg(test)]
mod tests {
    use glam::dvec2;

    use super::*;

    /// A grey picture of 2×2 pixels, with `mean` for its second level.
    fn grey(pixels: [u8; 4], mean: u8, has_gaps: bool) -> Drape {
        let bytes = [&pixels[..], &[mean, 0]].concat();
        Drape::new(Box::new(bytes), UVec2::splat(2), 1, has_gaps)
    }

    fn shade(drape: &Drape, place: DVec2, footprint: f64) -> u8 {
        (drape.at(place, footprint).y * 255.0).round() as u8
    }

    #[test]
    fn the_footprint_picks_the_mip_level() {
        let drape = grey([0, 40, 80, 200], 80, false);
        assert!(drape.is_grey);
        assert_eq!(shade(&drape, dvec2(0.25, 0.0), 1.0), 10);
        let by_footprint = [0.1, 1.0, 2.0, 1000.0].map(|footprint| shade(&drape, DVec2::ONE, footprint));
        assert_eq!(by_footprint, [200, 200, 80, 80]);
    }

    #[test]
    fn gaps_and_far_places_take_the_mean() {
        let drape = grey([0, 30, 60, 210], 100, true);
        assert_eq!(shade(&drape, DVec2::ZERO, 1.0), 100);
        assert_eq!(shade(&drape, dvec2(1.0, 0.0), 1.0), 30);
        assert_eq!(shade(&drape, dvec2(50.0, 0.0), 1.0), 100);
    }
}
