//! What a constraint aims at. Each keyframe is a point in the world or the name of an entity.

use glam::DVec3;

use crate::{
    anim::keys::Keys,
    base::diagnostic::Diagnostics,
    load::names::{Anchor, Names},
    timeline::values::NameOr,
};

pub struct Target {
    pub keys: Keys<NameOr<DVec3, Anchor>>,
}

impl Target {
    pub fn new(keys: &Keys<NameOr<DVec3>>, names: &Names, problems: &mut Diagnostics) -> Option<Self> {
        let keys = resolve_names(keys, names, problems)?;
        Some(Self { keys })
    }

    pub fn anchors(&self) -> impl Iterator<Item = Anchor> {
        self.keys.keys().iter().filter_map(|key| match key.value {
            NameOr::Name(anchor) => Some(anchor),
            NameOr::Value(_) => None,
        })
    }
}

pub fn resolve_names<T: Copy>(
    keys: &Keys<NameOr<T>>,
    names: &Names,
    problems: &mut Diagnostics,
) -> Option<Keys<NameOr<T, Anchor>>> {
    keys.try_map(|value| match value {
        NameOr::Name(name) => names.resolve(name, problems).map(NameOr::Name),
        NameOr::Value(value) => Some(NameOr::Value(*value)),
    })
}
