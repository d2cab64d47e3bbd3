//! The built-in humanoid: 1.79 m tall, facing +Z, with its left toward +X.

mod body;
mod clips;
mod stance;

use glam::DVec3;

use super::model::{Model, Node, Skin, SkinJoint};
use crate::anim::{
    skeleton::{Joint, Skeleton},
    transform::Transform,
};

/// Each joint's name, its parent's, and where it stands at rest. The sides' are for the left.
const TRUNK: [(&str, &str, [f64; 3]); 6] = [
    ("body", "", [0.0, 0.0, 0.0]),
    ("hips", "body", [0.0, 0.98, 0.0]),
    ("spine", "hips", [0.0, 1.10, 0.0]),
    ("chest", "spine", [0.0, 1.26, 0.0]),
    ("neck", "chest", [0.0, 1.50, -0.015]),
    ("head", "neck", [0.0, 1.60, 0.0]),
];
const SIDE: [(&str, &str, [f64; 3]); 9] = [
    ("shoulder", "chest", [0.03, 1.44, -0.01]),
    ("upper_arm", "shoulder", [0.18, 1.425, -0.01]),
    ("forearm", "upper_arm", [0.222, 1.14, -0.01]),
    ("hand", "forearm", [0.259, 0.89, -0.01]),
    ("fingers", "hand", [0.268, 0.80, -0.005]),
    ("thigh", "hips", [0.09, 0.93, 0.0]),
    ("shin", "thigh", [0.09, 0.51, 0.0]),
    ("foot", "shin", [0.09, 0.085, 0.0]),
    ("toe", "foot", [0.09, 0.03, 0.135]),
];
const SIDES: [(&str, f64); 2] = [("left_", 1.0), ("right_", -1.0)];

/// A side's own joint of that name, or else the trunk's.
fn joint(skeleton: &Skeleton, side: usize, name: &str) -> usize {
    skeleton
        .find(&format!("{}{name}", SIDES[side].0))
        .or(skeleton.find(name))
        .expect("the figure has that joint")
}

pub fn humanoid() -> Model {
    let mut skeleton = Skeleton::default();
    let trunk = TRUNK.map(|each| (0, "", each));
    for (side, prefix, (name, parent, at)) in trunk.into_iter().chain(
        [0, 1]
            .into_iter()
            .flat_map(|side| SIDE.map(|each| (side, SIDES[side].0, each))),
    ) {
        let parent = (!parent.is_empty()).then(|| joint(&skeleton, side, parent));
        let from = parent.map_or(DVec3::ZERO, |parent| skeleton.at_rest().position(parent));
        let at = DVec3::from(at) * DVec3::new(SIDES[side].1, 1.0, 1.0);
        skeleton.push(Joint {
            name: format!("{prefix}{name}"),
            parent,
            rest: Transform::at(at - from),
        });
    }
    let skin = Skin {
        joints: skeleton
            .at_rest()
            .matrices()
            .iter()
            .enumerate()
            .map(|(node, matrix)| SkinJoint {
                node,
                inverse_bind: matrix.inverse(),
            })
            .collect(),
    };
    let (materials, parts) = body::parts(&skeleton);
    let mut nodes: Vec<Node> = skeleton.joints.iter().map(|_| Node::default()).collect();
    nodes[0] = Node {
        parts,
        skin: Some(0),
        ..Node::default()
    };
    Model {
        clips: clips::all(&skeleton),
        skeleton,
        nodes,
        materials,
        skins: vec![skin],
        ..Model::default()
    }
}
