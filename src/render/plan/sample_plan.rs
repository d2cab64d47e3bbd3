//! What the views of one sample share.

use super::{
    indirect_buffer::IndirectLight,
    lamps::LampAtlas,
    views::{RenderView, render_views},
};
use crate::{
    render::gpu::device::Gpu,
    snapshot::{RenderSettings, Snapshot, sampling::Sample},
};

pub struct SamplePlan<'a> {
    pub settings: &'a RenderSettings,
    pub snapshot: &'a Snapshot,
    pub sample: &'a Sample,
    pub indirect: &'a IndirectLight,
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
    ) -> Self {
        Self {
            settings,
            snapshot,
            sample,
            indirect,
            views: render_views(snapshot, settings, sample),
            lamps: LampAtlas::new(&snapshot.lamps, settings, sample, gpu.max_texture_side()),
        }
    }

    pub fn lake_view(&self) -> Option<&RenderView> {
        self.views.last().filter(|view| view.lake.is_some())
    }

    /// Whether a pane's reflection is drawn within that view.
    pub fn reflects(&self, parent: &RenderView, pane: usize) -> bool {
        self.views
            .iter()
            .any(|view| view.is_child_of(parent) && view.panes.contains(&pane))
    }
}
