//! The tree of nodes, and their transforms at rest.

use glam::{DAffine3, DVec3, Mat4, Vec3, Vec4};
use gltf::json;

use super::{document::Document, name_or_default};
use crate::{
    anim::{
        clip::unit_rotation,
        skeleton::{Joint, Skeleton},
        transform::Transform,
    },
    import::Result,
};

/// Each joint has its node's index.
pub fn read_skeleton(document: &Document) -> Result<Skeleton> {
    let nodes = &document.root.nodes;
    let parents = find_parents(document)?;
    let order = parents_first(nodes, &parents)?;
    let mut joints = Vec::new();
    for (index, (node, parent)) in nodes.iter().zip(parents).enumerate() {
        let name = name_or_default(node.name.as_deref(), "node", index);
        let rest = rest_transform(node);
        if !rest.matrix().is_finite() {
            return Err(format!("the transform of `{name}` is not finite"));
        }
        joints.push(Joint { name, parent, rest });
    }
    Ok(Skeleton { joints, order })
}

fn find_parents(document: &Document) -> Result<Vec<Option<usize>>> {
    let nodes = &document.root.nodes;
    let mut parents = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        for &child in node.children.iter().flatten() {
            document.get(child)?;
            if parents[child.value()].replace(index).is_some() {
                return Err(format!("node {child} has two parents"));
            }
        }
    }
    Ok(parents)
}

/// Breadth first from the roots, which never reaches a node in a cycle.
fn parents_first(nodes: &[json::Node], parents: &[Option<usize>]) -> Result<Vec<usize>> {
    let mut order: Vec<usize> = (0..nodes.len()).filter(|&node| parents[node].is_none()).collect();
    let mut next = 0;
    while let Some(&node) = order.get(next) {
        order.extend(nodes[node].children.iter().flatten().map(|child| child.value()));
        next += 1;
    }
    if order.len() < nodes.len() {
        return Err("its nodes make a cycle".into());
    }
    Ok(order)
}

fn rest_transform(node: &json::Node) -> Transform {
    match &node.matrix {
        Some(columns) => Transform::of(&affine_from_columns(columns)),
        None => transform_from_trs(node.translation, node.rotation.map(|xyzw| xyzw.0), node.scale),
    }
}

pub fn affine_from_columns(columns: &[f32; 16]) -> DAffine3 {
    DAffine3::from_mat4(Mat4::from_cols_array(columns).as_dmat4())
}

pub fn transform_from_trs(
    translation: Option<[f32; 3]>,
    rotation: Option<[f32; 4]>,
    scale: Option<[f32; 3]>,
) -> Transform {
    Transform {
        position: translation.map_or(DVec3::ZERO, |xyz| Vec3::from(xyz).as_dvec3()),
        rotation: unit_rotation(rotation.map_or(Vec4::W, Vec4::from).as_dvec4()),
        scale: scale.map_or(DVec3::ONE, |xyz| Vec3::from(xyz).as_dvec3()),
    }
}

/// Whether each node is in the default scene. A file with no scene shows them all.
pub fn nodes_in_scene(document: &Document, skeleton: &Skeleton) -> Result<Vec<bool>> {
    let scene = match document.root.scene {
        Some(index) => Some(document.get(index)?),
        None => document.root.scenes.first(),
    };
    let mut is_in_scene = vec![scene.is_none(); skeleton.joints.len()];
    for &node in scene.iter().flat_map(|scene| &scene.nodes) {
        document.get(node)?;
        is_in_scene[node.value()] = true;
    }
    skeleton.spread_down(&mut is_in_scene);
    Ok(is_in_scene)
}
