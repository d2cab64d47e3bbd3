//! The clouds all around the camera, for reflections and for the light of the sky.

use std::f64::consts::TAU;

use glam::{DVec3, UVec2, Vec2, Vec3, Vec4};

use super::{Marcher, Texel};
use crate::{
    base::picture::Grid,
    snapshot::{
        Environment, Sky,
        panorama::{Panorama, direction_of},
    },
};

/// It is in the world's axes.
pub const PANORAMA_SIZE: UVec2 = UVec2::new(384, 192);

const LIGHT_SIZE: UVec2 = UVec2::new(256, 128);

/// Metres over which a preset's air takes the place of a cloud's own light.
const HAZE_DISTANCE: f32 = 50_000.0;

pub fn march_panorama(marcher: &Marcher, eye: DVec3) -> Grid<Texel> {
    let pixel_angle = TAU / f64::from(PANORAMA_SIZE.x) / 2.0;
    Grid::from_fn(PANORAMA_SIZE, |x, y| {
        marcher.march(eye, direction_of(PANORAMA_SIZE, x, y).as_dvec3(), pixel_angle)
    })
}

/// One of a `sky`'s environments, behind the clouds of a `panorama`. So much of the sun gets past them on average.
pub fn clouded(clear: &Environment, sky: &Sky, panorama: &Grid<Texel>, sunlit_share: f32) -> Environment {
    let hazed = |texel: &Texel| {
        let kept = sky
            .atmosphere
            .map_or(1.0, |_| (-texel.distances.y / HAZE_DISTANCE).exp());
        // Haze under an overcast sky is no brighter than the clouds are.
        texel.color * (1.0 + (kept - 1.0) * sunlit_share)
    };
    let colors: Grid<Vec4> = Grid {
        size: panorama.size,
        pixels: panorama.pixels.iter().map(hazed).collect(),
    };
    let turn = Vec2::from_angle(sky.rotation);
    let radiance = |direction: Vec3| {
        let level = turn.rotate(Vec2::new(direction.x, direction.z));
        let uv = Vec2::new(
            0.5 + level.to_angle() / std::f32::consts::TAU,
            direction.y.acos() / std::f32::consts::PI,
        );
        let cloud = colors.bilinear(uv * colors.size.as_vec2());
        let mut behind = clear.toward(direction);
        if sky.atmosphere.is_some() && direction.y < 0.0 {
            // That is sunlit ground.
            behind *= 0.3 + 0.7 * sunlit_share;
        }
        cloud.truncate() + behind * (1.0 - cloud.w)
    };
    Environment {
        panorama: Some(Panorama::from_fn(LIGHT_SIZE, radiance).into()),
        tint: Vec3::ONE,
    }
}
