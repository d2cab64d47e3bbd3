//! A place that is keyed as points in the world, as names of things, or as both.

use glam::DVec3;

use crate::{
    anim::keys::Keys,
    base::diagnostic::Diagnostics,
    load::names::{Anchor, Names},
    scene::eval::Evaluator,
    timeline::values::NameOr,
};

pub struct Target(Keys<NameOr<DVec3, Anchor>>);

impl Target {
    pub fn new(keys: &Keys<NameOr<DVec3>>, names: &Names, problems: &mut Diagnostics) -> Option<Self> {
        resolve(keys, names, problems).map(Self)
    }

    pub fn anchors(&self) -> impl Iterator<Item = Anchor> {
        self.0.keys().iter().filter_map(|key| match key.value {
            NameOr::Name(anchor) => Some(anchor),
            NameOr::Value(_) => None,
        })
    }

    pub fn at(&self, stage: &mut Evaluator<'_>) -> DVec3 {
        self.0.blend(stage.now, |target| match *target {
            NameOr::Name(anchor) => stage.world_from(anchor).translation,
            NameOr::Value(point) => point,
        })
    }
}

pub fn resolve<T: Copy>(
    keys: &Keys<NameOr<T>>,
    names: &Names,
    problems: &mut Diagnostics,
) -> Option<Keys<NameOr<T, Anchor>>> {
    keys.try_map(|value| match value {
        NameOr::Name(name) => names.resolve(name, problems).map(NameOr::Name),
        NameOr::Value(value) => Some(NameOr::Value(*value)),
    })
}
