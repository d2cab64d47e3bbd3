//! COLLADA 1.4 and 1.5, turned into metres with +Y up.

mod animation;
mod document;
mod material;
mod mesh;
mod optics;
mod placing;

use std::{collections::HashMap, f64::consts::FRAC_PI_2, path::Path};

use document::{Document, Element, children, fault, name_of, text, within};
use glam::{DQuat, DVec3};
use material::Materials;
use placing::Placing;

use super::{
    AssetReader, Result,
    model::{Model, Node},
    words,
};
use crate::{
    anim::{skeleton::Joint, transform::Transform},
    base::files,
};

const DEEPEST: usize = 256;

pub const FORMAT: super::ModelFormat = super::ModelFormat {
    extensions: &["dae"],
    is_motion_capture: false,
    load: |path, _, reader| load(path, reader),
};

fn load(path: &Path, reads: &AssetReader) -> Result<Model> {
    let source = reads.text(path)?;
    let xml =
        roxmltree::Document::parse(source.trim_start()).map_err(|cause| format!("it is not whole XML: {cause}"))?;
    if !xml.root_element().has_tag_name("COLLADA") {
        return Err("it is not a COLLADA file".into());
    }
    let document = Document::new(xml.root_element());
    let scene = match within(document.root, "instance_visual_scene") {
        Some(instance) => document.follow(instance, "url", "visual_scene")?,
        None => document::required(document.root, "visual_scene")?,
    };

    let mut model = Model::default();
    let to_metres = units_and_axes(document.root)?;
    let top = Joint {
        name: name_of(scene).unwrap_or("scene").into(),
        parent: None,
        rest: to_metres,
    };
    // One for each of the model's nodes.
    let mut elements = vec![scene];
    model.add_node(top, Node::default())?;
    let (mut depths, mut next) = (vec![0], 0);
    while let Some(&parent) = elements.get(next) {
        let instanced = children(parent, "instance_node").map(|instance| document.follow(instance, "url", "node"));
        for element in children(parent, "node").map(Ok).chain(instanced) {
            let element = element?;
            if depths[next] == DEEPEST {
                return Err(fault(
                    element,
                    format_args!("nodes nest deeper than the limit of {DEEPEST}, or in a cycle"),
                ));
            }
            let name = name_of(element).map_or_else(|| format!("node_{}", elements.len()), String::from);
            let joint = Joint {
                name,
                parent: Some(next),
                rest: Placing::of(element)?.transform()?,
            };
            model.add_node(joint, optics::read(&document, element, to_metres.scale.x)?)?;
            elements.push(element);
            depths.push(depths[next] + 1);
        }
        next += 1;
    }

    let mut meshes = mesh::Meshes {
        document: &document,
        elements: &elements,
        materials: Materials::new(files::folder_of(path), reads),
        known: HashMap::new(),
        reads,
    };
    (0..elements.len()).try_for_each(|node| meshes.attach(node, &mut model))?;
    animation::read(&document, &elements, reads, &mut model)?;
    Ok(model)
}

fn units_and_axes(root: Element<'_>) -> Result<Transform> {
    let Some(asset) = children(root, "asset").next() else {
        return Ok(Transform::IDENTITY);
    };
    let metres = within(asset, "unit")
        .and_then(|unit| unit.attribute("meter"))
        .map_or(Ok(1.0), |metres| words::number(metres.trim()));
    let metres = metres.and_then(|metres| {
        if metres > 0.0 {
            Ok(metres)
        } else {
            Err("its unit has no length".into())
        }
    });
    let rotation = match within(asset, "up_axis")
        .map_or("Y_UP", text)
        .to_ascii_uppercase()
        .as_str()
    {
        "X_UP" => DQuat::from_rotation_z(FRAC_PI_2),
        "Y_UP" => DQuat::IDENTITY,
        "Z_UP" => DQuat::from_rotation_x(-FRAC_PI_2),
        other => {
            return Err(fault(
                asset,
                format_args!("`{}` is not an up axis", words::shortened(other)),
            ));
        }
    };
    Ok(Transform {
        position: DVec3::ZERO,
        rotation,
        scale: DVec3::splat(metres.map_err(|cause| fault(asset, cause))?),
    })
}
