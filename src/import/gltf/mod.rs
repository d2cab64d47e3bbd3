//! glTF 2.0, as `.gltf` or `.glb`.
//!
//! It reads the `gltf` crate's plain JSON types, because that crate's own accessors panic on a damaged file.

mod accessor;
mod animation;
mod compression;
mod document;
mod light;
mod material;
mod mesh;

use std::{
    collections::{HashMap, hash_map::Entry},
    path::Path,
    sync::Arc,
};

use document::{Document, index_in, valid};
use glam::{DAffine3, DMat4, DVec3, Mat4, Vec3, Vec4};
use gltf::json;
use serde_json::Value;

use super::{
    AssetReader, Result,
    model::{MAX_NODES, Model, Node, Part, Skin, SkinJoint},
};
use crate::{
    anim::{
        clip::unit_rotation,
        skeleton::{Joint, Skeleton},
        transform::Transform,
    },
    snapshot::{Lens, Projection},
};

const INSTANCING: &str = "EXT_mesh_gpu_instancing";
const VARIANTS: &str = "KHR_materials_variants";

/// The last two hold only credits.
const EXTENSIONS: &[&str] = &[
    light::EXTENSION,
    compression::DRACO,
    compression::MESHOPT[0],
    compression::MESHOPT[1],
    INSTANCING,
    VARIANTS,
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "EXT_texture_webp",
    "KHR_xmp",
    "KHR_xmp_json_ld",
];

pub const FORMAT: super::ModelFormat = super::ModelFormat {
    extensions: &["glb", "gltf"],
    is_motion_capture: false,
    load,
};

fn load(path: &Path, variant: Option<&str>, reads: &AssetReader) -> Result<Model> {
    let document = Document::open(path, reads, EXTENSIONS)?;
    let root = &document.root;
    let mut model = Model {
        skeleton: read_skeleton(&document)?,
        ..Model::default()
    };
    for name in root
        .extensions_used
        .iter()
        .filter(|name| !EXTENSIONS.contains(&name.as_str()))
    {
        model.warn(format!("the extension {name} is ignored"));
    }
    let variants = document.json["extensions"][VARIANTS]["variants"]
        .as_array()
        .into_iter()
        .flatten();
    model.variants = variants
        .map(|variant| variant["name"].as_str().unwrap_or_default().into())
        .collect();
    let variant = model.variants.iter().position(|name| Some(name.as_str()) == variant);
    let uv_sets = material::read_all(&document, &mut model)?;
    model.skins = root
        .skins
        .iter()
        .map(|skin| read_skin(&document, skin))
        .collect::<Result<_>>()?;
    let shown = nodes_in_scene(&document, &model.skeleton)?;

    let mut meshes: HashMap<usize, Vec<Part>> = HashMap::new();
    for (index, source) in root.nodes.iter().enumerate() {
        let name = model.skeleton.joints[index].name.clone();
        let in_mesh = |cause: String| format!("in the mesh of `{name}`, {cause}");
        let mut node = Node {
            skin: source.skin.map(|skin| skin.value()),
            ..Node::default()
        };
        if let Some(mesh) = source.mesh.filter(|_| shown[index]) {
            if let Entry::Vacant(entry) = meshes.entry(mesh.value()) {
                entry.insert(mesh::read(&document, mesh, variant, &uv_sets, &mut model).map_err(in_mesh)?);
            }
            node.parts.clone_from(&meshes[&mesh.value()]);
            node.morphs = mesh::morphs(&document, mesh, source)?;
            let attributes = &document.json["nodes"][index]["extensions"][INSTANCING]["attributes"];
            node.copies = read_copies(&document, attributes).map_err(in_mesh)?;
        }
        if let Some(skin) = source.skin {
            let joints = document.get(skin)?.joints.len();
            if node.parts.iter().any(|part| part.mesh.joint_count() > joints) {
                return Err(format!(
                    "the mesh of `{name}` uses more joints than the {joints} of its skin"
                ));
            }
        }
        node.lens = source
            .camera
            .map(|camera| read_lens(document.get(camera)?))
            .transpose()?;
        node.light = light::read(root, source)?.filter(|_| shown[index]);
        model.nodes.push(node);
    }
    let clips = root
        .animations
        .iter()
        .enumerate()
        .map(|(index, clip)| animation::read(&document, clip, index));
    model.clips = clips.map(|clip| clip.map(Arc::new)).collect::<Result<_>>()?;
    Ok(model)
}

fn read_copies(document: &Document, attributes: &Value) -> Result<Vec<DAffine3>> {
    let vectors = |name: &str| index_in(&attributes[name]).map_or(Ok(Vec::new()), |index| document.floats::<3>(index));
    let (positions, scales) = (vectors("TRANSLATION")?, vectors("SCALE")?);
    let rotations = index_in(&attributes["ROTATION"]).map_or(Ok(Vec::new()), |index| document.floats::<4>(index))?;
    let copy = |index: usize| Transform {
        position: positions
            .get(index)
            .map_or(DVec3::ZERO, |xyz| Vec3::from(*xyz).as_dvec3()),
        rotation: unit_rotation(
            rotations
                .get(index)
                .map_or(Vec4::W, |xyzw| Vec4::from(*xyzw))
                .as_dvec4(),
        ),
        scale: scales.get(index).map_or(DVec3::ONE, |xyz| Vec3::from(*xyz).as_dvec3()),
    };
    match positions.len().max(scales.len()).max(rotations.len()) {
        count if count > MAX_NODES => Err(format!("there are more than the limit of {MAX_NODES} instances")),
        count => document
            .reads
            .reserve(count, size_of::<DAffine3>())
            .map(|()| (0..count).map(|index| copy(index).matrix()).collect()),
    }
}

