//! A model as every format gives it: a tree of nodes with meshes, cameras, skins and clips.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock},
};

use glam::{DAffine3, DVec3, Mat4, Vec3};
use indexmap::IndexSet;

use super::{
    AssetReader, Result,
    dataset::{Dataset, Style, Summary},
};
use crate::{
    anim::{
        clip::Clip,
        skeleton::{Joint, Skeleton},
        transform::{Transform, rotation_of},
    },
    base::digest::Digest,
    geometry::{
        deform::Deform,
        mesh::{Mesh, Triangles},
        normals::resmoothed,
        point_cloud::CloudPose,
        tangents::with_tangents,
    },
    snapshot::{
        Cone, Instance, Lamp, Lens, Snapshot, Sun, Visibility,
        material::{Material, TextureSlot},
    },
};

pub const MAX_NODES: usize = 1 << 20;

/// By which Blender's glTF export turns its lights' watts into photometric units.
#[cfg(any(feature = "fbx", feature = "usd"))]
pub const LUMENS_PER_WATT: f32 = 683.0;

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
    pub variant_sets: Vec<VariantSet>,
    /// Whether any of its meshes asks to be subdivided.
    pub has_subdivision_surfaces: bool,
    /// Scientific data, until a style makes it into a node. Its summary and the ends of its colour map remain.
    pub dataset: Option<Dataset>,
    pub summary: Option<Summary>,
    pub color_range: Option<[f64; 2]>,
    /// What the file holds that will not show.
    pub warnings: IndexSet<String>,
}

/// One of a USD stage's choices.
#[derive(Debug)]
pub struct VariantSet {
    pub name: String,
    pub selected: String,
    pub choices: Vec<String>,
}

/// A mesh that needs no model around it.
#[derive(Clone)]
pub struct Piece {
    pub mesh: Arc<Mesh>,
    pub material: NamedMaterial,
    pub model_from_mesh: DAffine3,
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
    /// With its descendants, unless a clip shows it.
    pub is_hidden: bool,
}

/// The triangles of a node that share one material.
#[derive(Clone, Debug)]
pub struct Part {
    pub mesh: Arc<Mesh>,
    /// An index into the model's materials.
    pub material: usize,
}

#[derive(Clone, Debug, Default)]
pub struct MorphTarget {
    /// It is empty for one that only carries a sample on to the next.
    pub name: String,
    pub rest_weight: f32,
    /// For one of several shapes that share a name and a weight.
    pub in_between: Option<InBetween>,
}

/// A shape that shows fully at one weight, and gives way to its neighbours on either side.
#[derive(Clone, Debug)]
pub struct InBetween {
    /// The weights of all the shapes, and 0 for the mesh itself, in order.
    stops: Arc<[f32]>,
    own: f32,
}

impl MorphTarget {
    /// One for each of `stops`, which are the weights at which its shapes show.
    #[cfg(any(feature = "fbx", feature = "usd"))]
    pub fn with_shapes(name: &str, rest_weight: f32, stops: &[f32]) -> Vec<Self> {
        let mut sorted = [stops, &[0.0]].concat();
        sorted.sort_by(f32::total_cmp);
        sorted.dedup();
        let sorted: Arc<[f32]> = sorted.into();
        let target = |&own: &f32| Self {
            name: name.into(),
            rest_weight,
            in_between: (sorted.len() > 1 && stops != [1.0]).then(|| InBetween {
                stops: sorted.clone(),
                own,
            }),
        };
        stops.iter().map(target).collect()
    }

    /// How much of its shape shows at a weight.
    pub fn share_at(&self, weight: f32) -> f32 {
        let Some(InBetween { stops, own }) = &self.in_between else {
            return weight;
        };
        let above = stops.partition_point(|&stop| stop <= weight).clamp(1, stops.len() - 1);
        let [low, high] = [stops[above - 1], stops[above]];
        let along = (weight - low) / (high - low);
        f32::from(*own == low) * (1.0 - along) + f32::from(*own == high) * along
    }
}

impl Node {
    pub fn rest_weights(&self) -> Vec<f32> {
        self.morphs
            .iter()
            .map(|morph| morph.share_at(morph.rest_weight))
            .collect()
    }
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
    pub fn new(triangles: Triangles, material: usize, materials: &[NamedMaterial]) -> Self {
        Self::made_by(Mesh::new, triangles, material, materials)
    }

