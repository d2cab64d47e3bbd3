//! COLLADA 1.4 and 1.5, turned into metres with +Y up.

mod animation;
mod camera;
mod curve;
mod document;
mod light;
mod material;
mod mesh;
mod primitive;
mod scene;
mod skin;
mod transform_stack;
mod xml;

use std::path::Path;

use document::Document;
use material::MaterialReader;
use mesh::MeshReader;

use super::{AssetReader, ModelFormat, Result, model::Model};
use crate::base::files;

pub const FORMAT: ModelFormat = ModelFormat {
    extensions: &["dae"],
    is_motion_capture: false,
    load: |path, _, reader| load(path, reader),
};

fn load(path: &Path, reader: &AssetReader) -> Result<Model> {
    let text = reader.text(path)?;
    let tree =
        roxmltree::Document::parse(text.trim_start()).map_err(|cause| format!("it is not whole XML: {cause}"))?;
    if !tree.root_element().has_tag_name("COLLADA") {
        return Err("it is not a COLLADA file".into());
    }
    let document = Document::new(tree.root_element());
    let mut model = Model::default();
    let node_elements = scene::read(&document, &mut model)?;
    let materials = MaterialReader::new(files::folder_of(path), reader);
    let mut meshes = MeshReader::new(&document, &node_elements, materials, reader);
    for node in 0..node_elements.len() {
        meshes.attach(node, &mut model)?;
    }
    animation::read_all(&document, &node_elements, reader, &mut model)?;
    if document.has_gaps() {
        model.warn("normals that are not numbers are ignored");
    }
    Ok(model)
}
