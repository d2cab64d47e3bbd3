//! Cameras, as lenses.

use gltf::json::{self, camera};

use super::document::valid;
use crate::{
    import::Result,
    snapshot::{Lens, Projection},
};

/// In radians: just short of a half turn, where the picture would be infinitely wide.
const MAX_FOV: f32 = 3.13;

pub fn read(camera: &json::Camera) -> Result<Lens> {
    let lens = match valid(&camera.type_, "camera type")? {
        camera::Type::Perspective => camera.perspective.as_ref().and_then(perspective),
        camera::Type::Orthographic => camera.orthographic.as_ref().and_then(orthographic),
    };
    lens.ok_or_else(|| "a camera's lens is missing or impossible".into())
}

fn perspective(lens: &camera::Perspective) -> Option<Lens> {
    let is_possible = lens.yfov > 0.0 && lens.yfov < MAX_FOV && lens.znear > 0.0;
    is_possible.then(|| Lens {
        projection: Projection::Perspective {
            fov: f64::from(lens.yfov).to_degrees(),
        },
        near: lens.znear.into(),
    })
}

fn orthographic(lens: &camera::Orthographic) -> Option<Lens> {
    let is_possible = lens.ymag.is_normal() && lens.zfar > lens.znear;
    is_possible.then(|| Lens {
        projection: Projection::Orthographic {
            height: 2.0 * f64::from(lens.ymag.abs()),
            far: lens.zfar.into(),
        },
        near: lens.znear.into(),
    })
}