    pub fn made_by(
        make_mesh: fn(Triangles) -> Mesh,
        mut triangles: Triangles,
        material: usize,
        materials: &[NamedMaterial],
    ) -> Self {
        let maps = &materials[material].material.maps;
        let normal_map = maps.get(TextureSlot::Normal).or(maps.get(TextureSlot::CoatNormal));
        // A real tangent has the bitangent's sign, 1 or -1, in its last place.
        if let Some(map) = normal_map
            && triangles.vertices[0].tangent[3] == 0.0
        {
            triangles = with_tangents(&triangles, map.is_second);
        }
        Self {
            mesh: Arc::new(make_mesh(triangles)),
            material,
        }
    }
}

impl Light {
    /// An intensity that is neither negative nor too large to shade with.
    #[cfg(any(feature = "fbx", feature = "usd"))]
    pub fn sane(intensity: Vec3) -> Vec3 {
        intensity.map(|part| if part > 0.0 { part.min(1e15) } else { 0.0 })
    }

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

    pub fn meshes(&self) -> impl Iterator<Item = &Mesh> {
        self.nodes.iter().flat_map(|node| &node.parts).map(|part| &*part.mesh)
    }

    pub fn has_clouds(&self) -> bool {
        self.meshes().any(|mesh| mesh.cloud.is_some())
    }

    /// For each node, whether it or an ancestor is hidden.
    pub fn hidden_at_rest(&self) -> Vec<bool> {
        let mut is_hidden: Vec<bool> = self.nodes.iter().map(|node| node.is_hidden).collect();
        self.skeleton.spread_down(&mut is_hidden);
        is_hidden
    }

    /// All that shows, with `pose` for each node's matrix.
    pub fn instances(&self, pose: &[DAffine3]) -> Vec<Instance> {
        let is_hidden = self.hidden_at_rest();
        let shown = self.nodes.iter().enumerate().filter(|(index, _)| !is_hidden[*index]);
        shown
            .flat_map(|(index, node)| instances_of(self, index, pose, node.rest_weights()))
            .collect()
    }

    pub(super) fn apply_style(&mut self, style: &Style, reader: &AssetReader) -> Result<()> {
        let Some(dataset) = self.dataset.take() else {
            return self.style_meshes(style);
        };
        self.summary = Some(dataset.summary());
        let data = dataset.styled(style, reader)?;
        self.color_range = data.color_range();
        let mut node = Node::default();
        for piece in data.pieces(style, Mesh::new) {
            node.copies = vec![piece.model_from_mesh];
            node.parts.push(Part {
                mesh: piece.mesh,
                material: self.materials.len(),
            });
            self.materials.push(piece.material);
        }
        if node.parts.is_empty() {
            return Err("it has no points, lines or faces to draw".into());
        }
        let joint = Joint {
            name: "data".into(),
            parent: None,
            rest: Transform::IDENTITY,
        };
        self.add_node(joint, node).map(drop)
    }

    fn style_meshes(&mut self, style: &Style) -> Result<()> {
        if style.color_by.is_some() || style.radius_by.is_some() || style.line_radius.is_some() || style.id.is_some() {
            return Err("only PLY, STL, VTK, NumPy and CSV files have fields, and lines that take a radius".into());
        }
        let Some(degrees) = style.smooth else { return Ok(()) };
        let mut smoothed: HashMap<(Digest, usize), Part> = HashMap::new();
        let parts = self.nodes.iter_mut().flat_map(|node| &mut node.parts);
        for part in parts.filter(|part| part.mesh.cloud.is_none()) {
            let smooth = || {
                Part::new(
                    resmoothed(&part.mesh.triangles, degrees),
                    part.material,
                    &self.materials,
                )
            };
            *part = smoothed
                .entry((part.mesh.digest, part.material))
                .or_insert_with(smooth)
                .clone();
        }
        Ok(())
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
        let model_from_mesh = if is_invertible {
            with_even_scale(first)
        } else {
            DAffine3::IDENTITY
        };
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
    let motion = morph_weights.first().copied().unwrap_or_default();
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
                deform: match &part.mesh.cloud {
                    Some(cloud) => Some(Arc::new(
                        CloudPose {
                            motion,
                            radius: cloud.natural_radius,
                        }
                        .deform(),
                    )),
                    None => mesh_pose.deform.clone().filter(|_| !part.mesh.triangles.is_rigid()),
                },
                moves: false,
                visibility: Visibility::default(),
            }
        })
}

/// Seen from an unevenly scaled space, a joint's rotation is a shear, which dual quaternions cannot blend.
fn with_even_scale(matrix: DAffine3) -> DAffine3 {
    let transform = Transform::of(&matrix);
    let lengths = transform.scale.abs();
    if lengths.max_element() < lengths.min_element() * 1.0001 {
        return matrix;
    }
    let scale = transform.scale.signum() * libm::cbrt(lengths.element_product());
    Transform { scale, ..transform }.matrix()
}
