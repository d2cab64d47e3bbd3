//! Bind group 1 of every pass that reads `Lighting`: lookup tables, the sky, and what earlier passes drew.

use wgpu::BindingResource::{Sampler, TextureView};

use crate::{
    render::{
        gpu::device::{FILTERED_TEXTURE, FLOAT_TEXTURE, Gpu, SAMPLER, UINT_TEXTURE},
        resources::{Resources, dfg_lut, textures},
    },
    snapshot::material::{TextureSampling, Wrap},
};

/// A pass must be given all that its features make it read, and not its own target.
#[derive(Clone, Copy, Default)]
pub struct LightingInputs<'a> {
    pub sun_shadows: Option<&'a wgpu::TextureView>,
    pub lamp_shadows: Option<&'a wgpu::TextureView>,
    pub gbuffer: Option<&'a wgpu::TextureView>,
    pub gbuffer_emission: Option<&'a wgpu::TextureView>,
    pub gbuffer_layers: Option<&'a wgpu::TextureView>,
    pub depth: Option<&'a wgpu::TextureView>,
    pub indirect: Option<&'a wgpu::TextureView>,
    pub reflection_mask: Option<&'a wgpu::TextureView>,
    pub transmittance: Option<&'a wgpu::TextureView>,
    pub probes: Option<&'a wgpu::TextureView>,
    pub background: Option<&'a wgpu::TextureView>,
}

/// In the order of the shaders' `@binding` numbers, which `bind` follows.
const BINDINGS: [wgpu::BindingType; 18] = [
    FILTERED_TEXTURE, // dfg_lut
    SAMPLER,          // bilinear
    FILTERED_TEXTURE, // profiles
    FILTERED_TEXTURE, // sky_panorama
    SAMPLER,          // panorama_sampler
    FILTERED_TEXTURE, // prefiltered_sky
    UINT_TEXTURE,     // gbuffer
    FLOAT_TEXTURE,    // gbuffer_emission
    FLOAT_TEXTURE,    // depths
    FLOAT_TEXTURE,    // lamp_shadow_atlas
    UINT_TEXTURE,     // indirect_texels
    FLOAT_TEXTURE,    // reflection_mask
    FLOAT_TEXTURE,    // transmittances
    FILTERED_TEXTURE, // probes
    UINT_TEXTURE,     // gbuffer_layers
    FLOAT_TEXTURE,    // background
    FLOAT_TEXTURE,    // sun_shadow_atlas
    FILTERED_TEXTURE, // air_atlas
];

/// The first so many are all that shading a ray's hit reads.
const TABLES: usize = 6;

pub struct LightingBinder {
    pub tables_layout: wgpu::BindGroupLayout,
    pub layout: wgpu::BindGroupLayout,
    dfg_lut: wgpu::TextureView,
    pub float_placeholder: wgpu::TextureView,
    pub uint_placeholder: wgpu::TextureView,
    bilinear: wgpu::Sampler,
    panorama_sampler: wgpu::Sampler,
}

impl LightingBinder {
    pub fn new(gpu: &Gpu) -> Self {
        let table = dfg_lut::table();
        let around = TextureSampling {
            wrap: [Wrap::Repeat, Wrap::Clamp],
            blocky: false,
        };
        let tables_stages = wgpu::ShaderStages::FRAGMENT | wgpu::ShaderStages::COMPUTE;
        Self {
            layout: gpu.bind_group_layout("lighting", wgpu::ShaderStages::VERTEX_FRAGMENT, &BINDINGS),
            tables_layout: gpu.bind_group_layout("tables", tables_stages, &BINDINGS[..TABLES]),
            dfg_lut: gpu.texture(
                "dfg lut",
                table.size,
                wgpu::TextureFormat::Rgba16Float,
                1,
                &table.pixels,
            ),
            float_placeholder: textures::placeholder(gpu, [0, 0, 0, u8::MAX]),
            uint_placeholder: gpu.texture(
                "placeholder",
                glam::UVec2::ONE,
                wgpu::TextureFormat::Rgba32Uint,
                1,
                &[0u32; 4],
            ),
            bilinear: textures::bilinear_sampler(gpu),
            panorama_sampler: textures::sampler(gpu, around),
        }
    }

    fn tables<'a>(&'a self, resources: &'a Resources) -> [wgpu::BindingResource<'a>; TABLES] {
        [
            TextureView(&self.dfg_lut),
            Sampler(&self.bilinear),
            TextureView(&resources.profiles.view),
            TextureView(&resources.sky.backdrop.view),
            Sampler(&self.panorama_sampler),
            TextureView(&resources.sky.light.view),
        ]
    }

    pub fn bind_tables(&self, resources: &Resources) -> wgpu::BindGroup {
        resources.gpu.bind_group(&self.tables_layout, self.tables(resources))
    }

    pub fn bind<'a>(&'a self, resources: &'a Resources, inputs: LightingInputs<'a>) -> wgpu::BindGroup {
        let floats = |view: Option<&'a wgpu::TextureView>| TextureView(view.unwrap_or(&self.float_placeholder));
        let uints = |view: Option<&'a wgpu::TextureView>| TextureView(view.unwrap_or(&self.uint_placeholder));
        let drawn: [_; BINDINGS.len() - TABLES] = [
            uints(inputs.gbuffer),
            floats(inputs.gbuffer_emission),
            floats(inputs.depth),
            floats(inputs.lamp_shadows),
            uints(inputs.indirect),
            floats(inputs.reflection_mask),
            floats(inputs.transmittance),
            floats(inputs.probes),
            uints(inputs.gbuffer_layers),
            floats(inputs.background),
            floats(inputs.sun_shadows),
            TextureView(&resources.sky.air.view),
        ];
        let bound = self.tables(resources).into_iter().chain(drawn);
        resources.gpu.bind_group(&self.layout, bound)
    }
}
