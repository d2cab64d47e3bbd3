//! Marks the pixels whose lobes rays follow, with the share of that light which reaches the camera.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::screen_draw::{Geometry, ScreenBindings, draw_fullscreen, surface_draws};
use crate::{
    render::{
        gpu::{
            commands::{Attachment, Commands},
            device::Gpu,
            formats,
            pipeline::{PipelineCache, PipelineDescription, PipelineKey},
        },
        plan::features::LightingFeatures,
    },
    trace::Lobes,
};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ThroughputTexel {
    throughput: [u16; 4],
    /// As the depth buffer has it.
    pub depth: f32,
    lobes: u32,
}

impl ThroughputTexel {
    pub fn throughput(&self) -> Vec3 {
        Vec3::from_slice(&self.throughput.map(f32::from)) / f32::from(u16::MAX)
    }

    pub fn lobes(&self) -> Option<Lobes> {
        (self.lobes != 0).then(|| Lobes::from_bits(self.lobes))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ThroughputKey {
    geometry: Geometry,
    features: LightingFeatures,
}

impl ThroughputKey {
    pub fn new(geometry: Geometry, view: LightingFeatures) -> Self {
        let features = LightingFeatures {
            tint_count: 0,
            has_panorama: false,
            has_backdrop: false,
            has_emission: false,
            hides_sky: false,
            ..view
        };
        Self { geometry, features }
    }
}

impl PipelineKey for ThroughputKey {
    const SHADER: &str = "throughput";

    fn describe(self) -> PipelineDescription {
        self.geometry
            .describe("throughput_fragment", formats::GBUFFER.into(), self.features)
    }
}

pub struct ThroughputPass {
    pipelines: PipelineCache<ThroughputKey>,
}

impl ThroughputPass {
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
        features: LightingFeatures,
    ) {
        let mut pass = bindings.begin_surface_pass(commands, "throughput", Attachment::cleared(target));
        for draw in surface_draws(features) {
            pass.set_pipeline(self.pipelines.get(ThroughputKey::new(draw.geometry, draw.features)));
            draw_fullscreen(&mut pass);
        }
    }
}
