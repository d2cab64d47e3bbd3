//! A `<skin>`: its joints, and their influence on each vertex.

use glam::DAffine3;

use super::{
    document::{Document, input, name_array, offset_of},
    xml::{Element, children, fault, matrix_from_rows, numbers, numbers_in, required, text},
};
use crate::{
    anim::skeleton::Skeleton,
    geometry::deform::Influence,
    import::{
        Result,
        model::{Skin, SkinJoint},
    },
};

const MATRIX_LENGTH: usize = 16;

/// `instance` is the `<instance_controller>` that uses it.
pub fn read<'a>(
    document: &Document<'a>,
    skin: Element<'a>,
    instance: Element<'a>,
    node_elements: &[Element<'a>],
    skeleton: &Skeleton,
) -> Result<Skin> {
    let joint_inputs = required(skin, "joints")?;
    let inverse_binds = document.read_input(joint_inputs, "INV_BIND_MATRIX", MATRIX_LENGTH)?;
    let bind_shape = numbers_in(skin, "bind_shape_matrix")?.and_then(|numbers| matrix_from_rows(&numbers));
    let bind_shape = bind_shape.unwrap_or(DAffine3::IDENTITY);
    let roots: Vec<&str> = children(instance, "skeleton")
        .map(|root| text(root).trim_start_matches('#'))
        .collect();
    let mut joints = Vec::new();
    for (index, name) in name_array(document.follow_input(joint_inputs, "JOINT")?)
        .into_iter()
        .enumerate()
    {
        let Some(node) = find_joint(name, &roots, node_elements, skeleton) else {
            return Err(fault(skin, format_args!("the joint `{name}` is not in the scene")));
        };
        let row = inverse_binds.row(index as f64)?;
        let inverse_bind = matrix_from_rows(&row[..MATRIX_LENGTH]).unwrap_or_default() * bind_shape;
        joints.push(SkinJoint { node, inverse_bind });
    }
    Ok(Skin { joints })
}

/// By the specification, `name` is the sid of a node under one of `roots`. Exporters also use any sid, id or name.
fn find_joint(name: &str, roots: &[&str], node_elements: &[Element<'_>], skeleton: &Skeleton) -> Option<usize> {
    let named_by = |key: &'static str| {
        (0..node_elements.len()).filter(move |&node| node_elements[node].attribute(key) == Some(name))
    };
    let is_root = |node: usize| {
        node_elements[node]
            .attribute("id")
            .is_some_and(|id| roots.contains(&id))
    };
    let under_a_root = named_by("sid").find(|&node| skeleton.lineage(node).any(is_root));
    under_a_root.or_else(|| ["sid", "id", "name"].into_iter().flat_map(named_by).next())
}

/// One for each of the mesh's positions.
pub fn read_influences<'a>(document: &Document<'a>, skin: Element<'a>) -> Result<Vec<Influence>> {
    let vertex_weights = required(skin, "vertex_weights")?;
    let weights = document.read_input(vertex_weights, "WEIGHT", 1)?;
    let joint_offset = input(vertex_weights, "JOINT").map_or(0, offset_of);
    let weight_offset = input(vertex_weights, "WEIGHT").map_or(0, offset_of);
    let indices = numbers(required(vertex_weights, "v")?)?;
    let mut pairs = indices.chunks_exact(joint_offset.max(weight_offset) + 1);
    let mut influences = Vec::new();
    for count in numbers(required(vertex_weights, "vcount")?)? {
        let mut weighted_joints = Vec::new();
        for pair in pairs.by_ref().take(count as usize) {
            // Joint -1 is the bind shape itself, which is not supported.
            let joint = pair[joint_offset];
            if joint >= 0.0 {
                let weight = weights.row(pair[weight_offset])?[0];
                weighted_joints.push((u32::from(joint as u16), weight as f32));
            }
        }
        influences.push(Influence::new(weighted_joints));
    }
    Ok(influences)
}
