//! The figure's joints.

use glam::DVec3;

use crate::anim::{
    skeleton::{Joint, Skeleton},
    transform::Transform,
};

#[derive(Clone, Copy)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// Of X on this side.
    pub fn sign(self) -> f64 {
        match self {
            Self::Left => 1.0,
            Self::Right => -1.0,
        }
    }

    fn prefix(self) -> &'static str {
        match self {
            Self::Left => "left_",
            Self::Right => "right_",
        }
    }
}

struct RestJoint {
    name: &'static str,
    parent: Option<&'static str>,
    /// In the model's space.
    position: DVec3,
}

const fn joint(name: &'static str, parent: &'static str, position: [f64; 3]) -> RestJoint {
    RestJoint {
        name,
        parent: Some(parent),
        position: DVec3::from_array(position),
    }
}

/// From the middle to each leg.
pub const LEG_X: f64 = 0.09;

const TRUNK: [RestJoint; 6] = [
    RestJoint {
        name: "body",
        parent: None,
        position: DVec3::ZERO,
    },
    joint("hips", "body", [0.0, 0.98, 0.0]),
    joint("spine", "hips", [0.0, 1.10, 0.0]),
    joint("chest", "spine", [0.0, 1.26, 0.0]),
    joint("neck", "chest", [0.0, 1.50, -0.015]),
    joint("head", "neck", [0.0, 1.60, 0.0]),
];

/// The left ones. The right ones mirror them.
const LIMBS: [RestJoint; 9] = [
    joint("shoulder", "chest", [0.03, 1.44, -0.01]),
    joint("upper_arm", "shoulder", [0.18, 1.425, -0.01]),
    joint("forearm", "upper_arm", [0.222, 1.14, -0.01]),
    joint("hand", "forearm", [0.259, 0.89, -0.01]),
    joint("fingers", "hand", [0.268, 0.80, -0.005]),
    joint("thigh", "hips", [LEG_X, 0.93, 0.0]),
    joint("shin", "thigh", [LEG_X, 0.51, 0.0]),
    joint("foot", "shin", [LEG_X, 0.085, 0.0]),
    joint("toe", "foot", [LEG_X, 0.03, 0.135]),
];

pub fn build() -> Skeleton {
    let mut skeleton = Skeleton::default();
    for joint in &TRUNK {
        add_joint(&mut skeleton, joint, joint.name.into(), Side::Left);
    }
    for side in Side::BOTH {
        for joint in &LIMBS {
            add_joint(&mut skeleton, joint, format!("{}{}", side.prefix(), joint.name), side);
        }
    }
    skeleton
}

fn add_joint(skeleton: &mut Skeleton, joint: &RestJoint, name: String, side: Side) {
    let parent = joint.parent.map(|parent| find_joint(skeleton, side, parent));
    let parent_position = parent.map_or(DVec3::ZERO, |parent| skeleton.at_rest().position(parent));
    let position = joint.position * DVec3::new(side.sign(), 1.0, 1.0);
    let rest = Transform::at(position - parent_position);
    skeleton.push(Joint { name, parent, rest });
}

/// That side's own joint of that name, or else the trunk's.
pub fn find_joint(skeleton: &Skeleton, side: Side, name: &str) -> usize {
    match skeleton.find(&format!("{}{name}", side.prefix())) {
        Some(joint) => joint,
        None => trunk_joint(skeleton, name),
    }
}

pub fn trunk_joint(skeleton: &Skeleton, name: &str) -> usize {
    skeleton.find(name).expect("the figure has that joint")
}
