//! Cameras, as lenses.

use super::xml::{Element, fault, number_in};
use crate::{
    import::Result,
    snapshot::{Lens, Projection},
};

const DEFAULT_ASPECT_RATIO: f64 = 16.0 / 9.0;
const MAX_FOV_DEGREES: f64 = 179.0;
/// In metres. A perspective projection cannot start at the eye.
const MIN_NEAR: f64 = 1e-6;

/// `camera` is its `<technique_common>`, which may give the picture's height or its width.
pub fn read(camera: Element<'_>, metres_per_unit: f64) -> Result<Lens> {
    let number = |tag| number_in(camera, tag);
    let aspect = number("aspect_ratio")?.unwrap_or(DEFAULT_ASPECT_RATIO);
    let near = number("znear")?.unwrap_or(0.0) * metres_per_unit;
    let fov = number("yfov")?.or(number("xfov")?.map(|fov| vertical_fov(fov, aspect)));
    let half_height = number("ymag")?.or(number("xmag")?.map(|half_width| half_width / aspect));
    let height = half_height.map(|half| 2.0 * half * metres_per_unit);
    let far = number("zfar")?.map(|far| far * metres_per_unit);
    match (fov, height, far) {
        (Some(fov), ..) if fov > 0.0 && fov < MAX_FOV_DEGREES => Ok(Lens {
            projection: Projection::Perspective { fov },
            near: near.max(MIN_NEAR),
        }),
        (_, Some(height), Some(far)) if height.is_normal() && height > 0.0 && far > near => Ok(Lens {
            projection: Projection::Orthographic { height, far },
            near,
        }),
        _ => Err(fault(camera, "the lens is missing or impossible")),
    }
}

/// Both are in degrees.
fn vertical_fov(horizontal_fov: f64, aspect: f64) -> f64 {
    let half_width = libm::tan((horizontal_fov / 2.0).to_radians());
    2.0 * libm::atan(half_width / aspect).to_degrees()
}
