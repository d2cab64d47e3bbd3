//! A model as every format gives it: a tree of nodes with meshes, cameras, skins and clips.

use std::sync::{Arc, LazyLock};

use glam::{DAffine3, DVec3, Mat4, Vec3};
use indexmap::IndexSet;

use super::Result;
use crate::{
    anim::{
        clip::Clip,
        skeleton::{Joint, Skeleton},
        transform::rotation_of,
    },
    geometry::{
        deform::Deform,
        mesh::{Mesh, Triangles},
        tangents::with_tangents,
    },
    snapshot::{
        Cone, Instance, Lamp, Lens, Snapshot, Sun, Visibility,
        material::{Material, TextureSlot},
    },
};

pub const MAX_NODES: usize = 1 << 20;

#[derive(Debug, Default)]
pub struct Model {
    pub skeleton: Skeleton,
    /// What each of the skeleton's joints carries.
    pub nodes: Vec<Node>,
    pub materials: Vec<NamedMaterial>,
    pub skins: Vec<Skin>,
    pub clips: Vec<Arc<Clip>>,
    /// The names of its alternative sets of materials.
    pub variants: Vec<String>,
    /// What the file holds that will not show.
    pub warnings: IndexSet<String>,
}

#[derive(Clone, Debug)]
pub struct NamedMaterial {
    pub name: String,
    pub material: Material,
}

#[derive(Debug, Default)]
pub struct Node {
    pub parts: Vec<Part>,
    /// An index into the model's skins.
    pub skin: Option<usize>,
    pub morphs: Vec<MorphTarget>,
    /// Each place, in the node's own space, where its parts are drawn. With none, they are drawn once.
    pub copies: Vec<DAffine3>,
    pub lens: Option<Lens>,
    pub light: Option<Light>,
}

/// The triangles of a node that share one material.
#[derive(Clone, Debug)]
pub struct Part {
    pub mesh: Arc<Mesh>,
    /// An index into the model's materials.
    pub material: usize,
}

#[derive(Debug)]
pub struct MorphTarget {
    pub name: String,
    pub rest_weight: f32,
}

#[derive(Debug)]
pub struct Skin {
    /// In the order that the vertices' influences number them.
    pub joints: Vec<SkinJoint>,
}

#[derive(Debug)]
pub struct SkinJoint {
    pub node: usize,
    /// The joint's space from the mesh's, in the bind pose.
    pub inverse_bind: DAffine3,
}

/// It shines down its node's -Z.
#[derive(Clone, Copy, Debug)]
pub struct Light {
    /// Lux for a sun, and candela for a lamp.
    pub intensity: Vec3,
    pub is_sun: bool,
    pub cone: Option<Cone>,
    pub range: f32,
}

impl NamedMaterial {
    pub fn new(name: impl Into<String>, material: Material) -> Self {
        let name = name.into();
        Self { name, material }
    }
}

impl Part {
    /// Makes the tangents that a normal map needs, unless the file gave them.
    pub fn new(mut triangles: Triangles, material: usize, materials: &[NamedMaterial]) -> Self {
        let maps = &materials[material].material.maps;
        let normal_map = maps.get(TextureSlot::Normal).or(maps.get(TextureSlot::CoatNormal));
        // A real tangent has the bitangent's sign, 1 or -1, in its last place.
        if let Some(map) = normal_map
            && triangles.vertices[0].tangent[3] == 0.0
        {
            triangles = with_tangents(&triangles, map.is_second);
        }
        Self {
            mesh: Arc::new(Mesh::new(triangles)),
            material,
        }
    }
}

impl Light {
    pub fn add_to(&self, world_from_node: &DAffine3, strength: f32, snapshot: &mut Snapshot) {
        let rotation = rotation_of(world_from_node);
        let intensity = self.intensity * strength;
        if !self.is_sun {
            snapshot.lamps.push(Lamp {
                position: world_from_node.translation,
                rotation,
                intensity,
                radius: Lamp::USUAL_RADIUS,
                cone: self.cone,
                range: self.range,
                profile: None,
            });
        } else if intensity != Vec3::ZERO {
            snapshot
                .suns
                .push(Sun::new(rotation * DVec3::Z, intensity, Sun::USUAL_RADIUS));
        }
    }
}

