//! The pipelines that light a view's surfaces, its sky and its glass.

use std::collections::HashMap;

use glam::UVec2;
use wgpu::{
    BindingResource::{Sampler, TextureView},
    BlendFactor, CompareFunction, PrimitiveTopology,
};

use super::{
    device::{FILTERED, Gpu, SAMPLER, texture_binding},
    materials,
    pane_mesh::Corner,
    reflectance,
    skies::Skies,
    targets,
};
use crate::snapshot::{
    material::{TextureSampling, Wrap},
    water::Droplet,
};

/// Each is the fragment shader of that name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stroke {
    LightSurface,
    ShowSky,
    LightShard,
    LetThrough,
    CutStencil,
    LetByDroplet,
    LightDroplet,
    CutRipples,
    AddLake,
}

/// Each field is the constant of that name in the shaders.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Layer {
    pub is_first: bool,
    pub has_sun: bool,
    pub softens: bool,
    pub is_shallow: bool,
    pub lamps: u8,
    pub lamps_soften: bool,
    pub tints: u8,
    pub has_panorama: bool,
    pub has_backdrop: bool,
    pub has_emission: bool,
    pub has_air: bool,
    pub has_fog: bool,
    pub has_sheet: bool,
    pub has_glass: bool,
    pub has_layers: bool,
    pub has_clear: bool,
    pub is_behind: bool,
    pub shows_normals: bool,
    pub has_liquid: bool,
    pub has_lake: bool,
    pub is_submerged: bool,
    pub hides_sky: bool,
    pub is_reflected: bool,
}

/// What earlier passes drew.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub sun_shadows: &'a wgpu::TextureView,
    pub lamp_shadows: &'a wgpu::TextureView,
    pub surfaces: &'a wgpu::TextureView,
    pub depth: &'a wgpu::TextureView,
    pub emission: Option<&'a wgpu::TextureView>,
    pub sheet: Option<&'a wgpu::TextureView>,
    pub stencil: Option<&'a wgpu::TextureView>,
    pub transmittance: Option<&'a wgpu::TextureView>,
    pub environments: Option<&'a wgpu::TextureView>,
    pub layers: Option<&'a wgpu::TextureView>,
    pub behind: Option<&'a wgpu::TextureView>,
}

pub struct LightPass {
    module: wgpu::ShaderModule,
    inputs_layout: wgpu::BindGroupLayout,
    layout: wgpu::PipelineLayout,
    reflectance: wgpu::TextureView,
    /// No light, under the open sky.
    blank: wgpu::TextureView,
    bilinear: wgpu::Sampler,
    around_panorama: wgpu::Sampler,
    pipelines: HashMap<(Stroke, Layer), wgpu::RenderPipeline>,
}

impl LightPass {
    pub fn new(gpu: &Gpu, uniforms: &wgpu::BindGroupLayout) -> Self {
        use wgpu::TextureSampleType::{Float, Uint};
        let plain = Float { filterable: false };
        // Depth is bound as plain floats, which is the only way that OpenGL can load it.
        let loaded = [plain, Uint, plain, plain, plain, Uint, plain, plain].map(texture_binding);
        let inputs_layout = gpu.layout(
            "lighting",
            &[
                &[FILTERED, SAMPLER, FILTERED, FILTERED, SAMPLER][..],
                &loaded,
                &[FILTERED, texture_binding(Uint), texture_binding(plain)],
            ]
            .concat(),
        );
        let table = reflectance::table();
        Self {
            module: gpu.shaders.module(&gpu.device, "droplets"),
            layout: gpu.pipeline_layout(&[uniforms, &inputs_layout]),
            inputs_layout,
            reflectance: gpu.texture(
                "reflectance",
                table.size,
                wgpu::TextureFormat::Rgba16Float,
                1,
                &table.pixels,
            ),
            blank: gpu.texture(
                "blank",
                UVec2::ONE,
                wgpu::TextureFormat::Rgba8Unorm,
                1,
                &[0, 0, 0, u8::MAX],
            ),
            bilinear: materials::flat_sampler(gpu),
            around_panorama: materials::sampler(
                gpu,
                TextureSampling {
                    wrap: [Wrap::Repeat, Wrap::Clamp],
                    blocky: false,
                },
            ),
            pipelines: HashMap::new(),
        }
    }

