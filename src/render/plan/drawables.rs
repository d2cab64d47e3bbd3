//! A snapshot, made ready to draw in one view: its boxes placed, its materials bound and its terrain in tiles.

use std::sync::Arc;

use glam::DAffine3;
use rayon::prelude::*;

use crate::{
    base::profile,
    render::{
        gpu::uniforms::UniformBuffer,
        occlusion::{MIN_TRIANGLES_TO_CULL, Occluders, Occlusion},
        resources::{
            Resources,
            materials::BoundMaterial,
            terrain_lod::TerrainView,
            terrain_tiles::{DrawnTile, TerrainTiles},
            uv_footprints::UvFootprint,
        },
        view::{PlacedBox, View},
    },
    snapshot::{Instance, Snapshot, material::Material, sampling::Sample},
};

/// Fewer are not worth another thread.
pub const INSTANCES_PER_TASK: usize = 2048;

/// A drawable is a mesh instance or a terrain tile. They are numbered with the instances first.
pub struct Drawables<'a> {
    pub snapshot: &'a Snapshot,
    pub view: View,
    /// For each drawable.
    pub boxes: Vec<PlacedBox>,
    /// Whether shadow maps draw plain glass, as no rays find its shadows.
    pub has_glass_shadows: bool,
    /// Whether the view is a lake's reflection.
    pub is_in_lake: bool,
    /// What has hidden those that are within the frustum and not in view.
    pub occlusion: Option<Occlusion>,
    tiles: Vec<DrawnTile>,
    materials: Vec<BoundMaterial>,
}

impl<'a> Drawables<'a> {
    /// A `frozen` view chooses the tiles, and hides what it would cull.
    pub fn new(
        resources: &mut Resources,
        uniforms: &mut UniformBuffer,
        snapshot: &'a Snapshot,
        sample: &Sample,
        view: &View,
        frozen: Option<&View>,
    ) -> Self {
        let gpu = &resources.gpu;
        let terrains = snapshot.fields.iter().enumerate().map(|(index, field)| TerrainView {
            index,
            field,
            view: frozen.unwrap_or(view),
            sample,
            toward_sun: snapshot.suns.first().map(|sun| sun.direction),
            occlusion: None,
        });
        let terrains: Vec<TerrainView<'_>> = terrains.collect();
        let mut boxes = place_instances(snapshot, view);
        let mut occlusion = None;
        if frozen.is_none() {
            let cull = || cull_hidden(&mut resources.tiles, snapshot, &terrains, view, &mut boxes);
            occlusion = profile::stage("occlusion", cull);
        }

        let mut tiles = Vec::new();
        for terrain in terrains {
            let field = terrain.field;
            // Exaggeration scales the slopes in a tile's normal map.
            let material = Material {
                normal_scale: field.exaggeration as f32,
                ..field.material.clone()
            };
            let material = &resources
                .materials
                .bind(gpu, &[material], &[UvFootprint::FINEST], uniforms)[0];
            let terrain = TerrainView {
                occlusion: occlusion.as_ref(),
                ..terrain
            };
            tiles.extend(profile::stage("terrain lod", || {
                resources.tiles.choose(gpu, &terrain, material)
            }));
        }
        let footprints = resources.uv_footprints.in_view(snapshot, &boxes, view, sample);
        let bind = || {
            resources
                .materials
                .bind(gpu, &snapshot.materials, &footprints, uniforms)
        };
        let materials = profile::stage("textures", bind);
        boxes.extend(tiles.iter().map(|tile| tile.place(&snapshot.fields[tile.field], view)));
        let mut drawables = Self {
            snapshot,
            view: view.clone(),
            boxes,
            has_glass_shadows: true,
            is_in_lake: false,
            occlusion,
            tiles,
            materials,
        };
        if let Some(frozen) = frozen {
            for (index, placed) in drawables.place(snapshot, frozen).into_iter().enumerate() {
                drawables.boxes[index].in_view &= placed.in_view;
            }
        }
        drawables
    }

    /// In any snapshot of the frame.
    pub fn eye_from_mesh_in(&self, snapshot: &Snapshot, view: &View, drawable: usize) -> DAffine3 {
        match self.tile(drawable) {
            Some(tile) => tile.place(&snapshot.fields[tile.field], view).eye_from_mesh,
            None => view.eye_from_mesh(&snapshot.instances[drawable].world_from_mesh),
        }
    }

    fn place(&self, snapshot: &Snapshot, view: &View) -> Vec<PlacedBox> {
        let mut boxes = place_instances(snapshot, view);
        boxes.extend(
            self.tiles
                .iter()
                .map(|tile| tile.place(&snapshot.fields[tile.field], view)),
        );
        boxes
    }

