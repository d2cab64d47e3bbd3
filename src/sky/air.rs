//! A planet's air, and its tables of the sun's light: what arrives straight, and what has scattered more than once.
//!
//! Light is for a sun that would give one lux on the reference surface if it stood overhead.

use std::{
    f32::consts::PI,
    sync::{Arc, Mutex},
};

use glam::{UVec2, Vec2, Vec3};

use super::{
    composition::Composition,
    ray::{Ray, Shell},
};
use crate::{base::picture::Grid, snapshot::AirSpec};

/// Across, from the horizon to the zenith; and down, from the ground to space. It is in planet.wgsl too.
pub const SUNLIGHT_SIZE: UVec2 = UVec2::new(128, 64);
const SUNLIGHT_STEPS: u32 = 12;

/// Across, from a sun underfoot to one overhead; and down, as above.
const MULTIPLE_SIZE: UVec2 = UVec2::new(64, 16);
const MULTIPLE_STEPS: u32 = 12;
const MULTIPLE_ZENITHS: u32 = 16;
const MULTIPLE_AZIMUTHS: u32 = 3;

/// In radians: about half a degree. The light fades as the disc crosses the horizon. It is in planet.wgsl too.
const SUN_DIAMETER: f32 = 0.01;

/// A film has one air, but a window may show several films in turn.
const KEPT_AIRS: usize = 4;

pub struct Air {
    pub shell: Shell,
    pub sunlight: Grid<Vec3>,
    multiple_scattering: Grid<Vec3>,
}

/// A ray's origin and direction, as the sun stands to them.
#[derive(Clone, Copy)]
pub struct SunAngles {
    pub height: f32,
    pub cos_zenith: f32,
    /// Between the ray and the sun.
    pub cos_angle: f32,
}

impl SunAngles {
    /// `view` and `sun` are the cosines of their angles from the zenith.
    pub fn new(height: f64, view: f32, sun: f32, cos_azimuth: f32) -> Self {
        let sines = ((1.0 - view * view) * (1.0 - sun * sun)).max(0.0).sqrt();
        Self {
            height: height as f32,
            cos_zenith: sun,
            cos_angle: view * sun + sines * cos_azimuth,
        }
    }
}

impl Air {
    /// The lock is not held while its tables are made, as that uses every thread.
    pub fn of(spec: AirSpec) -> Arc<Self> {
        static KEPT: Mutex<Vec<(AirSpec, Arc<Air>)>> = Mutex::new(Vec::new());
        let kept = || KEPT.lock().expect("nothing panics under the lock");
        if let Some((_, air)) = kept().iter().find(|(own, _)| *own == spec) {
            return air.clone();
        }
        let air = Arc::new(Self::new(spec));
        let mut kept = kept();
        kept.insert(0, (spec, air.clone()));
        kept.truncate(KEPT_AIRS);
        air
    }

    fn new(spec: AirSpec) -> Self {
        let shell = Shell {
            composition: Composition::of(spec.body),
            radius: (spec.radius + spec.floor) / 1000.0,
            floor: spec.floor / 1000.0,
            haze: spec.haze,
        };
        let clear = Shell { haze: 1.0, ..shell };
        let overhead = clear.ray(-shell.floor, 1.0, false, SUNLIGHT_STEPS).transmittance();
        let sunlight = Grid::from_fn(SUNLIGHT_SIZE, |x, y| {
            let shares = UVec2::new(x, y).as_dvec2() / (SUNLIGHT_SIZE - 1).as_dvec2();
            let height = shares.y * shares.y * shell.thickness();
            let horizon = shell.horizon(height);
            let cos_zenith = horizon + shares.x * shares.x * (1.0 - horizon);
            shell.ray(height, cos_zenith, false, SUNLIGHT_STEPS).transmittance() / overhead
        });
        let mut air = Self {
            shell,
            sunlight,
            multiple_scattering: Grid::filled(UVec2::ONE, Vec3::ZERO),
        };
        air.multiple_scattering = air.tabulate_multiple_scattering();
        air
    }

    /// Lux on a surface that faces the sun, at a height in the air or above it.
    pub fn sunlight(&self, height: f32, cos_zenith: f32) -> Vec3 {
        let radius = self.shell.radius as f32;
        let thickness = self.shell.thickness() as f32;
        let horizon_at = |height: f32| -(height * (2.0 * radius + height)).sqrt() / (radius + height);
        let visible_share = ((cos_zenith - horizon_at(height)) / SUN_DIAMETER + 0.5).clamp(0.0, 1.0);
        let mut cos_zenith = cos_zenith;
        if height > thickness {
            // Where the sun's ray enters the air, if it does.
            let sine = (1.0 - cos_zenith * cos_zenith).max(0.0).sqrt() * (radius + height) / (radius + thickness);
            cos_zenith = if cos_zenith < 0.0 {
                -(1.0 - sine * sine).max(0.0).sqrt()
            } else {
                1.0
            };
        }
        let height = height.min(thickness);
        let horizon = horizon_at(height);
        let shares = Vec2::new((cos_zenith - horizon) / (1.0 - horizon), height / thickness);
        look_up(&self.sunlight, shares.max(Vec2::ZERO).map(f32::sqrt)) * visible_share
    }

    /// Visits the light that the air has sent toward a ray's origin, by the end of each step. Returns all of it, with
    /// that of any ground.
    pub fn radiance(&self, ray: &Ray, sun: SunAngles, visit: impl FnMut(Vec3)) -> Vec3 {
        let phases = self
            .shell
            .composition
            .layers
            .each_ref()
            .map(|layer| layer.phase(sun.cos_angle));
        self.march(ray, sun, phases, visit)
    }

