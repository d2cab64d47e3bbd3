//! Where a point or spot light stands and aims, and what it emits.

use glam::{DAffine3, DVec3};

use super::Evaluator;
use crate::{
    anim::{
        clock::Now,
        transform::{looking_along, rotation_from_degrees, rotation_of},
    },
    scene::graph::lamp::Lamp,
    sim::Placed,
    snapshot::{self, Cone, Snapshot},
    timeline::tables::LightKind,
};

const DEFAULT_CANDELA: f64 = 10.0;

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
        let candela = table.intensity.as_ref().map_or(DEFAULT_CANDELA, |keys| keys.at(now));
        let is_spot = table.kind == LightKind::Spot;
        let [inner, outer] = table.cone.at(now).as_vec2().to_array().map(f32::to_radians);
        snapshot.lamps.push(snapshot::Lamp {
            position: placed.world_from_entity.translation,
            rotation: rotation_of(&placed.world_from_entity),
            intensity: (color * candela).as_vec3(),
            radius: table.radius.at(now),
            cone: is_spot.then_some(Cone { inner, outer }),
            range: f32::INFINITY,
        });
    }
}
