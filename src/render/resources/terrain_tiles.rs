//! Terrain LOD: chooses the quadtree's tiles that one view draws, and keeps those that were lately in use.
//!
//! A tile splits until its texels and its error are about a pixel. Each sample draws that line in a different place,
//! so the frame fades from one level to the next and nothing pops.

use std::{collections::HashMap, sync::Arc};

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::{
    frame_cache::FrameCache,
    ground,
    materials::{BoundMaterial, MaterialFeatures},
    meshes::GpuMesh,
    terrain_color::{PaletteUniforms, TerrainColorPass},
    unlit_slopes::UnlitSlopes,
};
use crate::{
    base::{digest::Digest, error::Result},
    geometry::{bounds::Bounds, mesh::Mesh},
    render::{
        gpu::device::Gpu,
        occlusion::{Occluders, Occlusion},
        view::{PlacedBox, View},
    },
    snapshot::{
        HeightField, Palette,
        material::{Texture, TextureSlot},
        sampling::Sample,
    },
    terrain::{
        land::Land,
        tile::{Shape, TEXELS, Tile, TileMesh},
    },
    trace::Prop,
};

/// The most that a texel may span, and that the mesh may stray, in pixels. Most samples ask for less, and the
/// error is a bound that few points come near.
const MAX_TEXEL_PIXELS: f64 = 2.7;
const MAX_ERROR_PIXELS: f64 = 1.2;

/// A bump's shadow is longer than it is high. So on measured land, a final frame's triangles keep to a share of that error:
/// the sine of the sun's elevation, within these. Invented bumps are too many for that, and have no true shadow.
const MIN_ERROR_SHARE: f64 = 0.3;
const MAX_ERROR_SHARE: f64 = 0.8;

/// Where bumps are invented, a tile whose texels are fine enough may stray this many times as far before it splits.
/// Rough land would otherwise be drawn in specks.
const DENSE_ERROR_FACTOR: f64 = 2.5;

/// Tiles out of view only cast shadows, and may stray this many times as far.
const UNSEEN_ERROR_FACTOR: f64 = 6.0;
/// The same for those that are hidden, whose shadows fall nearer to what is seen.
const HIDDEN_ERROR_FACTOR: f64 = 3.0;

/// The tiles that hide others are those of a picture whose pixels are so many times as wide.
const OCCLUDER_COARSENESS: f64 = 4.0;

/// A tile at the picture's edge has less depth than distance. Its depth counts as at least this share of that.
const MIN_DEPTH_PER_DISTANCE: f64 = 0.6;

/// Ground seen at a grazing angle may have texels larger by up to the inverse of this.
const MIN_FORESHORTENING: f64 = 0.35;

/// Metres.
const MIN_TEXEL: f64 = 0.003;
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

/// One of a snapshot's height fields, as one view sees it.
#[derive(Clone, Copy)]
pub struct TerrainView<'a> {
    pub index: usize,
    pub field: &'a HeightField,
    pub view: &'a View,
    pub sample: &'a Sample,
    /// The brightest.
    pub toward_sun: Option<DVec3>,
    pub occlusion: Option<&'a Occlusion>,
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

/// How far a tile's triangles may stray. It is rounded to half octaves, so that samples and frames share meshes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Tolerance(i32);

impl Tolerance {
    fn near(metres: f64) -> Self {
        Self((2.0 * metres.max(1e-6).log2()).round() as i32)
    }

    fn metres(self) -> f32 {
        (self.0 as f32 / 2.0).exp2()
    }
}

