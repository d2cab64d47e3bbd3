//! Opens an adapter, and turns whatever goes wrong on it into an error.

use std::sync::{Arc, OnceLock};

use glam::UVec2;
use wgpu::util::DeviceExt;

use super::{Adapter, Shaders};
use crate::base::error::{Error, Result};

#[derive(Clone)]
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub description: String,
    /// Whether a pass can load the depth that it tests against.
    pub loads_tested_depth: bool,
    pub shaders: Arc<Shaders>,
    /// The first thing that went wrong. Nothing drawn after it can be trusted.
    failure: Arc<OnceLock<String>>,
}

impl Gpu {
    pub fn open(wanted: Option<&str>, shaders: Arc<Shaders>) -> Result<Self> {
        let adapter = Adapter::choose(wanted)?;
        let (description, (device, queue)) = (adapter.describe(), adapter.open()?);
        let failure = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (failure.clone(), failure.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            drop(on_error.set(error.to_string()))
        }));
        device.set_device_lost_callback(move |_, message| drop(on_loss.set(format!("the device was lost. {message}"))));
        Ok(Self {
            device,
            queue,
            description,
            loads_tested_depth: adapter.can(wgpu::DownlevelFlags::READ_ONLY_DEPTH_STENCIL),
            shaders,
            failure,
        })
    }

    pub fn failed(&self, cause: impl std::fmt::Display) -> Error {
        let cause = self.failure.get().cloned().unwrap_or_else(|| cause.to_string());
        Error::machine(format!("rendering failed on {}: {}", self.description, cause.trim()))
    }

    pub fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(self.failed(cause)))
    }

    /// Until that submission is done, or all of them.
    pub fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        self.check()?;
        self.device
            .poll(wgpu::PollType::Wait {
                submission_index,
                timeout: None,
            })
            .map_err(|cause| self.failed(cause))?;
        self.check()
    }

    pub fn longest_side(&self) -> u32 {
        self.device.limits().max_texture_dimension_2d
    }

    pub fn buffer<T: bytemuck::Pod>(&self, label: &str, usage: wgpu::BufferUsages, contents: &[T]) -> wgpu::Buffer {
        // An empty buffer cannot be bound.
        let contents = if contents.is_empty() {
            &[0; 4]
        } else {
            bytemuck::cast_slice(contents)
        };
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: Some(label),
            contents,
            usage,
        })
    }

    /// Something to draw into, and then to read.
    pub fn target(&self, label: &str, size: UVec2, format: wgpu::TextureFormat) -> wgpu::TextureView {
        self.blank(
            label,
            size,
            format,
            wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        )
    }

    /// A texture that shaders can read, and that `usage` says how to fill.
    pub fn blank(
        &self,
        label: &str,
        size: UVec2,
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
    ) -> wgpu::TextureView {
        let usage = usage | wgpu::TextureUsages::TEXTURE_BINDING;
        self.device
            .create_texture(&describe_texture(label, size, format, 1, usage))
            .create_view(&Default::default())
    }

    /// `texels` holds each of the `levels` in turn, from the largest.
    pub fn texture<T: bytemuck::Pod>(
        &self,
        label: &str,
        size: UVec2,
        format: wgpu::TextureFormat,
        levels: u32,
        texels: &[T],
    ) -> wgpu::TextureView {
        let description = describe_texture(label, size, format, levels, wgpu::TextureUsages::TEXTURE_BINDING);
        let texture = self.device.create_texture_with_data(
            &self.queue,
            &description,
            Default::default(),
            bytemuck::cast_slice(texels),
        );
        texture.create_view(&Default::default())
    }

    /// A layout for drawing, with bindings numbered from 0.
    pub fn layout(&self, label: &str, bindings: &[wgpu::BindingType]) -> wgpu::BindGroupLayout {
        self.layout_for(wgpu::ShaderStages::VERTEX_FRAGMENT, label, bindings)
    }

    /// The one entry point of a shader file, with the layout of its one group.
    pub fn compute(
        &self,
        shader: &str,
        bindings: &[wgpu::BindingType],
    ) -> (wgpu::BindGroupLayout, wgpu::ComputePipeline) {
        let layout = self.layout_for(wgpu::ShaderStages::COMPUTE, shader, bindings);
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(shader),
            layout: Some(&self.pipeline_layout(&[&layout])),
            module: &self.shaders.module(&self.device, shader),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        (layout, pipeline)
    }

    pub fn layout_for(
        &self,
        visibility: wgpu::ShaderStages,
        label: &str,
        bindings: &[wgpu::BindingType],
    ) -> wgpu::BindGroupLayout {
        let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility,
            ty,
            count: None,
        };
        let entries: Vec<_> = (0..).zip(bindings).map(entry).collect();
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some(label),
            entries: &entries,
        })
    }

    pub fn bind<'a>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }

    pub fn pipeline_layout(&self, groups: &[&wgpu::BindGroupLayout]) -> wgpu::PipelineLayout {
        let groups: Vec<_> = groups.iter().copied().map(Some).collect();
        self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &groups,
            ..Default::default()
        })
    }
}

pub const FILTERED: wgpu::BindingType = texture_binding(wgpu::TextureSampleType::Float { filterable: true });
pub const SAMPLER: wgpu::BindingType = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);

pub const fn texture_binding(sample_type: wgpu::TextureSampleType) -> wgpu::BindingType {
    wgpu::BindingType::Texture {
        sample_type,
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    }
}

pub const fn written_texture(format: wgpu::TextureFormat) -> wgpu::BindingType {
    let (access, view_dimension) = (wgpu::StorageTextureAccess::WriteOnly, wgpu::TextureViewDimension::D2);
    wgpu::BindingType::StorageTexture {
        access,
        format,
        view_dimension,
    }
}

fn describe_texture(
    label: &str,
    size: UVec2,
    format: wgpu::TextureFormat,
    levels: u32,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'_> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d {
            width: size.x,
            height: size.y,
            depth_or_array_layers: 1,
        },
        mip_level_count: levels,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}
