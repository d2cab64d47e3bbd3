//! A mirror's table, and what it adds to an instant.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3};

use crate::{
    anim::{clock::Now, transform::rotation_from_degrees},
    geometry::{mesh::Mesh, primitives::Shape},
    load::assets::Assets,
    sim::pane::pane_at,
    snapshot::{Instance, Snapshot, material::Material},
    timeline::tables::MirrorTable,
};

/// The albedo of its back, which also stands in for it in bounce light and past the deepest reflection.
const BACKING: f32 = 0.5;

pub struct Mirror {
    table: MirrorTable,
    label: Arc<str>,
    backing: Arc<Mesh>,
}

impl Mirror {
    pub fn new(name: &str, table: MirrorTable, assets: &mut Assets) -> Self {
        Self {
            table,
            label: name.into(),
            backing: assets.shape(Shape::Plane, None),
        }
    }

    pub fn parent_from_mirror(&self, now: Now) -> DAffine3 {
        DAffine3::from_rotation_translation(
            rotation_from_degrees(self.table.rotation.at(now)),
            self.table.position.at(now),
        )
    }

    pub fn shows(&self, now: Now) -> bool {
        self.table.visible.is_on(now)
    }

    pub fn moves(&self) -> bool {
        let MirrorTable {
            position,
            rotation,
            size,
            visible,
            ..
        } = &self.table;
        position.varies() || rotation.varies() || size.varies() || visible.varies()
    }

    pub fn draw(&self, world_from_mirror: &DAffine3, moves: bool, now: Now, snapshot: &mut Snapshot) {
        let pane = pane_at(world_from_mirror, self.table.size.at(now), self.table.tint.at(now).0);
        let (scale, upright) = (
            DVec3::new(pane.size.x, 1.0, pane.size.y),
            DQuat::from_rotation_x(90f64.to_radians()),
        );
        snapshot.instances.push(Instance {
            label: self.label.clone(),
            mesh: self.backing.clone(),
            material: snapshot.materials.len(),
            world_from_mesh: DAffine3::from_scale_rotation_translation(scale, pane.rotation * upright, pane.position),
            deform: None,
            moves,
        });
        snapshot.materials.push(Material {
            color: (pane.tint * BACKING).extend(1.0),
            specular: 0.0,
            ..Material::default()
        });
        snapshot.panes.push(pane);
    }
}
