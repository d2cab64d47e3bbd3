//! The visual scene's tree of nodes, with their cameras and lights.

use std::f64::consts::FRAC_PI_2;

use glam::{DAffine3, DQuat, DVec3};

use super::{
    camera,
    document::Document,
    light,
    transform_stack::TransformStack,
    xml::{Element, children, descendant, fault, name_of, required, text},
};
use crate::{
    anim::{skeleton::Joint, transform::Transform},
    import::{
        Result,
        model::{Model, Node},
        words,
    },
};

const MAX_DEPTH: usize = 256;

/// Less is only the rounding of a matrix's digits.
const MIN_SHEAR: f64 = 1e-3;

/// Adds the nodes to `model` breadth first, below a root that converts the units and axes.
/// Returns each one's element. An element that is instanced comes once for each instance.
pub fn read<'a>(document: &Document<'a>, model: &mut Model) -> Result<Vec<Element<'a>>> {
    let scene = match descendant(document.root, "instance_visual_scene") {
        Some(instance) => document.follow(instance, "url", "visual_scene")?,
        None => required(document.root, "visual_scene")?,
    };
    let root = Joint {
        name: name_of(scene).unwrap_or("scene").into(),
        parent: None,
        rest: units_and_axes(document.root)?,
    };
    let metres_per_unit = root.rest.scale.x;
    model.add_node(root, Node::default())?;

    let mut elements = vec![scene];
    let mut depths = vec![0];
    // A node's transform cannot hold shear, so that is handed on to its meshes and its children.
    let mut shears = vec![DAffine3::IDENTITY];
    let mut parent = 0;
    while let Some(&parent_element) = elements.get(parent) {
        for element in child_nodes(document, parent_element) {
            let element = element?;
            if depths[parent] == MAX_DEPTH {
                let cause = format!("nodes nest deeper than the limit of {MAX_DEPTH}, or in a cycle");
                return Err(fault(element, cause));
            }
            let matrix = shears[parent] * TransformStack::of(element)?.matrix()?;
            let shear = shear_of(&matrix);
            let joint = Joint {
                name: name_of(element).map_or_else(|| format!("node_{}", elements.len()), String::from),
                parent: Some(parent),
                rest: Transform::of(&matrix),
            };
            let mut node = read_camera_and_light(document, element, metres_per_unit)?;
            // A skinned mesh follows its joints alone.
            if children(element, "instance_controller").next().is_none() {
                node.copies.extend(shear);
            }
            model.add_node(joint, node)?;
            shears.push(shear.unwrap_or_default());
            elements.push(element);
            depths.push(depths[parent] + 1);
        }
        parent += 1;
    }
    Ok(elements)
}

/// What is left of a matrix after its position, rotation and scale, if anything is.
fn shear_of(matrix: &DAffine3) -> Option<DAffine3> {
    let shear = DAffine3::from_mat3(Transform::of(matrix).matrix().matrix3.inverse() * matrix.matrix3);
    (shear.is_finite() && !shear.abs_diff_eq(DAffine3::IDENTITY, MIN_SHEAR)).then_some(shear)
}

fn child_nodes<'a>(document: &Document<'a>, parent: Element<'a>) -> impl Iterator<Item = Result<Element<'a>>> {
    let instanced = children(parent, "instance_node").map(|instance| document.follow(instance, "url", "node"));
    children(parent, "node").map(Ok).chain(instanced)
}

fn read_camera_and_light<'a>(document: &Document<'a>, element: Element<'a>, metres_per_unit: f64) -> Result<Node> {
    let mut node = Node::default();
    if let Some(instance) = children(element, "instance_camera").next() {
        let settings = required(document.follow(instance, "url", "camera")?, "technique_common")?;
        node.lens = Some(camera::read(settings, metres_per_unit)?);
    }
    if let Some(instance) = children(element, "instance_light").next() {
        let settings = required(document.follow(instance, "url", "light")?, "technique_common")?;
        node.light = light::read(settings)?;
    }
    Ok(node)
}

fn units_and_axes(root: Element<'_>) -> Result<Transform> {
    let Some(asset) = children(root, "asset").next() else {
        return Ok(Transform::IDENTITY);
    };
    let in_asset = |cause: String| fault(asset, cause);
    Ok(Transform {
        position: DVec3::ZERO,
        rotation: rotation_to_y_up(asset).map_err(in_asset)?,
        scale: DVec3::splat(metres_per_unit(asset).map_err(in_asset)?),
    })
}

fn rotation_to_y_up(asset: Element<'_>) -> Result<DQuat> {
    let up_axis = descendant(asset, "up_axis").map_or("Y_UP", text);
    match up_axis.to_ascii_uppercase().as_str() {
        "X_UP" => Ok(DQuat::from_rotation_z(FRAC_PI_2)),
        "Y_UP" => Ok(DQuat::IDENTITY),
        "Z_UP" => Ok(DQuat::from_rotation_x(-FRAC_PI_2)),
        other => Err(format!("`{}` is not an up axis", words::shortened(other))),
    }
}

fn metres_per_unit(asset: Element<'_>) -> Result<f64> {
    let Some(written) = descendant(asset, "unit").and_then(|unit| unit.attribute("meter")) else {
        return Ok(1.0);
    };
    let metres = words::number(written.trim())?;
    if metres <= 0.0 {
        return Err("its unit has no length".into());
    }
    Ok(metres)
}
