//! Finds how much of the view that lies in some panes reaches the camera, at each pixel.
//!
//! It does a stencil's job. Being a colour texture, it also holds the Fresnel reflectance and the tint, and the
//! product of those of every mirror on the way.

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
pub struct ReflectionMaskKey {
    features: LightingFeatures,
    gain: u8,
}

impl ReflectionMaskKey {
    pub fn new(
        LightingFeatures {
            is_reflected,
            has_fog,
            tint_count,
            ..
        }: LightingFeatures,
        gain: u8,
    ) -> Self {
        let features = LightingFeatures {
            is_reflected,
            has_fog,
            tint_count,
            ..LightingFeatures::default()
        };
        Self { features, gain }
    }
}

impl PipelineKey for ReflectionMaskKey {
    const SHADER: &str = "reflection_mask";

    fn describe(self) -> PipelineDescription {
        let mut description =
            Geometry::Panes.describe("pane_fragment", Blend::Add.into_target(formats::MASK), self.features);
        description.overrides.push(("GAIN", self.gain.into()));
        description
    }
}

pub struct ReflectionMaskPass {
    pipelines: PipelineCache<ReflectionMaskKey>,
}

impl ReflectionMaskPass {
    pub fn new(gpu: &Gpu, layout: &wgpu::PipelineLayout) -> Self {
        Self {
            pipelines: PipelineCache::new(gpu, layout),
        }
    }

    /// `bindings` and `parent` are of the view that shows the `panes`. `gain` multiplies the mask.
    pub fn record(
        &mut self,
        commands: &mut Commands,
        target: &wgpu::TextureView,
        bindings: ScreenBindings<'_>,
        parent: &ViewPlan<'_>,
        panes: &[usize],
        gain: u8,
    ) {
        let mut pass = bindings.begin_pass(commands, "reflection mask", Attachment::cleared(target));
        if let Some(mesh) = &parent.panes {
            pass.set_pipeline(self.pipelines.get(ReflectionMaskKey::new(parent.features, gain)));
            mesh.draw_some(&mut pass, panes);
        }
    }

    /// Lets all of a view through.
    pub fn record_open(commands: &mut Commands, target: &wgpu::TextureView, bindings: ScreenBindings<'_>) {
        bindings.begin_pass(commands, "reflection mask", Attachment::cleared_to_white(target));
    }
}