    /// At its finest LOD.
    pub fn triangle_count(&self, drawable: usize) -> usize {
        match self.tile(drawable) {
            Some(tile) => tile.mesh.tile_with_skirts().len() / 3,
            None => self.snapshot.instances[drawable].mesh.triangle_count(),
        }
    }

    pub fn tile(&self, drawable: usize) -> Option<&DrawnTile> {
        self.tiles.get(drawable.checked_sub(self.snapshot.instances.len())?)
    }

    pub fn material(&self, drawable: usize) -> &BoundMaterial {
        match self.tile(drawable) {
            Some(tile) => &tile.material,
            None => &self.materials[self.snapshot.instances[drawable].material],
        }
    }

    pub fn label(&self, drawable: usize) -> &Arc<str> {
        match self.tile(drawable) {
            Some(tile) => &self.snapshot.fields[tile.field].label,
            None => &self.snapshot.instances[drawable].label,
        }
    }

    /// Those that pass `test`, in order. With no culling, every instance does; but a tile out of view has no maps to
    /// draw with.
    pub fn select(&self, culling: bool, test: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.boxes.len())
            .filter(|&drawable| test(drawable) || !culling && self.tile(drawable).is_none())
            .collect()
    }

    pub fn in_view(&self, culling: bool) -> Vec<usize> {
        let mut selected = self.select(culling, |drawable| self.boxes[drawable].in_view);
        // With no culling, those that the camera must not see have been selected too.
        let instances = &self.snapshot.instances;
        selected.retain(|&drawable| {
            instances
                .get(drawable)
                .is_none_or(|instance| shows_in(&self.view, instance))
        });
        selected
    }

    pub fn casts_shadow(&self, drawable: usize) -> bool {
        let Some(instance) = self.snapshot.instances.get(drawable) else {
            return true;
        };
        let material = &self.snapshot.materials[instance.material];
        let is_left_out = material.layers.liquid.is_some() || material.is_plain_glass() && !self.has_glass_shadows;
        instance.visibility.shadow && !is_left_out
    }

    pub fn is_simple_convex(&self, drawable: usize) -> bool {
        self.snapshot
            .instances
            .get(drawable)
            .is_some_and(|instance| instance.mesh.is_simple_convex)
    }

    /// The largest drawable that cannot shadow itself, which is usually the floor. A box that the camera is in can.
    pub fn floor(&self) -> Option<usize> {
        let could_be_floor = |&drawable: &usize| {
            let placed = &self.boxes[drawable];
            let features = self.material(drawable).features;
            self.is_simple_convex(drawable)
                && !placed.is_unculled_extra
                && !features.alpha_tested
                && !features.is_transmissive
                && !placed.contains(self.view.lens)
        };
        let candidates = (0..self.boxes.len()).filter(could_be_floor);
        candidates.max_by(|&a, &b| self.boxes[a].diagonal.total_cmp(&self.boxes[b].diagonal))
    }
}

pub fn place_instances(snapshot: &Snapshot, view: &View) -> Vec<PlacedBox> {
    let first_extra = snapshot.instances.len() - snapshot.unculled_extras;
    let place = |(index, instance): (usize, &Instance)| {
        let placed = view.place_box(&instance.world_from_mesh, instance.bounds());
        let is_unculled_extra = index >= first_extra;
        PlacedBox {
            in_view: placed.in_view && !is_unculled_extra && shows_in(view, instance),
            is_unculled_extra,
            ..placed
        }
    };
    let instances = snapshot.instances.par_iter().with_min_len(INSTANCES_PER_TASK);
    instances.enumerate().map(place).collect()
}

/// Takes the hidden instances out of view. Returns what hid them, if that was worth finding.
fn cull_hidden(
    tiles: &mut TerrainTiles,
    snapshot: &Snapshot,
    terrains: &[TerrainView<'_>],
    view: &View,
    boxes: &mut [PlacedBox],
) -> Option<Occlusion> {
    let in_view = snapshot
        .instances
        .iter()
        .zip(&*boxes)
        .filter(|(_, placed)| placed.in_view);
    let triangles: usize = in_view.map(|(instance, _)| instance.mesh.triangle_count()).sum();
    if terrains.is_empty() && triangles < MIN_TRIANGLES_TO_CULL {
        return None;
    }
    let mut occluders = Occluders::in_view(snapshot, boxes, view)?;
    for terrain in terrains {
        tiles.draw_occluders(terrain, &mut occluders);
    }
    let occlusion = occluders.finish()?;
    let cull = |placed: &mut PlacedBox| placed.in_view = placed.in_view && !occlusion.hides(placed);
    boxes.par_iter_mut().with_min_len(INSTANCES_PER_TASK).for_each(cull);
    Some(occlusion)
}

fn shows_in(view: &View, instance: &Instance) -> bool {
    instance.visibility.camera || view.is_reflected()
}
