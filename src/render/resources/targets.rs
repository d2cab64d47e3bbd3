//! The render targets, which every sample and view draws into in turn.

use glam::UVec2;

use crate::{
    render::gpu::{
        device::{Gpu, texture_size},
        formats::{DEPTH, GBUFFER, MASK, RADIANCE},
    },
    snapshot::DEEPEST_MIRROR,
};

pub struct Targets {
    pub gbuffer: Target,
    pub gbuffer_emission: Target,
    pub gbuffer_layers: Target,
    pub layer_mask: Target,
    /// The lit opaque scene, which transmissive surfaces refract.
    pub refraction_background: Target,
    pub lake_reflection: Target,
    pub lake_mask: Target,
    pub transmittance: Target,
    pub sprites: Target,
    pub throughput: Target,
    /// Of the sample that is being drawn.
    pub motion: Target,
    /// One for each depth of reflection, since a view's are needed until the views within it are done.
    pub depths: Vec<Target>,
    pub reflection_masks: Vec<Target>,
    pub sun_shadows: Vec<Target>,
    pub lamp_shadows: Target,
    /// The sum of the frame's samples.
    pub accumulation: Target,
    /// The small G-buffer whose points get indirect light.
    pub indirect_gbuffer: Target,
    pub indirect_depth: Target,
}

impl Targets {
    pub fn new() -> Self {
        let nested = |label: &'static str, format: wgpu::TextureFormat| {
            (0..=DEEPEST_MIRROR).map(|_| Target::new(label, format)).collect()
        };
        Self {
            gbuffer: Target::new("gbuffer", GBUFFER),
            gbuffer_emission: Target::new("gbuffer emission", RADIANCE),
            gbuffer_layers: Target::new("gbuffer layers", GBUFFER),
            layer_mask: Target::new("layer mask", DEPTH),
            refraction_background: Target::new("refraction background", RADIANCE),
            lake_reflection: Target::new("lake reflection", RADIANCE),
            lake_mask: Target::new("lake mask", MASK),
            transmittance: Target::new("transmittance", MASK),
            sprites: Target::new("sprites", RADIANCE),
            throughput: Target::new("throughput", GBUFFER),
            motion: Target::new("motion", GBUFFER),
            depths: nested("depth", DEPTH),
            reflection_masks: nested("reflection mask", MASK),
            sun_shadows: nested("sun shadows", DEPTH),
            lamp_shadows: Target::new("lamp shadows", DEPTH),
            accumulation: Target::new("accumulation", RADIANCE),
            indirect_gbuffer: Target::new("indirect gbuffer", GBUFFER),
            indirect_depth: Target::new("indirect depth", DEPTH),
        }
    }

    pub fn free_all_but_the_sum(&mut self) {
        let sum = self.accumulation.view.take();
        *self = Self::new();
        self.accumulation.view = sum;
    }
}

/// A texture that is made when first needed, and again when its size changes.
pub struct Target {
    label: &'static str,
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
    view: Option<wgpu::TextureView>,
}

impl Target {
    fn new(label: &'static str, format: wgpu::TextureFormat) -> Self {
        Self {
            label,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            view: None,
        }
    }

    /// One that a compute shader writes to.
    pub fn for_compute(label: &'static str, format: wgpu::TextureFormat) -> Self {
        Self {
            usage: wgpu::TextureUsages::STORAGE_BINDING,
            ..Self::new(label, format)
        }
    }

    pub fn sized(&mut self, gpu: &Gpu, size: UVec2) -> wgpu::TextureView {
        let usage = self.usage | wgpu::TextureUsages::COPY_SRC;
        self.view.take_if(|view| texture_size(view) != size);
        self.view
            .get_or_insert_with(|| gpu.empty_texture(self.label, size, self.format, usage))
            .clone()
    }

    /// For a need that varies by sample. It keeps its size until that is three times the area needed.
    pub fn at_least(&mut self, gpu: &Gpu, needed: UVec2) -> wgpu::TextureView {
        let rounded = needed.map(|side| side.max(1).next_multiple_of(64));
        let grown = self.view.as_ref().map_or(UVec2::ZERO, texture_size).max(rounded);
        let is_wasteful = grown.element_product() > 3 * rounded.element_product();
        self.sized(gpu, if is_wasteful { rounded } else { grown })
    }
}