struct Leaf {
    tile: Tile,
    shape: Arc<Shape>,
    tolerance: Tolerance,
    needs_maps: bool,
    is_hidden: bool,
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
            |_, mesh| ground::mesh(mesh),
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
                let sunk =
                    DAffine3::from_translation(DVec3::NEG_Y * view.pixel_at(placed.far_depth) * MAX_ERROR_PIXELS);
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
        let upload = |tile: Tile, mesh: &TileMesh| {
            GpuMesh::of_tile(gpu, mesh, &unlit_slopes.indices(mesh, tile.side() * land.spacing))
        };
        let meshes = triangulated(&mut self.meshes, land, &leaves, unlit_slopes, upload);
        let double_sided = !terrain.sees_only_the_top();
        let mut maps = self.maps_of(gpu, field, &leaves).into_iter();
        let is_colored = !matches!(field.palette, Palette::Plain) || land.drape.is_some() || land.detail.strength > 0.0;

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
            let keys: Vec<ShapeKey> = level
                .drain(..)
                .map(|tile| ShapeKey {
                    land: land.digest,
                    tile,
                })
                .collect();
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
    convert: impl Fn(Tile, &TileMesh) -> T + Sync,
) -> Vec<Arc<T>> {
    let shapes: HashMap<Tile, &Shape> = leaves.iter().map(|leaf| (leaf.tile, &*leaf.shape)).collect();
    let triangulate = |key: &MeshKey| {
        let shape = shapes[&key.tile];
        let tolerance = key.tolerance.metres();
        // A skirt must cover the step to a neighbour that is some levels coarser, and no step is much more than the
        // tile's own relief.
        let texel = (key.tile.texel() * land.spacing.max_element()) as f32;
        let skirt = 4.0 * (tolerance + shape.error) + texel / 4.0;
        let max_skirt = (shape.highest - shape.lowest).max(tolerance) * 4.0;
        Arc::new(convert(key.tile, &shape.triangulate(tolerance, skirt.min(max_skirt))))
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

impl TerrainView<'_> {
    /// Whether the eye is above the ground, and cannot see in under an edge.
    fn sees_only_the_top(&self) -> bool {
        let Self { field, view, .. } = *self;
        let is_above_ground = view.eye.y - view.near > field.surface(view.eye);
        is_above_ground && field.land.is_endless() && !view.is_reflected() && !view.is_orthographic()
    }

    /// `None` if the tile should split.
    fn as_leaf(&self, tile: Tile, shape: Arc<Shape>, may_split: bool) -> Option<Leaf> {
        let Self {
            field, view, sample, ..
        } = *self;
        let land = &field.land;
        let placed = place(field, tile, &shape, view);
        let in_eye = placed.bounds.transformed(&placed.eye_from_mesh);
        let nearest = placed.nearest_point();
        let is_hidden = placed.in_view && self.occlusion.is_some_and(|occlusion| occlusion.hides(&placed));
        let is_seen = placed.in_view && !is_hidden;
        let depth = if is_seen {
            placed.near_depth.max(nearest.length() * MIN_DEPTH_PER_DISTANCE)
        } else if is_hidden {
            nearest.length() * HIDDEN_ERROR_FACTOR
        } else {
            nearest.length() * UNSEEN_ERROR_FACTOR
        };
        // Over the samples, this spans half an octave.
        let dither = ((sample.dither.lod - 1.0) / 2.0).exp2();
        let pixel = view.pixel_at(depth.max(view.near)) * dither;
        let mut max_error = pixel * MAX_ERROR_PIXELS / field.exaggeration.max(1e-3);

        // About the sine of the steepest angle at which the view meets the ground: from above, or on its slopes.
        let texel = tile.texel() * land.spacing.max_element();
        let facing = nearest.y.abs() / nearest.length().max(1e-9) + in_eye.size().y / (texel * f64::from(TEXELS));
        let foreshortening = if view.is_orthographic() {
            1.0
        } else {
            (2.0 * facing).sqrt().clamp(MIN_FORESHORTENING, 1.0)
        };
        let is_blurry = is_seen && texel * foreshortening > pixel * MAX_TEXEL_PIXELS;
        let finest_data = land.drape.as_ref().map_or(1.0, |drape| drape.pixel().min(1.0));
        let has_more_to_show = tile.texel() > finest_data * 1.01 || land.detail.strength > 0.0 || shape.has_holes;
        let is_dense = !land.is_measured() && texel < pixel * MAX_TEXEL_PIXELS;
        let allowance = if is_dense { DENSE_ERROR_FACTOR } else { 1.0 };
        let strays = f64::from(shape.error) > max_error * allowance * sample.tolerance;
        let is_too_coarse = strays || is_blurry && has_more_to_show;
        if may_split && texel > MIN_TEXEL && is_too_coarse {
            return None;
        }

        if is_seen && !sample.is_only_sample {
            let rise = self.toward_sun.map(|sun| sun.y).filter(|&rise| rise > 0.0);
            let share = rise.unwrap_or(1.0).clamp(MIN_ERROR_SHARE, MAX_ERROR_SHARE);
            max_error *= if land.is_measured() { share } else { 1.0 } * sample.tolerance;
        }
        Some(Leaf {
            tile,
            tolerance: Tolerance::near(max_error),
            is_hidden,
            needs_maps: is_seen || shape.has_holes,
            shape,
        })
    }
}

/// A tile's mesh runs from 0 to 1 along X and Z, and its Y is metres above its lowest point.
fn world_from_tile(field: &HeightField, tile: Tile, shape: &Shape) -> DAffine3 {
    let land = &field.land;
    let corner = (tile.corner() - land.middle()) * land.spacing;
    let side = tile.side() * land.spacing;
    let base = land.exaggerated(shape.lowest, field.exaggeration);
    let origin = field.position + DVec3::new(corner.x, base, corner.y);
    let scale = DVec3::new(side.x, field.exaggeration, side.y);
    DAffine3::from_translation(origin) * DAffine3::from_scale(scale)
}

fn place(field: &HeightField, tile: Tile, shape: &Shape, view: &View) -> PlacedBox {
    let max = DVec3::new(1.0, (shape.highest - shape.lowest).into(), 1.0);
    view.place_box(&world_from_tile(field, tile, shape), Bounds { min: DVec3::ZERO, max })
}
