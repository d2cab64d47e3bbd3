//! All the uniform blocks of one sample, in one buffer, each bound by its offset.

use super::device::Gpu;

/// The largest alignment that a device may ask of an offset.
const ALIGNMENT: usize = 256;
const LARGEST_BLOCK: usize = 2560;

#[derive(Default)]
pub struct Uniforms(Vec<u8>);

impl Uniforms {
    pub fn layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
        let ty = wgpu::BufferBindingType::Uniform;
        gpu.layout(
            "uniforms",
            &[wgpu::BindingType::Buffer {
                ty,
                has_dynamic_offset: true,
                min_binding_size: None,
            }],
        )
    }

    /// Returns the block's offset.
    pub fn push<T: bytemuck::Pod>(&mut self, block: &T) -> u32 {
        const { assert!(size_of::<T>() <= LARGEST_BLOCK) };
        let offset = self.0.len().next_multiple_of(ALIGNMENT);
        self.0.resize(offset, 0);
        self.0.extend(bytemuck::bytes_of(block));
        offset as u32
    }

    pub fn upload(mut self, gpu: &Gpu, layout: &wgpu::BindGroupLayout) -> wgpu::BindGroup {
        self.0.resize(self.0.len() + LARGEST_BLOCK, 0);
        let buffer = gpu.buffer("uniforms", wgpu::BufferUsages::UNIFORM, &self.0);
        let binding = wgpu::BufferBinding {
            buffer: &buffer,
            offset: 0,
            size: wgpu::BufferSize::new(LARGEST_BLOCK as u64),
        };
        gpu.bind(layout, [wgpu::BindingResource::Buffer(binding)])
    }
}
