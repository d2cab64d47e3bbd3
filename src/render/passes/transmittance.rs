//! Finds what the panes, the droplets and the particles in front of each pixel let through.

use super::screen_draw::{Blend, Geometry, ScreenBindings};
use crate::render::{
    gpu::{
        commands::{Attachment, Commands},
        device::Gpu,
        formats,
        pipeline::{PipelineCache, PipelineDescription, PipelineKey},
    },
    plan::{features::LightingFeatures, view_plan::ViewPlan},
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TransmittanceKey {
    pub geometry: Geometry,
    pub is_reflected: bool,
}

impl PipelineKey for TransmittanceKey {
    const SHADER: &str = "transmittance";

    fn describe(self) -> PipelineDescription {
        let entry = match self.geometry {
            Geometry::Droplets => "droplet_fragment",
            Geometry::Sprites => "sprite_fragment",
            _ => "pane_fragment",
        };
        let features = LightingFeatures {
            is_reflected: self.is_reflected,
            ..LightingFeatures::default()
        };
        self.geometry
            .describe(entry, Blend::Multiply.into_target(formats::MASK), features)
    }
}

pub struct TransmittancePass {
    pipelines: PipelineCache<TransmittanceKey>,
}

impl TransmittancePass {
    pub fn new(gpu: &Gpu, layout: &wgpu::PipelineLayout) -> Self {
        Self {
            pipelines: PipelineCache::new(gpu, layout),
        }
    }

    pub fn record(
        &mut self,
        commands: &mut Commands,
        target: &wgpu::TextureView,
        bindings: ScreenBindings<'_>,
        view: &ViewPlan<'_>,
    ) {
        let key = |geometry: Geometry| TransmittanceKey {
            geometry,
            is_reflected: view.features.is_reflected,
        };
        let mut pass = bindings.begin_pass(commands, "transmittance", Attachment::cleared_to_white(target));
        if let Some(panes) = &view.panes {
            pass.set_pipeline(self.pipelines.get(key(Geometry::Panes)));
            panes.draw_all(&mut pass);
        }
        if let Some(droplets) = &view.droplets {
            pass.set_pipeline(self.pipelines.get(key(Geometry::Droplets)));
            droplets.draw(&mut pass);
        }
        if let Some(sprites) = &view.sprites {
            pass.set_pipeline(self.pipelines.get(key(Geometry::Sprites)));
            sprites.draw(&mut pass);
        }
    }
}