    pub fn bind(&self, gpu: &Gpu, skies: &Skies, inputs: Inputs<'_>) -> wgpu::BindGroup {
        let filtered = [
            TextureView(&self.reflectance),
            Sampler(&self.bilinear),
            TextureView(&skies.light.view),
            TextureView(&skies.backdrop.view),
            Sampler(&self.around_panorama),
        ];
        let [emission, stencil, transmittance, environments] = [
            inputs.emission,
            inputs.stencil,
            inputs.transmittance,
            inputs.environments,
        ]
        .map(|view| view.unwrap_or(&self.blank));
        let Inputs {
            sun_shadows,
            lamp_shadows,
            surfaces,
            depth,
            sheet,
            ..
        } = inputs;
        let loaded = [
            sun_shadows,
            surfaces,
            emission,
            depth,
            lamp_shadows,
            sheet.unwrap_or(surfaces),
            stencil,
            transmittance,
            environments,
            inputs.layers.unwrap_or(surfaces),
            inputs.behind.unwrap_or(&self.blank),
        ];
        gpu.bind(&self.inputs_layout, filtered.into_iter().chain(loaded.map(TextureView)))
    }

    pub fn choose(&mut self, gpu: &Gpu, pass: &mut wgpu::RenderPass<'_>, stroke: Stroke, layer: Layer) {
        // What a stroke never reads must not make it a pipeline of its own.
        let Layer {
            is_reflected,
            has_fog,
            tints,
            ..
        } = layer;
        let layer = match stroke {
            Stroke::LightSurface => Layer {
                has_backdrop: false,
                hides_sky: false,
                ..layer
            },
            Stroke::ShowSky if has_fog || layer.is_submerged => Layer {
                has_layers: false,
                has_clear: false,
                has_liquid: false,
                has_lake: false,
                has_emission: false,
                has_sheet: false,
                ..layer
            },
            Stroke::ShowSky => {
                let Layer {
                    is_first,
                    has_backdrop,
                    has_air,
                    has_glass,
                    hides_sky,
                    is_behind,
                    shows_normals,
                    ..
                } = layer;
                Layer {
                    is_first,
                    has_backdrop,
                    has_air,
                    has_glass,
                    hides_sky,
                    is_behind,
                    shows_normals,
                    is_reflected,
                    ..Layer::default()
                }
            }
            Stroke::LightShard | Stroke::LightDroplet => Layer {
                has_liquid: false,
                has_lake: false,
                has_sheet: false,
                has_layers: false,
                has_clear: false,
                has_emission: false,
                softens: false,
                is_shallow: false,
                lamps_soften: false,
                ..layer
            },
            Stroke::AddLake => Layer::default(),
            Stroke::CutRipples => Layer {
                has_layers: true,
                has_lake: true,
                has_fog,
                has_air: layer.has_air,
                has_glass: layer.has_glass,
                ..Layer::default()
            },
            Stroke::LetThrough | Stroke::LetByDroplet => Layer {
                is_reflected,
                ..Layer::default()
            },
            Stroke::CutStencil => Layer {
                is_reflected,
                has_fog,
                tints,
                ..Layer::default()
            },
        };
        let make = || layer.pipeline(stroke, gpu, &self.module, &self.layout);
        pass.set_pipeline(self.pipelines.entry((stroke, layer)).or_insert_with(make));
    }
}

