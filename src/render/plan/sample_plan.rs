//! What the views of one sample share.

use super::{
    indirect_buffer::IndirectLight,
    lamps::LampAtlas,
    views::{RenderView, render_views},
};
use crate::{
    render::{gpu::device::Gpu, view::Rect},
    snapshot::{RenderSettings, Snapshot, sampling::Sample},
};

/// From so many on, half of the samples are enough for a faint reflection or a rippled one.
const MIN_SAMPLES_TO_HALVE: u32 = 16;

/// What a sample's gaps are found from.
#[derive(Clone, Copy)]
pub struct LaterMoment<'a> {
    /// With the same instances in the same order.
    pub snapshot: &'a Snapshot,
    /// As a share of the shutter.
    pub elapsed: f64,
    /// The part of the picture that has any gaps.
    pub rect: Rect,
}

pub struct SamplePlan<'a> {
    pub settings: &'a RenderSettings,
    pub snapshot: &'a Snapshot,
    pub sample: &'a Sample,
    pub indirect: &'a IndirectLight,
    /// Either every sample of a frame has one, or none has.
    pub later: Option<LaterMoment<'a>>,
    /// In the order of `render_views`.
    pub views: Vec<RenderView>,
    pub lamps: LampAtlas,
}

impl<'a> SamplePlan<'a> {
    pub fn new(
        gpu: &Gpu,
        settings: &'a RenderSettings,
        snapshot: &'a Snapshot,
        sample: &'a Sample,
        indirect: &'a IndirectLight,
        later: Option<LaterMoment<'a>>,
    ) -> Self {
        Self {
            settings,
            snapshot,
            sample,
            indirect,
            later,
            views: render_views(snapshot, settings, sample),
            lamps: LampAtlas::new(&snapshot.lamps, settings, sample, gpu.max_texture_side()),
        }
    }

    pub fn lake_view(&self) -> Option<&RenderView> {
        self.views.last().filter(|view| view.lake.is_some())
    }

    /// How many samples' worth of a reflection it draws. Those that draw a faint one lie evenly about the shutter's middle.
    pub fn reflection_gain(&self, parent: &RenderView, child: &RenderView) -> u8 {
        if !self.halves_reflections() || !child.is_faint() || parent.is_faint() {
            return 1;
        }
        [2, 0, 0, 2][self.sample.index as usize % 4]
    }

    /// Whether it shows the lake's reflection that the sample before it drew.
    pub fn reuses_lake_reflection(&self) -> bool {
        self.halves_reflections() && self.sample.index % 2 == 1
    }

    fn halves_reflections(&self) -> bool {
        self.sample.count >= MIN_SAMPLES_TO_HALVE && self.sample.count.is_multiple_of(4)
    }

    /// Whether a pane's reflection is drawn within that view.
    pub fn reflects(&self, parent: &RenderView, pane: usize) -> bool {
        self.views
            .iter()
            .any(|view| view.is_child_of(parent) && view.panes.contains(&pane))
    }
}
