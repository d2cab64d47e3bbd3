//! What the native path and the hardware path each do for a frame.

use super::{
    context::RenderContext,
    pending_frame::PendingFrame,
    plan::{gathers::Gather, indirect_buffer::IndirectLight, sample_plan::SamplePlan},
};
use crate::{
    base::error::Result,
    develop::Development,
    snapshot::{Pane, RenderSettings, Snapshot},
};

pub trait FrameWork {
    /// How many samples the CPU may prepare ahead of the adapter.
    fn samples_in_flight(&self) -> usize;

    /// `snapshot` is at the gather's time. `broken` are the panes that have broken by the frame's end.
    fn indirect_light(
        &mut self,
        context: &mut RenderContext,
        settings: &RenderSettings,
        snapshot: &Snapshot,
        gather: &Gather,
        broken: &[&Pane],
    ) -> Result<IndirectLight>;

    fn add_sample(&mut self, context: &mut RenderContext, plan: &SamplePlan<'_>) -> Result<()>;

    /// The samples so far, with their gaps left open.
    fn so_far(&mut self, context: &mut RenderContext) -> Result<PendingFrame>;

    /// Nothing may be added after this.
    fn finish(&mut self, context: &mut RenderContext, development: Option<Development>) -> Result<PendingFrame>;
}
