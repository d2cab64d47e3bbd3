//! Where a point, spot or area light stands and aims, and what it emits.

use glam::{DAffine3, DVec3, Vec3};

use super::Evaluator;
use crate::{
    anim::{
        clock::Now,
        transform::{looking_along, rotation_from_degrees, rotation_of},
    },
    scene::graph::lamp::{Lamp, Panel},
    sim::Placed,
    snapshot::{self, Cone, Instance, Snapshot, Visibility, material::Material},
    timeline::tables::LightKind,
};

/// Candela, or nits.
const DEFAULT_INTENSITY: f64 = 10.0;

impl Lamp {
    /// `world_from_lamp`, which has no scale.
    pub(super) fn world_transform(
        &self,
        entity: usize,
        world_from_parent: &DAffine3,
        evaluator: &mut Evaluator<'_>,
    ) -> DAffine3 {
        let now = evaluator.now;
        let position = evaluator.world_position(entity, world_from_parent, self.table.position.at(now));
        let rotation = match &self.look_at {
            Some(target) => looking_along(evaluator.target_position(target) - position),
            None => rotation_of(world_from_parent) * rotation_from_degrees(self.table.rotation.at(now)),
        };
        DAffine3::from_rotation_translation(rotation, position)
    }

    pub(super) fn draw(&self, placed: &Placed, now: Now, snapshot: &mut Snapshot) {
        let table = &self.table;
        let color = table.color.as_ref().map_or(DVec3::ONE, |color| color.at(now).0);
        let intensity = table.intensity.as_ref().map_or(DEFAULT_INTENSITY, |keys| keys.at(now));
        let intensity = (color * intensity).as_vec3();
        if let Some(panel) = &self.panel {
            return self.draw_panel(panel, intensity, placed, now, snapshot);
        }
        let has_cone = table.kind == LightKind::Spot && (self.profile.is_none() || table.place.key("cone").is_some());
        let [inner, outer] = table.cone.at(now).as_vec2().to_array().map(f32::to_radians);
        snapshot.lamps.push(snapshot::Lamp {
            position: placed.world_from_entity.translation,
            rotation: rotation_of(&placed.world_from_entity),
            intensity,
            radius: table.radius.at(now),
            cone: has_cone.then_some(Cone { inner, outer }),
            range: f32::INFINITY,
            profile: self.profile.clone(),
        });
    }

    /// It is a mesh that glows, as far as the renderer knows.
    fn draw_panel(&self, panel: &Panel, nits: Vec3, placed: &Placed, now: Now, snapshot: &mut Snapshot) {
        let size = panel.size.at(now);
        snapshot.instances.push(Instance {
            label: panel.label.clone(),
            mesh: panel.mesh.clone(),
            material: snapshot.materials.len(),
            world_from_mesh: placed.world_from_entity * DAffine3::from_scale(DVec3::new(size.x, size.z, 1.0)),
            deform: None,
            // Among the still meshes, a change to it would have their whole hierarchy built again.
            moves: true,
            visibility: Visibility {
                camera: placed.visibility.camera && self.table.camera_visible.is_on(now),
                shadow: false,
            },
        });
        snapshot.materials.push(Material {
            emission: nits,
            unlit: true,
            double_sided: false,
            ..Material::plain([0.0; 3], 1.0, 0.0)
        });
    }
}
