//! Lights.

use std::f32::consts::PI;

use glam::Vec3;

use super::xml::{Element, descendant, number_in, numbers, required};
use crate::{
    import::{Result, model::Light},
    snapshot::Cone,
};

/// Keeps the intensity finite through shading in single precision.
const MAX_LEVEL: f64 = 1e8;

/// COLLADA has no inner cone, so a spot is given a soft edge from this share of its angle outward.
const INNER_CONE_SHARE: f32 = 0.85;

/// `light` is its `<technique_common>`. An ambient one gives `None`, since that is the timeline's sky.
pub fn read(light: Element<'_>) -> Result<Option<Light>> {
    let levels = numbers(required(light, "color")?)?;
    let level = |channel: usize| {
        levels
            .get(channel)
            .map_or(1.0, |level| level.clamp(0.0, MAX_LEVEL) as f32)
    };
    let full_angle = number_in(light, "falloff_angle")?.unwrap_or(180.0);
    let outer = (full_angle / 2.0).clamp(0.0, 90.0).to_radians() as f32;
    if descendant(light, "ambient").is_some() {
        return Ok(None);
    }
    Ok(Some(Light {
        // COLLADA has no unit of light. With π, a colour of 1 makes a white surface white, in a sun or a metre from
        // a lamp.
        intensity: Vec3::from_array(std::array::from_fn(level)) * PI,
        is_sun: descendant(light, "directional").is_some(),
        cone: descendant(light, "spot").map(|_| Cone {
            inner: INNER_CONE_SHARE * outer,
            outer,
        }),
        range: f32::INFINITY,
    }))
}
