//! The built-in humanoid: 1.79 m tall, facing +Z, with its left toward +X.

mod body;
mod clips;
mod gaits;
mod head;
mod keyframes;
mod leaps;
mod skeleton;
mod stance;
mod standing;

use super::model::{Model, Node, Skin, SkinJoint};

pub fn humanoid() -> Model {
    let skeleton = skeleton::build();
    let bind_pose = skeleton.at_rest().matrices();
    let joints = bind_pose.iter().enumerate().map(|(node, matrix)| SkinJoint {
        node,
        inverse_bind: matrix.inverse(),
    });
    let skin = Skin {
        joints: joints.collect(),
    };
    let materials = body::materials();
    let mut nodes: Vec<Node> = skeleton.joints.iter().map(|_| Node::default()).collect();
    nodes[0].parts = body::parts(&skeleton, &materials);
    nodes[0].skin = Some(0);
    Model {
        clips: clips::all(&skeleton),
        skeleton,
        nodes,
        materials,
        skins: vec![skin],
        ..Model::default()
    }
}
