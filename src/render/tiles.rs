//! Chooses the terrain tiles that one sample draws, and keeps those that were lately in use.
//!
//! A tile splits until its texels and its error are about a pixel. Each sample draws that line in a different place,
//! so the frame fades from one level to the next and nothing pops.

use std::{collections::HashMap, hash::Hash, sync::Arc};

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::{
    device::Gpu,
    materials::{Bound, Traits},
    meshes::GpuMesh,
    tile_textures::{PaletteBlock, TilePainter},
    view::{Placed, View},
};
use crate::{
    base::digest::Digest,
    geometry::bounds::Bounds,
    snapshot::{HeightField, Palette, material::TextureSlot, sampling::Sample},
    terrain::tile::{Shape, TEXELS, Tile},
};

/// The most that a texel may span, and that the mesh may stray, in pixels. Most samples ask for less, and the
/// error is a bound that few points come near.
const TEXEL_PIXELS: f64 = 2.7;
const ERROR_PIXELS: f64 = 1.2;

/// A finished frame's triangles keep to this share of that error, as a bump under a pixel high casts a longer shadow.
const FINISHED_ERROR: f64 = 0.8;

/// Tiles out of view only cast shadows, and may stray this many times as far.
const UNSEEN_SLACK: f64 = 6.0;

/// No texel is finer than this many metres, and no sample has more tiles than this.
const FINEST_TEXEL: f64 = 0.003;
const MOST_TILES: usize = 6000;

/// Painted between waits, which bounds the memory of their inputs.
const PAINTED_AT_ONCE: usize = 64;

pub struct Drawn {
    /// Which of the instant's height fields it belongs to.
    pub field: usize,
    pub mesh: Arc<GpuMesh>,
    pub material: Bound,
    tile: Tile,
    /// Its lowest and highest, in metres before exaggeration.
    range: [f32; 2],
}

impl Drawn {
    pub fn place(&self, field: &HeightField, view: &View) -> Placed {
        place(field, self.tile, self.range, view)
    }
}

/// Forgets what a frame did not use, once it holds more than `spare` such entries.
struct Recent<K, V> {
    entries: HashMap<K, (V, u64)>,
    frame: u64,
    spare: usize,
}

impl<K: Copy + Eq + Hash, V: Clone> Recent<K, V> {
    fn new(spare: usize) -> Self {
        Self {
            entries: HashMap::new(),
            frame: 0,
            spare,
        }
    }

    /// `make` is given the keys that are not there yet.
    fn get_all(&mut self, keys: &[K], make: impl FnOnce(&[K]) -> Vec<V>) -> Vec<V> {
        let missing: Vec<K> = keys
            .iter()
            .copied()
            .filter(|key| !self.entries.contains_key(key))
            .collect();
        if !missing.is_empty() {
            self.entries.extend(
                missing
                    .iter()
                    .copied()
                    .zip(make(&missing).into_iter().map(|value| (value, 0))),
            );
        }
        let touch = |key: &K| {
            self.entries.get_mut(key).map(|entry| {
                entry.1 = self.frame;
                entry.0.clone()
            })
        };
        keys.iter().filter_map(touch).collect()
    }

    fn end_frame(&mut self) {
        if self.entries.values().filter(|(_, used)| *used != self.frame).count() > self.spare {
            self.entries.retain(|_, (_, used)| *used == self.frame);
        }
        self.frame += 1;
    }
}

pub struct Tiles {
    maps_layout: wgpu::BindGroupLayout,
    /// Made when first needed, as most films have no terrain.
    painter: Option<TilePainter>,
    shapes: Recent<(Digest, Tile), Option<Arc<Shape>>>,
    /// Also by tolerance, in half octaves.
    meshes: Recent<(Digest, Tile, i32), Arc<GpuMesh>>,
    /// Also by palette.
    maps: Recent<(Digest, Tile, [u32; 12]), wgpu::BindGroup>,
}

struct Leaf {
    tile: Tile,
    shape: Arc<Shape>,
    tolerance: i32,
    needs_maps: bool,
}

impl Tiles {
    pub fn new(maps_layout: &wgpu::BindGroupLayout) -> Self {
        Self {
            maps_layout: maps_layout.clone(),
            painter: None,
            shapes: Recent::new(1000),
            meshes: Recent::new(1000),
            maps: Recent::new(200),
        }
    }

    pub fn end_frame(&mut self) {
        self.shapes.end_frame();
        self.meshes.end_frame();
        self.maps.end_frame();
    }

