//! The DFG lookup table: how much light GGX and sheen reflect in all, which brdf.wgsl uses to conserve energy.

use std::f32::consts::TAU;

use glam::{UVec2, Vec2, Vec3};
use half::f16;

use crate::base::picture::Grid;

/// These two are in brdf.wgsl too.
const SIZE: u32 = 32;
const MIN_SHEEN_ROUGHNESS: f32 = 0.15;

const SAMPLES: u32 = 512;
const GOLDEN_RATIO_FRACTION: f32 = 0.618_034;

/// Across is the square root of n·v, and down is roughness.
pub fn table() -> Grid<[f16; 4]> {
    Grid::from_fn(UVec2::splat(SIZE), |x, y| {
        let root = x as f32 / (SIZE - 1) as f32;
        let roughness = y as f32 / (SIZE - 1) as f32;
        let n_dot_v = (root * root).max(0.001);
        let ggx = scale_and_bias(n_dot_v, roughness * roughness);
        let sheen = sheen_albedo(n_dot_v, roughness.max(MIN_SHEEN_ROUGHNESS).powi(2));
        [ggx.x, ggx.y, sheen, ggx.z].map(f16::from_f32)
    })
}

/// The normal is +Z.
fn view_direction(n_dot_v: f32) -> Vec3 {
    Vec3::new((1.0 - n_dot_v * n_dot_v).sqrt(), 0.0, n_dot_v)
}

/// A point of a Fibonacci spiral on the unit sphere.
fn spiral_point(index: u32, z: f32) -> Vec3 {
    let azimuth = TAU * (index as f32 * GOLDEN_RATIO_FRACTION).fract();
    (Vec2::from_angle(azimuth) * (1.0 - z * z).max(0.0).sqrt()).extend(z)
}

/// Integrates `d_charlie` × `v_neubelt` × n·l of brdf.wgsl over an even spread of lights. The hemisphere's 2π cancels D's.
fn sheen_albedo(n_dot_v: f32, alpha: f32) -> f32 {
    let view = view_direction(n_dot_v);
    let sample = |index: u32| {
        let n_dot_l = (index as f32 + 0.5) / SAMPLES as f32;
        let halfway = (spiral_point(index, n_dot_l) + view).normalize();
        let distribution = (2.0 + alpha.recip()) * halfway.truncate().length().powf(alpha.recip());
        distribution * n_dot_l / (4.0 * (n_dot_l + n_dot_v * (1.0 - n_dot_l)))
    };
    ((0..SAMPLES).map(sample).sum::<f32>() / SAMPLES as f32).min(1.0)
}

/// As in brdf.wgsl: the Fresnel reflectance of glass, rescaled from f0..1 to 0..1.
fn fresnel_weight(cosine: f32) -> f32 {
    const IOR_SQUARED: f32 = 1.5 * 1.5;
    const F0: f32 = 0.04;
    let outside = Vec2::new(1.0, IOR_SQUARED) * cosine;
    let inside = (IOR_SQUARED - 1.0 + cosine * cosine).sqrt();
    let reflectance = ((outside - inside) / (outside + inside)).length_squared() / 2.0;
    (reflectance - F0) / (1.0 - F0)
}

/// Smith's Λ for GGX (Heitz, 2014).
fn smith_lambda(cosine: f32, alpha: f32) -> f32 {
    ((1.0 + alpha * alpha * (1.0 / (cosine * cosine) - 1.0)).sqrt() - 1.0) / 2.0
}

/// What multiplies f0, what multiplies f90, and the latter again for a metal. It samples the visible normals by
/// spherical caps (Dupuy and Benyoub, 2023), which leaves only the shadowing as a weight.
fn scale_and_bias(n_dot_v: f32, alpha: f32) -> Vec3 {
    let view = view_direction(n_dot_v);
    let stretch = Vec3::new(alpha, alpha, 1.0);
    let stretched = (view * stretch).normalize();
    let masking = 1.0 + smith_lambda(view.z, alpha);
    let sample = |index: u32| {
        let z = (index as f32 + 0.5) / SAMPLES as f32 * (1.0 + stretched.z) - stretched.z;
        let halfway = ((spiral_point(index, z) + stretched) * stretch).normalize();
        let light = (-view).reflect(halfway);
        let unshadowed = if light.z > 0.0 {
            masking / (masking + smith_lambda(light.z, alpha))
        } else {
            0.0
        };
        let cosine = view.dot(halfway).clamp(0.0, 1.0);
        let grazing = fresnel_weight(cosine);
        Vec3::new(1.0 - grazing, grazing, (1.0 - cosine).powi(5)) * unshadowed
    };
    (0..SAMPLES).map(sample).sum::<Vec3>() / SAMPLES as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_match_their_closed_forms() {
        // A mirror loses nothing. At alpha 1, head-on, the integral of cos θ / (1 + cos θ) over cos θ is 1 - ln 2.
        assert!((scale_and_bias(0.5, 0.0).truncate().element_sum() - 1.0).abs() < 1e-4);
        // At Brewster's angle, glass reflects ((n² - 1) / (n² + 1))² of one polarisation and none of the other.
        let at_brewster = scale_and_bias(1.5f32.atan().cos(), 0.0)
            .truncate()
            .dot(Vec2::new(0.04, 1.0));
        assert!((at_brewster - (1.25f32 / 3.25).powi(2) / 2.0).abs() < 1e-4);
        assert!((scale_and_bias(1.0, 1.0).truncate().element_sum() - (1.0 - 2f32.ln())).abs() < 1e-3);
    }
}
