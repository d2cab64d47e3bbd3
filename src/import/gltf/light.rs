//! KHR_lights_punctual.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::Vec3;
use gltf::json;
use serde_json::Value;

use super::{document::MAX_NUMBER, extensions::LIGHTS};
use crate::{
    import::{Result, model::Light},
    snapshot::Cone,
};

pub fn read(root: &json::Root, node: &json::Node) -> Result<Option<Light>> {
    let Some(reference) = node.extensions.as_ref().and_then(|all| all.others.get(LIGHTS)) else {
        return Ok(None);
    };
    let index = &reference["light"];
    let light = find(root, index).ok_or_else(|| format!("it refers to light {index}, which is not in the file"))?;
    let cone = match light["type"].as_str() {
        Some("spot") => Some(cone(&light["spot"])),
        Some("point" | "directional") => None,
        _ => return Err(format!("a light has the unknown type {}", light["type"])),
    };
    let color = Vec3::from_array(std::array::from_fn(|channel| {
        non_negative(&light["color"][channel], 1.0)
    }));
    let range = non_negative(&light["range"], 0.0);
    Ok(Some(Light {
        intensity: color * non_negative(&light["intensity"], 1.0),
        is_sun: light["type"] == "directional",
        cone,
        range: if range > 0.0 { range } else { f32::INFINITY },
    }))
}

fn find<'a>(root: &'a json::Root, index: &Value) -> Option<&'a Value> {
    let extension = root.extensions.as_ref()?.others.get(LIGHTS)?;
    extension["lights"].get(index.as_u64()? as usize)
}

fn cone(spot: &Value) -> Cone {
    let outer = non_negative(&spot["outerConeAngle"], FRAC_PI_4).min(FRAC_PI_2);
    let inner = non_negative(&spot["innerConeAngle"], 0.0).min(outer);
    Cone { inner, outer }
}

fn non_negative(value: &Value, default: f32) -> f32 {
    value
        .as_f64()
        .map_or(default, |number| number.clamp(0.0, MAX_NUMBER) as f32)
}
