//! KHR_lights_punctual.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::Vec3;
use gltf::json;
use serde_json::Value;

use crate::{
    import::{Result, model::Light},
    snapshot::Cone,
};

pub const EXTENSION: &str = "KHR_lights_punctual";

pub fn read(root: &json::Root, node: &json::Node) -> Result<Option<Light>> {
    let Some(index) = node.extensions.as_ref().and_then(|all| all.others.get(EXTENSION)) else {
        return Ok(None);
    };
    let lights = root.extensions.as_ref().and_then(|all| all.others.get(EXTENSION));
    let light = lights
        .zip(index["light"].as_u64())
        .and_then(|(all, index)| all["lights"].get(index as usize));
    let light = light.ok_or_else(|| format!("it refers to light {}, which is not in the file", index["light"]))?;
    let number = |value: &Value, default: f32| value.as_f64().map_or(default, |number| number.clamp(0.0, 1e9) as f32);
    let outer = number(&light["spot"]["outerConeAngle"], FRAC_PI_4).min(FRAC_PI_2);
    let inner = number(&light["spot"]["innerConeAngle"], 0.0).min(outer);
    let cone = match light["type"].as_str() {
        Some("spot") => Some(Cone { inner, outer }),
        Some("point" | "directional") => None,
        _ => return Err(format!("a light has the unknown type {}", light["type"])),
    };
    Ok(Some(Light {
        intensity: Vec3::from([0, 1, 2].map(|channel| number(&light["color"][channel], 1.0)))
            * number(&light["intensity"], 1.0),
        is_sun: light["type"] == "directional",
        cone,
        range: Some(number(&light["range"], 0.0))
            .filter(|range| *range > 0.0)
            .unwrap_or(f32::INFINITY),
    }))
}
