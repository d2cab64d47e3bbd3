//! glTF 2.0, as `.gltf`, `.glb` or `.vrm`.
//!
//! It reads the `gltf` crate's plain JSON types, because that crate's own accessors panic on a damaged file.

mod accessor;
mod animation;
mod camera;
mod document;
mod draco;
mod extensions;
mod hierarchy;
mod instancing;
mod light;
mod material;
mod mesh;
mod meshopt;
mod skin;
mod specular_glossiness;
mod texture;
mod vertices;

use std::{path::Path, sync::Arc};

use document::{Document, items};
use mesh::MeshReader;

use super::{
    AssetReader, ModelFormat, Result,
    model::{Model, Node},
};

pub const FORMAT: ModelFormat = ModelFormat {
    extensions: &["glb", "gltf", "vrm"],
    is_motion_capture: false,
    load: |path, options, reader| load(path, options.variant.as_deref(), reader),
};

fn load(path: &Path, variant: Option<&str>, reader: &AssetReader) -> Result<Model> {
    let document = Document::open(path, reader)?;
    let root = &document.root;
    let mut model = Model {
        skeleton: hierarchy::read_skeleton(&document)?,
        variants: variant_names(&document),
        ..Model::default()
    };
    for name in &root.extensions_used {
        if !extensions::is_supported(name) {
            model.warn(format!("the extension {name} is ignored"));
        }
    }
    let uv_sets = material::read_all(&document, &mut model)?;
    for skin in &root.skins {
        model.skins.push(skin::read(&document, skin)?);
    }

    let variant = model.variants.iter().position(|name| Some(name.as_str()) == variant);
    let mut meshes = MeshReader::new(&document, variant, uv_sets);
    let in_scene = hierarchy::nodes_in_scene(&document, &model.skeleton)?;
    for (index, is_in_scene) in in_scene.into_iter().enumerate() {
        let node = read_node(&document, index, is_in_scene, &mut meshes, &mut model)?;
        model.nodes.push(node);
    }
    for (index, animation) in root.animations.iter().enumerate() {
        model
            .clips
            .push(Arc::new(animation::read(&document, animation, index)?));
    }
    Ok(model)
}

fn variant_names(document: &Document) -> Vec<String> {
    items(&document.json["extensions"][extensions::VARIANTS]["variants"])
        .map(|variant| variant["name"].as_str().unwrap_or_default().into())
        .collect()
}

/// A node outside the scene keeps its camera, and loses its mesh and its light.
fn read_node(
    document: &Document,
    index: usize,
    is_in_scene: bool,
    meshes: &mut MeshReader<'_>,
    model: &mut Model,
) -> Result<Node> {
    let source = &document.root.nodes[index];
    let name = model.skeleton.joints[index].name.clone();
    let mut node = Node::default();
    if is_in_scene && let Some(mesh) = source.mesh {
        let in_mesh = |cause: String| format!("in the mesh of `{name}`, {cause}");
        node.parts = meshes.parts(mesh, model).map_err(in_mesh)?;
        node.morphs = mesh::morph_targets(document, mesh, source)?;
        node.copies = instancing::read(document, index).map_err(in_mesh)?;
    }
    if let Some(skin) = source.skin {
        let joints = document.get(skin)?.joints.len();
        if node.parts.iter().any(|part| part.mesh.joint_count() > joints) {
            return Err(format!(
                "the mesh of `{name}` uses more joints than the {joints} of its skin"
            ));
        }
        node.skin = Some(skin.value());
    }
    if let Some(camera) = source.camera {
        node.lens = Some(camera::read(document.get(camera)?)?);
    }
    node.light = light::read(&document.root, source)?.filter(|_| is_in_scene);
    Ok(node)
}

/// Names are optional in glTF, and a timeline needs one to refer to.
fn name_or_default(name: Option<&str>, kind: &str, index: usize) -> String {
    match name {
        None | Some("") => format!("{kind}_{index}"),
        Some(name) => name.into(),
    }
}