    fn march(&self, ray: &Ray, sun: SunAngles, phases: [Vec3; 3], mut visit: impl FnMut(Vec3)) -> Vec3 {
        let radius = self.shell.radius as f32;
        let cos_zenith_at = |distance: f32, height: f32| {
            (((radius + sun.height) * sun.cos_zenith + distance * sun.cos_angle) / (radius + height)).clamp(-1.0, 1.0)
        };
        let mut radiance = Vec3::ZERO;
        for step in &ray.steps {
            let cos_zenith = cos_zenith_at(step.distance, step.height);
            let direct = self.sunlight(step.height, cos_zenith);
            let indirect = self.multiply_scattered(step.height, cos_zenith);
            for (scattering, phase) in step.scattering.iter().zip(phases) {
                radiance += scattering * (phase * direct + indirect);
            }
            visit(radiance);
        }
        if let Some(distance) = ray.ground {
            let cos_zenith = cos_zenith_at(distance, 0.0);
            // A Lambertian ground's radiance is its albedo times its irradiance over π.
            let light =
                self.sunlight(0.0, cos_zenith) * cos_zenith.max(0.0) / PI + self.multiply_scattered(0.0, cos_zenith);
            radiance += ray.transmittance() * self.shell.composition.ground_albedo * light;
        }
        radiance
    }

    /// The mean radiance of light that has scattered before.
    fn multiply_scattered(&self, height: f32, cos_zenith: f32) -> Vec3 {
        let depth = (height / self.shell.thickness() as f32).sqrt();
        look_up(&self.multiple_scattering, Vec2::new(share_of_sun(cos_zenith), depth))
    }

    /// Each order of scattering is taken as isotropic, and as a fixed share of the one before.
    fn tabulate_multiple_scattering(&self) -> Grid<Vec3> {
        let last = (MULTIPLE_SIZE - 1).as_vec2();
        let isotropic = [Vec3::splat(0.25 / PI); 3];
        let mut pixels = Vec::new();
        for y in 0..MULTIPLE_SIZE.y {
            let height = f64::from(y as f32 / last.y).powi(2) * self.shell.thickness();
            let view = |index: u32| 2.0 * (index as f32 + 0.5) / MULTIPLE_ZENITHS as f32 - 1.0;
            let ray = |index: u32| {
                let cos_zenith = view(index).into();
                self.shell.ray(
                    height,
                    cos_zenith,
                    cos_zenith < self.shell.horizon(height),
                    MULTIPLE_STEPS,
                )
            };
            let rays: Vec<Ray> = (0..MULTIPLE_ZENITHS).map(ray).collect();
            let shares = rays.iter().flat_map(|ray| &ray.steps).flat_map(|step| step.scattering);
            let passed_on = (shares.sum::<Vec3>() / MULTIPLE_ZENITHS as f32).min(Vec3::splat(0.99));
            for x in 0..MULTIPLE_SIZE.x {
                let mut sum = Vec3::ZERO;
                for (index, ray) in (0..).zip(&rays) {
                    for azimuth in 0..MULTIPLE_AZIMUTHS {
                        let cos_azimuth = (PI * (azimuth as f32 + 0.5) / MULTIPLE_AZIMUTHS as f32).cos();
                        let sun = SunAngles::new(height, view(index), sun_of_share(x as f32 / last.x), cos_azimuth);
                        sum += self.march(ray, sun, isotropic, |_| {});
                    }
                }
                pixels.push(sum / (MULTIPLE_ZENITHS * MULTIPLE_AZIMUTHS) as f32 / (1.0 - passed_on));
            }
        }
        Grid {
            size: MULTIPLE_SIZE,
            pixels,
        }
    }
}

/// From the cosine of the sun's zenith angle to a share of a table's width, with most of the table for twilight.
fn share_of_sun(cos_zenith: f32) -> f32 {
    0.5 + 0.5 * cos_zenith.abs().sqrt().copysign(cos_zenith)
}

pub fn sun_of_share(share: f32) -> f32 {
    let root = 2.0 * share - 1.0;
    root * root.abs()
}

/// The outer texels' centres lie at shares of 0 and 1.
pub fn look_up(table: &Grid<Vec3>, shares: Vec2) -> Vec3 {
    table.bilinear(shares * (table.size - 1).as_vec2() + 0.5)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geo::body::Body;

    #[test]
    fn blue_light_meets_the_air_masses_of_kasten_and_young() {
        // Blue light is almost all lost to Rayleigh scattering. Their 37.9 at the horizon has refraction, which adds 7%.
        let air = Air::of(AirSpec::flat(Body::Earth));
        let vertical_depth = 0.0331 * 8.0 + 0.014 * 1.2 + 0.000085 * 15.0;
        let air_mass = |cos_zenith: f32| 1.0 - air.sunlight(0.0, cos_zenith).z.ln() / vertical_depth;
        for (elevation, expected) in [(90.0_f32, 1.0), (30.0, 1.994), (10.0, 5.586), (5.0, 10.31)] {
            let found = air_mass(elevation.to_radians().sin());
            assert!((found / expected - 1.0).abs() < 0.02, "{elevation}°: {found}");
        }
    }

    #[test]
    fn from_orbit_the_sun_is_whole_until_the_planet_hides_it() {
        let air = Air::of(AirSpec::flat(Body::Earth));
        // From 400 km, the horizon dips by 19.8°.
        let at = |elevation: f32| air.sunlight(400.0, elevation.to_radians().sin());
        assert!(at(-10.0).abs_diff_eq(at(90.0), 1e-3));
        assert!(at(-19.5).x > 2.0 * at(-19.5).z);
        assert_eq!(at(-20.3), Vec3::ZERO);
    }
}
