//! Wavefront OBJ. It is parsed here and not by a crate, so that a fault has its line and smoothing groups count.

mod mtl;
mod parser;
mod texture_maps;

use std::{collections::HashMap, path::Path};

use glam::{DAffine3, DVec3, Vec4};
use mtl::Library;

use super::{
    AssetReader, ModelFormat, Result,
    model::{Model, Node, Part},
};
use crate::{
    anim::{skeleton::Joint, transform::Transform},
    base::files,
    geometry::mesh::Triangles,
    snapshot::material::Material,
};

pub const FORMAT: ModelFormat = ModelFormat {
    extensions: &["obj"],
    is_motion_capture: false,
    load: |path, _, reader| load(path, reader),
};

fn load(path: &Path, reader: &AssetReader) -> Result<Model> {
    let default_group = path.file_stem().unwrap_or_default().to_string_lossy();
    let obj = parser::parse(&reader.text(path)?, &default_group)?;
    let mut model = Model::default();
    let library = mtl::load_all(files::folder_of(path), &obj.libraries, reader, &mut model)?;
    if obj.has_curves {
        model.warn("curves and free-form surfaces are ignored");
    }
    if let Some(line) = obj.first_bad_vector {
        model.warn(format!(
            "normals or texture coordinates that are not numbers are ignored, the first on line {line}"
        ));
    }
    let mut material_indices: HashMap<String, usize> = HashMap::new();
    for (name, polygons_by_material) in obj.groups {
        let mut node = Node::default();
        if obj.origin != DVec3::ZERO {
            node.copies.push(DAffine3::from_translation(obj.origin));
        }
        for (material_name, polygons) in polygons_by_material {
            let Some(triangles) = polygons.finish() else { continue };
            let material = *material_indices
                .entry(material_name)
                .or_insert_with_key(|name| add_material(name, &library, &triangles, &mut model));
            node.parts.push(Part::new(triangles, material, &model.materials));
        }
        let joint = Joint {
            name,
            parent: None,
            rest: Transform::IDENTITY,
        };
        model.add_node(joint, node)?;
    }
    if !model.has_meshes() {
        return Err("it has no faces, lines or points, so it is not an OBJ model".into());
    }
    Ok(model)
}

/// Returns its index. `triangles` are the first that use it.
fn add_material(name: &str, library: &Library, triangles: &Triangles, model: &mut Model) -> usize {
    if let Some(material) = library.get(name) {
        return model.add_material(name, material.clone());
    }
    if !name.is_empty() && !library.is_empty() {
        model.warn(format!("the material `{name}` is in none of its MTL files"));
    }
    let mut material = Material::default();
    // The default grey would darken vertex colours.
    if triangles.attributes.iter().any(|vertex| vertex.color != [1.0; 4]) {
        material.color = Vec4::ONE;
    }
    model.add_material(name, material)
}