impl Model {
    /// Returns its index. Its parent must have been added before.
    pub fn add_node(&mut self, joint: Joint, node: Node) -> Result<usize> {
        if self.nodes.len() >= MAX_NODES {
            return Err(format!("it has more than the limit of {MAX_NODES} nodes"));
        }
        self.nodes.push(node);
        Ok(self.skeleton.push(joint))
    }

    /// Returns its index.
    pub fn add_material(&mut self, name: impl Into<String>, material: Material) -> usize {
        self.materials.push(NamedMaterial::new(name, material));
        self.materials.len() - 1
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.insert(warning.into());
    }

    pub fn cameras(&self) -> impl Iterator<Item = &str> {
        self.skeleton
            .names()
            .zip(&self.nodes)
            .filter(|(_, node)| node.lens.is_some())
            .map(|(name, _)| name)
    }

    pub fn has_meshes(&self) -> bool {
        self.nodes.iter().any(|node| !node.parts.is_empty())
    }

    /// For each node, whether it is a joint of some skin.
    pub fn bones(&self) -> Vec<bool> {
        let mut is_bone = vec![false; self.nodes.len()];
        for joint in self.skins.iter().flat_map(|skin| &skin.joints) {
            is_bone[joint.node] = true;
        }
        is_bone
    }
}

/// Where a node's meshes lie in one pose, and how they bend.
struct MeshPose {
    model_from_mesh: DAffine3,
    deform: Option<Arc<Deform>>,
}

impl MeshPose {
    fn unskinned(model_from_node: DAffine3, morph_weights: Vec<f32>) -> Self {
        let has_morphs = !morph_weights.is_empty();
        Self {
            model_from_mesh: model_from_node,
            deform: has_morphs.then(|| Arc::new(Deform::new(Vec::new(), morph_weights))),
        }
    }

    /// A skinned mesh follows its joints, and not its node. It is held relative to the first joint, so that single
    /// precision suffices however far the figure has walked, and its space keeps the scale of its vertices.
    fn skinned(skin: &Skin, pose: &[DAffine3], morph_weights: &[f32]) -> Option<Self> {
        let skinning_matrices: Vec<DAffine3> = skin
            .joints
            .iter()
            .map(|joint| pose[joint.node] * joint.inverse_bind)
            .collect();
        let first = *skinning_matrices.first()?;
        let is_invertible = first.inverse().is_finite();
        let model_from_mesh = if is_invertible { first } else { DAffine3::IDENTITY };
        let mesh_from_model = model_from_mesh.inverse();
        let joints: Vec<Mat4> = skinning_matrices
            .iter()
            .map(|matrix| (mesh_from_model * *matrix).as_affine3a().into())
            .collect();
        Some(Self {
            model_from_mesh,
            deform: Some(Arc::new(Deform::new(joints, morph_weights.to_vec()))),
        })
    }
}

/// One node's parts, in the model's space and with the model's material indices.
pub fn instances_of<'a>(
    model: &'a Model,
    index: usize,
    pose: &[DAffine3],
    morph_weights: Vec<f32>,
) -> impl Iterator<Item = Instance> + 'a {
    static NO_LABEL: LazyLock<Arc<str>> = LazyLock::new(|| "".into());
    let node = &model.nodes[index];
    let skin = node.skin.filter(|_| !node.parts.is_empty());
    let skinned = skin.and_then(|skin| MeshPose::skinned(&model.skins[skin], pose, &morph_weights));
    let unskinned = MeshPose::unskinned(pose[index], morph_weights);
    let copies: &[DAffine3] = if node.copies.is_empty() {
        &[DAffine3::IDENTITY]
    } else {
        &node.copies
    };
    copies
        .iter()
        .flat_map(|copy| node.parts.iter().map(move |part| (copy, part)))
        .map(move |(copy, part)| {
            let mesh_pose = match &skinned {
                Some(skinned) if part.mesh.joint_count() > 0 => skinned,
                _ => &unskinned,
            };
            Instance {
                label: NO_LABEL.clone(),
                mesh: part.mesh.clone(),
                material: part.material,
                world_from_mesh: mesh_pose.model_from_mesh * *copy,
                deform: mesh_pose.deform.clone().filter(|_| !part.mesh.triangles.is_rigid()),
                moves: false,
                visibility: Visibility::default(),
            }
        })
}
