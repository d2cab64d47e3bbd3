//! A picture whose channels are stored apart, so that a filter works on eight pixels at once.

use std::{ops::Range, sync::Arc};

use fearless_simd::{f32x8, prelude::*};
use glam::UVec2;
use rayon::prelude::*;

use super::simd::{LANES, Vec3x8};
use crate::base::picture::MIN_PIXELS_PER_TASK;

/// A filter may read so many pixels past each side, where it finds zeros.
pub const MARGIN: usize = 32;

/// The pixels that a filter works on: for each row, runs of whole spans. It leaves the rest at zero.
#[derive(Clone)]
pub struct Coverage {
    size: UVec2,
    runs: Arc<Vec<Vec<Range<usize>>>>,
}

impl Coverage {
    /// With every span that has a wanted pixel.
    pub fn new(size: UVec2, is_wanted: impl Fn(u32, u32) -> bool + Sync) -> Self {
        let in_row = |y: u32| {
            let mut runs: Vec<Range<usize>> = Vec::new();
            for left in (0..size.x as usize).step_by(LANES) {
                if !(left as u32..size.x).take(LANES).any(|x| is_wanted(x, y)) {
                    continue;
                }
                match runs.last_mut() {
                    Some(run) if run.end == left => run.end += LANES,
                    _ => runs.push(left..left + LANES),
                }
            }
            runs
        };
        Self {
            size,
            runs: Arc::new((0..size.y).into_par_iter().map(in_row).collect()),
        }
    }

    pub fn columns_in(&self, y: usize) -> impl Iterator<Item = usize> {
        let width = self.size.x as usize;
        self.runs[y].iter().flat_map(move |run| run.start..run.end.min(width))
    }
}

/// Each row of the picture is one run of values for each channel.
pub struct Planes<const CHANNELS: usize> {
    pub size: UVec2,
    pub coverage: Coverage,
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
    pub fn zeros(coverage: &Coverage) -> Self {
        let size = coverage.size;
        let stride = (size.x as usize).next_multiple_of(LANES) + 2 * MARGIN;
        Self {
            size,
            coverage: coverage.clone(),
            stride,
            values: vec![0.0; stride * CHANNELS * (size.y as usize + 2 * MARGIN)],
        }
    }

    pub fn from_pixels(coverage: &Coverage, pixel: impl Fn(u32, u32) -> [f32; CHANNELS] + Sync) -> Self {
        let mut planes = Self::zeros(coverage);
        let stride = planes.stride;
        planes.rows_mut().for_each(|(y, row)| {
            for x in coverage.columns_in(y) {
                for (channel, value) in pixel(x as u32, y as u32).into_iter().enumerate() {
                    row[channel * stride + MARGIN + x] = value;
                }
            }
        });
        planes
    }

    /// Calls `visit` with each covered span of a row.
    #[inline(always)]
    pub fn for_spans_in(&self, y: u32, mut visit: impl FnMut(Span)) {
        for run in &self.coverage.runs[y as usize] {
            for left in run.clone().step_by(LANES) {
                visit(Span {
                    column: left + MARGIN,
                    row: y as usize + MARGIN,
                });
            }
        }
    }

    #[inline]
    pub fn pixel(&self, x: u32, y: u32) -> [f32; CHANNELS] {
        let first = (y as usize + MARGIN) * CHANNELS * self.stride + MARGIN + x as usize;
        std::array::from_fn(|channel| self.values[first + channel * self.stride])
    }

    /// Replaces each covered span with what `change` makes of it. That must be `inline(always)`.
    pub fn update<S: Simd>(
        &mut self,
        simd: S,
        change: impl Fn(Span, [f32x8<S>; CHANNELS]) -> [f32x8<S>; CHANNELS] + Sync,
    ) {
        let stride = self.stride;
        let runs = self.coverage.runs.clone();
        self.rows_mut().for_each(|(y, row)| {
            simd.vectorize(
                #[inline(always)]
                || {
                    for run in &runs[y] {
                        for column in (run.start + MARGIN..run.end + MARGIN).step_by(LANES) {
                            let span = Span {
                                column,
                                row: y + MARGIN,
                            };
                            let values = change(span, read_row(simd, row, stride, column));
                            for channel in 0..CHANNELS {
                                values[channel].store_slice(&mut row[channel * stride + column..][..LANES]);
                            }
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
