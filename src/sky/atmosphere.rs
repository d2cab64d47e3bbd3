//! The skies of Earth and Mars. They are tuned by eye, and are not for science.

use std::{f32::consts::PI, sync::Arc};

use glam::{UVec2, Vec2, Vec3, vec3};

use super::scattering::{Atmosphere, Layer};
use crate::{
    base::picture::Grid,
    snapshot::panorama::{Panorama, direction_of},
};

const BACKDROP_SIZE: UVec2 = UVec2::new(512, 256);
const LIGHT_SIZE: UVec2 = UVec2::new(256, 128);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Planet {
    Earth,
    Mars,
}

/// For a sun of one lux toward +X.
#[derive(Clone)]
pub struct Skies {
    /// What the camera sees. Below the horizon it is the horizon's own haze, into which far land fades.
    pub backdrop: Arc<Panorama>,
    /// What lights the scene. Below the horizon it is sunlit ground.
    pub light: Arc<Panorama>,
}

/// Air, aerosols and ozone, after Bruneton and Neyret (2008).
const EARTH: Atmosphere = Atmosphere {
    planet_radius: 6360.0,
    layers: [
        Layer::rayleigh(8.0, vec3(0.0058, 0.0135, 0.0331)),
        Layer {
            scale_height: 1.2,
            extinction: Vec3::splat(0.014),
            albedo: Vec3::splat(0.9),
            forward_fraction: Vec3::splat(0.85),
            anisotropy: Vec3::splat(0.78),
        },
        Layer::absorbing(25.0, vec3(0.0006, 0.0014, 0.00008)),
    ],
    multiple_scattering: vec3(0.6, 0.9, 1.3),
    ground_albedo: Vec3::splat(0.2),
    night_radiance: vec3(0.0005, 0.0008, 0.0017),
};

/// Dust absorbs blue, so the day is butterscotch. Its grains diffract blue into a tighter lobe than red, so the sky
/// near a low sun is blue (Ehlers, Chakrabarty and Moosmüller, 2014).
const MARS: Atmosphere = Atmosphere {
    planet_radius: 3390.0,
    layers: [
        Layer {
            scale_height: 11.0,
            extinction: vec3(0.017, 0.0158, 0.0145),
            albedo: vec3(0.97, 0.56, 0.29),
            forward_fraction: Vec3::splat(0.3),
            anisotropy: Vec3::splat(0.4),
        },
        Layer {
            scale_height: 14.0,
            extinction: Vec3::splat(0.0035),
            albedo: vec3(0.2, 0.55, 1.0),
            forward_fraction: Vec3::ONE,
            anisotropy: vec3(0.76, 0.8, 0.82),
        },
        // Mars needs no third layer, so this one is empty.
        Layer::absorbing(11.0, Vec3::ZERO),
    ],
    multiple_scattering: vec3(1.1, 0.9, 0.7),
    ground_albedo: vec3(0.3, 0.17, 0.1),
    night_radiance: vec3(0.0006, 0.0006, 0.0009),
};

impl Planet {
    fn atmosphere(self) -> &'static Atmosphere {
        match self {
            Self::Earth => &EARTH,
            Self::Mars => &MARS,
        }
    }

    /// The haze's extinction at the ground, per metre, and its scale height in metres.
    pub fn haze(self) -> (Vec3, f32) {
        match self {
            Self::Earth => (vec3(0.014, 0.02, 0.032) / 1000.0, 4000.0),
            Self::Mars => (Vec3::splat(0.02) / 1000.0, 9000.0),
        }
    }

    /// The sun's light at the ground, as a fraction of what it would be with the sun overhead.
    pub fn sunlight(self, sin_elevation: f32) -> Vec3 {
        // In radians: about half a degree. The light fades as the disc crosses the horizon.
        const SUN_DIAMETER: f32 = 0.01;
        let visible_fraction = (sin_elevation / SUN_DIAMETER + 0.5).clamp(0.0, 1.0);
        let atmosphere = self.atmosphere();
        let overhead_depth = atmosphere.optical_depth(0.0, 1.0);
        let slant_depth = atmosphere.optical_depth(0.0, sin_elevation.max(0.0));
        (overhead_depth - slant_depth).exp() * visible_fraction
    }

    pub fn skies(self, sin_elevation: f32) -> Skies {
        // The sky gives way to the ground over the first tenth of a radian below the horizon.
        const HORIZON_SHARPNESS: f32 = 10.0;
        let atmosphere = self.atmosphere();
        let cos_elevation = (1.0 - sin_elevation * sin_elevation).max(0.0).sqrt();
        let backdrop = backdrop(atmosphere, vec3(cos_elevation, sin_elevation, 0.0));

        // A Lambertian ground's radiance is its albedo times its irradiance over π.
        let from_sun = self.sunlight(sin_elevation) * sin_elevation.max(0.0) / PI;
        let ground = atmosphere.ground_albedo * (mean_sky_radiance(&backdrop) + from_sun);
        let light = Panorama::from_fn(LIGHT_SIZE, |direction| {
            let ground_weight = (-direction.y * HORIZON_SHARPNESS).clamp(0.0, 1.0);
            backdrop.toward(direction).lerp(ground, ground_weight)
        });
        Skies {
            backdrop: Arc::new(backdrop),
            light: Arc::new(light),
        }
    }
}

/// A rough mean, from three elevations at right angles to the sun.
fn mean_sky_radiance(sky: &Panorama) -> Vec3 {
    let radiance_at = |sin_elevation: f32| {
        let cos_elevation = (1.0 - sin_elevation * sin_elevation).sqrt();
        sky.toward(vec3(0.0, sin_elevation, cos_elevation))
    };
    [0.3, 0.6, 0.9].into_iter().map(radiance_at).sum::<Vec3>() / 3.0
}

/// Only a quarter of the panorama is ray-marched: the sky is the same on both sides of the sun, and the lower half
/// repeats the horizon.
fn backdrop(atmosphere: &Atmosphere, to_sun: Vec3) -> Panorama {
    let size = BACKDROP_SIZE;
    let half = size / 2;
    let upper_right = Grid::from_fn(half, |x, y| {
        atmosphere.radiance(direction_of(size, half.x + x, y), to_sun)
    });
    // By azimuth from the sun, from 0 to π.
    let horizon = Grid::from_fn(size.with_y(1), |x, _| {
        let heading = Vec2::from_angle(PI * (x as f32 + 0.5) / size.x as f32);
        atmosphere.radiance(vec3(heading.x, 0.0, heading.y), to_sun)
    });
    Panorama::new(Grid::from_fn(size, |x, y| {
        let scattered = if y < half.y {
            let mirrored_x = x.max(size.x - 1 - x);
            upper_right.at(mirrored_x - half.x, y)
        } else {
            below_horizon(&horizon, direction_of(size, x, y))
        };
        scattered + atmosphere.night_radiance
    }))
}

fn below_horizon(horizon: &Grid<Vec3>, direction: Vec3) -> Vec3 {
    let cos_azimuth = direction.with_y(0.0).normalize_or(Vec3::Z).x;
    // All azimuths meet straight down, so on the way there they converge on the one at right angles to the sun.
    let converged = cos_azimuth * (1.0 + direction.y).powi(2);
    let azimuth = converged.clamp(-1.0, 1.0).acos();
    horizon.bilinear(Vec2::new(azimuth / PI * horizon.size.x as f32, 0.5))
}
