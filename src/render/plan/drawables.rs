//! A snapshot, made ready to draw in one view: its boxes placed, its materials bound and its terrain in tiles.

use std::sync::Arc;

use crate::{
    base::profile,
    render::{
        gpu::uniforms::UniformBuffer,
        resources::{
            Resources,
            materials::BoundMaterial,
            terrain_tiles::{DrawnTile, TerrainView},
        },
        view::{PlacedBox, View},
    },
    snapshot::{Instance, Snapshot, material::Material, sampling::Sample},
};

/// A drawable is a mesh instance or a terrain tile. They are numbered with the instances first.
pub struct Drawables<'a> {
    pub snapshot: &'a Snapshot,
    pub view: View,
    /// For each drawable.
    pub boxes: Vec<PlacedBox>,
    /// Whether shadow maps draw plain glass, as no rays find its shadows.
    pub has_glass_shadows: bool,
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
        let mut tiles = Vec::new();
        for (index, field) in snapshot.fields.iter().enumerate() {
            // Exaggeration scales the slopes in a tile's normal map.
            let material = Material {
                normal_scale: field.exaggeration as f32,
                ..field.material.clone()
            };
            let material = &resources.materials.bind(gpu, &[material], uniforms)[0];
            let terrain = TerrainView {
                index,
                field,
                view: frozen.unwrap_or(view),
                sample,
                toward_sun: snapshot.suns.first().map(|sun| sun.direction),
            };
            tiles.extend(profile::stage("terrain lod", || {
                resources.tiles.choose(gpu, &terrain, material)
            }));
        }
        let materials = resources.materials.bind(gpu, &snapshot.materials, uniforms);
        let mut drawables = Self {
            snapshot,
            view: view.clone(),
            boxes: Vec::new(),
            has_glass_shadows: true,
            tiles,
            materials,
        };
        drawables.boxes = drawables.place(snapshot, view);
        if let Some(frozen) = frozen {
            for (index, placed) in drawables.place(snapshot, frozen).into_iter().enumerate() {
                drawables.boxes[index].in_view &= placed.in_view;
            }
        }
        drawables
    }

    /// The same drawables, in any snapshot of the frame.
    pub fn place(&self, snapshot: &Snapshot, view: &View) -> Vec<PlacedBox> {
        let first_extra = snapshot.instances.len() - snapshot.unculled_extras;
        let instances = snapshot.instances.iter().enumerate().map(|(index, instance)| {
            let placed = view.place_box(&instance.world_from_mesh, instance.bounds());
            let is_unculled_extra = index >= first_extra;
            PlacedBox {
                in_view: placed.in_view && !is_unculled_extra && shows_in(view, instance),
                is_unculled_extra,
                ..placed
            }
        });
        let tiles = self
            .tiles
            .iter()
            .map(|tile| tile.place(&snapshot.fields[tile.field], view));
        instances.chain(tiles).collect()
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

fn shows_in(view: &View, instance: &Instance) -> bool {
    instance.visibility.camera || view.is_reflected()
}
