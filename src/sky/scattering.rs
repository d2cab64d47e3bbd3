//! Single scattering of sunlight in an exponential atmosphere on a sphere (Nishita and others, 1993), with a rough
//! term for multiple scattering. Lengths are in kilometres.

use std::f32::consts::PI;

use glam::Vec3;

const MARCH_STEPS: u32 = 20;
/// Rays end at this altitude.
const ATMOSPHERE_HEIGHT: f32 = 70.0;

/// A gas or a dust, whose density falls exponentially with altitude.
pub struct Layer {
    pub scale_height: f32,
    /// Per kilometre, at the ground.
    pub extinction: Vec3,
    /// The single-scattering albedo: the fraction of the extinction that is scattered, and not absorbed.
    pub albedo: Vec3,
    /// The fraction of the scattering that goes into a Henyey-Greenstein lobe. The rest is Rayleigh's.
    pub forward_fraction: Vec3,
    /// That lobe's g.
    pub anisotropy: Vec3,
}

impl Layer {
    pub const fn rayleigh(scale_height: f32, extinction: Vec3) -> Self {
        Self {
            albedo: Vec3::ONE,
            ..Self::absorbing(scale_height, extinction)
        }
    }

    pub const fn absorbing(scale_height: f32, extinction: Vec3) -> Self {
        Self {
            scale_height,
            extinction,
            albedo: Vec3::ZERO,
            forward_fraction: Vec3::ZERO,
            anisotropy: Vec3::ZERO,
        }
    }

    /// The phase function, per steradian.
    fn phase(&self, cos_angle: f32) -> Vec3 {
        let g = self.anisotropy;
        let base = 1.0 + g * g - 2.0 * g * cos_angle;
        let henyey_greenstein = self.forward_fraction * (1.0 - g * g) / (base * base.map(f32::sqrt));
        let rayleigh = (1.0 - self.forward_fraction) * 0.75 * (1.0 + cos_angle * cos_angle);
        (henyey_greenstein + rayleigh) / (4.0 * PI)
    }
}

pub struct Atmosphere {
    pub planet_radius: f32,
    pub layers: [Layer; 3],
    /// The strength of the light that has scattered more than once.
    pub multiple_scattering: Vec3,
    pub ground_albedo: Vec3,
    /// Added everywhere, so that the night is not black.
    pub night_radiance: Vec3,
}

impl Atmosphere {
    /// From an altitude out to space. A ray through the planet gets a vast depth, which puts the night side in shadow.
    pub fn optical_depth(&self, altitude: f32, cos_zenith: f32) -> Vec3 {
        let depth_of = |layer: &Layer| {
            let planet_radius = self.planet_radius / layer.scale_height;
            let air_mass = chapman(planet_radius, altitude / layer.scale_height, cos_zenith);
            layer.extinction * layer.scale_height * air_mass
        };
        self.layers.iter().map(depth_of).sum()
    }

    /// The sky's radiance from the ground, for a sun that would give one lux there if it were overhead.
    pub fn radiance(&self, direction: Vec3, to_sun: Vec3) -> Vec3 {
        // Keeps the division below finite where there is no air.
        const MIN_EXTINCTION: Vec3 = Vec3::splat(1e-12);
        let cos_angle = direction.dot(to_sun);
        let phases = self.layers.each_ref().map(|layer| layer.phase(cos_angle));
        let ray_length = self.distance_to_space(direction.y);
        // Steps are short near the eye, where the air is thick.
        let distance_at = |step: u32| ray_length * (step as f32 / MARCH_STEPS as f32).powi(2);

        let mut radiance = Vec3::ZERO;
        let mut transmittance = Vec3::ONE;
        for step in 0..MARCH_STEPS {
            let near = distance_at(step);
            let far = distance_at(step + 1);
            let midpoint = Vec3::Y * self.planet_radius + direction * (near + far) / 2.0;
            let altitude = midpoint.length() - self.planet_radius;
            let cos_sun_zenith = midpoint.normalize().dot(to_sun);
            let direct = (-self.optical_depth(altitude, cos_sun_zenith)).exp();
            let indirect = self.multiply_scattered(altitude, cos_sun_zenith);

            let mut extinction = MIN_EXTINCTION;
            let mut in_scattering = Vec3::ZERO;
            for (layer, phase) in self.layers.iter().zip(phases) {
                let layer_extinction = layer.extinction * (-altitude / layer.scale_height).exp();
                let incoming = phase * direct + (1.0 - layer.forward_fraction) * indirect;
                extinction += layer_extinction;
                in_scattering += layer_extinction * layer.albedo * incoming;
            }
            // The exact integral over a step of uniform air.
            let step_transmittance = (-extinction * (far - near)).exp();
            radiance += transmittance * in_scattering / extinction * (1.0 - step_transmittance);
            transmittance *= step_transmittance;
        }
        let sun_above_atmosphere = self.optical_depth(0.0, 1.0).exp();
        radiance * sun_above_atmosphere
    }

