//! A terrain tile's textures: its relief as the CPU made it, and its colours from a compute pass.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use wgpu::BindingResource::{Sampler, TextureView};

use super::{
    commands::Commands,
    device::{FILTERED, Gpu, written_texture},
    materials,
};
use crate::{
    base::picture::Grid,
    snapshot::{HeightField, Palette},
    terrain::{texels::Texels, tile::Tile},
};

const COLORS: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

/// `Palette` in palette.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PaletteBlock {
    dust: Vec3,
    kind: u32,
    rock: Vec3,
    slope_weight: f32,
    pictured: [f32; 4],
}

impl PaletteBlock {
    pub fn new(field: &HeightField) -> Self {
        let plain = Self {
            pictured: [field.land.drape.is_some().into(); 4],
            ..Self::zeroed()
        };
        match field.palette {
            Palette::Plain => plain,
            Palette::Mars {
                dust,
                rock,
                slope_weight,
            } => Self {
                kind: 1,
                dust,
                rock,
                slope_weight,
                ..plain
            },
            Palette::Altitude => Self { kind: 2, ..plain },
        }
    }
}

pub struct TilePainter {
    inputs_layout: wgpu::BindGroupLayout,
    maps_layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
    sampler: wgpu::Sampler,
}

impl TilePainter {
    pub fn new(gpu: &Gpu, maps_layout: &wgpu::BindGroupLayout) -> Self {
        let uniform = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let (inputs_layout, pipeline) = gpu.compute("palette", &[uniform, FILTERED, FILTERED, written_texture(COLORS)]);
        let sampler = materials::flat_sampler(gpu);
        Self {
            inputs_layout,
            maps_layout: maps_layout.clone(),
            pipeline,
            sampler,
        }
    }

    /// Each tile's maps, bound as a material's are.
    pub fn paint(&self, gpu: &Gpu, field: &HeightField, tiles: &[Tile]) -> Vec<wgpu::BindGroup> {
        use rayon::prelude::*;
        let palette = gpu.buffer("palette", wgpu::BufferUsages::UNIFORM, &[PaletteBlock::new(field)]);
        let upload = |grid: &Grid<Vec4>| {
            use half::slice::HalfFloatSliceExt;
            let mut halves = vec![half::f16::ZERO; 4 * grid.pixels.len()];
            halves.convert_from_f32_slice(bytemuck::cast_slice(&grid.pixels));
            (
                gpu.texture("tile", grid.size, wgpu::TextureFormat::Rgba16Float, 1, &halves),
                grid.size,
            )
        };
        let inputs: Vec<_> = tiles
            .par_iter()
            .map(|&tile| Texels::new(&field.land, tile))
            .map(|texels| [&texels.relief, &texels.paint].map(upload))
            .collect();
        let mut commands = Commands::new(gpu, "terrain colours");
        let mut pass = commands.encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        let color = |[(relief, size), (paint, _)]: &[(wgpu::TextureView, glam::UVec2); 2]| {
            let colors = gpu.blank("tile colours", *size, COLORS, wgpu::TextureUsages::STORAGE_BINDING);
            pass.set_bind_group(
                0,
                &gpu.bind(
                    &self.inputs_layout,
                    [
                        palette.as_entire_binding(),
                        TextureView(relief),
                        TextureView(paint),
                        TextureView(&colors),
                    ],
                ),
                &[],
            );
            pass.dispatch_workgroups(size.x.div_ceil(8), size.y.div_ceil(8), 1);
            gpu.bind(
                &self.maps_layout,
                [&colors]
                    .into_iter()
                    .chain([relief; crate::snapshot::material::TextureSlot::COUNT - 1])
                    .flat_map(|map| [TextureView(map), Sampler(&self.sampler)]),
            )
        };
        let groups = inputs.iter().map(color).collect();
        drop(pass);
        commands.submit();
        groups
    }
}
