//! What stays on the adapter from frame to frame. Each is a cache keyed by content, so no frame can change the next.

pub mod air;
pub mod clouds;
pub mod dfg_lut;
mod frame_cache;
mod ground;
pub mod materials;
pub mod meshes;
mod prefilter;
pub mod profiles;
mod resident_mips;
pub mod skinning;
pub mod sky;
pub mod smoke_shadows;
pub mod targets;
pub mod terrain_color;
pub mod terrain_lod;
pub mod terrain_tiles;
pub mod textures;
mod unlit_slopes;
pub mod uv_footprints;
pub mod volumes;

use materials::Materials;
use meshes::Meshes;
use profiles::ProfileAtlas;
use skinning::Skinner;
use sky::SkyTextures;
use terrain_tiles::TerrainTiles;
use uv_footprints::UvFootprints;

use super::gpu::{
    device::{Gpu, UINT_TEXTURE, uniform_buffer},
    tracer::TracerKind,
    uniforms::UniformBuffer,
};

pub struct Resources {
    pub gpu: Gpu,
    pub uniforms_layout: wgpu::BindGroupLayout,
    /// What a point cloud binds in place of its material's maps.
    pub splat_layout: wgpu::BindGroupLayout,
    pub meshes: Meshes,
    pub materials: Materials,
    pub profiles: ProfileAtlas,
    /// On the hardware path. Elsewhere the CPU skins.
    pub skinner: Option<Skinner>,
    pub sky: SkyTextures,
    pub tiles: TerrainTiles,
    pub uv_footprints: UvFootprints,
}

impl Resources {
    pub fn new(gpu: Gpu) -> Self {
        let materials = Materials::new(&gpu);
        Self {
            uniforms_layout: UniformBuffer::layout(&gpu),
            splat_layout: gpu.bind_group_layout(
                "splat",
                wgpu::ShaderStages::VERTEX_FRAGMENT,
                &[uniform_buffer(false), UINT_TEXTURE, UINT_TEXTURE],
            ),
            meshes: Meshes::default(),
            profiles: ProfileAtlas::new(&gpu, &[]),
            skinner: (gpu.tracer != TracerKind::Cpu).then(|| Skinner::new(&gpu)),
            sky: SkyTextures::new(&gpu),
            tiles: TerrainTiles::new(&materials.maps_layout),
            uv_footprints: UvFootprints::default(),
            materials,
            gpu,
        }
    }

    pub fn upload(&self, uniforms: UniformBuffer) -> wgpu::BindGroup {
        uniforms.upload(&self.gpu, &self.uniforms_layout)
    }

    /// Frees what is no longer in use.
    pub fn end_frame(&mut self) {
        self.tiles.end_frame();
        self.meshes.end_frame();
        self.materials.end_frame();
        self.uv_footprints.end_frame();
        if let Some(skinner) = &mut self.skinner {
            skinner.end_frame();
        }
    }
}