fn name_or(name: &Option<String>, kind: &str, index: usize) -> String {
    name.clone()
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| format!("{kind}_{index}"))
}

fn read_skeleton(document: &Document) -> Result<Skeleton> {
    let nodes = &document.root.nodes;
    let children = |node: usize| nodes[node].children.iter().flatten();
    let mut parents = vec![None; nodes.len()];
    for node in 0..nodes.len() {
        for &child in children(node) {
            document.get(child)?;
            if parents[child.value()].replace(node).is_some() {
                return Err(format!("node {child} has two parents"));
            }
        }
    }
    let mut order: Vec<usize> = (0..nodes.len()).filter(|&node| parents[node].is_none()).collect();
    let mut next = 0;
    while let Some(&node) = order.get(next) {
        order.extend(children(node).map(|child| child.value()));
        next += 1;
    }
    if order.len() < nodes.len() {
        return Err("its nodes make a cycle".into());
    }
    let joint = |(index, node): (usize, &json::Node)| {
        let name = name_or(&node.name, "node", index);
        let rest = read_transform(node).ok_or_else(|| format!("the transform of `{name}` is not finite"))?;
        Ok(Joint {
            name,
            parent: parents[index],
            rest,
        })
    };
    Ok(Skeleton {
        joints: nodes.iter().enumerate().map(joint).collect::<Result<_>>()?,
        order,
    })
}

/// Whether each node is in the default scene. A file with no scene shows them all.
fn nodes_in_scene(document: &Document, skeleton: &Skeleton) -> Result<Vec<bool>> {
    let scene = document
        .root
        .scene
        .map(|scene| document.get(scene))
        .transpose()?
        .or(document.root.scenes.first());
    let mut shown = vec![scene.is_none(); skeleton.joints.len()];
    for &node in scene.iter().flat_map(|scene| &scene.nodes) {
        document.get(node)?;
        shown[node.value()] = true;
    }
    skeleton.spread_down(&mut shown);
    Ok(shown)
}

fn read_transform(node: &json::Node) -> Option<Transform> {
    let vector = |value: Option<[f32; 3]>, default: DVec3| value.map_or(default, |value| Vec3::from(value).as_dvec3());
    let transform = match node
        .matrix
        .map(|matrix| DAffine3::from_mat4(Mat4::from_cols_array(&matrix).as_dmat4()))
    {
        Some(matrix) => Transform::of(&matrix),
        None => Transform {
            position: vector(node.translation, DVec3::ZERO),
            rotation: unit_rotation(Vec4::from(node.rotation.unwrap_or_default().0).as_dvec4()),
            scale: vector(node.scale, DVec3::ONE),
        },
    };
    transform.matrix().is_finite().then_some(transform)
}

fn read_skin(document: &Document, skin: &json::Skin) -> Result<Skin> {
    let matrices = skin
        .inverse_bind_matrices
        .map(|accessor| document.floats::<16>(accessor))
        .transpose()?;
    let joint = |(index, &node): (usize, &json::Index<json::Node>)| {
        document.get(node)?;
        let matrix = match &matrices {
            Some(all) => {
                Mat4::from_cols_array(all.get(index).ok_or("a skin has more joints than bind matrices")?).as_dmat4()
            }
            None => DMat4::IDENTITY,
        };
        Ok(SkinJoint {
            node: node.value(),
            inverse_bind: DAffine3::from_mat4(matrix),
        })
    };
    skin.joints
        .iter()
        .enumerate()
        .map(joint)
        .collect::<Result<_>>()
        .map(|joints| Skin { joints })
}

fn read_lens(camera: &json::Camera) -> Result<Lens> {
    match (
        valid(&camera.type_, "camera type")?,
        &camera.perspective,
        &camera.orthographic,
    ) {
        (json::camera::Type::Perspective, Some(lens), _) if lens.yfov > 0.0 && lens.yfov < 3.13 && lens.znear > 0.0 => {
            Ok(Lens {
                projection: Projection::Perspective {
                    fov: f64::from(lens.yfov).to_degrees(),
                },
                near: lens.znear.into(),
            })
        }
        (json::camera::Type::Orthographic, _, Some(lens)) if lens.ymag.is_normal() && lens.zfar > lens.znear => {
            let projection = Projection::Orthographic {
                height: 2.0 * f64::from(lens.ymag.abs()),
                far: lens.zfar.into(),
            };
            Ok(Lens {
                projection,
                near: lens.znear.into(),
            })
        }
        _ => Err("a camera's lens is missing or impossible".into()),
    }
}
