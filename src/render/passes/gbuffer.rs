//! Draws meshes and terrain into the G-buffer.

use super::mesh_draw::{MeshDraw, MeshVariant};
use crate::render::{
    gpu::{
        commands::{Attachment, Commands, DepthAccess},
        device::Gpu,
        formats,
        pipeline::{PipelineCache, PipelineDescription, PipelineKey},
    },
    plan::batches::Batch,
    resources::meshes::VertexFormat,
    view::Rect,
};

pub struct GBuffer {
    pub surfaces: wgpu::TextureView,
    /// Each of these two is there only when some material in view needs it.
    pub emission: Option<wgpu::TextureView>,
    pub layers: Option<wgpu::TextureView>,
    pub depth: wgpu::TextureView,
}

pub struct GBufferDraw<'a> {
    /// What `--profile` calls it.
    pub label: &'static str,
    pub meshes: MeshDraw<'a>,
    pub viewport: Rect,
    pub scissor: Rect,
    pub depth_access: DepthAccess,
    /// Whether rays find how far light goes through a solid.
    pub traces_solids: bool,
    /// Debug views. A wireframe has `ViewUniforms` of its own.
    pub wireframe_offset: Option<u32>,
    pub shows_lods: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct GBufferKey {
    pub mesh: MeshVariant,
    pub features: GBufferFeatures,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct GBufferFeatures {
    has_emission: bool,
    has_layers: bool,
    is_reflected: bool,
    traces_solids: bool,
    is_wireframe: bool,
    shows_lods: bool,
}

impl PipelineKey for GBufferKey {
    const SHADER: &str = "gbuffer";

    fn layout_index(self) -> usize {
        self.mesh.layout_index()
    }

    fn describe(self) -> PipelineDescription {
        let Self { mesh, features } = self;
        let mut description = match mesh.format {
            VertexFormat::Terrain => mesh.describe("terrain_vertex", Some("terrain_fragment")),
            VertexFormat::Splat => mesh.describe("splat_vertex", Some("splat_fragment")),
            VertexFormat::Textured => mesh.describe("textured_vertex", Some("textured_fragment")),
            _ => mesh.describe("untextured_vertex", Some("untextured_fragment")),
        };
        description.overrides.extend([
            ("HAS_LAYERS", features.has_layers.into()),
            ("IS_REFLECTED", features.is_reflected.into()),
            (
                "TRACES_SOLIDS",
                (features.traces_solids && mesh.material.is_transmissive).into(),
            ),
            ("IS_WIREFRAME", features.is_wireframe.into()),
            ("SHOWS_LODS", features.shows_lods.into()),
        ]);
        description.targets = vec![
            Some(formats::GBUFFER.into()),
            features.has_emission.then(|| formats::RADIANCE.into()),
            features.has_layers.then(|| formats::GBUFFER.into()),
        ];
        if features.is_wireframe {
            description.primitive.polygon_mode = wgpu::PolygonMode::Line;
        }
        description
    }
}

pub struct GBufferPass {
    pipelines: PipelineCache<GBufferKey>,
}

impl GBufferPass {
    pub fn new(gpu: &Gpu, layouts: &[wgpu::PipelineLayout]) -> Self {
        Self {
            pipelines: PipelineCache::with_layouts(gpu, layouts),
        }
    }

    pub fn record(&mut self, commands: &mut Commands, gbuffer: &GBuffer, draw: &GBufferDraw<'_>) {
        // Only pixels that a surface covers are read, so these need no clearing.
        let targets = [
            Some(&gbuffer.surfaces),
            gbuffer.emission.as_ref(),
            gbuffer.layers.as_ref(),
        ];
        let attachments = targets.map(|target| target.map(Attachment::loaded));
        let mut pass = commands.begin_pass(draw.label, &attachments, &gbuffer.depth, draw.depth_access);
        draw.viewport.set_viewport(&mut pass);
        draw.scissor.set_scissor(&mut pass);
        let features = GBufferFeatures {
            has_emission: gbuffer.emission.is_some(),
            has_layers: gbuffer.layers.is_some(),
            is_reflected: draw.meshes.meshes.drawables.view.clip_plane.is_some(),
            traces_solids: draw.traces_solids,
            is_wireframe: false,
            shows_lods: draw.shows_lods,
        };
        self.draw(&mut pass, &draw.meshes, features);
        if let Some(view_offset) = draw.wireframe_offset {
            let wireframe = MeshDraw {
                view_offset,
                ..draw.meshes
            };
            self.draw(
                &mut pass,
                &wireframe,
                GBufferFeatures {
                    is_wireframe: true,
                    ..features
                },
            );
        }
    }

    fn draw(&mut self, pass: &mut wgpu::RenderPass<'_>, draw: &MeshDraw<'_>, features: GBufferFeatures) {
        let key_of = |batch: &Batch| GBufferKey {
            mesh: MeshVariant::of(batch, draw.meshes),
            features,
        };
        draw.record(pass, &mut self.pipelines, key_of);
    }
}
