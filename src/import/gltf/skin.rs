//! Skins.

use glam::DAffine3;
use gltf::json;

use super::{document::Document, hierarchy::affine_from_columns};
use crate::import::{
    Result,
    model::{Skin, SkinJoint},
};

pub fn read(document: &Document, skin: &json::Skin) -> Result<Skin> {
    let inverse_binds = match skin.inverse_bind_matrices {
        Some(accessor) => Some(document.floats::<16>(accessor)?),
        None => None,
    };
    let mut joints = Vec::new();
    for (index, &node) in skin.joints.iter().enumerate() {
        document.get(node)?;
        let inverse_bind = match &inverse_binds {
            Some(all) => affine_from_columns(all.get(index).ok_or("a skin has more joints than bind matrices")?),
            None => DAffine3::IDENTITY,
        };
        joints.push(SkinJoint {
            node: node.value(),
            inverse_bind,
        });
    }
    Ok(Skin { joints })
}
