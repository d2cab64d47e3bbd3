//! A grid of pixels of any kind, with row 0 at the top.

use std::ops::{Add, Index, IndexMut, Mul};

use glam::{UVec2, Vec2, Vec4};
use rayon::prelude::*;

/// Fewer pixels than this are not worth handing to another thread.
pub const MIN_PIXELS_PER_TASK: usize = 1024;

#[derive(Clone, Debug)]
pub struct Grid<T> {
    pub size: UVec2,
    /// Row by row.
    pub pixels: Vec<T>,
}

/// Linear light, with premultiplied alpha.
pub type Picture = Grid<Vec4>;

impl<T: Copy + Send + Sync> Grid<T> {
    pub fn filled(size: UVec2, pixel: T) -> Self {
        Self {
            size,
            pixels: vec![pixel; size.x as usize * size.y as usize],
        }
    }

    pub fn from_fn(size: UVec2, pixel: impl Fn(u32, u32) -> T + Sync) -> Self {
        let width = size.x as usize;
        let pixels = (0..width * size.y as usize)
            .into_par_iter()
            .with_min_len(MIN_PIXELS_PER_TASK)
            .map(|index| pixel((index % width) as u32, (index / width) as u32))
            .collect();
        Self { size, pixels }
    }

    #[inline]
    pub fn at(&self, x: u32, y: u32) -> T {
        self.pixels[y as usize * self.size.x as usize + x as usize]
    }

    /// `other` must fit, with its top left at `corner`.
    pub fn paste(&mut self, other: &Self, corner: UVec2) {
        let rows = self.pixels.chunks_mut(self.size.x as usize).skip(corner.y as usize);
        for (row, pasted) in rows.zip(other.pixels.chunks(other.size.x as usize)) {
            row[corner.x as usize..][..pasted.len()].copy_from_slice(pasted);
        }
    }

    /// It must lie within this one.
    pub fn cropped(&self, corner: UVec2, size: UVec2) -> Self {
        Self::from_fn(size, |x, y| self.at(corner.x + x, corner.y + y))
    }

    pub fn aspect(&self) -> f64 {
        f64::from(self.size.x) / f64::from(self.size.y)
    }

    /// The nearest pixel inside the grid.
    pub fn clamped(&self, x: i32, y: i32) -> T {
        let x = (x.max(0) as u32).min(self.size.x - 1);
        let y = (y.max(0) as u32).min(self.size.y - 1);
        self.at(x, y)
    }

    /// Downsamples with a box filter: each new pixel is the mean of the area that it covers. `decode` and `encode`
    /// convert to and from values that can be averaged.
    pub fn shrunk<U: Copy + Send + Sync>(
        &self,
        size: UVec2,
        decode: impl Fn(T) -> Vec4 + Sync,
        encode: impl Fn(Vec4) -> U + Sync,
    ) -> Grid<U> {
        let ratio = self.size.as_dvec2() / size.as_dvec2();
        Grid::from_fn(size, |x, y| {
            let row_mean = |row: i32| -> Vec4 {
                box_filter_taps(x, ratio.x)
                    .map(|(column, weight)| decode(self.clamped(column, row)) * weight)
                    .sum()
            };
            let mean = box_filter_taps(y, ratio.y)
                .map(|(row, weight)| row_mean(row) * weight)
                .sum();
            encode(mean)
        })
    }
}

impl<T> Index<UVec2> for Grid<T> {
    type Output = T;

    #[inline]
    fn index(&self, pixel: UVec2) -> &T {
        &self.pixels[pixel.y as usize * self.size.x as usize + pixel.x as usize]
    }
}

impl<T> IndexMut<UVec2> for Grid<T> {
    #[inline]
    fn index_mut(&mut self, pixel: UVec2) -> &mut T {
        &mut self.pixels[pixel.y as usize * self.size.x as usize + pixel.x as usize]
    }
}

/// Along one axis, the source pixels under output pixel `index`, each with its weight. An output pixel is `ratio`
/// source pixels wide.
#[inline]
fn box_filter_taps(index: u32, ratio: f64) -> impl Iterator<Item = (i32, f32)> {
    let start = f64::from(index) * ratio;
    let end = f64::from(index + 1) * ratio;
    (start as i32..end.ceil() as i32).map(move |source| {
        let overlap = f64::from(source + 1).min(end) - f64::from(source).max(start);
        (source, (overlap / ratio) as f32)
    })
}

impl<T: Copy + Send + Sync + Add<Output = T> + Mul<f32, Output = T>> Grid<T> {
    /// `position` is in pixels, with the first pixel's centre at (0.5, 0.5). It is clamped to the edge.
    pub fn bilinear(&self, position: Vec2) -> T {
        let corner = (position - 0.5).floor();
        let fraction = position - 0.5 - corner;
        let x = corner.x as i32;
        let y = corner.y as i32;
        let row = |y: i32| self.clamped(x, y) * (1.0 - fraction.x) + self.clamped(x + 1, y) * fraction.x;
        row(y) * (1.0 - fraction.y) + row(y + 1) * fraction.y
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row_of(pixels: &[f32]) -> Grid<f32> {
        Grid {
            size: UVec2::new(pixels.len() as u32, 1),
            pixels: pixels.to_vec(),
        }
    }

    #[test]
    fn shrinking_shares_a_pixel_between_those_that_it_straddles() {
        let shrunk = row_of(&[3.0, 6.0, 9.0]).shrunk(UVec2::new(2, 1), Vec4::splat, |mean| mean.x);
        assert_eq!(shrunk.pixels, [4.0, 8.0]);
    }

    #[test]
    fn bilinear_is_exact_at_centres_and_clamped_beyond_them() {
        let ramp = row_of(&[2.0, 4.0]);
        let samples = [-3.0, 0.5, 1.0, 1.5, 9.0].map(|x| ramp.bilinear(Vec2::new(x, 0.5)));
        assert_eq!(samples, [2.0, 2.0, 3.0, 4.0, 4.0]);
    }
}
