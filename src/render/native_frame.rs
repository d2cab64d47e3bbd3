//! One frame's work on the native path, where the CPU traces the rays and closes the gaps between samples.

use glam::{UVec2, Vec4};

use super::{
    blur::Gap,
    context::RenderContext,
    draw_sample::{SampleRecord, draw_sample},
    frame_scene::FrameScene,
    frame_work::FrameWork,
    gpu::readback::Readback,
    pending_frame::{FrameBlur, PendingFrame, RemainingWork},
    plan::{gathers::Gather, indirect_buffer::IndirectLight, sample_plan::SamplePlan},
    smooth::SmoothPixels,
    tracing::FrameTracing,
    view::Rect,
};
use crate::{
    base::{error::Result, profile},
    develop::Development,
    snapshot::{Pane, RenderSettings, Snapshot},
};

pub struct NativeFrame<'a> {
    size: UVec2,
    /// `None` if it needs no rays.
    tracing: Option<FrameTracing<'a>>,
    record: SampleRecord,
    blur: Option<FrameBlur>,
}

impl<'a> NativeFrame<'a> {
    pub fn new(size: UVec2, scene: Option<FrameScene<'a>>) -> Self {
        Self {
            size,
            tracing: scene.map(FrameTracing::new),
            record: SampleRecord::default(),
            blur: None,
        }
    }

    fn start_reading(&self, context: &mut RenderContext, rect: Rect) -> Result<Readback<Vec4>> {
        let gpu = &context.resources.gpu;
        let accumulation = context.targets.accumulation.sized(gpu, self.size);
        Readback::start_part(gpu, &accumulation, rect.min, rect.size())
    }

    fn picture(
        &self,
        context: &mut RenderContext,
        blur: Option<FrameBlur>,
        development: Option<Development>,
    ) -> Result<PendingFrame> {
        let remaining = RemainingWork {
            traced_sum: self.tracing.as_ref().and_then(FrameTracing::smooth_light),
            blur,
            samples: self.record.samples,
            development,
        };
        let sum = self.start_reading(context, Rect::at(UVec2::ZERO, self.size))?;
        Ok(PendingFrame::new(sum, Some(remaining), self.record.counts))
    }
}

impl FrameWork for NativeFrame<'_> {
    fn samples_in_flight(&self) -> usize {
        2
    }

    fn indirect_light(
        &mut self,
        context: &mut RenderContext,
        settings: &RenderSettings,
        snapshot: &Snapshot,
        gather: &Gather,
        broken: &[&Pane],
    ) -> Result<IndirectLight> {
        match &mut self.tracing {
            Some(tracing) => tracing.indirect_light(context, settings, snapshot, gather, broken),
            None => Ok(IndirectLight::default()),
        }
    }

    fn add_sample(&mut self, context: &mut RenderContext, plan: &SamplePlan<'_>) -> Result<()> {
        let mut smooth: Vec<SmoothPixels> = Vec::new();
        let draw = || draw_sample(context, plan, &mut self.record, &mut smooth);
        let motion = profile::stage("cull and record", draw)?;
        let mut traced = Vec::new();
        if let Some(tracing) = &mut self.tracing {
            traced = profile::stage("smooth rays", || tracing.add_smooth_light(context, plan, smooth))?;
        }
        let Some((motion, later)) = motion.zip(plan.later) else {
            return Ok(());
        };
        profile::stage("smooth blur", || {
            let sum = self.start_reading(context, later.rect)?;
            let motion = motion.read_back(context.gpu())?;
            let gaps = Gap::in_view(&motion, &plan.snapshot.camera, later.elapsed, plan.sample.count);
            let blur = self.blur.get_or_insert_with(|| FrameBlur::new(later.rect));
            blur.add_sample(sum.wait()?, &gaps, &traced);
            Ok(())
        })
    }

    fn so_far(&mut self, context: &mut RenderContext) -> Result<PendingFrame> {
        self.picture(context, None, None)
    }

    fn finish(&mut self, context: &mut RenderContext, development: Option<Development>) -> Result<PendingFrame> {
        let blur = self.blur.take();
        if self.tracing.as_ref().is_some_and(FrameTracing::has_smooth_light) {
            context.make_room_for_rays()?;
        }
        self.picture(context, blur, development)
    }
}
