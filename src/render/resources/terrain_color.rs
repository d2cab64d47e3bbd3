//! A terrain tile's textures: its normals as the CPU made it, and its colours from a compute pass that runs once.

use std::sync::Arc;

use glam::{Vec3, Vec4};
use half::{f16, slice::HalfFloatSliceExt};
use rayon::prelude::*;
use wgpu::BindingResource::{Sampler, TextureView};

use super::textures;
use crate::{
    base::{error::Result, picture::Grid},
    render::gpu::{
        commands::{Commands, dispatch_over},
        device::{FILTERED_TEXTURE, Gpu, storage_texture, texture_size, uniform_buffer},
        layout::shader_struct,
        pipeline::ComputePipeline,
        readback::Readback,
    },
    snapshot::{
        HeightField, Palette,
        material::{Texture, TextureSlot},
    },
    terrain::{texels::Texels, tile::Tile},
};

const COLOR_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

/// As in terrain_color.wgsl.
const MARS: u32 = 1;
const ALTITUDE: u32 = 2;

shader_struct! {
    /// `Palette` in terrain_color.wgsl.
    pub struct PaletteUniforms {
        dust: Vec3,
        kind: u32,
        rock: Vec3,
        slope_weight: f32,
        image_shades: f32,
        image_shows: f32,
        _padding: [f32; 2],
    }
}

impl PaletteUniforms {
    pub fn new(field: &HeightField) -> Self {
        let has_palette = !matches!(field.palette, Palette::Plain(_));
        let image_shades = has_palette && field.land.imagery.as_ref().is_some_and(|imagery| imagery.is_grey);
        let plain = Self {
            image_shades: image_shades.into(),
            image_shows: (!image_shades).into(),
            ..Self::default()
        };
        match field.palette {
            Palette::Plain(dust) => Self { dust, ..plain },
            Palette::Mars {
                dust,
                rock,
                slope_weight,
            } => Self {
                kind: MARS,
                dust,
                rock,
                slope_weight,
                ..plain
            },
            Palette::Altitude => Self {
                kind: ALTITUDE,
                ..plain
            },
        }
    }
}

/// `Texels`, on the GPU.
struct Inputs {
    normals: wgpu::TextureView,
    ground: wgpu::TextureView,
    image: wgpu::TextureView,
    overlay: wgpu::TextureView,
}

struct BakedTile {
    color: wgpu::TextureView,
    normals: wgpu::TextureView,
}

pub struct TerrainColorPass {
    compute: ComputePipeline,
    maps_layout: wgpu::BindGroupLayout,
    sampler: wgpu::Sampler,
    clear: wgpu::TextureView,
}

impl TerrainColorPass {
    pub fn new(gpu: &Gpu, maps_layout: &wgpu::BindGroupLayout) -> Self {
        let bindings = [
            uniform_buffer(false),
            FILTERED_TEXTURE,
            FILTERED_TEXTURE,
            FILTERED_TEXTURE,
            storage_texture(COLOR_FORMAT),
        ];
        Self {
            compute: ComputePipeline::new(gpu, "terrain_color", &bindings),
            maps_layout: maps_layout.clone(),
            sampler: textures::bilinear_sampler(gpu),
            clear: textures::placeholder(gpu, [0; 4]),
        }
    }

    /// Each tile's maps, bound as a material's are.
    pub fn bake(&self, gpu: &Gpu, field: &HeightField, tiles: &[Tile]) -> Vec<wgpu::BindGroup> {
        let baked = self.run(gpu, field, tiles);
        baked
            .iter()
            .map(|tile| self.bind_maps(gpu, &tile.color, &tile.normals))
            .collect()
    }

    /// Each tile's colours, for rays.
    pub fn bake_for_cpu(&self, gpu: &Gpu, field: &HeightField, tiles: &[Tile]) -> Result<Vec<Arc<Texture>>> {
        let baked = self.run(gpu, field, tiles);
        let readbacks: Vec<_> = baked.iter().map(|tile| Readback::start(gpu, &tile.color)).collect();
        let texture = |readback: Result<Readback<[u8; 4]>>| Ok(Arc::new(Texture::new(readback?.wait()?)));
        readbacks.into_iter().map(texture).collect()
    }

    fn run(&self, gpu: &Gpu, field: &HeightField, tiles: &[Tile]) -> Vec<BakedTile> {
        let palette = gpu.buffer("palette", wgpu::BufferUsages::UNIFORM, &[PaletteUniforms::new(field)]);
        let make_inputs = |&tile: &Tile| {
            let texels = Texels::new(&field.land, tile);
            let or_clear = |grid: Option<Grid<Vec4>>| grid.map_or(self.clear.clone(), |grid| upload(gpu, &grid));
            Inputs {
                normals: upload(gpu, &texels.normals),
                ground: upload(gpu, &texels.ground),
                image: or_clear(texels.image),
                overlay: or_clear(texels.overlay),
            }
        };
        let inputs: Vec<Inputs> = tiles.par_iter().map(make_inputs).collect();

        let mut commands = Commands::new(gpu, "terrain color");
        let mut pass = commands.begin_compute_pass("terrain color");
        pass.set_pipeline(&self.compute.pipeline);
        let mut maps = Vec::new();
        for Inputs {
            normals,
            ground,
            image,
            overlay,
        } in &inputs
        {
            let size = texture_size(ground);
            let usage = wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::COPY_SRC;
            let color = gpu.empty_texture("tile color", size, COLOR_FORMAT, usage);
            let resources = [
                palette.as_entire_binding(),
                TextureView(ground),
                TextureView(image),
                TextureView(overlay),
                TextureView(&color),
            ];
            pass.set_bind_group(0, &gpu.bind_group(&self.compute.inputs, resources), &[]);
            dispatch_over(&mut pass, size);
            maps.push(BakedTile {
                color,
                normals: normals.clone(),
            });
        }
        drop(pass);
        commands.submit();
        maps
    }

    /// The normals are read as the normal map, and fill the unused slots too.
    fn bind_maps(&self, gpu: &Gpu, color: &wgpu::TextureView, normals: &wgpu::TextureView) -> wgpu::BindGroup {
        let mut views = [normals; TextureSlot::COUNT];
        views[TextureSlot::Color as usize] = color;
        let resources = views
            .into_iter()
            .flat_map(|view| [TextureView(view), Sampler(&self.sampler)]);
        gpu.bind_group(&self.maps_layout, resources)
    }
}

fn upload(gpu: &Gpu, grid: &Grid<Vec4>) -> wgpu::TextureView {
    let mut halves = vec![f16::ZERO; 4 * grid.pixels.len()];
    halves.convert_from_f32_slice(bytemuck::cast_slice(&grid.pixels));
    gpu.texture("tile", grid.size, wgpu::TextureFormat::Rgba16Float, 1, &halves)
}