    /// `material` is the field's own, which each tile gives its maps.
    pub fn choose(
        &mut self,
        gpu: &Gpu,
        (index, field): (usize, &HeightField),
        material: &Bound,
        view: &View,
        sample: &Sample,
    ) -> Vec<Drawn> {
        let (land, leaves) = (&field.land, self.leaves(field, view, sample));
        let shapes: HashMap<Tile, &Shape> = leaves.iter().map(|leaf| (leaf.tile, &*leaf.shape)).collect();
        let triangulate = |&(_, tile, tolerance): &(Digest, Tile, i32)| {
            let (shape, tolerance) = (shapes[&tile], (tolerance as f32 / 2.0).exp2());
            let skirt = 4.0 * (tolerance + shape.error) + (tile.texel() * land.spacing.max_element()) as f32 / 4.0;
            let mesh = shape.triangulate(
                tolerance,
                skirt.min((shape.highest - shape.lowest).max(tolerance) * 4.0),
            );
            Arc::new(GpuMesh::of_tile(gpu, &mesh))
        };
        let keys: Vec<_> = leaves
            .iter()
            .map(|leaf| (land.digest, leaf.tile, leaf.tolerance))
            .collect();
        let meshes = self
            .meshes
            .get_all(&keys, |missing| missing.par_iter().map(triangulate).collect());

        let painter = self
            .painter
            .get_or_insert_with(|| TilePainter::new(gpu, &self.maps_layout));
        let palette = bytemuck::cast(PaletteBlock::new(field));
        let keys: Vec<_> = leaves
            .iter()
            .filter(|leaf| leaf.needs_maps)
            .map(|leaf| (land.digest, leaf.tile, palette))
            .collect();
        let paint = |some: &[(Digest, Tile, [u32; 12])]| {
            let groups = painter.paint(gpu, field, &some.iter().map(|(_, tile, _)| *tile).collect::<Vec<_>>());
            if some.len() == PAINTED_AT_ONCE {
                // A failure stays recorded, and ends the frame at its next wait.
                let _ = gpu.wait(None);
            }
            groups
        };
        let mut maps = self
            .maps
            .get_all(&keys, |missing| {
                missing.chunks(PAINTED_AT_ONCE).flat_map(paint).collect()
            })
            .into_iter();

        let is_colored = !matches!(field.palette, Palette::Plain) || land.drape.is_some() || land.detail.strength > 0.0;
        let draw = |(
            Leaf {
                tile,
                shape,
                needs_maps,
                ..
            },
            mesh,
        ): (&Leaf, Arc<GpuMesh>)| {
            let traits = Traits {
                maps: u16::from(is_colored || shape.has_holes) << TextureSlot::Color as u16
                    | 1 << TextureSlot::Normal as u16,

                cuts_out: shape.has_holes,
                double_sided: true,
                ..Traits::default()
            };
            let maps = needs_maps
                .then(|| maps.next())
                .flatten()
                .unwrap_or_else(|| material.maps.clone());
            Drawn {
                field: index,
                mesh,
                material: Bound {
                    traits,
                    maps,
                    ..*material
                },
                tile: *tile,
                range: [shape.lowest, shape.highest],
            }
        };
        leaves.iter().zip(meshes).map(draw).collect()
    }

    fn leaves(&mut self, field: &HeightField, view: &View, sample: &Sample) -> Vec<Leaf> {
        let land = &field.land;
        let strictness = ((sample.choice[2] - 1.0) / 2.0).exp2();
        let finest_known = land.drape.as_ref().map_or(1.0, |drape| drape.pixel().min(1.0));
        let (mut leaves, mut open) = (Vec::new(), Tile::roots(land));
        while !open.is_empty() {
            let may_split = leaves.len() + 4 * open.len() <= MOST_TILES;
            let keys: Vec<_> = open.drain(..).map(|tile| (land.digest, tile)).collect();
            let shapes = self.shapes.get_all(&keys, |missing| {
                missing
                    .par_iter()
                    .map(|(_, tile)| Shape::new(land, *tile).map(Arc::new))
                    .collect()
            });
            for ((_, tile), shape) in keys
                .into_iter()
                .zip(shapes)
                .filter_map(|(key, shape)| Some((key, shape?)))
            {
                let placed = place(field, tile, [shape.lowest, shape.highest], view);
                let in_eye = placed.bounds.transformed(&placed.eye_from_mesh);
                let nearest = DVec3::ZERO.clamp(in_eye.min, in_eye.max);
                // At the picture's edge, a pixel spans less than its distance would say.
                let depth = if placed.in_view {
                    placed.depths[0].max(nearest.length() * 0.6)
                } else {
                    nearest.length() * UNSEEN_SLACK
                };
                let pixel = view.pixel_at(depth.max(view.near)) * strictness;
                let allowed = pixel * ERROR_PIXELS / field.exaggeration.max(1e-3);

                // Ground seen at a grazing angle packs many texels into each pixel's height, and can do with fewer.
                let texel = tile.texel() * land.spacing.max_element();
                let facing =
                    nearest.y.abs() / nearest.length().max(1e-9) + in_eye.size().y / (texel * f64::from(TEXELS));
                let is_blurry = texel
                    * if view.is_parallel() {
                        1.0
                    } else {
                        (2.0 * facing).sqrt().clamp(0.35, 1.0)
                    }
                    > pixel * TEXEL_PIXELS;
                let has_more = tile.texel() > finest_known * 1.01 || land.detail.strength > 0.0 || shape.has_holes;
                if may_split
                    && texel > FINEST_TEXEL
                    && (f64::from(shape.error) > allowed || placed.in_view && is_blurry && has_more)
                {
                    open.extend(tile.children());
                } else {
                    let allowed = allowed
                        * if sample.is_only_sample || !placed.in_view {
                            1.0
                        } else {
                            FINISHED_ERROR
                        };
                    let tolerance = (2.0 * allowed.max(1e-6).log2()).round() as i32;
                    leaves.push(Leaf {
                        tile,
                        needs_maps: placed.in_view || shape.has_holes,
                        shape,
                        tolerance,
                    });
                }
            }
        }
        leaves
    }
}

fn place(field: &HeightField, tile: Tile, [lowest, highest]: [f32; 2], view: &View) -> Placed {
    let (land, floor) = (&field.land, f64::from(field.land.heights.lowest));
    let (corner, side) = (
        (tile.corner() - land.middle()) * land.spacing,
        tile.side() * land.spacing,
    );
    let origin = field.position
        + DVec3::new(
            corner.x,
            floor + (f64::from(lowest) - floor) * field.exaggeration,
            corner.y,
        );
    let world_from_tile =
        DAffine3::from_translation(origin) * DAffine3::from_scale(DVec3::new(side.x, field.exaggeration, side.y));
    view.place_box(
        &world_from_tile,
        Bounds {
            min: DVec3::ZERO,
            max: DVec3::new(1.0, (highest - lowest).into(), 1.0),
        },
    )
}
