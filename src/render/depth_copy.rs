//! Copies depth into a colour texture. OpenGL can neither read depth back, nor load it while testing against it.

use wgpu::{BindingResource::TextureView, TextureUsages};

use super::{
    commands::Commands,
    device::{Gpu, texture_binding, written_texture},
    readback::read_back,
    targets::size_of_view,
};
use crate::base::{error::Result, picture::Grid};

const COPY: wgpu::TextureFormat = wgpu::TextureFormat::R32Float;

pub struct DepthCopier {
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
}

impl DepthCopier {
    pub fn new(gpu: &Gpu) -> Self {
        let bindings = [
            texture_binding(wgpu::TextureSampleType::Float { filterable: false }),
            written_texture(COPY),
        ];
        let (layout, pipeline) = gpu.compute("depth_copy", &bindings);
        Self { layout, pipeline }
    }

    pub fn blank_like(gpu: &Gpu, depth: &wgpu::TextureView) -> wgpu::TextureView {
        gpu.blank(
            "depth copy",
            size_of_view(depth),
            COPY,
            TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC,
        )
    }

    pub fn copy(&self, gpu: &Gpu, commands: &mut Commands, depth: &wgpu::TextureView, copy: &wgpu::TextureView) {
        let (size, mut pass) = (
            size_of_view(depth),
            commands.encoder.begin_compute_pass(&Default::default()),
        );
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &gpu.bind(&self.layout, [depth, copy].map(TextureView)), &[]);
        pass.dispatch_workgroups(size.x.div_ceil(8), size.y.div_ceil(8), 1);
    }

    pub fn read(&self, gpu: &Gpu, depth: &wgpu::TextureView) -> Result<Grid<f32>> {
        let (copy, mut commands) = (Self::blank_like(gpu, depth), Commands::new(gpu, "readback"));
        self.copy(gpu, &mut commands, depth, &copy);
        commands.submit();
        read_back(gpu, &copy)
    }
}
