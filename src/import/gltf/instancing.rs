//! EXT_mesh_gpu_instancing: a node that draws its mesh many times.

use glam::DAffine3;
use serde_json::Value;

use super::{
    document::{Document, index_in},
    extensions::INSTANCING,
    hierarchy::transform_from_trs,
};
use crate::import::{Result, model::MAX_NODES};

/// Each instance's transform within the node. A node without the extension has none.
pub fn read(document: &Document, node: usize) -> Result<Vec<DAffine3>> {
    let attributes = &document.json["nodes"][node]["extensions"][INSTANCING]["attributes"];
    let translations = attribute(document, &attributes["TRANSLATION"])?;
    let scales = attribute(document, &attributes["SCALE"])?;
    let rotations = attribute(document, &attributes["ROTATION"])?;
    let count = translations.len().max(scales.len()).max(rotations.len());
    if count > MAX_NODES {
        return Err(format!("there are more than the limit of {MAX_NODES} instances"));
    }
    document.reader.reserve(count, size_of::<DAffine3>())?;
    let instance = |index: usize| {
        let translation = translations.get(index).copied();
        let rotation = rotations.get(index).copied();
        let scale = scales.get(index).copied();
        transform_from_trs(translation, rotation, scale).matrix()
    };
    Ok((0..count).map(instance).collect())
}

fn attribute<const N: usize>(document: &Document, accessor: &Value) -> Result<Vec<[f32; N]>> {
    match index_in(accessor) {
        Some(accessor) => document.floats(accessor),
        None => Ok(Vec::new()),
    }
}
