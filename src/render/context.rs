//! All that recording a frame works with.

use super::{
    gpu::device::Gpu,
    passes::Passes,
    resources::{Resources, targets::Targets},
};
use crate::{snapshot::Snapshot, trace::Scatterer};

pub struct RenderContext {
    pub resources: Resources,
    pub targets: Targets,
    pub passes: Passes,
}

impl RenderContext {
    pub fn new(gpu: Gpu) -> Self {
        let resources = Resources::new(gpu);
        Self {
            targets: Targets::new(),
            passes: Passes::new(&resources),
            resources,
        }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.resources.gpu
    }

    /// Shades rays' hits, with a snapshot's lamps.
    pub fn scatterer(&mut self, snapshot: &Snapshot) -> impl Scatterer {
        let passes = &mut self.passes;
        passes
            .scatter
            .bind(&passes.lighting_binder, &mut self.resources, snapshot)
    }
}
