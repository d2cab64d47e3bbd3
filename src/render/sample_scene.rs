//! One sample's instant, made ready to draw: placed in one view, with its materials bound and its terrain in tiles.

use std::sync::Arc;

use super::{
    device::Gpu,
    materials::{Bound, Materials},
    tiles::{Drawn, Tiles},
    uniforms::Uniforms,
    view::{Placed, View},
};
use crate::{
    base::profile,
    snapshot::{Snapshot, material::Material, sampling::Sample},
};

/// Its drawables are numbered with the instant's instances first, and the tiles after.
pub struct SampleScene<'a> {
    pub snapshot: &'a Snapshot,
    pub view: View,
    pub placed: Vec<Placed>,
    pub tiles: Vec<Drawn>,
    materials: Vec<Bound>,
}

impl<'a> SampleScene<'a> {
    /// A `frozen` view chooses the tiles, and hides what it would cull.
    pub fn new(
        gpu: &Gpu,
        (materials, tiles): (&mut Materials, &mut Tiles),
        uniforms: &mut Uniforms,
        (view, frozen): (View, Option<View>),
        snapshot: &'a Snapshot,
        sample: &Sample,
    ) -> Self {
        let mut drawn = Vec::new();
        for (index, field) in snapshot.fields.iter().enumerate() {
            let material = Material {
                normal_scale: field.exaggeration as f32,
                ..field.material.clone()
            };
            let (material, view) = (
                &materials.bind(gpu, &[material], uniforms)[0],
                frozen.as_ref().unwrap_or(&view),
            );
            drawn.extend(profile::stage("terrain tiles", || {
                tiles.choose(gpu, (index, field), material, view, sample)
            }));
        }
        let mut scene = Self {
            snapshot,
            placed: Vec::new(),
            tiles: drawn,
            materials: materials.bind(gpu, &snapshot.materials, uniforms),
            view,
        };
        scene.placed = scene.place(snapshot, &scene.view);
        for (index, placed) in frozen
            .iter()
            .flat_map(|frozen| scene.place(snapshot, frozen))
            .enumerate()
            .collect::<Vec<_>>()
        {
            scene.placed[index].in_view &= placed.in_view;
        }
        scene
    }

    /// The same drawables, at any instant of the frame.
    pub fn place(&self, snapshot: &Snapshot, view: &View) -> Vec<Placed> {
        let instances = snapshot.instances.iter().enumerate().map(|(index, instance)| {
            let (placed, is_spare) = (
                view.place_box(&instance.world_from_mesh, instance.bounds()),
                index + snapshot.spares >= snapshot.instances.len(),
            );
            Placed {
                in_view: placed.in_view && !is_spare,
                is_spare,
                ..placed
            }
        });
        instances
            .chain(
                self.tiles
                    .iter()
                    .map(|tile| tile.place(&snapshot.fields[tile.field], view)),
            )
            .collect()
    }

    pub fn tile(&self, drawable: usize) -> Option<&Drawn> {
        self.tiles.get(drawable.checked_sub(self.snapshot.instances.len())?)
    }

    pub fn material(&self, drawable: usize) -> &Bound {
        self.tile(drawable).map_or_else(
            || &self.materials[self.snapshot.instances[drawable].material],
            |tile| &tile.material,
        )
    }

    pub fn label(&self, drawable: usize) -> &Arc<str> {
        self.tile(drawable).map_or_else(
            || &self.snapshot.instances[drawable].label,
            |tile| &self.snapshot.fields[tile.field].label,
        )
    }

    /// Those that pass `test`, and with no culling every instance besides. A tile out of view has no maps to draw with.
    pub fn choose(&self, culling: bool, test: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.placed.len())
            .filter(|&drawable| test(drawable) || !culling && self.tile(drawable).is_none())
            .collect()
    }

    pub fn in_view(&self, culling: bool) -> Vec<usize> {
        self.choose(culling, |index| self.placed[index].in_view)
    }

    pub fn is_simple_convex(&self, drawable: usize) -> bool {
        self.snapshot
            .instances
            .get(drawable)
            .is_some_and(|instance| instance.mesh.is_simple_convex)
    }

    /// The largest drawable that cannot shadow itself, which is usually the floor. A box that the camera is in can.
    pub fn floor(&self) -> Option<usize> {
        let is_floor = |&each: &usize| {
            self.is_simple_convex(each)
                && !self.placed[each].is_spare
                && !self.material(each).traits.cuts_out
                && !self.material(each).traits.is_clear
                && !self.placed[each].holds(self.view.lens)
        };
        (0..self.placed.len())
            .filter(is_floor)
            .max_by(|&a, &b| self.placed[a].diagonal.total_cmp(&self.placed[b].diagonal))
    }
}
