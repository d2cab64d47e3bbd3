//! What glass does to the light of suns and lamps. Shadow maps leave it out, as they can hold no colour.

use glam::{UVec2, Vec3};

use super::{
    denoise::{Halves, Lobe, denoise},
    geometry::Geometry,
    lights::LightSample,
    points::{Pairs, Points},
    ray::Ray,
    sampler::Sampler,
    scene::Scene,
};
use crate::base::picture::Grid;

/// Shadows of glass are faint, and need no more pairs of rays than this.
const MAX_PAIRS: u32 = 4;

/// Texels around the shadows, which the denoiser may spread them into.
const MARGIN: u32 = 16;

/// The share of each texel's direct light that is left. `None` if `glass` shades none of them.
pub fn tints(scene: &Scene, glass: &Geometry, points: &Points<'_>, pairs: Pairs) -> Option<Grid<Vec3>> {
    let count = (pairs.count / 2).clamp(1, MAX_PAIRS);
    let pairs = Pairs { count, ..pairs };
    let losses = Grid::from_fn(points.size(), |x, y| {
        let texel = UVec2::new(x, y);
        let mut sum = Halves::ZERO;
        for pair in (0..count).filter(|_| points.receivers[texel].is_some()) {
            let [first, second] =
                [0, 1].map(|half| loss(scene, glass, points, texel, pairs.sampler(texel, pair, half)));
            sum += Halves::new(first / count as f32, second / count as f32);
        }
        sum
    });

    // Only the part with any shadow is denoised.
    let shaded = points.texels_where(|texel, _| losses[texel].mean != Vec3::ZERO);
    let corner = shaded
        .iter()
        .copied()
        .reduce(UVec2::min)?
        .saturating_sub(UVec2::splat(MARGIN));
    let end = (shaded.iter().copied().reduce(UVec2::max)? + MARGIN).min(points.size());
    let guide = |x: u32, y: u32| points.guides.at(corner.x + x, corner.y + y);
    let losses = denoise(
        end - corner,
        |x, y| losses.at(corner.x + x, corner.y + y),
        guide,
        Lobe::Smooth,
    );
    let mut tints = Grid::filled(points.size(), Vec3::ONE);
    tints.paste(
        &Grid::from_fn(losses.size, |x, y| (1.0 - losses.at(x, y)).max(Vec3::ZERO)),
        corner,
    );
    Some(tints)
}

/// Each light counts by about how much it gives there.
fn loss(scene: &Scene, glass: &Geometry, points: &Points<'_>, texel: UVec2, sampler: Sampler) -> Vec3 {
    let origin = points.origins.at(texel.x, texel.y);
    let lights = || {
        scene
            .lights
            .sample_each(origin, points.guides.at(texel.x, texel.y).face_normal, sampler)
    };
    let ray_to = |light: &LightSample| Ray {
        origin,
        direction: light.direction,
    };
    let loss_of = |light: &LightSample| 1.0 - glass.transmittance(&ray_to(light), light.reach);
    if lights().all(|light| loss_of(&light) == Vec3::ZERO) {
        return Vec3::ZERO;
    }
    // Where all are hidden, the samples may still find the edge of some light.
    const HIDDEN_WEIGHT: f32 = 1e-3;
    let mut lost = Vec3::ZERO;
    let mut total = Vec3::splat(f32::MIN_POSITIVE);
    for light in lights() {
        let is_hidden = scene.geometry.first_opaque(&ray_to(&light), light.reach).is_some();
        let lux = light.strength * if is_hidden { HIDDEN_WEIGHT } else { 1.0 };
        lost += lux * loss_of(&light);
        total += lux;
    }
    lost / total
}