    /// From the ground to the top of the atmosphere.
    fn distance_to_space(&self, cos_zenith: f32) -> f32 {
        let ground = self.planet_radius;
        let top = ground + ATMOSPHERE_HEIGHT;
        let projection = ground * cos_zenith;
        (projection * projection + top * top - ground * ground).sqrt() - projection
    }

    /// Light that has scattered before, taken as isotropic. It comes from higher air, which stays lit after sunset.
    /// The numbers are tuned by eye.
    fn multiply_scattered(&self, altitude: f32, cos_sun_zenith: f32) -> Vec3 {
        const SOURCE_HEIGHT: f32 = 25.0;
        let sunlight = (-self.optical_depth(altitude + SOURCE_HEIGHT, cos_sun_zenith)).exp();
        let daylight = 0.3 + 0.7 * cos_sun_zenith.max(0.0);
        sunlight * self.multiple_scattering * daylight / (4.0 * PI)
    }
}

/// The air along a ray out to space, as a multiple of a vertical column from the ground, by Schüler's (2012)
/// approximation of the Chapman function. Lengths are in scale heights.
fn chapman(planet_radius: f32, altitude: f32, cos_zenith: f32) -> f32 {
    // Keeps the result finite for a ray that passes deep through the planet.
    const MAX_EXPONENT: f32 = 20.0;
    let radius = planet_radius + altitude;
    let horizontal = (PI / 2.0 * radius).sqrt();
    let upward = horizontal / ((horizontal - 1.0) * cos_zenith.abs() + 1.0) * (-altitude).exp();
    if cos_zenith >= 0.0 {
        return upward;
    }
    // A descending ray is the whole line, which is two horizontal rays from its lowest point, less the part behind.
    let lowest_radius = (1.0 - cos_zenith * cos_zenith).max(0.0).sqrt() * radius;
    let lowest_horizontal = (PI / 2.0 * lowest_radius).sqrt().max(1.0);
    let lowest_density = (planet_radius - lowest_radius).min(MAX_EXPONENT).exp();
    2.0 * lowest_horizontal * lowest_density - upward
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn earths_air_mass_is_1_overhead_2_at_60_degrees_and_about_35_at_the_horizon() {
        let air_mass = |cos_zenith| chapman(6360.0 / 8.0, 0.0, cos_zenith);
        assert!((air_mass(1.0) - 1.0).abs() < 1e-5);
        assert!((air_mass(0.5) - 2.0).abs() < 0.06);
        assert!((air_mass(0.0) - 35.3).abs() < 0.1);
    }

    #[test]
    fn the_phase_function_integrates_to_one() {
        const BANDS: u32 = 2000;
        let layer = Layer {
            forward_fraction: Vec3::new(0.0, 0.5, 1.0),
            anisotropy: Vec3::splat(0.6),
            ..Layer::rayleigh(1.0, Vec3::ONE)
        };
        let cosines = (0..BANDS).map(|band| 2.0 * (band as f32 + 0.5) / BANDS as f32 - 1.0);
        let mean = cosines.map(|cosine| layer.phase(cosine)).sum::<Vec3>() / BANDS as f32;
        assert!((mean * 4.0 * PI).abs_diff_eq(Vec3::ONE, 1e-3));
    }
}
