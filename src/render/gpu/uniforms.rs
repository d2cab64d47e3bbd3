//! All the uniforms of one view, in one buffer, each struct bound by a dynamic offset.

use super::{
    device::{Gpu, uniform_buffer},
    layout::ShaderType,
};

/// The largest alignment that a device may ask of an offset.
const ALIGNMENT: usize = 256;
/// Bytes. Every binding is this long, whichever struct it starts at.
const BINDING_SIZE: usize = 3072;

#[derive(Default)]
pub struct UniformBuffer(Vec<u8>);

impl UniformBuffer {
    pub fn layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
        gpu.bind_group_layout("uniforms", wgpu::ShaderStages::VERTEX_FRAGMENT, &[uniform_buffer(true)])
    }

    /// Returns the offset to bind them by.
    pub fn push<T: ShaderType>(&mut self, uniforms: &T) -> u32 {
        const { assert!(size_of::<T>() <= BINDING_SIZE) };
        let offset = self.0.len().next_multiple_of(ALIGNMENT);
        self.0.resize(offset, 0);
        self.0.extend(bytemuck::bytes_of(uniforms));
        offset as u32
    }

    pub fn upload(mut self, gpu: &Gpu, layout: &wgpu::BindGroupLayout) -> wgpu::BindGroup {
        // The last struct's binding must lie within the buffer too.
        self.0.resize(self.0.len() + BINDING_SIZE, 0);
        let buffer = gpu.pooled_buffer(wgpu::BufferUsages::UNIFORM, &self.0);
        let binding = wgpu::BufferBinding {
            buffer: &buffer,
            offset: 0,
            size: wgpu::BufferSize::new(BINDING_SIZE as u64),
        };
        gpu.bind_group(layout, [wgpu::BindingResource::Buffer(binding)])
    }
}
