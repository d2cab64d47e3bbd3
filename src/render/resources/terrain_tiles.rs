//! Walks a terrain's quadtree for the tiles that one view draws, and keeps those that were lately in use.

use std::{collections::HashMap, sync::Arc};

use glam::{DAffine3, DMat3, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::{
    frame_cache::FrameCache,
    ground,
    materials::{BoundMaterial, MaterialFeatures},
    meshes::GpuMesh,
    terrain_color::{PaletteUniforms, TerrainColorPass},
    terrain_lod::{Leaf, MAX_ERROR_PIXELS, TerrainView, Tolerance, Verdict, place, world_from_tile},
    unlit_slopes::UnlitSlopes,
};
use crate::{
    base::{digest::Digest, error::Result},
    geometry::mesh::Mesh,
    render::{
        gpu::device::Gpu,
        occlusion::Occluders,
        view::{PlacedBox, View},
    },
    snapshot::{
        HeightField, Palette,
        material::{Texture, TextureSlot},
        sampling::Sample,
    },
    terrain::{
        land::Land,
        tile::{Shape, Tile, TileMesh},
    },
    trace::Prop,
};

/// The tiles that hide others are those of a picture whose pixels are so many times as wide.
const OCCLUDER_COARSENESS: f64 = 4.0;

const MAX_TILES: usize = 6000;

/// Tiles are baked so many between waits, which bounds the memory of their inputs.
const BAKE_BATCH: usize = 64;

pub struct DrawnTile {
    /// Which of the snapshot's height fields it belongs to.
    pub field: usize,
    pub mesh: Arc<GpuMesh>,
    pub material: BoundMaterial,
    pub unlit_slopes: UnlitSlopes,
    tile: Tile,
    shape: Arc<Shape>,
    is_hidden: bool,
}

impl DrawnTile {
    pub fn place(&self, field: &HeightField, view: &View) -> PlacedBox {
        let placed = place(field, self.tile, &self.shape, view);
        PlacedBox {
            in_view: placed.in_view && !self.is_hidden,
            ..placed
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ShapeKey {
    land: Digest,
    tile: Tile,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MeshKey {
    land: Digest,
    tile: Tile,
    tolerance: Tolerance,
    unlit_slopes: UnlitSlopes,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MapsKey {
    land: Digest,
    tile: Tile,
    palette: [u8; size_of::<PaletteUniforms>()],
}

impl MapsKey {
    fn new(field: &HeightField, tile: Tile) -> Self {
        Self {
            land: field.land.digest,
            tile,
            palette: bytemuck::cast(PaletteUniforms::new(field)),
        }
    }
}

fn tiles_of(keys: &[MapsKey]) -> Vec<Tile> {
    keys.iter().map(|key| key.tile).collect()
}

pub struct TerrainTiles {
    maps_layout: wgpu::BindGroupLayout,
    /// Made when first needed, as most films have no terrain.
    color_pass: Option<TerrainColorPass>,
    /// `None` for a tile with no ground in it.
    shapes: FrameCache<ShapeKey, Option<Arc<Shape>>>,
    meshes: FrameCache<MeshKey, Arc<GpuMesh>>,
    maps: FrameCache<MapsKey, wgpu::BindGroup>,
    ray_meshes: FrameCache<MeshKey, Arc<Mesh>>,
    ray_colors: FrameCache<MapsKey, Arc<Texture>>,
}

impl TerrainTiles {
    pub fn new(maps_layout: &wgpu::BindGroupLayout) -> Self {
        Self {
            maps_layout: maps_layout.clone(),
            color_pass: None,
            shapes: FrameCache::new(1000),
            meshes: FrameCache::new(1000),
            maps: FrameCache::new(200),
            ray_meshes: FrameCache::new(200),
            ray_colors: FrameCache::new(200),
        }
    }

    pub fn end_frame(&mut self) {
        self.shapes.end_frame();
        self.meshes.end_frame();
        self.maps.end_frame();
        self.ray_meshes.end_frame();
        self.ray_colors.end_frame();
    }

    /// The tiles of a coarse view, in and out of it, for rays to hit.
    pub fn props(&mut self, gpu: &Gpu, field: &HeightField, view: &View) -> Result<Vec<Prop>> {
        let leaves = self.leaves(&TerrainView {
            index: 0,
            field,
            view,
            sample: &Sample::CENTRE,
            toward_sun: None,
            occlusion: None,
        });
        let meshes = triangulated(
            &mut self.ray_meshes,
            &field.land,
            &leaves,
            UnlitSlopes::default(),
            |_, _, mesh| ground::mesh(mesh),
        );
        let color_pass = self
            .color_pass
            .get_or_insert_with(|| TerrainColorPass::new(gpu, &self.maps_layout));
        let bake = |missing: &[MapsKey]| -> Result<Vec<Arc<Texture>>> {
            let batches = missing
                .chunks(BAKE_BATCH)
                .map(|keys| color_pass.bake_for_cpu(gpu, field, &tiles_of(keys)));
            Ok(batches.collect::<Result<Vec<_>>>()?.concat())
        };
        let keys: Vec<MapsKey> = leaves.iter().map(|leaf| MapsKey::new(field, leaf.tile)).collect();
        let colors = self.ray_colors.try_get_all(&keys, bake)?;
        let prop = |((leaf, mesh), colors): ((&Leaf, Arc<Mesh>), Arc<Texture>)| Prop {
            mesh,
            material: ground::material(field, colors),
            world_from_mesh: world_from_tile(field, leaf.tile, &leaf.shape),
        };
        Ok(leaves.iter().zip(meshes).zip(colors).map(prop).collect())
    }

    /// Draws a coarse surface that lies under the ground. Whatever that hides, the ground's top hides too.
    pub fn draw_occluders(&mut self, terrain: &TerrainView<'_>, occluders: &mut Occluders) {
        let TerrainView { field, view, .. } = *terrain;
        if !terrain.sees_only_the_top() {
            return;
        }
        let mut coarse_view = view.clone();
        coarse_view.footprint.per_depth *= OCCLUDER_COARSENESS;
        let coarse = TerrainView {
            view: &coarse_view,
            sample: &Sample::CENTRE,
            ..*terrain
        };
        for Leaf { tile, shape, .. } in self.leaves(&coarse) {
            let placed = place(field, tile, &shape, view);
            if placed.in_view {
                // The triangles that are drawn may lie below the height function.
                let up = shape.frame.unwrap_or_default().y_axis;
                let sunk = DAffine3::from_translation(-up * view.pixel_at(placed.far_depth) * MAX_ERROR_PIXELS);
                occluders.draw_grid(&(sunk * placed.eye_from_mesh), shape.underside());
            }
        }
    }

    /// `material` is the field's own, which each tile gives its maps.
    pub fn choose(&mut self, gpu: &Gpu, terrain: &TerrainView<'_>, material: &BoundMaterial) -> Vec<DrawnTile> {
        let field = terrain.field;
        let land = &field.land;
        let leaves = self.leaves(terrain);
        let unlit_slopes = terrain
            .toward_sun
            .map(|sun| UnlitSlopes::new(field, sun))
            .unwrap_or_default();
        let upload = |tile: Tile, shape: &Shape, mesh: &TileMesh| {
            let flat_axes = || DMat3::from_diagonal(land.patch(tile).size.extend(1.0).xzy());
            let axes = shape.frame.map_or_else(flat_axes, |frame| frame.matrix3);
            GpuMesh::of_tile(gpu, mesh, &unlit_slopes.indices(mesh, axes))
        };
        let meshes = triangulated(&mut self.meshes, land, &leaves, unlit_slopes, upload);
        let double_sided = !terrain.sees_only_the_top();
        let mut maps = self.maps_of(gpu, field, &leaves).into_iter();
        let is_white =
            matches!(field.palette, Palette::Plain(Vec3::ONE)) && land.imagery.is_none() && land.overlay.is_empty();
        let is_colored = !is_white || !land.is_measured() || land.globe().is_some();

        let mut drawn = Vec::with_capacity(leaves.len());
        for (leaf, mesh) in leaves.into_iter().zip(meshes) {
            let mut features = MaterialFeatures {
                maps: TextureSlot::Normal.bit(),
                alpha_tested: leaf.shape.has_holes,
                double_sided,
                ..MaterialFeatures::default()
            };
            // Holes are in the colour map's alpha.
            if is_colored || leaf.shape.has_holes {
                features.maps |= TextureSlot::Color.bit();
            }
            let own_maps = if leaf.needs_maps { maps.next() } else { None };
            let maps = own_maps.unwrap_or_else(|| material.maps.clone());
            drawn.push(DrawnTile {
                field: terrain.index,
                mesh,
                material: BoundMaterial {
                    features,
                    maps,
                    ..*material
                },
                unlit_slopes,
                tile: leaf.tile,
                shape: leaf.shape,
                is_hidden: leaf.is_hidden,
            });
        }
        drawn
    }

    /// Walks down the quadtree a level at a time, so that each level's shapes are made in parallel.
    fn leaves(&mut self, terrain: &TerrainView<'_>) -> Vec<Leaf> {
        let land = &terrain.field.land;
        let make_shape = |key: &ShapeKey| Shape::new(land, key.tile).map(Arc::new);
        let mut leaves = Vec::new();
        let mut level = Tile::roots(land);
        while !level.is_empty() {
            let may_split = leaves.len() + 4 * level.len() <= MAX_TILES;
            let mut keys = Vec::new();
            for tile in std::mem::take(&mut level) {
                match terrain.prejudge(tile) {
                    Verdict::LeaveOut => {}
                    Verdict::Split if may_split => level.extend(tile.children()),
                    _ => keys.push(ShapeKey {
                        land: land.digest,
                        tile,
                    }),
                }
            }
            let shapes = self
                .shapes
                .get_all(&keys, |missing| missing.par_iter().map(make_shape).collect());
            for (ShapeKey { tile, .. }, shape) in keys.into_iter().zip(shapes) {
                let Some(shape) = shape else { continue };
                match terrain.as_leaf(tile, shape, may_split) {
                    Some(leaf) => leaves.push(leaf),
                    None => level.extend(tile.children()),
                }
            }
        }
        leaves
    }

    /// For those leaves that need maps.
    fn maps_of(&mut self, gpu: &Gpu, field: &HeightField, leaves: &[Leaf]) -> Vec<wgpu::BindGroup> {
        let color_pass = self
            .color_pass
            .get_or_insert_with(|| TerrainColorPass::new(gpu, &self.maps_layout));
        let bake = |keys: &[MapsKey]| {
            let maps = color_pass.bake(gpu, field, &tiles_of(keys));
            if keys.len() == BAKE_BATCH {
                // A failure stays recorded, and ends the frame at its next wait.
                let _ = gpu.wait(None);
            }
            maps
        };
        let key = |leaf: &Leaf| MapsKey::new(field, leaf.tile);
        let keys: Vec<MapsKey> = leaves.iter().filter(|leaf| leaf.needs_maps).map(key).collect();
        self.maps
            .get_all(&keys, |missing| missing.chunks(BAKE_BATCH).flat_map(bake).collect())
    }
}

/// Each leaf's triangles, in the form that `convert` gives them.
fn triangulated<T: Send + Sync>(
    cache: &mut FrameCache<MeshKey, Arc<T>>,
    land: &Land,
    leaves: &[Leaf],
    unlit_slopes: UnlitSlopes,
    convert: impl Fn(Tile, &Shape, &TileMesh) -> T + Sync,
) -> Vec<Arc<T>> {
    let shapes: HashMap<Tile, &Shape> = leaves.iter().map(|leaf| (leaf.tile, &*leaf.shape)).collect();
    let triangulate = |key: &MeshKey| {
        let shape = shapes[&key.tile];
        let tolerance = key.tolerance.metres();
        // A skirt must cover the step to a neighbour that is some levels coarser, and no step is much more than the
        // tile's own relief.
        let texel = land.texel(key.tile) as f32;
        let skirt = 4.0 * (tolerance + shape.error) + texel / 4.0;
        let max_skirt = (shape.highest - shape.lowest).max(tolerance) * 4.0;
        Arc::new(convert(
            key.tile,
            shape,
            &shape.triangulate(tolerance, skirt.min(max_skirt)),
        ))
    };
    let key = |leaf: &Leaf| MeshKey {
        land: land.digest,
        tile: leaf.tile,
        tolerance: leaf.tolerance,
        unlit_slopes,
    };
    let keys: Vec<MeshKey> = leaves.iter().map(key).collect();
    cache.get_all(&keys, |missing| missing.par_iter().map(triangulate).collect())
}
