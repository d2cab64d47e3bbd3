//! The skies of Earth and Mars: sunlight scattered once in an exponential atmosphere on a sphere (Nishita and others,
//! 1993), with a rough term for the light that scatters again. They are tuned by eye, and are not for science.

use std::{f32::consts::PI, sync::Arc};

use glam::{UVec2, Vec2, Vec3, vec3};

use crate::{
    base::picture::Grid,
    snapshot::panorama::{Panorama, direction_of},
};

const STEPS: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Planet {
    Earth,
    Mars,
}

/// Gas or dust. Lengths are kilometres.
struct Layer {
    scale_height: f32,
    /// At the ground.
    extinction: Vec3,
    /// The share of that which is scattered, and not absorbed.
    albedo: Vec3,
    /// The share of the scattering that goes into a forward lobe, and that lobe's Henyey-Greenstein g.
    forward: Vec3,
    sharpness: Vec3,
}

struct Air {
    radius: f32,
    layers: [Layer; 3],
    /// The strength of the light that has scattered more than once.
    repeats: Vec3,
    ground: Vec3,
    night: Vec3,
}

/// For a sun of one lux toward +X.
#[derive(Clone)]
pub struct Skies {
    /// Below the horizon it is the horizon's own haze, into which far land fades.
    pub backdrop: Arc<Panorama>,
    /// Below the horizon it is sunlit ground.
    pub light: Arc<Panorama>,
}

impl Planet {
    fn air(self) -> Air {
        let even = |scale_height, extinction, albedo| Layer {
            scale_height,
            extinction,
            albedo,
            forward: Vec3::ZERO,
            sharpness: Vec3::ZERO,
        };
        match self {
            // Air, aerosols and ozone, after Bruneton and Neyret (2008).
            Self::Earth => Air {
                radius: 6360.0,
                layers: [
                    even(8.0, vec3(0.0058, 0.0135, 0.0331), Vec3::ONE),
                    Layer {
                        scale_height: 1.2,
                        extinction: Vec3::splat(0.014),
                        albedo: Vec3::splat(0.9),
                        forward: Vec3::splat(0.85),
                        sharpness: Vec3::splat(0.78),
                    },
                    even(25.0, vec3(0.0006, 0.0014, 0.00008), Vec3::ZERO),
                ],
                repeats: vec3(0.6, 0.9, 1.3),
                ground: Vec3::splat(0.2),
                night: vec3(0.0005, 0.0008, 0.0017),
            },
            // Dust absorbs blue, so the day is butterscotch. Its grains diffract blue into a tighter lobe than red,
            // so the sky near a low sun is blue (Ehlers, Chakrabarty and Moosmüller, 2014).
            Self::Mars => Air {
                radius: 3390.0,
                layers: [
                    Layer {
                        scale_height: 11.0,
                        extinction: vec3(0.017, 0.0158, 0.0145),
                        albedo: vec3(0.97, 0.56, 0.29),
                        forward: Vec3::splat(0.3),
                        sharpness: Vec3::splat(0.4),
                    },
                    Layer {
                        scale_height: 14.0,
                        extinction: Vec3::splat(0.0035),
                        albedo: vec3(0.2, 0.55, 1.0),
                        forward: Vec3::ONE,
                        sharpness: vec3(0.76, 0.8, 0.82),
                    },
                    even(11.0, Vec3::ZERO, Vec3::ZERO),
                ],
                repeats: vec3(1.1, 0.9, 0.7),
                ground: vec3(0.3, 0.17, 0.1),
                night: vec3(0.0006, 0.0006, 0.0009),
            },
        }
    }

    /// The haze's extinction at the ground, per metre, and the metres over which it thins by e.
    pub fn haze(self) -> (Vec3, f32) {
        match self {
            Self::Earth => (vec3(0.014, 0.02, 0.032) / 1000.0, 4000.0),
            Self::Mars => (Vec3::splat(0.02) / 1000.0, 9000.0),
        }
    }

    /// The share of a sun's light that reaches the ground, beside one overhead. `sine` is of its elevation.
    pub fn sunlight(self, sine: f32) -> Vec3 {
        let air = self.air();
        let above_horizon = (sine / 0.01 + 0.5).clamp(0.0, 1.0);
        (air.depth_to_space(0.0, 1.0) - air.depth_to_space(0.0, sine.max(0.0))).exp() * above_horizon
    }

