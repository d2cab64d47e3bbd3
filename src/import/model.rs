//! A model as every format gives it: a tree of nodes with meshes, cameras, skins and clips.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

use crate::{
    anim::{
        clip::{Clip, Cue, Mix},
        transform::{Transform, rotation_of},
    },
    geometry::mesh::Mesh,
    scene::{
        instant::{Instant, Lamp, Lens, Sun},
        material::Material,
    },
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
    pub light: Option<Light>,
}

/// It shines down its node's -Z.
#[derive(Clone, Copy, Debug)]
pub struct Light {
    /// Lux for a sun, and candela for a lamp.
    pub intensity: Vec3,
    pub is_sun: bool,
    /// As a lamp's.
    pub cone: Option<[f32; 2]>,
    pub range: f32,
}

impl Light {
    pub fn shine(&self, world_from_node: &DAffine3, strength: f32, instant: &mut Instant) {
        let Self { cone, range, .. } = *self;
        let (position, rotation, intensity) =
            (world_from_node.translation, rotation_of(world_from_node), self.intensity * strength);
        if !self.is_sun {
            instant.lamps.push(Lamp { position, rotation, intensity, radius: Lamp::USUAL_RADIUS, cone, range });
        } else if intensity != Vec3::ZERO {
            instant.suns.push(Sun {
                direction: rotation * DVec3::Z,
                illuminance: intensity,
                radius: Sun::USUAL_RADIUS,
            });
        }
    }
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

    /// For each node, whether playing these clips ever moves it.
    pub fn animated_by(&self, cues: &[Cue]) -> Vec<bool> {
        let mut animated = vec![false; self.nodes.len()];
        let changes_clips = cues.len() > 1 || cues.iter().any(|cue| cue.blend > 0.0);
        for clip in cues.iter().map(|cue| &self.clips[cue.clip]) {
            clip.moved_nodes()
                .chain(clip.posed_nodes().filter(|_| changes_clips))
                .for_each(|node| animated[node] = true);
        }
        for &node in &self.order {
            animated[node] |= self.nodes[node].parent.is_some_and(|parent| animated[parent]);
        }
        animated
    }

    /// `model_from_node` for one node, which costs only its ancestors.
    pub fn pose_of(&self, node: usize, mix: &Mix<'_>) -> DAffine3 {
        let lineage = std::iter::successors(Some(node), |&index| self.nodes[index].parent);
        lineage.fold(DAffine3::IDENTITY, |below, index| mix.pose(index, self.nodes[index].rest).matrix() * below)
    }
}
