//! A point or spot light's table, with the names in it resolved.

use super::target::Target;
use crate::{
    anim::keys::Keys,
    base::diagnostic::Diagnostics,
    load::names::{Anchor, Names},
    timeline::tables::{LightKind, LightTable},
};

const SUN_KEYS: &[&str] = &["azimuth", "elevation", "from_sky", "diameter"];
const LAMP_KEYS: &[&str] = &["position", "parent", "above", "radius"];
const SPOT_KEYS: &[&str] = &["rotation", "look_at", "cone"];

pub struct Lamp {
    pub table: LightTable,
    pub look_at: Option<Target>,
}

impl Lamp {
    pub fn new(table: LightTable, names: &Names, problems: &mut Diagnostics) -> Option<Self> {
        let look_at = match &table.look_at {
            Some(keys) => Some(Target::new(keys, names, problems)?),
            None => None,
        };
        Some(Self { table, look_at })
    }

    /// What must be placed first, besides its parent.
    pub fn dependencies(&self) -> impl Iterator<Item = Anchor> {
        self.look_at.iter().flat_map(Target::anchors)
    }

    pub fn moves(&self) -> bool {
        let table = &self.table;
        table.position.varies()
            || table.rotation.varies()
            || table.visible.varies()
            || table.look_at.as_ref().is_some_and(Keys::varies)
    }
}

/// Checks the table of any light, a sun's too.
pub fn check_keys(table: &LightTable, problems: &mut Diagnostics) {
    let mut reject = |keys: &[&str], kind: &str| {
        for key in keys {
            if let Some(span) = table.place.key(key) {
                problems.error(span, format!("`{key}` means nothing for {kind}"));
            }
        }
    };
    match table.kind {
        LightKind::Sun => reject(&[LAMP_KEYS, SPOT_KEYS].concat(), "a sun"),
        LightKind::Point => reject(&[SUN_KEYS, SPOT_KEYS].concat(), "a point light"),
        LightKind::Spot => reject(SUN_KEYS, "a spot light"),
    }
    if table.cone.keys().iter().any(|key| key.value.x > key.value.y) {
        let message = "a cone is [inner, outer], and the inner angle cannot be the wider";
        problems.error(table.place.near("cone"), message);
    }
}
