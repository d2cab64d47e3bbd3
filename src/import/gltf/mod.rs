//! glTF 2.0, as `.gltf` or `.glb`.
//!
//! It reads the `gltf` crate's plain JSON types, because that crate's own accessors panic on a damaged file.

mod accessor;
mod animation;
mod document;
mod light;
mod material;
mod mesh;

use std::{collections::HashMap, path::Path};

use document::{Document, valid};
use glam::{DAffine3, DMat4, DVec3, Mat4, Vec3, Vec4};
use gltf::json;

use super::{
    Reads, Result,
    model::{Model, Node, Part, Skin},
};
use crate::{
    anim::{clip::unit_rotation, transform::Transform},
    scene::instant::{Lens, Projection},
};

const EXTENSIONS: [&str; 4] =
    [light::EXTENSION, "KHR_materials_emissive_strength", "KHR_materials_unlit", "KHR_mesh_quantization"];

pub fn load(path: &Path, reads: &Reads) -> Result<Model> {
    let document = Document::open(path, reads, &EXTENSIONS)?;
    let root = &document.root;
    let ignored = root.extensions_used.iter().filter(|name| !EXTENSIONS.contains(&name.as_str()));
    let mut warnings: Vec<String> = ignored.map(|name| format!("the extension {name} is ignored")).collect();

    let materials = material::read_all(&document, &mut warnings)?;
    let skins: Vec<Skin> = root.skins.iter().map(|skin| read_skin(&document, skin)).collect::<Result<_>>()?;
    let (parents, order) = read_tree(&document)?;
    let shown = nodes_in_scene(&document, &parents, &order)?;
    let mut meshes: HashMap<usize, Vec<Part>> = HashMap::new();
    let mut nodes = Vec::new();
    for (index, node) in root.nodes.iter().enumerate() {
        let name = name_or(&node.name, "node", index);
        let mut parts = Vec::new();
        if let Some(mesh) = node.mesh.filter(|_| shown[index]) {
            if let std::collections::hash_map::Entry::Vacant(entry) = meshes.entry(mesh.value()) {
                let read = mesh::read(&document, document.get(mesh)?, &materials, &mut warnings);
                entry.insert(read.map_err(|cause| format!("in the mesh of `{name}`, {cause}"))?);
            }
            parts.clone_from(&meshes[&mesh.value()]);
        }
        if let Some(skin) = node.skin {
            let joints = document.get(skin)?.joints.len();
            if parts.iter().any(|part| part.mesh.joint_count() > joints) {
                return Err(format!("the mesh of `{name}` uses more joints than the {joints} of its skin"));
            }
        }
        let lens = node.camera.map(|camera| read_lens(document.get(camera)?)).transpose()?;
        let light = light::read(root, node)?.filter(|_| shown[index]);
        let rest = read_transform(node).ok_or_else(|| format!("the transform of `{name}` is not finite"))?;
        nodes.push(Node {
            name,
            parent: parents[index],
            rest,
            parts,
            skin: node.skin.map(|skin| skin.value()),
            lens,
            light,
        });
    }
    let clips = root.animations.iter().enumerate().map(|(index, clip)| animation::read(&document, clip, index));
    warnings.sort();
    warnings.dedup();
    Ok(Model { nodes, order, materials, skins, clips: clips.collect::<Result<_>>()?, warnings })
}

fn name_or(name: &Option<String>, kind: &str, index: usize) -> String {
    name.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| format!("{kind}_{index}"))
}

/// Each node's parent, and an order in which parents come first.
fn read_tree(document: &Document) -> Result<(Vec<Option<usize>>, Vec<usize>)> {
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
    if order.len() < nodes.len() { Err("its nodes make a cycle".into()) } else { Ok((parents, order)) }
}

/// Whether each node is in the default scene. A file with no scene shows them all.
fn nodes_in_scene(document: &Document, parents: &[Option<usize>], order: &[usize]) -> Result<Vec<bool>> {
    let scene = document.root.scene.map(|scene| document.get(scene)).transpose()?.or(document.root.scenes.first());
    let mut shown = vec![scene.is_none(); parents.len()];
    for &node in scene.iter().flat_map(|scene| &scene.nodes) {
        document.get(node)?;
        shown[node.value()] = true;
    }
    for &node in order {
        shown[node] |= parents[node].is_some_and(|parent| shown[parent]);
    }
    Ok(shown)
}

fn read_transform(node: &json::Node) -> Option<Transform> {
    let vector = |value: Option<[f32; 3]>, default: DVec3| value.map_or(default, |value| Vec3::from(value).as_dvec3());
    let transform = match node.matrix.map(|matrix| DAffine3::from_mat4(Mat4::from_cols_array(&matrix).as_dmat4())) {
        Some(matrix) if matrix.matrix3.determinant() != 0.0 => {
            let (scale, rotation, position) = matrix.to_scale_rotation_translation();
            Transform { position, rotation: rotation.normalize(), scale }
        }
        Some(flat) => Transform {
            position: flat.translation,
            rotation: crate::anim::transform::rotation_of(&flat),
            scale: DVec3::new(flat.x_axis.length(), flat.y_axis.length(), flat.z_axis.length()),
        },
        None => Transform {
            position: vector(node.translation, DVec3::ZERO),
            rotation: unit_rotation(Vec4::from(node.rotation.unwrap_or_default().0).as_dvec4()),
            scale: vector(node.scale, DVec3::ONE),
        },
    };
    transform.matrix().is_finite().then_some(transform)
}

fn read_skin(document: &Document, skin: &json::Skin) -> Result<Skin> {
    let matrices = skin.inverse_bind_matrices.map(|accessor| document.floats::<16>(accessor)).transpose()?;
    let joint = |(index, &node): (usize, &json::Index<json::Node>)| {
        document.get(node)?;
        let matrix = match &matrices {
            Some(all) => {
                Mat4::from_cols_array(all.get(index).ok_or("a skin has more joints than bind matrices")?).as_dmat4()
            }
            None => DMat4::IDENTITY,
        };
        Ok((node.value(), DAffine3::from_mat4(matrix)))
    };
    skin.joints.iter().enumerate().map(joint).collect::<Result<_>>().map(Skin)
}

fn read_lens(camera: &json::Camera) -> Result<Lens> {
    match (valid(&camera.type_, "camera type")?, &camera.perspective, &camera.orthographic) {
        (json::camera::Type::Perspective, Some(lens), _) if lens.yfov > 0.0 && lens.yfov < 3.13 && lens.znear > 0.0 => {
            Ok(Lens {
                projection: Projection::Perspective { fov: f64::from(lens.yfov).to_degrees() },
                near: lens.znear.into(),
            })
        }
        (json::camera::Type::Orthographic, _, Some(lens)) if lens.ymag.is_normal() && lens.zfar > lens.znear => {
            let projection =
                Projection::Orthographic { height: 2.0 * f64::from(lens.ymag.abs()), far: lens.zfar.into() };
            Ok(Lens { projection, near: lens.znear.into() })
        }
        _ => Err("a camera's lens is missing or impossible".into()),
    }
}
