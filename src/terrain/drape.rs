//! The picture that lies on the land, at every scale.

use std::ops::Deref;

use glam::{DVec2, IVec2, UVec2, Vec3, Vec4};

use super::noise::{cell_of, smoothstep};

/// In memory, or mapped from a file.
pub type Bytes = Box<dyn Deref<Target = [u8]> + Send + Sync>;

pub struct Drape {
    /// Each level's rows in turn, eight bits a band, and then a byte that is 1 if any pixel has colour.
    bytes: Bytes,
    /// Each level's size, and where it starts.
    levels: Vec<(UVec2, usize)>,
    bands: usize,
    /// Whether 0 in every band means no data. Real pixels are then 1 at least.
    has_gaps: bool,
    /// A place on the land lies at place × scale + offset among the pixels.
    scale: DVec2,
    offset: DVec2,
    pub is_grey: bool,
}

impl Drape {
    pub fn new(bytes: Bytes, size: UVec2, bands: usize, has_gaps: bool, [scale, offset]: [DVec2; 2]) -> Self {
        let sizes = std::iter::successors(Some(size), |size| (*size != UVec2::ONE).then(|| (size + 1) / 2));
        let mut levels = Vec::new();
        let mut length = 0;
        for size in sizes {
            levels.push((size, length));
            length += size.x as usize * size.y as usize * bands;
        }
        Self {
            is_grey: bytes[length] == 0,
            bytes,
            levels,
            bands,
            has_gaps,
            scale,
            offset,
        }
    }

    /// The side of a pixel, in the land's samples.
    pub fn pixel(&self) -> f64 {
        1.0 / self.scale.max_element()
    }

    /// sRGB, for sampling `footprint` of the land's samples apart. Where there is no picture, the colour of what is
    /// near fades into the mean.
    pub fn at(&self, place: DVec2, footprint: f64) -> Vec3 {
        let pixel = place * self.scale + self.offset;
        let outside = (pixel - pixel.clamp(DVec2::splat(-0.5), self.levels[0].0.as_dvec2() - 0.5)).length();
        let level = (footprint * self.scale.max_element())
            .max(outside / 2.0 + 1.0)
            .log2()
            .min(self.levels.len() as f64 - 1.0);
        // Blending two levels hides the steps of a blur that grows with distance.
        let mut share = if outside > 0.0 { 1.0 - level.fract() as f32 } else { 1.0 };
        let mut sum = Vec4::ZERO;
        for level in (level + if outside > 0.0 { 0.0 } else { 0.25 }) as usize..self.levels.len() {
            let found = self.bilinear(pixel, level);
            if found.w > 0.0 {
                sum += found / found.w * smoothstep(0.0, 1.0, found.w) * share * (1.0 - sum.w);
            }
            if sum.w > 0.999 {
                break;
            }
            share = 1.0;
        }
        if sum.w > 0.0 {
            sum.truncate() / sum.w
        } else {
            Vec3::splat(0.5)
        }
    }

    /// Premultiplied by the share that has data.
    fn bilinear(&self, pixel: DVec2, level: usize) -> Vec4 {
        let (size, start) = self.levels[level];
        let ([x, y], within) =
            cell_of(((pixel + 0.5) / f64::from(1 << level) - 0.5).clamp(DVec2::ZERO, (size - 1).as_dvec2()));
        let texel = |right: i32, down: i32| {
            let at = IVec2::new(x as i32 + right, y as i32 + down).as_uvec2().min(size - 1);
            let bands =
                &self.bytes[start + (at.y as usize * size.x as usize + at.x as usize) * self.bands..][..self.bands];
            let color = Vec3::new(
                bands[0].into(),
                bands[self.bands / 2].into(),
                bands[self.bands - 1].into(),
            ) / 255.0;
            color.extend(f32::from(!self.has_gaps || color != Vec3::ZERO))
        };
        texel(0, 0)
            .lerp(texel(1, 0), within.x)
            .lerp(texel(0, 1).lerp(texel(1, 1), within.x), within.y)
    }
}
