//! Adds a lake's reflection to the frame. It is drawn into a picture of its own first, so that ripples can shift it.

use super::screen_draw::{Blend, Geometry, ScreenBindings, draw_fullscreen};
use crate::render::{
    gpu::{
        commands::{Attachment, Commands},
        device::Gpu,
        formats,
        pipeline::{PipelineCache, PipelineDescription, PipelineKey},
    },
    plan::features::LightingFeatures,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum LakeKey {
    Mask(LightingFeatures),
    Composite,
}

impl PipelineKey for LakeKey {
    const SHADER: &str = "lake";

    fn describe(self) -> PipelineDescription {
        match self {
            Self::Mask(features) => {
                Geometry::LayeredSurfaces.describe("mask_fragment", Blend::Add.into_target(formats::MASK), features)
            }
            Self::Composite => {
                let target = Blend::Add.into_target(formats::RADIANCE);
                Geometry::Surfaces.describe("composite_fragment", target, LightingFeatures::default())
            }
        }
    }
}

pub struct LakePass {
    pipelines: PipelineCache<LakeKey>,
}

impl LakePass {
    pub fn new(gpu: &Gpu, layout: &wgpu::PipelineLayout) -> Self {
        Self {
            pipelines: PipelineCache::new(gpu, layout),
        }
    }

    /// Finds the reflection's weight and shift at each pixel, from the camera's own G-buffer.
    pub fn record_mask(
        &mut self,
        commands: &mut Commands,
        target: &wgpu::TextureView,
        bindings: ScreenBindings<'_>,
        camera: LightingFeatures,
    ) {
        let features = LightingFeatures {
            has_layers: true,
            has_lake: true,
            has_fog: camera.has_fog,
            has_atmosphere: camera.has_atmosphere,
            has_planet: camera.has_planet,
            has_translucency: camera.has_translucency,
            ..LightingFeatures::default()
        };
        let mut pass = bindings.begin_surface_pass(commands, "lake mask", Attachment::cleared(target));
        pass.set_pipeline(self.pipelines.get(LakeKey::Mask(features)));
        draw_fullscreen(&mut pass);
    }

    /// The inputs hold that mask, and the reflection as their background.
    pub fn record_composite(
        &mut self,
        commands: &mut Commands,
        target: &wgpu::TextureView,
        bindings: ScreenBindings<'_>,
    ) {
        let mut pass = bindings.begin_pass(commands, "lake", Attachment::loaded(target));
        pass.set_pipeline(self.pipelines.get(LakeKey::Composite));
        draw_fullscreen(&mut pass);
    }
}
