//! All that recording a frame works with.

use super::{
    gpu::device::Gpu,
    passes::Passes,
    resources::{Resources, targets::Targets},
};
use crate::{base::error::Result, snapshot::Snapshot, trace::Scatterer};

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

    /// Frees the targets, for the CPU's rays to use their memory. Only a software adapter's is of any use to those.
    pub fn make_room_for_rays(&mut self) -> Result<()> {
        if !self.gpu().is_software {
            return Ok(());
        }
        self.targets.free_all_but_the_sum();
        self.gpu().empty_pool();
        // wgpu frees them once it sees that no submission uses them.
        self.gpu().wait(None)
    }

    /// Shades rays' hits, with a snapshot's lamps.
    pub fn scatterer(&mut self, snapshot: &Snapshot) -> impl Scatterer {
        let passes = &mut self.passes;
        passes
            .scatter
            .bind(&passes.lighting_binder, &mut self.resources, snapshot)
    }
}
