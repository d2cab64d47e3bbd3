//! Lights a sample's surfaces and its sky, and adds them to the frame.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use wgpu::BindingResource::{Sampler, TextureView};

use super::{
    device::{FILTERED, Gpu, SAMPLER, texture_binding},
    materials, reflectance, shaders,
    skies::{Skies, SkyBlock},
    sunlight::{ShadowBlock, Sunlight},
    targets,
    view::View,
};
use crate::scene::{
    instant::Air,
    material::{Sampling, Wrap},
    sampling::Sample,
};

/// Nits a lux. The real sun's 15,000 would leave its edge jagged at any count of samples.
const BRIGHTEST_DISC: f32 = 100.0;

/// `Lighting` in lighting.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LightingBlock {
    eye_from_pixel: [f32; 16],
    forward: Vec3,
    parallel: f32,
    toward_sun: Vec3,
    sun_blur: f32,
    illuminance: Vec3,
    padding: f32,
    sky: SkyBlock,
    air: AirBlock,
    shadow: ShadowBlock,
}

/// `Atmosphere` in atmosphere.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct AirBlock {
    extinction: Vec3,
    thinning: f32,
    toward_sun: Vec3,
    sun_radius: f32,
    sun_radiance: Vec3,
    eye_height: f32,
    stars: [f32; 4],
}

impl LightingBlock {
    pub fn new(view: &View, sky: SkyBlock, air: Option<&Air>) -> Self {
        let air = air.map_or(AirBlock::zeroed(), |air| {
            // A smaller disc would slip between the pixels.
            let radius = air.sun.radius.max(view.pixel_size.y) as f32;
            AirBlock {
                extinction: air.extinction,
                thinning: 1.0 / air.scale_height,
                toward_sun: air.sun.direction.as_vec3(),
                sun_radius: radius,
                sun_radiance: air.sun.illuminance
                    * (1.0 / (std::f32::consts::PI * radius * radius)).min(BRIGHTEST_DISC),
                eye_height: (view.eye.y - air.floor) as f32,
                stars: [air.stars, view.pixel_size.y as f32, 0.0, 0.0],
            }
        });
        let eye_from_pixel = view.eye_from_pixel.as_mat4().to_cols_array();
        Self {
            eye_from_pixel,
            forward: view.forward.as_vec3(),
            parallel: view.is_parallel().into(),
            sky,
            air,
            ..Self::zeroed()
        }
    }

    pub fn with_sun(self, sun: &Sunlight, view: &View, sample: &Sample) -> Self {
        let shadow = sun.shadow_block(view, sample);
        Self { toward_sun: sun.direction.as_vec3(), sun_blur: sun.blur, illuminance: sun.illuminance, shadow, ..self }
    }
}

/// One triangle over the whole picture. Each field is the constant of that name in lighting.wgsl.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Layer {
    /// Whether it draws where there is no surface.
    pub is_sky: bool,
    pub is_first: bool,
    pub has_sun: bool,
    pub softens: bool,
    pub has_panorama: bool,
    pub has_emission: bool,
    pub has_air: bool,
}

/// What the geometry passes drew.
pub struct Inputs<'a> {
    pub shadows: &'a wgpu::TextureView,
    pub surfaces: &'a wgpu::TextureView,
    pub emission: Option<&'a wgpu::TextureView>,
    pub depth: &'a wgpu::TextureView,
}

pub struct LightPass {
    module: wgpu::ShaderModule,
    inputs_layout: wgpu::BindGroupLayout,
    layout: wgpu::PipelineLayout,
    reflectance: wgpu::TextureView,
    bilinear: wgpu::Sampler,
    around_panorama: wgpu::Sampler,
    pipelines: HashMap<Layer, wgpu::RenderPipeline>,
}

impl LightPass {
    pub fn new(gpu: &Gpu, uniforms: &wgpu::BindGroupLayout) -> Self {
        use wgpu::TextureSampleType::{Depth, Float, Uint};
        let loaded = [Depth, Uint, Float { filterable: false }, Depth].map(texture_binding);
        let inputs_layout =
            gpu.layout("lighting", &[&[FILTERED, SAMPLER, FILTERED, FILTERED, SAMPLER][..], &loaded].concat());
        let table = reflectance::table();
        Self {
            module: shaders::module(&gpu.device, "lighting"),
            layout: gpu.pipeline_layout(&[uniforms, &inputs_layout]),
            inputs_layout,
            reflectance: gpu.texture("reflectance", table.size, wgpu::TextureFormat::Rg16Float, 1, &table.pixels),
            bilinear: materials::sampler(gpu, Sampling { wrap: [Wrap::Clamp; 2], blocky: false }),
            around_panorama: materials::sampler(gpu, Sampling { wrap: [Wrap::Repeat, Wrap::Clamp], blocky: false }),
            pipelines: HashMap::new(),
        }
    }

    pub fn bind(&self, gpu: &Gpu, skies: &Skies, inputs: &Inputs<'_>) -> wgpu::BindGroup {
        let filtered = [
            TextureView(&self.reflectance),
            Sampler(&self.bilinear),
            TextureView(&skies.light.view),
            TextureView(&skies.backdrop.view),
            Sampler(&self.around_panorama),
        ];
        let loaded = [inputs.shadows, inputs.surfaces, inputs.emission.unwrap_or(&self.reflectance), inputs.depth];
        gpu.bind(&self.inputs_layout, filtered.into_iter().chain(loaded.map(TextureView)))
    }

    /// With the uniforms and the inputs bound.
    pub fn draw(&mut self, gpu: &Gpu, pass: &mut wgpu::RenderPass<'_>, layer: Layer) {
        pass.set_pipeline(
            self.pipelines.entry(layer).or_insert_with(|| layer.pipeline(gpu, &self.module, &self.layout)),
        );
        pass.draw(0..3, 0..1);
    }
}

impl Layer {
    fn pipeline(self, gpu: &Gpu, module: &wgpu::ShaderModule, layout: &wgpu::PipelineLayout) -> wgpu::RenderPipeline {
        let constants = [
            ("IS_FIRST", self.is_first),
            ("HAS_SUN", self.has_sun),
            ("HAS_AIR", self.has_air),
            ("SOFTENS", self.softens),
            ("HAS_PANORAMA", self.has_panorama),
            ("HAS_EMISSION", self.has_emission),
        ]
        .map(|(name, on)| (name, f64::from(on)));
        let compilation_options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let (entry, test) = if self.is_sky {
            ("show_sky", wgpu::CompareFunction::Equal)
        } else {
            ("light_surface", wgpu::CompareFunction::Less)
        };
        let add = wgpu::BlendComponent {
            src_factor: wgpu::BlendFactor::One,
            dst_factor: wgpu::BlendFactor::One,
            operation: wgpu::BlendOperation::Add,
        };
        let target = wgpu::ColorTargetState {
            blend: Some(wgpu::BlendState { color: add, alpha: add }),
            ..targets::LIGHT.into()
        };
        gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(entry),
            layout: Some(layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some("whole_picture"),
                compilation_options: compilation_options.clone(),
                buffers: &[],
            },
            primitive: Default::default(),
            depth_stencil: targets::depth_test(test, false),
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(entry),
                compilation_options,
                targets: &[Some(target)],
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
