//! Pipelines, each compiled when first needed.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{device::Gpu, formats, layout::VertexLayout};

/// The value of one of a shader's `override` constants.
pub type Override = (&'static str, f64);

/// All that tells one of a pass's pipelines from another.
pub trait PipelineKey: Copy + Eq + Hash {
    /// The pass's root file in `shaders/`.
    const SHADER: &str;

    fn describe(self) -> PipelineDescription;

    /// Among those that its cache was given.
    fn layout_index(self) -> usize {
        0
    }
}

pub struct PipelineDescription {
    pub vertex_entry: &'static str,
    pub fragment_entry: Option<&'static str>,
    pub overrides: Vec<Override>,
    /// By slot.
    pub vertex_buffers: Vec<Option<VertexLayout>>,
    pub primitive: wgpu::PrimitiveState,
    pub depth: Option<wgpu::DepthStencilState>,
    pub targets: Vec<Option<wgpu::ColorTargetState>>,
}

pub struct PipelineCache<Key> {
    gpu: Gpu,
    layouts: Vec<wgpu::PipelineLayout>,
    module: Option<wgpu::ShaderModule>,
    pipelines: FxHashMap<Key, wgpu::RenderPipeline>,
}

impl<Key: PipelineKey> PipelineCache<Key> {
    pub fn new(gpu: &Gpu, layout: &wgpu::PipelineLayout) -> Self {
        Self::with_layouts(gpu, std::slice::from_ref(layout))
    }

    pub fn with_layouts(gpu: &Gpu, layouts: &[wgpu::PipelineLayout]) -> Self {
        Self {
            gpu: gpu.clone(),
            layouts: layouts.into(),
            module: None,
            pipelines: FxHashMap::default(),
        }
    }

    pub fn get(&mut self, key: Key) -> &wgpu::RenderPipeline {
        let gpu = &self.gpu;
        self.pipelines.entry(key).or_insert_with(|| {
            let module = self
                .module
                .get_or_insert_with(|| gpu.shaders.module(&gpu.device, Key::SHADER));
            key.describe().compile(gpu, module, &self.layouts[key.layout_index()])
        })
    }
}

impl PipelineDescription {
    fn compile(self, gpu: &Gpu, module: &wgpu::ShaderModule, layout: &wgpu::PipelineLayout) -> wgpu::RenderPipeline {
        let options = wgpu::PipelineCompilationOptions {
            constants: &self.overrides,
            ..Default::default()
        };
        let buffers = self.vertex_buffers.iter();
        let buffers: Vec<_> = buffers
            .map(|buffer| buffer.as_ref().map(VertexLayout::describe))
            .collect();
        gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(self.fragment_entry.unwrap_or(self.vertex_entry)),
            layout: Some(layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(self.vertex_entry),
                compilation_options: options.clone(),
                buffers: &buffers,
            },
            primitive: self.primitive,
            depth_stencil: self.depth,
            multisample: Default::default(),
            fragment: self.fragment_entry.map(|entry| wgpu::FragmentState {
                module,
                entry_point: Some(entry),
                compilation_options: options,
                targets: &self.targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}

/// Tests depth, and does not write it.
pub fn depth_test(compare: wgpu::CompareFunction) -> wgpu::DepthStencilState {
    wgpu::DepthStencilState {
        format: formats::DEPTH,
        depth_write_enabled: Some(false),
        depth_compare: Some(compare),
        stencil: Default::default(),
        bias: Default::default(),
    }
}

/// The one entry point of a root shader, with the layout of its one bind group.
pub struct ComputePipeline {
    pub inputs: wgpu::BindGroupLayout,
    pub pipeline: wgpu::ComputePipeline,
}

impl ComputePipeline {
    pub fn new(gpu: &Gpu, shader: &str, bindings: &[wgpu::BindingType]) -> Self {
        let inputs = gpu.bind_group_layout(shader, wgpu::ShaderStages::COMPUTE, bindings);
        let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(shader),
            layout: Some(&gpu.pipeline_layout(&[&inputs])),
            module: &gpu.shaders.module(&gpu.device, shader),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        Self { inputs, pipeline }
    }
}
