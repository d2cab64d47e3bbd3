//! Six pictures, as the faces of a cube around the scene.

use glam::{UVec2, Vec2, Vec3Swizzles};

use crate::snapshot::panorama::Panorama;

/// How each face is stored, beside the usual way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flip {
    None,
    Vertical,
    Horizontal,
    Both,
}

/// `faces` are +X, -X, +Y, -Y, +Z and -Z, oriented as in a Vulkan or OpenGL cube map.
pub fn panorama(faces: [&Panorama; 6], flip: Flip) -> Panorama {
    let side = faces
        .iter()
        .map(|face| face.radiance.size.max_element())
        .fold(64, u32::max)
        .min(2048);
    let signs = Vec2::new(
        if matches!(flip, Flip::Horizontal | Flip::Both) {
            -1.0
        } else {
            1.0
        },
        if matches!(flip, Flip::Vertical | Flip::Both) {
            -1.0
        } else {
            1.0
        },
    );
    Panorama::from_fn(UVec2::new(4 * side, 2 * side), |direction| {
        let axis = direction.abs().max_position();
        let (on_cube, sign) = (direction / direction[axis].abs(), direction[axis].signum());
        let across_and_down = [
            on_cube.zy() * Vec2::new(-sign, -1.0),
            on_cube.xz() * Vec2::new(1.0, sign),
            on_cube.xy() * Vec2::new(sign, -1.0),
        ];
        let face = &faces[2 * axis + usize::from(sign < 0.0)].radiance;
        face.bilinear((across_and_down[axis] * signs + 1.0) / 2.0 * face.size.as_vec2())
    })
}
