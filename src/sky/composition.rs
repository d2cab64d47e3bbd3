//! What the air of each body is made of. The dust and haze are tuned by eye, and are not for science.

use std::f32::consts::PI;

use glam::{Vec3, vec3};

use crate::geo::body::Body;

pub const LAYERS: usize = 3;

pub struct Composition {
    /// There is no air above this altitude.
    pub top: f64,
    pub layers: [Layer; LAYERS],
    pub ground_albedo: Vec3,
    /// Airglow and starlight, for a sun of one lux, so that the night is not black.
    pub night_radiance: Vec3,
    /// Flat land has no horizon to hide the far distance, and fades into a haze of its own: its extinction at the
    /// lowest ground, and its scale height.
    pub flat_extinction: Vec3,
    pub flat_scale_height: f32,
}

/// A gas or a dust.
pub struct Layer {
    density: Density,
    /// Per kilometre, at a density of 1.
    pub extinction: Vec3,
    /// The single-scattering albedo: the fraction of the extinction that is scattered, and not absorbed.
    pub albedo: Vec3,
    /// The fraction of the scattering that goes into a Henyey-Greenstein lobe. The rest is Rayleigh's.
    forward_fraction: Vec3,
    /// That lobe's g.
    anisotropy: Vec3,
}

enum Density {
    /// It is 1 at the reference surface.
    Exponential {
        scale_height: f32,
    },
    Tent {
        altitude: f32,
        half_width: f32,
    },
}

const NOTHING: Layer = Layer {
    density: Density::Exponential { scale_height: 1e3 },
    extinction: Vec3::ZERO,
    albedo: Vec3::ZERO,
    forward_fraction: Vec3::ZERO,
    anisotropy: Vec3::ZERO,
};

/// Air, aerosols and ozone.
const EARTH: Composition = Composition {
    top: 85.0,
    layers: [
        Layer {
            density: Density::Exponential { scale_height: 8.0 },
            extinction: vec3(0.0058, 0.0135, 0.0331),
            albedo: Vec3::ONE,
            ..NOTHING
        },
        Layer {
            density: Density::Exponential { scale_height: 1.2 },
            extinction: Vec3::splat(0.014),
            albedo: Vec3::splat(0.9),
            forward_fraction: Vec3::splat(0.85),
            anisotropy: Vec3::splat(0.78),
        },
        Layer {
            density: Density::Tent {
                altitude: 25.0,
                half_width: 15.0,
            },
            extinction: vec3(0.00065, 0.00188, 0.000085),
            ..NOTHING
        },
    ],
    ground_albedo: Vec3::splat(0.2),
    night_radiance: vec3(0.0005, 0.0008, 0.0017),
    flat_extinction: vec3(0.014, 0.02, 0.032),
    flat_scale_height: 4.0,
};

/// Dust absorbs blue, so the day is butterscotch. Its grains diffract blue into a tighter lobe than red, so the sky
/// near a low sun is blue (Ehlers, Chakrabarty and Moosmüller, 2014).
const MARS: Composition = Composition {
    top: 110.0,
    layers: [
        Layer {
            density: Density::Exponential { scale_height: 11.0 },
            extinction: vec3(0.017, 0.0158, 0.0145),
            albedo: vec3(0.97, 0.56, 0.29),
            forward_fraction: Vec3::splat(0.3),
            anisotropy: Vec3::splat(0.4),
        },
        Layer {
            density: Density::Exponential { scale_height: 14.0 },
            extinction: Vec3::splat(0.0035),
            albedo: vec3(0.2, 0.55, 1.0),
            forward_fraction: Vec3::ONE,
            anisotropy: vec3(0.76, 0.8, 0.82),
        },
        NOTHING,
    ],
    ground_albedo: vec3(0.3, 0.17, 0.1),
    night_radiance: vec3(0.0006, 0.0006, 0.0009),
    flat_extinction: Vec3::splat(0.02),
    flat_scale_height: 9.0,
};

const VACUUM: Composition = Composition {
    top: 30.0,
    layers: [NOTHING; LAYERS],
    ground_albedo: Vec3::splat(0.12),
    night_radiance: Vec3::ZERO,
    flat_extinction: Vec3::ZERO,
    flat_scale_height: 1.0,
};

impl Composition {
    pub fn of(body: Body) -> &'static Self {
        match body {
            Body::Earth => &EARTH,
            Body::Mars => &MARS,
            Body::Moon => &VACUUM,
        }
    }
}

impl Layer {
    /// `haze` multiplies dust and aerosols, which are what scatters forward.
    pub fn density(&self, altitude: f32, haze: f32) -> f32 {
        // Keeps the air finite at the bottom of a deep, exaggerated basin.
        const MAX_SCALE_HEIGHTS_BELOW: f32 = 1.0;
        let density = match self.density {
            Density::Exponential { scale_height } => (-altitude / scale_height).min(MAX_SCALE_HEIGHTS_BELOW).exp(),
            Density::Tent {
                altitude: peak,
                half_width,
            } => (1.0 - (altitude - peak).abs() / half_width).max(0.0),
        };
        if self.forward_fraction == Vec3::ZERO {
            density
        } else {
            density * haze
        }
    }

    /// The phase function, per steradian.
    pub fn phase(&self, cos_angle: f32) -> Vec3 {
        let g = self.anisotropy;
        let base = 1.0 + g * g - 2.0 * g * cos_angle;
        let henyey_greenstein = self.forward_fraction * (1.0 - g * g) / (base * base.map(f32::sqrt));
        let rayleigh = (1.0 - self.forward_fraction) * 0.75 * (1.0 + cos_angle * cos_angle);
        (henyey_greenstein + rayleigh) / (4.0 * PI)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_phase_function_integrates_to_one() {
        const BANDS: u32 = 2000;
        let layer = Layer {
            forward_fraction: Vec3::new(0.0, 0.5, 1.0),
            anisotropy: Vec3::splat(0.6),
            ..NOTHING
        };
        let cosines = (0..BANDS).map(|band| 2.0 * (band as f32 + 0.5) / BANDS as f32 - 1.0);
        let mean = cosines.map(|cosine| layer.phase(cosine)).sum::<Vec3>() / BANDS as f32;
        assert!((mean * 4.0 * PI).abs_diff_eq(Vec3::ONE, 1e-3));
    }
}