impl Layer {
    fn pipeline(
        self,
        stroke: Stroke,
        gpu: &Gpu,
        module: &wgpu::ShaderModule,
        layout: &wgpu::PipelineLayout,
    ) -> wgpu::RenderPipeline {
        let constants: [(&str, f64); _] = [
            ("IS_FIRST", self.is_first.into()),
            ("HAS_SUN", self.has_sun.into()),
            ("SOFTENS", self.softens.into()),
            ("IS_SHALLOW", self.is_shallow.into()),
            ("LAMPS", self.lamps.into()),
            ("LAMPS_SOFTEN", self.lamps_soften.into()),
            ("TINTS", self.tints.into()),
            ("HAS_PANORAMA", self.has_panorama.into()),
            ("HAS_BACKDROP", self.has_backdrop.into()),
            ("HAS_EMISSION", self.has_emission.into()),
            ("HAS_AIR", self.has_air.into()),
            ("HAS_FOG", self.has_fog.into()),
            ("HAS_SHEET", self.has_sheet.into()),
            ("HAS_GLASS", self.has_glass.into()),
            ("HAS_LAYERS", self.has_layers.into()),
            ("HAS_CLEAR", self.has_clear.into()),
            ("IS_BEHIND", self.is_behind.into()),
            ("SHOWS_NORMALS", self.shows_normals.into()),
            ("HAS_LIQUID", self.has_liquid.into()),
            ("HAS_LAKE", self.has_lake.into()),
            ("IS_SUBMERGED", self.is_submerged.into()),
            ("HIDES_SKY", self.hides_sky.into()),
            ("IS_REFLECTED", self.is_reflected.into()),
        ];
        let compilation_options = wgpu::PipelineCompilationOptions {
            constants: &constants,
            ..Default::default()
        };
        let (entry, test, format) = match stroke {
            Stroke::LightSurface => ("light_surface", CompareFunction::Less, targets::LIGHT),
            Stroke::ShowSky => ("show_sky", CompareFunction::Equal, targets::LIGHT),
            Stroke::LightShard => ("light_shard", CompareFunction::Greater, targets::LIGHT),
            Stroke::LetThrough => ("let_through", CompareFunction::Greater, targets::FILTER),
            Stroke::LetByDroplet => ("let_by_droplet", CompareFunction::Greater, targets::FILTER),
            Stroke::LightDroplet => ("light_droplet", CompareFunction::Greater, targets::LIGHT),
            Stroke::CutRipples => ("cut_ripples", CompareFunction::Less, targets::FILTER),
            Stroke::AddLake => ("add_lake", CompareFunction::Less, targets::LIGHT),
            Stroke::CutStencil => ("cut_stencil", CompareFunction::Greater, targets::FILTER),
        };
        let [src_factor, dst_factor] = if matches!(stroke, Stroke::LetThrough | Stroke::LetByDroplet) {
            [BlendFactor::Zero, BlendFactor::Src]
        } else {
            [BlendFactor::One; 2]
        };
        let blend = wgpu::BlendComponent {
            src_factor,
            dst_factor,
            operation: wgpu::BlendOperation::Add,
        };
        let target = wgpu::ColorTargetState {
            blend: Some(wgpu::BlendState {
                color: blend,
                alpha: blend,
            }),
            ..format.into()
        };
        let attributes = wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x4, 2 => Float32x4, 3 => Float32x4];
        let corners = [Some(wgpu::VertexBufferLayout {
            array_stride: size_of::<Corner>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &attributes,
        })];
        let droplet_attributes = wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Float32x3];
        let droplets = [Some(wgpu::VertexBufferLayout {
            array_stride: size_of::<Droplet>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &droplet_attributes,
        })];
        let (vertex, buffers, topology) = match stroke {
            Stroke::LetByDroplet | Stroke::LightDroplet => {
                ("droplet_vertex", &droplets[..], PrimitiveTopology::TriangleStrip)
            }
            _ if test == CompareFunction::Greater => ("facet_vertex", &corners[..], PrimitiveTopology::TriangleList),
            _ => ("whole_picture", &[][..], PrimitiveTopology::TriangleList),
        };
        let is_facet = vertex == "facet_vertex";
        let bias = wgpu::DepthBiasState {
            slope_scale: if is_facet { 0.1 } else { 0.0 },
            ..Default::default()
        };
        gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(entry),
            layout: Some(layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(vertex),
                compilation_options: compilation_options.clone(),
                buffers,
            },
            primitive: wgpu::PrimitiveState {
                topology,
                ..Default::default()
            },
            depth_stencil: targets::depth_test(test, false).map(|state| wgpu::DepthStencilState { bias, ..state }),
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