    pub fn skies(self, sine: f32) -> Skies {
        let (air, sun) = (self.air(), vec3((1.0 - sine * sine).max(0.0).sqrt(), sine, 0.0));
        let backdrop = air.backdrop(sun);
        let overhead = [0.3, 0.6, 0.9]
            .map(|up: f32| backdrop.toward(vec3(0.0, up, (1.0 - up * up).sqrt())))
            .into_iter()
            .sum::<Vec3>()
            / 3.0;
        let ground = air.ground * (overhead + self.sunlight(sine) * sine.max(0.0) / PI);
        let light = Panorama::from_fn(UVec2::new(256, 128), |ray| {
            backdrop.toward(ray).lerp(ground, (-ray.y * 10.0).clamp(0.0, 1.0))
        });
        Skies {
            backdrop: Arc::new(backdrop),
            light: Arc::new(light),
        }
    }
}

impl Air {
    /// Only a quarter is traced: the sky is the same on both sides of the sun, and below it is the horizon again.
    fn backdrop(&self, sun: Vec3) -> Panorama {
        let (size, half) = (UVec2::new(512, 256), UVec2::new(256, 128));
        let above = Grid::from_fn(half, |x, y| self.radiance(direction_of(size, half.x + x, y), sun));
        let horizon = Grid::from_fn(size.with_y(1), |x, _| {
            let level = Vec2::from_angle(PI * (x as f32 + 0.5) / size.x as f32);
            self.radiance(vec3(level.x, 0.0, level.y), sun)
        });
        Panorama::new(Grid::from_fn(size, |x, y| {
            if y < half.y {
                return above.at(x.max(size.x - 1 - x) - half.x, y) + self.night;
            }
            // Straight down, every side's horizon must agree.
            let ray = direction_of(size, x, y);
            let level = ray.with_y(0.0).normalize_or(Vec3::Z).x * (1.0 + ray.y).powi(2);
            horizon.bilinear(Vec2::new(level.clamp(-1.0, 1.0).acos() / PI * size.x as f32, 0.5)) + self.night
        }))
    }

    /// The optical depth from a height out to space, by Schüler's (2012) approximation of the Chapman function.
    /// `cosine` is from the zenith. A ray through the planet gets a vast depth.
    fn depth_to_space(&self, height: f32, cosine: f32) -> Vec3 {
        let column = |layer: &Layer| {
            let (radius, above) = (self.radius / layer.scale_height, height / layer.scale_height);
            let grazing = (PI / 2.0 * (radius + above)).sqrt();
            let upward = grazing / ((grazing - 1.0) * cosine.abs() + 1.0) * (-above).exp();
            let lowest = (1.0 - cosine * cosine).max(0.0).sqrt() * (radius + above);
            let through = if cosine >= 0.0 {
                upward
            } else {
                2.0 * (PI / 2.0 * lowest).sqrt().max(1.0) * (radius - lowest).min(20.0).exp() - upward
            };
            layer.extinction * layer.scale_height * through
        };
        self.layers.iter().map(column).sum()
    }

    fn radiance(&self, ray: Vec3, sun: Vec3) -> Vec3 {
        let cosine = ray.dot(sun);
        let phases = self.layers.each_ref().map(
            |Layer {
                 forward, sharpness: g, ..
             }| {
                let spread = 1.0 + *g * *g - 2.0 * *g * cosine;
                (*forward * (1.0 - *g * *g) / (spread * spread.map(f32::sqrt))
                    + (1.0 - *forward) * 0.75 * (1.0 + cosine * cosine))
                    / (4.0 * PI)
            },
        );
        let (top, along) = (self.radius + 70.0, self.radius * ray.y);
        let length = (along * along + top * top - self.radius * self.radius).sqrt() - along;
        let (mut light, mut clear) = (Vec3::ZERO, Vec3::ONE);
        for step in 0..STEPS {
            // Steps are short near the eye, where the air is thick.
            let [from, to] = [step, step + 1].map(|edge| length * (edge as f32 / STEPS as f32).powi(2));
            let point = Vec3::Y * self.radius + ray * (from + to) / 2.0;
            let (height, toward_sun) = (point.length() - self.radius, point.normalize().dot(sun));
            let direct = (-self.depth_to_space(height, toward_sun)).exp();
            // Light that has scattered before comes from the higher air, which stays lit after sunset.
            let again = (-self.depth_to_space(height + 25.0, toward_sun)).exp()
                * self.repeats
                * (0.3 + 0.7 * toward_sun.max(0.0))
                / (4.0 * PI);
            let (mut extinction, mut scattered) = (Vec3::splat(1e-12), Vec3::ZERO);
            for (layer, phase) in self.layers.iter().zip(phases) {
                let here = layer.extinction * (-height / layer.scale_height).exp();
                extinction += here;
                scattered += here * layer.albedo * (phase * direct + (1.0 - layer.forward) * again);
            }
            let through = (-extinction * (to - from)).exp();
            light += clear * scattered / extinction * (1.0 - through);
            clear *= through;
        }
        light * self.depth_to_space(0.0, 1.0).exp()
    }
}
