//! The later keys of an object's `parent`.

use std::sync::OnceLock;

use glam::DAffine3;

use crate::{
    anim::keys::{Keys, Repeat},
    base::diagnostic::Diagnostics,
    load::names::{Anchor, Names},
    timeline::Text,
};

/// Each is found from the one before, which bounds the stack.
const MAX_HAND_OVERS: usize = 100;

pub struct HandOver {
    pub scene_time: f64,
    /// `None` for the world.
    pub parent: Option<Anchor>,
    /// From the space that the object's keys are in to this parent's, once it has been found.
    pub parent_from_keys: OnceLock<DAffine3>,
}

/// The one that it starts with, and belongs to in the hierarchy.
pub fn first_parent(keys: &Keys<Text>) -> Option<Text> {
    Some(keys.keys()[0].value.clone()).filter(|name| keys.keys().len() == 1 || !name.value.is_empty())
}

pub fn resolve(keys: &Keys<Text>, names: &Names, problems: &mut Diagnostics) -> Vec<HandOver> {
    let (first, later) = keys.keys().split_first().expect("there is at least one");
    if keys.repeat() != Repeat::Hold {
        problems.error(&first.value.span, "the keys of `parent` cannot repeat");
    }
    if let Some(excess) = later.get(MAX_HAND_OVERS) {
        problems.error(
            &excess.value.span,
            format!("the limit is {MAX_HAND_OVERS} changes of parent"),
        );
    }
    let mut hand_overs = Vec::new();
    for key in later {
        hand_overs.push(HandOver {
            scene_time: key.time,
            parent: Some(&key.value)
                .filter(|name| !name.value.is_empty())
                .and_then(|name| names.resolve(name, problems)),
            parent_from_keys: OnceLock::new(),
        });
    }
    hand_overs
}
