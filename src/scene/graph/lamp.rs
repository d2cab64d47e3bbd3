//! A point or spot light's table, and where it stands and aims.

use glam::{DAffine3, DVec3};

use super::target::Target;
use crate::{
    anim::{
        clock::Now,
        transform::{looking_along, rotation_from_degrees, rotation_of},
    },
    base::diagnostic::Diagnostics,
    load::names::{Anchor, Names},
    scene::eval::Evaluator,
    snapshot,
    timeline::tables::{LightKind, LightTable},
};

pub const MOST_LAMPS: usize = 256;
const DEFAULT_CANDELA: f64 = 10.0;

pub struct Lamp {
    table: LightTable,
    target: Option<Target>,
}

/// Reports each key that belongs to another kind of light.
pub fn check_keys(table: &LightTable, problems: &mut Diagnostics) {
    let of_suns = ["azimuth", "elevation", "from_sky", "diameter"];
    let (of_lamps, of_spots) = (
        ["position", "parent", "above", "radius"],
        ["rotation", "look_at", "cone"],
    );
    let (foreign, kind) = match table.kind {
        LightKind::Sun => ([&of_lamps[..], &of_spots].concat(), "a sun"),
        LightKind::Point => ([&of_suns[..], &of_spots].concat(), "a point light"),
        LightKind::Spot => (of_suns.to_vec(), "a spot light"),
    };
    for (key, span) in foreign.into_iter().filter_map(|key| Some((key, table.place.key(key)?))) {
        problems.error(span, format!("`{key}` means nothing for {kind}"));
    }
    if table.cone.keys().iter().any(|key| key.value.x > key.value.y) {
        problems.error(
            table.place.near("cone"),
            "a cone is [inner, outer], and the inner angle cannot be the wider",
        );
    }
}

impl Lamp {
    pub fn new(table: LightTable, names: &Names, problems: &mut Diagnostics) -> Option<Self> {
        let target = match &table.look_at {
            Some(keys) => Some(Target::new(keys, names, problems)?),
            None => None,
        };
        Some(Self { table, target })
    }

    pub fn follows(&self) -> impl Iterator<Item = Anchor> {
        self.target.iter().flat_map(Target::anchors)
    }

    pub fn shows(&self, now: Now) -> bool {
        self.table.visible.is_on(now)
    }

    pub fn moves(&self) -> bool {
        let LightTable {
            position,
            rotation,
            visible,
            look_at,
            ..
        } = &self.table;
        position.varies() || rotation.varies() || visible.varies() || look_at.as_ref().is_some_and(|keys| keys.varies())
    }

    /// `world_from_lamp`, which has no scale.
    pub fn place(&self, entity: usize, world_from_parent: &DAffine3, stage: &mut Evaluator<'_>) -> DAffine3 {
        let position = stage.locate(entity, world_from_parent, self.table.position.at(stage.now));
        let rotation = match &self.target {
            Some(target) => looking_along(target.at(stage) - position),
            None => rotation_of(world_from_parent) * rotation_from_degrees(self.table.rotation.at(stage.now)),
        };
        DAffine3::from_rotation_translation(rotation, position)
    }

    pub fn at(&self, world_from_lamp: &DAffine3, now: Now) -> snapshot::Lamp {
        let table = &self.table;
        let candela = table.intensity.as_ref().map_or(DEFAULT_CANDELA, |keys| keys.at(now));
        snapshot::Lamp {
            position: world_from_lamp.translation,
            rotation: rotation_of(world_from_lamp),
            intensity: (table.color.as_ref().map_or(DVec3::ONE, |color| color.at(now).0) * candela).as_vec3(),
            radius: table.radius.at(now),
            cone: (table.kind == LightKind::Spot).then(|| table.cone.at(now).as_vec2().to_array().map(f32::to_radians)),
            range: f32::INFINITY,
        }
    }
}
