//! A model as every format gives it: a tree of nodes with meshes, cameras, skins and clips.

use std::sync::Arc;

use glam::DAffine3;

use crate::{
    anim::{
        clip::{Clip, Mix},
        transform::Transform,
    },
    geometry::mesh::Mesh,
    scene::{instant::Lens, material::Material},
};

#[derive(Debug)]
pub struct Model {
    pub nodes: Vec<Node>,
    /// Every node, each after its parent.
    pub order: Vec<usize>,
    pub materials: Vec<Material>,
    pub skins: Vec<Skin>,
    pub clips: Vec<Clip>,
    /// What the file holds that will not show.
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub struct Node {
    pub name: String,
    pub parent: Option<usize>,
    pub rest: Transform,
    pub parts: Vec<Part>,
    pub skin: Option<usize>,
    pub lens: Option<Lens>,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub mesh: Arc<Mesh>,
    pub material: usize,
}

/// Each joint's node, and its `joint_from_mesh` in the pose that the mesh was bound in.
#[derive(Debug)]
pub struct Skin(pub Vec<(usize, DAffine3)>);

impl Model {
    /// `model_from_node` for every node.
    pub fn pose(&self, mix: &Mix<'_>) -> Vec<DAffine3> {
        let mut matrices = vec![DAffine3::IDENTITY; self.nodes.len()];
        for &index in &self.order {
            let node = &self.nodes[index];
            let local = mix.pose(index, node.rest).matrix();
            matrices[index] = node.parent.map_or(local, |parent| matrices[parent] * local);
        }
        matrices
    }

    /// `model_from_node` for one node, which costs only its ancestors.
    pub fn pose_of(&self, node: usize, mix: &Mix<'_>) -> DAffine3 {
        let lineage = std::iter::successors(Some(node), |&index| self.nodes[index].parent);
        lineage.fold(DAffine3::IDENTITY, |below, index| mix.pose(index, self.nodes[index].rest).matrix() * below)
    }
}
