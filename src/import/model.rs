//! A model as every format gives it: a tree of nodes with meshes, cameras, skins and clips.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Mat4, Vec3};

use super::Result;
use crate::{
    anim::{clip::Clip, skeleton::Skeleton, transform::rotation_of},
    geometry::{
        deform::Deform,
        mesh::{Mesh, Triangles},
        tangents::with_tangents,
    },
    snapshot::{
        Instance, Lamp, Lens, Snapshot, Sun,
        material::{Material, TextureSlot},
    },
};

pub const MOST_NODES: usize = 1 << 20;

#[derive(Debug, Default)]
pub struct Model {
    pub skeleton: Skeleton,
    /// What each of the skeleton's joints carries.
    pub nodes: Vec<Node>,
    pub materials: Vec<(String, Material)>,
    pub skins: Vec<Skin>,
    pub clips: Vec<Arc<Clip>>,
    /// The names of its other sets of materials.
    pub variants: Vec<String>,
    /// What the file holds that will not show.
    pub warnings: indexmap::IndexSet<String>,
}

#[derive(Debug, Default)]
pub struct Node {
    pub parts: Vec<Part>,
    pub skin: Option<usize>,
    /// Each morph target's name, and its weight at rest.
    pub morphs: Vec<(String, f32)>,
    /// Where it draws its parts, within itself. With none, it draws them once.
    pub copies: Vec<DAffine3>,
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
    pub fn shine(&self, world_from_node: &DAffine3, strength: f32, snapshot: &mut Snapshot) {
        let Self { cone, range, .. } = *self;
        let (position, rotation, intensity) = (
            world_from_node.translation,
            rotation_of(world_from_node),
            self.intensity * strength,
        );
        if !self.is_sun {
            snapshot.lamps.push(Lamp {
                position,
                rotation,
                intensity,
                radius: Lamp::USUAL_RADIUS,
                cone,
                range,
            });
        } else if intensity != Vec3::ZERO {
            snapshot.suns.push(Sun {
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

impl Part {
    /// Makes the tangents that a normal map needs, unless the file gave them.
    pub fn new(triangles: Triangles, material: usize, materials: &[(String, Material)]) -> Self {
        let maps = &materials[material].1.maps;
        let triangles = match maps.get(TextureSlot::Normal).or(maps.get(TextureSlot::CoatNormal)) {
            Some(map) if triangles.vertices[0].tangent[3] == 0.0 => with_tangents(&triangles, map.is_second),
            _ => triangles,
        };
        Self {
            mesh: Arc::new(Mesh::new(triangles)),
            material,
        }
    }
}

impl Model {
    /// Returns its number. The parent was added before.
    pub fn add_node(&mut self, joint: crate::anim::skeleton::Joint, node: Node) -> Result<usize> {
        if self.nodes.len() >= MOST_NODES {
            return Err(format!("it has more than the limit of {MOST_NODES} nodes"));
        }
        self.nodes.push(node);
        Ok(self.skeleton.push(joint))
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

    /// For each node, whether a skin hangs on it.
    pub fn bones(&self) -> Vec<bool> {
        let mut bones = vec![false; self.nodes.len()];
        self.skins
            .iter()
            .flat_map(|skin| &skin.0)
            .for_each(|(joint, _)| bones[*joint] = true);
        bones
    }
}

/// One node's parts, in the model's space and with its materials.
pub fn instances_of<'a>(
    model: &'a Model,
    index: usize,
    pose: &[DAffine3],
    weights: Vec<f32>,
) -> impl Iterator<Item = Instance> + 'a {
    static UNNAMED: std::sync::LazyLock<Arc<str>> = std::sync::LazyLock::new(|| "".into());
    let (node, model_from_node) = (&model.nodes[index], pose[index]);
    // A skinned mesh follows its joints alone. It is held relative to the first, so that single precision
    // suffices however far the figure has walked, and its space has the scale that its vertices were made in.
    let skinned = node.skin.filter(|_| !node.parts.is_empty()).and_then(|skin| {
        let model_from_mesh: Vec<DAffine3> = model.skins[skin]
            .0
            .iter()
            .map(|(joint, bind)| pose[*joint] * *bind)
            .collect();
        let first = *model_from_mesh.first()?;
        let base = if first.inverse().is_finite() {
            first
        } else {
            DAffine3::IDENTITY
        };
        let mesh_from_model = base.inverse();
        let joints: Vec<Mat4> = model_from_mesh
            .iter()
            .map(|joint| (mesh_from_model * *joint).as_affine3a().into())
            .collect();
        Some((base, Some(Arc::new(Deform::new(joints, weights.clone())))))
    });
    let rigid = (
        model_from_node,
        (!weights.is_empty()).then(|| Arc::new(Deform::new(Vec::new(), weights))),
    );
    let copies = node
        .copies
        .iter()
        .chain(node.copies.is_empty().then_some(&DAffine3::IDENTITY));
    copies
        .flat_map(|copy| node.parts.iter().map(move |part| (copy, part)))
        .map(move |(copy, part)| {
            let (base, deform) = skinned
                .as_ref()
                .filter(|_| part.mesh.joint_count() > 0)
                .unwrap_or(&rigid);
            Instance {
                label: UNNAMED.clone(),
                mesh: part.mesh.clone(),
                material: part.material,
                world_from_mesh: *base * *copy,
                deform: deform.clone().filter(|_| !part.mesh.triangles.is_rigid()),
                moves: false,
            }
        })
}
