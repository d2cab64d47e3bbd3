//! What glass does to the light of suns and lamps. Shadow maps leave it out, as they can hold no colour.

use glam::{UVec2, Vec3};

use super::{
    denoise::{Halves, Lobe, denoise},
    gather::{GatherSettings, Points},
    geometry::Geometry,
    lights::LightSample,
    ray::Ray,
    sampler::Sampler,
    scene::Scene,
};
use crate::base::picture::Grid;

/// Shadows of glass are faint, and need no more pairs of rays than this.
const MAX_PAIRS: u32 = 4;

/// The share of each texel's direct light that is left. `None` if `glass` shades none of them.
pub fn tints(scene: &Scene, glass: &Geometry, points: &Points<'_>, settings: GatherSettings) -> Option<Grid<Vec3>> {
    let pairs = (settings.pairs / 2).clamp(1, MAX_PAIRS);
    let losses = Grid::from_fn(points.receivers.size, |x, y| {
        let mut sum = Halves::ZERO;
        for pair in (0..pairs).filter(|_| points.receivers.at(x, y).is_some()) {
            let sampler = |half: usize| settings.sampler(UVec2::new(x, y), pair, half);
            let [first, second] = [0, 1].map(|half| loss(scene, glass, points, UVec2::new(x, y), sampler(half)));
            sum += Halves::new(first, second) * (pairs as f32).recip();
        }
        sum
    });
    if losses.pixels.iter().all(|loss| loss.mean() == Vec3::ZERO) {
        return None;
    }
    let losses = denoise(losses, points.guides, Lobe::Smooth);
    Some(Grid::from_fn(losses.size, |x, y| {
        (1.0 - losses.at(x, y)).max(Vec3::ZERO)
    }))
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
