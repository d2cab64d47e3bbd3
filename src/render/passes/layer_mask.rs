//! Marks which pixels show a material with layers. A software driver runs both sides of a branch, but skips what fails
//! a depth test. With this mask as their depth, only those pixels pay for layers.

use wgpu::BindingResource::TextureView;

use super::screen_draw::draw_fullscreen;
use crate::render::{
    gpu::{
        commands::{Commands, DepthAccess},
        device::{FLOAT_TEXTURE, Gpu, UINT_TEXTURE},
        pipeline::{PipelineCache, PipelineDescription, PipelineKey, depth_test},
    },
    view::Rect,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LayerMaskKey;

impl PipelineKey for LayerMaskKey {
    const SHADER: &str = "layer_mask";

    fn describe(self) -> PipelineDescription {
        PipelineDescription {
            vertex_entry: "fullscreen_vertex",
            fragment_entry: Some("mask_fragment"),
            overrides: Vec::new(),
            vertex_buffers: Vec::new(),
            primitive: wgpu::PrimitiveState::default(),
            depth: Some(wgpu::DepthStencilState {
                depth_write_enabled: Some(true),
                ..depth_test(wgpu::CompareFunction::Always)
            }),
            targets: Vec::new(),
        }
    }
}

pub struct LayerMaskDraw<'a> {
    pub mask: &'a wgpu::TextureView,
    /// The G-buffer's.
    pub layers: &'a wgpu::TextureView,
    pub depth: &'a wgpu::TextureView,
    pub scissor: Rect,
}

pub struct LayerMaskPass {
    gpu: Gpu,
    inputs_layout: wgpu::BindGroupLayout,
    pipelines: PipelineCache<LayerMaskKey>,
}

impl LayerMaskPass {
    pub fn new(gpu: &Gpu) -> Self {
        let bindings = [UINT_TEXTURE, FLOAT_TEXTURE];
        let inputs_layout = gpu.bind_group_layout("layer mask", wgpu::ShaderStages::FRAGMENT, &bindings);
        Self {
            gpu: gpu.clone(),
            pipelines: PipelineCache::new(gpu, &gpu.pipeline_layout(&[&inputs_layout])),
            inputs_layout,
        }
    }

    pub fn record(&mut self, commands: &mut Commands, draw: &LayerMaskDraw<'_>) {
        let inputs = self
            .gpu
            .bind_group(&self.inputs_layout, [draw.layers, draw.depth].map(TextureView));
        let mut pass = commands.begin_pass("layer mask", &[], draw.mask, DepthAccess::Load);
        draw.scissor.set_scissor(&mut pass);
        pass.set_pipeline(self.pipelines.get(LayerMaskKey));
        pass.set_bind_group(0, &inputs, &[]);
        draw_fullscreen(&mut pass);
    }
}
