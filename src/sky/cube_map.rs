//! Six pictures, as the faces of a cube around the scene.

use glam::{UVec2, Vec2, Vec3Swizzles};

use crate::snapshot::panorama::Panorama;

// The bounds on the panorama's pixels for each quarter turn, which otherwise follow the largest face.
const MIN_SIDE: u32 = 64;
const MAX_SIDE: u32 = 2048;

/// How each face's picture is mirrored, compared with the usual cube map convention.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flip {
    None,
    Vertical,
    Horizontal,
    Both,
}

impl Flip {
    /// What to multiply a face's coordinates by.
    fn signs(self) -> Vec2 {
        match self {
            Self::None => Vec2::new(1.0, 1.0),
            Self::Vertical => Vec2::new(1.0, -1.0),
            Self::Horizontal => Vec2::new(-1.0, 1.0),
            Self::Both => Vec2::new(-1.0, -1.0),
        }
    }
}

/// `faces` are +X, -X, +Y, -Y, +Z and -Z, oriented as in a Vulkan or OpenGL cube map.
pub fn panorama(faces: [&Panorama; 6], flip: Flip) -> Panorama {
    let side = faces
        .iter()
        .map(|face| face.radiance.size.max_element())
        .fold(MIN_SIDE, u32::max)
        .min(MAX_SIDE);
    let flip_signs = flip.signs();
    Panorama::from_fn(UVec2::new(4 * side, 2 * side), |direction| {
        let major_axis = direction.abs().max_position();
        let sign = direction[major_axis].signum();
        let on_cube = direction / direction[major_axis].abs();
        // Rightward and downward, from -1 to 1, as in the Vulkan specification's table of cube map faces.
        let on_face = match major_axis {
            0 => on_cube.zy() * Vec2::new(-sign, -1.0),
            1 => on_cube.xz() * Vec2::new(1.0, sign),
            _ => on_cube.xy() * Vec2::new(sign, -1.0),
        };
        let uv = (on_face * flip_signs + 1.0) / 2.0;
        let face = &faces[2 * major_axis + usize::from(sign < 0.0)].radiance;
        face.bilinear(uv * face.size.as_vec2())
    })
}
