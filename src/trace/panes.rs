//! Mirrors, panes and shards as meshes, for rays to hit.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec2, DVec3};

use super::part::Prop;
use crate::{
    geometry::{
        fracture::Cell,
        mesh::{Mesh, Triangles},
    },
    snapshot::{Pane, material::Material},
};

/// Metres. A mirror stands this far in front of its own back.
const MIRROR_OFFSET: f64 = 5e-4;

/// The edges of a loose shard scatter the rest of the light that meets it.
const SHARD_TRANSMITTANCE: f32 = 0.75;

/// All that still lies in a pane's plane, or else all that has left it.
pub fn prop(pane: &Pane, is_loose: bool) -> Option<Prop> {
    let mut triangles = Triangles::default();
    if let Some(broken) = pane.broken() {
        let shards = broken.fracture.cells.iter().zip(&broken.shards);
        for (cell, shard) in shards.filter(|(_, shard)| (shard.loose > 0.5) == is_loose) {
            add_polygon(
                &mut triangles,
                &cell.outline,
                shard.position - pane.position,
                shard.rotation,
            );
        }
    } else if !is_loose {
        let position = pane.rotation * DVec3::Z * MIRROR_OFFSET * f64::from(pane.glass.is_none());
        add_polygon(&mut triangles, &Cell::whole(pane.size).outline, position, pane.rotation);
    }
    let is_glass = pane.glass.is_some();
    let color = pane.tint * if is_loose { SHARD_TRANSMITTANCE } else { 1.0 };
    let mut material = Material::plain(color.into(), 0.0, f32::from(!is_glass));
    material.layers.transmission = is_glass.into();
    (!triangles.indices.is_empty()).then(|| Prop {
        mesh: Arc::new(Mesh::transient(triangles)),
        material,
        world_from_mesh: DAffine3::from_translation(pane.position),
    })
}

fn add_polygon(triangles: &mut Triangles, outline: &[DVec2], position: DVec3, rotation: DQuat) {
    let place = |corner: &DVec2| (position + rotation * corner.extend(0.0)).as_vec3();
    triangles.push_polygon(outline.iter().map(place), (rotation * DVec3::Z).as_vec3());
}
