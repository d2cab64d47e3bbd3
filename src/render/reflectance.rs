//! The table of how much light GGX and sheen reflect in all, which brdf.wgsl uses to conserve energy.

use std::f32::consts::TAU;

use glam::{UVec2, Vec2, Vec3};

use crate::base::picture::Grid;

const SIZE: u32 = 32;
const SAMPLES: u32 = 512;
const SMOOTHEST_SHEEN: f32 = 0.15;

pub fn table() -> Grid<[half::f16; 4]> {
    Grid::from_fn(UVec2::splat(SIZE), |x, y| {
        let [root, roughness] = [x, y].map(|index| index as f32 / (SIZE - 1) as f32);
        let n_dot_v = (root * root).max(0.001);
        let sheen = sheen_albedo(n_dot_v, roughness.max(SMOOTHEST_SHEEN).powi(2));
        scale_and_bias(n_dot_v, roughness * roughness)
            .extend(sheen)
            .extend(0.0)
            .to_array()
            .map(half::f16::from_f32)
    })
}

/// Sums brdf.wgsl's sheen over an even spread of lights.
fn sheen_albedo(n_dot_v: f32, alpha: f32) -> f32 {
    let view = Vec3::new((1.0 - n_dot_v * n_dot_v).sqrt(), 0.0, n_dot_v);
    let sample = |index: u32| {
        let z = (index as f32 + 0.5) / SAMPLES as f32;
        let light = (Vec2::from_angle(TAU * (index as f32 * 0.618_034).fract()) * (1.0 - z * z).sqrt()).extend(z);
        let sine = (light + view).normalize().truncate().length();
        (2.0 + alpha.recip()) * sine.powf(alpha.recip()) * z / (4.0 * (z + n_dot_v * (1.0 - z)))
    };
    ((0..SAMPLES).map(sample).sum::<f32>() / SAMPLES as f32).min(1.0)
}

/// As in brdf.wgsl.
fn fresnel_rise(cosine: f32) -> f32 {
    let (outside, inside) = (Vec2::new(1.0, 2.25) * cosine, (1.25 + cosine * cosine).sqrt());
    (((outside - inside) / (outside + inside)).length_squared() / 2.0 - 0.04) / 0.96
}

/// Samples the visible normals (Dupuy and Benyoub, 2023), which leaves only the shadowing as a weight.
fn scale_and_bias(n_dot_v: f32, alpha: f32) -> Vec2 {
    let view = Vec3::new((1.0 - n_dot_v * n_dot_v).sqrt(), 0.0, n_dot_v);
    let stretch = Vec3::new(alpha, alpha, 1.0);
    let stretched = (view * stretch).normalize();
    let lambda = |cosine: f32| ((1.0 + alpha * alpha * (1.0 / (cosine * cosine) - 1.0)).sqrt() - 1.0) / 2.0;
    let sample = |index: u32| {
        let z = (index as f32 + 0.5) / SAMPLES as f32 * (1.0 + stretched.z) - stretched.z;
        let on_cap =
            (Vec2::from_angle(TAU * (index as f32 * 0.618_034).fract()) * (1.0 - z * z).max(0.0).sqrt()).extend(z);
        let halfway = ((on_cap + stretched) * stretch).normalize();
        let light = (-view).reflect(halfway);
        let unshadowed = if light.z > 0.0 {
            (1.0 + lambda(view.z)) / (1.0 + lambda(view.z) + lambda(light.z))
        } else {
            0.0
        };
        let grazing = fresnel_rise(view.dot(halfway).clamp(0.0, 1.0));
        Vec2::new(1.0 - grazing, grazing) * unshadowed
    };
    (0..SAMPLES).map(sample).sum::<Vec2>() / SAMPLES as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_match_their_closed_forms() {
        // A mirror loses nothing. At alpha 1, head-on, the integral of cos θ / (1 + cos θ) over cos θ is 1 - ln 2.
        assert!((scale_and_bias(0.5, 0.0).element_sum() - 1.0).abs() < 1e-4);
        // At Brewster's angle, glass reflects ((n² - 1) / (n² + 1))² of one polarisation and none of the other.
        let at_brewster = scale_and_bias(1.5f32.atan().cos(), 0.0).dot(Vec2::new(0.04, 1.0));
        assert!((at_brewster - (1.25f32 / 3.25).powi(2) / 2.0).abs() < 1e-4);
        assert!((scale_and_bias(1.0, 1.0).element_sum() - (1.0 - 2f32.ln())).abs() < 1e-3);
    }
}
