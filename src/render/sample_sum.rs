//! Adds up a frame's samples, and makes a picture of the sum.

use std::collections::VecDeque;

use glam::{UVec2, Vec2, Vec4};

use super::{
    blur::{BlurLayer, Gap},
    context::RenderContext,
    draw_sample::{DrawCounts, draw_sample},
    gpu::readback::Readback,
    plan::sample_plan::SamplePlan,
    tracing::FrameTracing,
    view::Rect,
};
use crate::{
    base::{
        error::Result,
        picture::{Grid, Picture},
        profile,
    },
    trace::Patch,
};

/// The CPU prepares this many samples ahead of the GPU.
const SAMPLES_IN_FLIGHT: usize = 2;

/// A frame that the adapter may still be drawing, while the next one is prepared.
pub struct PendingFrame {
    sum: Readback<Vec4>,
    /// What rays have added.
    traced_sum: Option<Patch>,
    blur: Option<FrameBlur>,
    samples: u32,
    pub counts: DrawCounts,
}

impl PendingFrame {
    /// The mean of its samples, in nits.
    pub fn wait(self) -> Result<Picture> {
        let gpu = self.sum.gpu().clone();
        let mut picture = gpu.catch_device_faults(|| self.sum.wait())?;
        let mut blur = self.blur;
        if let Some(Patch { corner, light }) = self.traced_sum {
            for y in 0..light.size.y {
                for x in 0..light.size.x {
                    let pixel = corner + UVec2::new(x, y);
                    let traced = light.at(x, y).extend(0.0);
                    picture[pixel] += traced;
                    if let Some(blur) = &mut blur {
                        blur.add_traced(pixel, traced);
                    }
                }
            }
        }
        if let Some(blur) = blur {
            profile::on(profile::Side::Writing, "smooth blur", || {
                blur.layer.smooth(&mut picture)
            });
        }
        for pixel in &mut picture.pixels {
            *pixel /= self.samples as f32;
        }
        Ok(picture)
    }
}

/// The blur layer of a frame's light. Its grids count from that layer's corner.
struct FrameBlur {
    layer: BlurLayer<Vec4>,
    /// The accumulation target, before the latest sample.
    earlier_sum: Picture,
    /// Of the samples whose smooth lobes were traced, how many are in the layer, and how many there are.
    traced_counts: Grid<Vec2>,
}

impl FrameBlur {
    fn add_sample(&mut self, sum: Picture, gaps: &Grid<Gap>, traced: &[UVec2]) {
        self.layer
            .add_sample(gaps, |pixel| sum[pixel] - self.earlier_sum[pixel]);
        self.earlier_sum = sum;
        for pixel in traced.iter().filter_map(|&pixel| self.layer.rect.inside(pixel)) {
            self.traced_counts[pixel] += Vec2::new(gaps[pixel].share(), 1.0);
        }
    }

    fn add_traced(&mut self, pixel: UVec2, light: Vec4) {
        if let Some(pixel) = self.layer.rect.inside(pixel) {
            let counts = self.traced_counts[pixel];
            self.layer.add_value(pixel, &light, counts.x / counts.y.max(1.0));
        }
    }
}

/// Keeps track of the samples that have been added to the accumulation target.
pub struct SampleSum {
    size: UVec2,
    samples: u32,
    counts: DrawCounts,
    in_flight: VecDeque<wgpu::SubmissionIndex>,
    blur: Option<FrameBlur>,
    /// From the latest sample.
    lake_rect: Option<Rect>,
}

impl SampleSum {
    /// `gapped` is the part in which samples leave gaps.
    pub fn new(size: UVec2, gapped: Option<Rect>) -> Self {
        Self {
            size,
            samples: 0,
            counts: DrawCounts::default(),
            in_flight: VecDeque::new(),
            lake_rect: None,
            blur: gapped.map(|rect| FrameBlur {
                layer: BlurLayer::new(rect),
                earlier_sum: Grid::filled(rect.size(), Vec4::ZERO),
                traced_counts: Grid::filled(rect.size(), Vec2::ZERO),
            }),
        }
    }

    /// `gaps` are the sample's, in the part where there are any.
    pub fn add(
        &mut self,
        context: &mut RenderContext,
        plan: &SamplePlan<'_>,
        tracing: Option<&mut FrameTracing<'_>>,
        gaps: Option<Grid<Gap>>,
    ) -> Result<()> {
        let submitted = profile::stage("cull and record", || draw_sample(context, plan, self.lake_rect))?;
        self.lake_rect = submitted.lake_rect;
        if self.samples == plan.sample.count / 2 {
            self.counts = submitted.counts;
        }
        self.samples += 1;
        let mut traced = Vec::new();
        if let Some(tracing) = tracing {
            traced = profile::stage("smooth rays", || {
                tracing.add_smooth_light(context, plan, submitted.smooth)
            })?;
        }
        if let Some((blur, gaps)) = self.blur.as_mut().zip(gaps) {
            let sum = start_reading(context, self.size, blur.layer.rect)?.wait()?;
            profile::stage("smooth blur", || blur.add_sample(sum, &gaps, &traced));
        }
        self.in_flight.push_back(submitted.submission);
        if self.in_flight.len() > SAMPLES_IN_FLIGHT {
            context.gpu().wait(self.in_flight.pop_front())?;
        }
        Ok(())
    }

    /// The samples so far, with their gaps left open.
    pub fn so_far(&self, context: &mut RenderContext, traced_sum: Option<Patch>) -> Result<PendingFrame> {
        Ok(PendingFrame {
            sum: start_reading(context, self.size, Rect::at(UVec2::ZERO, self.size))?,
            traced_sum,
            blur: None,
            samples: self.samples,
            counts: self.counts,
        })
    }

    pub fn finish(self, context: &mut RenderContext, traced_sum: Option<Patch>) -> Result<PendingFrame> {
        let frame = self.so_far(context, traced_sum)?;
        Ok(PendingFrame {
            blur: self.blur,
            ..frame
        })
    }
}

fn start_reading(context: &mut RenderContext, size: UVec2, rect: Rect) -> Result<Readback<Vec4>> {
    let gpu = &context.resources.gpu;
    let accumulation = context.targets.accumulation.sized(gpu, size);
    Readback::start_part(gpu, &accumulation, rect.min, rect.size())
}
