//! Draws shadow maps into an atlas.

use super::mesh_draw::{MeshDraw, MeshVariant};
use crate::{
    base::profile,
    render::{
        gpu::{
            commands::{Commands, DepthAccess},
            device::Gpu,
            pipeline::{PipelineCache, PipelineDescription, PipelineKey},
        },
        plan::{batches::Batch, shadow_map::ShadowMap, view_plan::MeshBindings},
        resources::{materials::MaterialFeatures, meshes::VertexFormat},
    },
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ShadowKey(pub MeshVariant);

impl ShadowKey {
    fn of(batch: &Batch, meshes: &MeshBindings<'_>) -> Self {
        let mut variant = MeshVariant::of(batch, meshes);
        match batch.format {
            VertexFormat::PositionOnly => {
                let double_sided = !batch.mesh.lods.is_solid || batch.encloses_light;
                variant.material = MaterialFeatures {
                    double_sided,
                    ..MaterialFeatures::default()
                };
                // A shadow map is drawn upside down, which reverses its winding.
                variant.mirrored = !batch.mirrored;
            }
            // With the winding left reversed, the faces that are drawn are those turned from the light.
            VertexFormat::Terrain => variant.material.double_sided = false,
            // Light is stopped by either side of any surface.
            VertexFormat::Untextured | VertexFormat::Textured | VertexFormat::Splat => {
                variant.material.double_sided = true;
                variant.mirrored = false;
            }
        }
        Self(variant)
    }
}

impl PipelineKey for ShadowKey {
    const SHADER: &str = "shadow";

    fn layout_index(self) -> usize {
        self.0.layout_index()
    }

    fn describe(self) -> PipelineDescription {
        let Self(variant) = self;
        match variant.format {
            VertexFormat::Splat => variant.describe("splat_vertex", Some("splat_fragment")),
            VertexFormat::Textured => variant.describe("textured_vertex", Some("textured_fragment")),
            VertexFormat::Terrain if variant.material.alpha_tested => {
                variant.describe("terrain_vertex", Some("terrain_fragment"))
            }
            _ => variant.describe("position_vertex", None),
        }
    }
}

pub struct ShadowPass {
    pipelines: PipelineCache<ShadowKey>,
}

impl ShadowPass {
    pub fn new(gpu: &Gpu, layouts: &[wgpu::PipelineLayout]) -> Self {
        Self {
            pipelines: PipelineCache::with_layouts(gpu, layouts),
        }
    }

    pub fn record(
        &mut self,
        commands: &mut Commands,
        label: &'static str,
        atlas: &wgpu::TextureView,
        meshes: &MeshBindings<'_>,
        maps: &[ShadowMap],
    ) {
        let mut pass = commands.begin_pass(label, &[], atlas, DepthAccess::Clear);
        for map in maps {
            profile::count("shadow map texels", map.rect.size().element_product() as usize);
            map.rect.set_viewport(&mut pass);
            map.rect.set_scissor(&mut pass);
            let draw = MeshDraw {
                meshes,
                view_offset: map.uniforms_offset,
                batches: &map.batches,
            };
            draw.record(&mut pass, &mut self.pipelines, |batch| ShadowKey::of(batch, meshes));
        }
    }
}
