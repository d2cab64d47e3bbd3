//! Shades the surfaces that rays have hit, with the BRDF of the lighting pass.

use glam::UVec2;
use wgpu::{BindingResource::TextureView, TextureFormat, TextureUsages};

use super::{lighting_inputs::LightingBinder, screen_draw::draw_fullscreen};
use crate::{
    base::{error::Result, profile},
    render::{
        gpu::{
            commands::{Attachment, Commands},
            device::{FLOAT_TEXTURE, Gpu, UINT_TEXTURE},
            formats,
            pipeline::{PipelineCache, PipelineDescription, PipelineKey},
            readback::Readback,
        },
        plan::{features::LightingFeatures, lamps::LampUniforms},
        resources::Resources,
    },
    snapshot::{Snapshot, material::Material},
    trace::{Query, Response, Scatterer},
};

/// One draw answers this many queries at most, a pixel for each.
const SIZE: UVec2 = UVec2::new(256, 512);

type Texel = [u32; 4];
const TEXELS_PER_QUERY: u32 = (size_of::<Query>() / size_of::<Texel>()) as u32;
const TEXELS_PER_RESPONSE: usize = size_of::<Response>() / size_of::<Texel>();

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ScatterKey(pub LightingFeatures);

impl PipelineKey for ScatterKey {
    const SHADER: &str = "scatter";

    fn describe(self) -> PipelineDescription {
        PipelineDescription {
            vertex_entry: "fullscreen_vertex",
            fragment_entry: Some("scatter_fragment"),
            overrides: self.0.overrides(),
            vertex_buffers: Vec::new(),
            primitive: wgpu::PrimitiveState::default(),
            depth: None,
            targets: vec![Some(formats::GBUFFER.into()); TEXELS_PER_RESPONSE],
        }
    }
}

pub struct ScatterPass {
    gpu: Gpu,
    pipelines: PipelineCache<ScatterKey>,
    inputs_layout: wgpu::BindGroupLayout,
    queries: wgpu::TextureView,
    responses: [wgpu::TextureView; TEXELS_PER_RESPONSE],
}

/// The pass, with one snapshot's lamps.
pub struct BoundScatterPass<'a> {
    pass: &'a mut ScatterPass,
    key: ScatterKey,
    inputs: wgpu::BindGroup,
    tables: wgpu::BindGroup,
}

impl ScatterPass {
    pub fn new(gpu: &Gpu, binder: &LightingBinder) -> Self {
        let bindings = [UINT_TEXTURE, FLOAT_TEXTURE];
        let inputs_layout = gpu.bind_group_layout("scatter", wgpu::ShaderStages::FRAGMENT, &bindings);
        let queries_size = SIZE * UVec2::new(TEXELS_PER_QUERY, 1);
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        Self {
            gpu: gpu.clone(),
            pipelines: PipelineCache::new(gpu, &gpu.pipeline_layout(&[&inputs_layout, &binder.tables_layout])),
            inputs_layout,
            queries: gpu.empty_texture("queries", queries_size, formats::GBUFFER, TextureUsages::COPY_DST),
            responses: std::array::from_fn(|_| gpu.empty_texture("responses", SIZE, formats::GBUFFER, usage)),
        }
    }

    pub fn bind(
        &mut self,
        binder: &LightingBinder,
        resources: &mut Resources,
        snapshot: &Snapshot,
    ) -> BoundScatterPass<'_> {
        resources.profiles.update(&self.gpu, &snapshot.lamps);
        let mut lamps = LampUniforms::of_all(&snapshot.lamps);
        let has_profiles = lamps.iter().any(LampUniforms::has_profile);
        // A texture cannot be empty.
        lamps.push(LampUniforms::default());
        let size = UVec2::new(
            (size_of::<LampUniforms>() / size_of::<Texel>()) as u32,
            lamps.len() as u32,
        );
        let lamps = self.gpu.texture("lamps", size, TextureFormat::Rgba32Float, 1, &lamps);
        let features = LightingFeatures {
            has_sun: !snapshot.suns.is_empty(),
            lamp_count: (!snapshot.lamps.is_empty()).into(),
            has_profiles,
            has_layers: snapshot.materials.iter().any(Material::has_layers) || !snapshot.panes.is_empty(),
            ..LightingFeatures::default()
        };
        let inputs = [&self.queries, &lamps].map(TextureView);
        BoundScatterPass {
            key: ScatterKey(features),
            inputs: self.gpu.bind_group(&self.inputs_layout, inputs),
            tables: binder.bind_tables(resources),
            pass: self,
        }
    }
}

impl BoundScatterPass<'_> {
    fn draw(&mut self, queries: &[Query], responses: &mut Vec<Response>) -> Result<()> {
        let ScatterPass { gpu, pipelines, .. } = self.pass;
        let size = UVec2::new(SIZE.x, (queries.len() as u32).div_ceil(SIZE.x));
        let (whole_rows, rest) = queries.split_at(queries.len() / SIZE.x as usize * SIZE.x as usize);
        let width = SIZE.x * TEXELS_PER_QUERY;
        gpu.write_rows(&self.pass.queries, 0, width, whole_rows);
        gpu.write_rows(
            &self.pass.queries,
            size.y - 1,
            rest.len() as u32 * TEXELS_PER_QUERY,
            rest,
        );

        let mut commands = Commands::new(gpu, "scatter");
        let targets = self
            .pass
            .responses
            .each_ref()
            .map(|view| Some(Attachment::loaded(view)));
        let mut pass = commands.begin_flat_pass("scatter", &targets);
        pass.set_scissor_rect(0, 0, size.x, size.y);
        pass.set_pipeline(pipelines.get(self.key));
        pass.set_bind_group(0, &self.inputs, &[]);
        pass.set_bind_group(1, &self.tables, &[]);
        draw_fullscreen(&mut pass);
        drop(pass);
        commands.submit();

        let start = |view: &wgpu::TextureView| Readback::<Texel>::start_part(gpu, view, UVec2::ZERO, size);
        let [light, reflection, transmission] = self.pass.responses.each_ref().map(start);
        let [light, reflection, transmission] = [light?.wait()?, reflection?.wait()?, transmission?.wait()?];
        let response = |index: usize| {
            [
                light.pixels[index],
                reflection.pixels[index],
                transmission.pixels[index],
            ]
        };
        responses.extend((0..queries.len()).map(response).map(bytemuck::cast::<_, Response>));
        Ok(())
    }
}

impl Scatterer for BoundScatterPass<'_> {
    fn scatter(&mut self, queries: &[Query]) -> Result<Vec<Response>> {
        let mut responses = Vec::with_capacity(queries.len());
        for batch in queries.chunks(SIZE.element_product() as usize) {
            profile::stage("scatter transfers", || self.draw(batch, &mut responses))?;
        }
        Ok(responses)
    }
}
