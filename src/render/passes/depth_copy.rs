//! Copies depth into a colour texture. OpenGL can neither read depth back, nor load it while testing against it.

use wgpu::{BindingResource::TextureView, TextureUsages};

use crate::{
    base::{error::Result, picture::Grid},
    render::gpu::{
        commands::{Commands, dispatch_over},
        device::{FLOAT_TEXTURE, Gpu, storage_texture, texture_size},
        pipeline::ComputePipeline,
        readback::read_back,
    },
};

const COPY_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R32Float;

pub struct DepthCopyPass {
    gpu: Gpu,
    compute: ComputePipeline,
}

impl DepthCopyPass {
    pub fn new(gpu: &Gpu) -> Self {
        let bindings = [FLOAT_TEXTURE, storage_texture(COPY_FORMAT)];
        Self {
            gpu: gpu.clone(),
            compute: ComputePipeline::new(gpu, "depth_copy", &bindings),
        }
    }

    pub fn new_target(&self, depth: &wgpu::TextureView) -> wgpu::TextureView {
        let usage = TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC;
        self.gpu
            .empty_texture("depth copy", texture_size(depth), COPY_FORMAT, usage)
    }

    pub fn record(&self, commands: &mut Commands, depth: &wgpu::TextureView, copy: &wgpu::TextureView) {
        let inputs = self
            .gpu
            .bind_group(&self.compute.inputs, [depth, copy].map(TextureView));
        let mut pass = commands.begin_compute_pass("depth copy");
        pass.set_pipeline(&self.compute.pipeline);
        pass.set_bind_group(0, &inputs, &[]);
        dispatch_over(&mut pass, texture_size(depth));
    }

    pub fn read_back(&self, depth: &wgpu::TextureView) -> Result<Grid<f32>> {
        let copy = self.new_target(depth);
        let mut commands = Commands::new(&self.gpu, "readback");
        self.record(&mut commands, depth, &copy);
        commands.submit();
        read_back(&self.gpu, &copy)
    }
}
