//! A ray through the air, cut into steps. All that does not depend on the sun is worked out once for it.

use glam::Vec3;

use super::composition::{Composition, LAYERS};

/// The density within a step is summed at so many points.
const POINTS_PER_STEP: u32 = 4;

/// A planet's air. A `height` counts from its solid sphere, which lies under all of its land.
#[derive(Clone, Copy)]
pub struct Shell {
    pub composition: &'static Composition,
    /// Of the solid sphere.
    pub radius: f64,
    /// That sphere's altitude.
    pub floor: f64,
    pub haze: f32,
}

pub struct Step {
    /// Of the middle of its air, from the ray's origin.
    pub distance: f32,
    pub height: f32,
    /// The share of light arriving there that each layer sends toward the origin, before its phase function.
    pub scattering: [Vec3; LAYERS],
    /// From where the ray enters the air, to the step's end.
    pub length: f32,
    pub optical_depth: Vec3,
}

pub struct Ray {
    pub steps: Vec<Step>,
    /// To the solid sphere, if it meets that.
    pub ground: Option<f32>,
}

impl Shell {
    /// The height at which the air ends.
    pub fn thickness(&self) -> f64 {
        self.composition.top - self.floor
    }

    /// The cosine of the horizon's angle from the zenith.
    pub fn horizon(&self, height: f64) -> f64 {
        -(height * (2.0 * self.radius + height)).sqrt() / (self.radius + height)
    }

    /// Steps are short near an origin that lies in thick air: their ends are at even shares to this power.
    pub fn step_power(&self, height: f64) -> f64 {
        2.0 - (2.0 * height / self.thickness()).min(1.0)
    }

    /// Only the caller can tell whether a ray along the horizon `meets_ground`.
    pub fn ray(&self, height: f64, cos_zenith: f64, meets_ground: bool, step_count: u32) -> Ray {
        let origin_radius = self.radius + height;
        let to_nearest = -origin_radius * cos_zenith;
        let half_chord = |level: f64| {
            (to_nearest * to_nearest - (height - level) * (2.0 * self.radius + height + level))
                .max(0.0)
                .sqrt()
        };
        let start = (to_nearest - half_chord(self.thickness())).max(0.0);
        let end = to_nearest
            + if meets_ground {
                -half_chord(0.0)
            } else {
                half_chord(self.thickness())
            };
        let power = self.step_power(height);
        let distance_at =
            |step: u32| start + (end - start).max(0.0) * (f64::from(step) / f64::from(step_count)).powf(power);
        let height_at = |distance: f64| {
            (origin_radius * origin_radius + distance * (distance - 2.0 * to_nearest)).sqrt() - self.radius
        };

        let layers = &self.composition.layers;
        let mut optical_depth = Vec3::ZERO;
        let step = |index: u32| {
            let [near, far] = [index, index + 1].map(distance_at);
            let piece = (far - near) / f64::from(POINTS_PER_STEP);
            let mut depths = [Vec3::ZERO; LAYERS];
            let mut moment = 0.0;
            let mut total = 0.0;
            for point in 0..POINTS_PER_STEP {
                let distance = near + piece * (f64::from(point) + 0.5);
                let altitude = (height_at(distance) + self.floor) as f32;
                for (depth, layer) in depths.iter_mut().zip(layers) {
                    let own = layer.extinction * layer.density(altitude, self.haze) * piece as f32;
                    *depth += own;
                    let weight = f64::from(own.y) + 1e-30;
                    moment += distance * weight;
                    total += weight;
                }
            }
            let depth = depths.iter().sum::<Vec3>().max(Vec3::splat(1e-20));
            // The exact integral over a step of uniform air.
            let seen = (-optical_depth).exp() * opacity(depth) / depth;
            optical_depth += depth;
            Step {
                distance: (moment / total) as f32,
                height: height_at(moment / total).max(0.0) as f32,
                scattering: std::array::from_fn(|layer| seen * depths[layer] * layers[layer].albedo),
                length: (far - start) as f32,
                optical_depth,
            }
        };
        Ray {
            steps: (0..step_count).map(step).collect(),
            ground: meets_ground.then_some(end as f32),
        }
    }
}

impl Ray {
    pub fn transmittance(&self) -> Vec3 {
        self.steps.last().map_or(Vec3::ONE, |step| (-step.optical_depth).exp())
    }
}

/// One less the transmittance, with its precision kept in thin air.
pub fn opacity(optical_depth: Vec3) -> Vec3 {
    optical_depth.map(|depth| -(-depth).exp_m1())
}
