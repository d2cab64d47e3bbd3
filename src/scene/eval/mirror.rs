//! A mirror's local transform, and the pane and the backing that it draws.

use glam::{DAffine3, DQuat, DVec3};

use crate::{
    anim::{clock::Now, transform::rotation_from_degrees},
    scene::graph::mirror::Mirror,
    sim::{Placed, pane::pane_at},
    snapshot::{Instance, Snapshot, Visibility, material::Material},
};

/// The backing also stands in for the mirror in bounce light, and past the deepest reflection.
const BACKING_ALBEDO: f32 = 0.5;

impl Mirror {
    pub(super) fn parent_from_mirror(&self, now: Now) -> DAffine3 {
        let rotation = rotation_from_degrees(self.table.rotation.at(now));
        DAffine3::from_rotation_translation(rotation, self.table.position.at(now))
    }

    pub(super) fn draw(&self, placed: &Placed, now: Now, snapshot: &mut Snapshot) {
        let table = &self.table;
        let pane = pane_at(&placed.world_from_entity, table.size.at(now), table.tint.at(now).0);
        // The plane mesh faces +Y, and a pane faces +Z.
        let rotation = pane.rotation * DQuat::from_rotation_x(90f64.to_radians());
        let scale = DVec3::new(pane.size.x, 1.0, pane.size.y);
        snapshot.instances.push(Instance {
            label: self.label.clone(),
            mesh: self.backing.clone(),
            material: snapshot.materials.len(),
            world_from_mesh: DAffine3::from_scale_rotation_translation(scale, rotation, pane.position),
            deform: None,
            moves: placed.moves,
            visibility: Visibility::default(),
        });
        snapshot.materials.push(Material {
            color: (pane.tint * BACKING_ALBEDO).extend(1.0),
            specular: 0.0,
            ..Material::default()
        });
        snapshot.panes.push(pane);
    }
}
