//! A picture whose channels are stored apart, so that a filter works on eight pixels at once.

use fearless_simd::{f32x8, prelude::*};
use glam::UVec2;
use rayon::prelude::*;

use super::simd::{LANES, Vec3x8};
use crate::base::picture::{Grid, MIN_PIXELS_PER_TASK};

/// A filter may read so many pixels past each side, where it finds zeros.
pub const MARGIN: usize = 32;

/// Each row of the picture is one run of values for each channel.
pub struct Planes<const CHANNELS: usize> {
    pub size: UVec2,
    /// The length of a run, with its margins.
    stride: usize,
    values: Vec<f32>,
}

/// The first of eight pixels in a row. It counts from the corner of the margin.
#[derive(Clone, Copy)]
pub struct Span {
    column: usize,
    row: usize,
}

impl Span {
    #[inline(always)]
    pub fn moved(self, across: isize, down: isize) -> Self {
        Self {
            column: self.column.wrapping_add_signed(across),
            row: self.row.wrapping_add_signed(down),
        }
    }

    #[inline(always)]
    pub fn first_pixel(self) -> UVec2 {
        UVec2::new((self.column - MARGIN) as u32, (self.row - MARGIN) as u32)
    }
}

impl<const CHANNELS: usize> Planes<CHANNELS> {
    pub fn zeros(size: UVec2) -> Self {
        let stride = (size.x as usize).next_multiple_of(LANES) + 2 * MARGIN;
        Self {
            size,
            stride,
            values: vec![0.0; stride * CHANNELS * (size.y as usize + 2 * MARGIN)],
        }
    }

    pub fn from_pixels(size: UVec2, pixel: impl Fn(u32, u32) -> [f32; CHANNELS] + Sync) -> Self {
        let mut planes = Self::zeros(size);
        let stride = planes.stride;
        planes.rows_mut().for_each(|(y, row)| {
            for x in 0..size.x as usize {
                for (channel, value) in pixel(x as u32, y as u32).into_iter().enumerate() {
                    row[channel * stride + MARGIN + x] = value;
                }
            }
        });
        planes
    }

    pub fn to_grid<T: Copy + Send + Sync>(&self, convert: impl Fn([f32; CHANNELS]) -> T + Sync) -> Grid<T> {
        Grid::from_fn(self.size, |x, y| convert(self.pixel(x, y)))
    }

    #[inline]
    pub fn pixel(&self, x: u32, y: u32) -> [f32; CHANNELS] {
        let first = (y as usize + MARGIN) * CHANNELS * self.stride + MARGIN + x as usize;
        std::array::from_fn(|channel| self.values[first + channel * self.stride])
    }

    /// Replaces each span with what `change` makes of it. That must be `inline(always)`.
    pub fn update<S: Simd>(
        &mut self,
        simd: S,
        change: impl Fn(Span, [f32x8<S>; CHANNELS]) -> [f32x8<S>; CHANNELS] + Sync,
    ) {
        let stride = self.stride;
        self.rows_mut().for_each(|(y, row)| {
            simd.vectorize(
                #[inline(always)]
                || {
                    for column in (MARGIN..stride - MARGIN).step_by(LANES) {
                        let span = Span {
                            column,
                            row: y + MARGIN,
                        };
                        let values = change(span, read_row(simd, row, stride, column));
                        for channel in 0..CHANNELS {
                            values[channel].store_slice(&mut row[channel * stride + column..][..LANES]);
                        }
                    }
                },
            );
        });
    }

    #[inline(always)]
    pub fn channel<S: Simd>(&self, simd: S, span: Span, channel: usize) -> f32x8<S> {
        let first = (span.row * CHANNELS + channel) * self.stride + span.column;
        f32x8::from_slice(simd, &self.values[first..first + LANES])
    }

    /// Three channels, from `first` on.
    #[inline(always)]
    pub fn vector<S: Simd>(&self, simd: S, span: Span, first: usize) -> Vec3x8<S> {
        Vec3x8 {
            x: self.channel(simd, span, first),
            y: self.channel(simd, span, first + 1),
            z: self.channel(simd, span, first + 2),
        }
    }

    #[inline(always)]
    pub fn channels<S: Simd>(&self, simd: S, span: Span) -> [f32x8<S>; CHANNELS] {
        let row = &self.values[span.row * CHANNELS * self.stride..];
        read_row(simd, row, self.stride, span.column)
    }

    fn rows_mut(&mut self) -> impl ParallelIterator<Item = (usize, &mut [f32])> {
        let row_length = self.stride * CHANNELS;
        let inside = &mut self.values[MARGIN * row_length..][..self.size.y as usize * row_length];
        let min_rows = LANES * MIN_PIXELS_PER_TASK / self.stride;
        inside.par_chunks_mut(row_length).enumerate().with_min_len(min_rows)
    }
}

#[inline(always)]
fn read_row<S: Simd, const CHANNELS: usize>(
    simd: S,
    row: &[f32],
    stride: usize,
    column: usize,
) -> [f32x8<S>; CHANNELS] {
    let mut values = [f32x8::splat(simd, 0.0); CHANNELS];
    for (channel, value) in values.iter_mut().enumerate() {
        let first = channel * stride + column;
        *value = f32x8::from_slice(simd, &row[first..first + LANES]);
    }
    values
}
