//! Draws what a compositor needs of each pixel: which instance it shows, where that is going, and its normal.

use bytemuck::{Pod, Zeroable};

use super::mesh_draw::{MeshDraw, MeshVariant};
use crate::render::{
    gpu::{
        commands::{Attachment, Commands, DepthAccess},
        device::Gpu,
        formats,
        pipeline::{PipelineCache, PipelineDescription, PipelineKey},
    },
    plan::batches::{Batch, InstanceBuffers},
    resources::meshes::VertexFormat,
    view::Rect,
};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct MotionTexel {
    /// Of the instance buffer, counted from 1. The sky has 0.
    row: u32,
    /// Where the point lies in the next frame's clip space.
    pub next_x: f32,
    pub next_y: f32,
    pub next_w: f32,
}

impl MotionTexel {
    pub fn instance_row(self) -> Option<usize> {
        (self.row as usize).checked_sub(1)
    }
}

pub struct AovTargets {
    pub motion: wgpu::TextureView,
    pub normals: Option<wgpu::TextureView>,
    pub depth: wgpu::TextureView,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AovKey {
    pub mesh: MeshVariant,
    pub has_normals: bool,
}

impl PipelineKey for AovKey {
    const SHADER: &str = "aov";

    fn layout_index(self) -> usize {
        self.mesh.layout_index()
    }

    fn describe(self) -> PipelineDescription {
        let Self { mesh, has_normals } = self;
        let mut description = match mesh.format {
            VertexFormat::Terrain => mesh.describe("moving_terrain_vertex", Some("terrain_fragment")),
            VertexFormat::Splat => mesh.describe("splat_vertex", Some("splat_fragment")),
            VertexFormat::Textured => mesh.describe("moving_textured_vertex", Some("mesh_fragment")),
            _ => mesh.describe("moving_untextured_vertex", Some("mesh_fragment")),
        };
        if mesh.format != VertexFormat::Splat {
            description.vertex_buffers.extend(mesh.next_frame_buffers());
        }
        description.overrides.push(("HAS_NORMALS", has_normals.into()));
        description.targets = vec![
            Some(formats::GBUFFER.into()),
            has_normals.then(|| formats::RADIANCE.into()),
        ];
        description
    }
}

pub struct AovPass {
    pipelines: PipelineCache<AovKey>,
}

impl AovPass {
    pub fn new(gpu: &Gpu, layouts: &[wgpu::PipelineLayout]) -> Self {
        Self {
            pipelines: PipelineCache::with_layouts(gpu, layouts),
        }
    }

    pub fn record(
        &mut self,
        commands: &mut Commands,
        targets: &AovTargets,
        scissor: Rect,
        draw: &MeshDraw<'_>,
        next_frame: &InstanceBuffers,
    ) {
        let attachments =
            [Some(&targets.motion), targets.normals.as_ref()].map(|target| target.map(Attachment::cleared));
        let mut pass = commands.begin_pass("aov", &attachments, &targets.depth, DepthAccess::Clear);
        scissor.set_scissor(&mut pass);
        let key_of = |batch: &Batch| AovKey {
            mesh: MeshVariant::of(batch, draw.meshes),
            has_normals: targets.normals.is_some(),
        };
        draw.record_with_motion(&mut pass, &mut self.pipelines, key_of, Some(next_frame));
    }
}
