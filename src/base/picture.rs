//! A grid of pixels of any kind, with row 0 at the top.

use std::ops::{Add, Mul};

use glam::{UVec2, Vec2, Vec4};
use rayon::prelude::*;

#[derive(Clone, Debug)]
pub struct Grid<T> {
    pub size: UVec2,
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
        let indices = (0..width * size.y as usize).into_par_iter().with_min_len(1024);
        Self {
            size,
            pixels: indices
                .map(|index| pixel((index % width) as u32, (index / width) as u32))
                .collect(),
        }
    }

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

    /// The nearest pixel inside the grid.
    pub fn clamped(&self, x: i32, y: i32) -> T {
        self.at(
            (x.max(0) as u32).min(self.size.x - 1),
            (y.max(0) as u32).min(self.size.y - 1),
        )
    }

    /// A smaller grid, each pixel of which is the mean of the area that it covers.
    pub fn shrunk<U: Copy + Send + Sync>(
        &self,
        size: UVec2,
        decode: impl Fn(T) -> Vec4 + Sync,
        encode: impl Fn(Vec4) -> U + Sync,
    ) -> Grid<U> {
        let ratio = self.size.as_dvec2() / size.as_dvec2();
        let covered = |index: u32, ratio: f64| {
            let (start, end) = (f64::from(index) * ratio, f64::from(index + 1) * ratio);
            let share = move |i: i32| ((f64::from(i + 1).min(end) - f64::from(i).max(start)) / ratio) as f32;
            (start as i32..end.ceil() as i32).map(move |i| (i, share(i)))
        };
        Grid::from_fn(size, |x, y| {
            let row = |j: i32| {
                covered(x, ratio.x)
                    .map(|(i, share)| decode(self.clamped(i, j)) * share)
                    .sum::<Vec4>()
            };
            encode(covered(y, ratio.y).map(|(j, share)| row(j) * share).sum())
        })
    }
}

impl<T: Copy + Send + Sync + Add<Output = T> + Mul<f32, Output = T>> Grid<T> {
    /// At a place in pixels, where the first pixel's centre is (0.5, 0.5).
    pub fn bilinear(&self, place: Vec2) -> T {
        let corner = (place - 0.5).floor();
        let (within, x, y) = (place - 0.5 - corner, corner.x as i32, corner.y as i32);
        let row = |y: i32| self.clamped(x, y) * (1.0 - within.x) + self.clamped(x + 1, y) * within.x;
        row(y) * (1.0 - within.y) + row(y + 1) * within.y
    }
}
