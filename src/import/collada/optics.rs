//! Cameras and lights.

use glam::Vec3;

use super::document::{Document, Element, children, fault, number_within, numbers, required, within};
use crate::{
    import::{
        Result,
        model::{Light, Node},
    },
    snapshot::{Cone, Lens, Projection},
};

/// `metres` is the file's unit.
pub fn read<'a>(document: &Document<'a>, node: Element<'a>, metres: f64) -> Result<Node> {
    let settings = |instance: &'static str, kind: &'static str| {
        let found = children(node, instance)
            .next()
            .map(|instance| document.follow(instance, "url", kind));
        found.map(|found| required(found?, "technique_common")).transpose()
    };
    Ok(Node {
        lens: settings("instance_camera", "camera")?
            .map(|camera| lens(camera, metres))
            .transpose()?,
        light: settings("instance_light", "light")?.map(light).transpose()?.flatten(),
        ..Node::default()
    })
}

fn lens(camera: Element<'_>, metres: f64) -> Result<Lens> {
    let number = |name: &str| number_within(camera, name);
    let (aspect, near) = (
        number("aspect_ratio")?.unwrap_or(16.0 / 9.0),
        number("znear")?.unwrap_or(0.0) * metres,
    );
    let from_width = |degrees: f64| 2.0 * libm::atan(libm::tan((degrees / 2.0).to_radians()) / aspect).to_degrees();
    let fov = number("yfov")?.or(number("xfov")?.map(from_width));
    let height = number("ymag")?
        .or(number("xmag")?.map(|half| half / aspect))
        .map(|half| 2.0 * half * metres);
    match (fov, height, number("zfar")?.map(|far| far * metres)) {
        (Some(fov), ..) if fov > 0.0 && fov < 179.0 => Ok(Lens {
            projection: Projection::Perspective { fov },
            near: near.max(1e-6),
        }),
        (_, Some(height), Some(far)) if height.is_normal() && height > 0.0 && far > near => Ok(Lens {
            projection: Projection::Orthographic { height, far },
            near,
        }),
        _ => Err(fault(camera, "the lens is missing or impossible")),
    }
}

/// COLLADA has no unit of light. A colour of 1 makes a white surface white, in a sun or a metre from a lamp.
/// Ambient light is the timeline's sky.
fn light(light: Element<'_>) -> Result<Option<Light>> {
    let color = numbers(required(light, "color")?)?;
    let color =
        Vec3::from([0, 1, 2].map(|channel| color.get(channel).map_or(1.0, |level| level.clamp(0.0, 1e8) as f32)));
    let outer = (number_within(light, "falloff_angle")?.unwrap_or(180.0) / 2.0)
        .clamp(0.0, 90.0)
        .to_radians() as f32;
    Ok(within(light, "ambient").is_none().then(|| Light {
        intensity: color * std::f32::consts::PI,
        is_sun: within(light, "directional").is_some(),
        cone: within(light, "spot").map(|_| Cone {
            inner: 0.85 * outer,
            outer,
        }),
        range: f32::INFINITY,
    }))
}
