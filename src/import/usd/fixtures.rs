//! Cameras and lights.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DVec3, Vec3};

use super::{attributes::Sampled, prims::StageReader};
use crate::{
    anim::clip::{Interpolation, Property, Track},
    import::{
        Result,
        model::{LUMENS_PER_WATT, Light},
    },
    snapshot::{Cone, Lens, Projection},
};

/// The schemas' defaults.
const FOCAL_LENGTH: f64 = 50.0;
const VERTICAL_APERTURE: f64 = 15.2908;
const SUN_NITS: f64 = 50_000.0;
const SUN_DEGREES: f64 = 0.53;
const WHITE_KELVINS: f64 = 6500.0;

/// An aperture is in tenths of the stage's unit.
const UNITS_PER_APERTURE_UNIT: f64 = 0.1;

fn fov(camera: &Sampled) -> Result<f64> {
    let half_height = camera.number("verticalAperture", VERTICAL_APERTURE)? / 2.0;
    let fov = 2.0 * libm::atan(half_height / camera.number("focalLength", FOCAL_LENGTH)?).to_degrees();
    if fov > 0.0 && fov < 179.0 {
        Ok(fov)
    } else {
        Err("its lens is impossible".into())
    }
}

/// Before 21.02, a light's inputs had no prefix.
fn input(light: &Sampled, name: &str) -> Result<Vec<f64>> {
    let numbers = light.numbers(&format!("inputs:{name}"))?;
    if numbers.is_empty() {
        light.numbers(name)
    } else {
        Ok(numbers)
    }
}

fn number(light: &Sampled, name: &str, default: f64) -> Result<f64> {
    Ok(input(light, name)?.first().copied().unwrap_or(default))
}

impl StageReader<'_> {
    pub fn add_camera(&mut self, camera: &Sampled, node: usize) -> Result<()> {
        let metres = |units: f64| units * self.metres_per_unit;
        let mut lens = Lens::default();
        if let [near, _] = camera.numbers("clippingRange")?[..] {
            lens.near = metres(near).max(lens.near / 100.0);
        }
        if camera.word("projection")? == "orthographic" {
            let height = metres(camera.number("verticalAperture", VERTICAL_APERTURE)? * UNITS_PER_APERTURE_UNIT);
            let far = metres(camera.numbers("clippingRange")?.get(1).copied().unwrap_or(1e6));
            if height <= 0.0 || far <= lens.near {
                return Err("its lens is impossible".into());
            }
            lens.projection = Projection::Orthographic { height, far };
        } else {
            lens.projection = Projection::Perspective { fov: fov(camera)? };
            let times = camera.sample_times(["focalLength", "verticalAperture"])?;
            let angles = times.iter().map(|&time| fov(&camera.at(time)).map(|fov| fov as f32));
            let angles: Vec<f32> = angles.collect::<Result<_>>()?;
            if !times.is_empty() {
                self.tracks
                    .push(Track::of_numbers(node, Property::Fov, self.all_seconds(&times), angles));
            }
        }
        self.model.nodes[node].lens = Some(lens);
        Ok(())
    }

    pub fn add_light(&mut self, light: &Sampled, kind: &str, node: usize) -> Result<()> {
        let is_flat = matches!(kind, "RectLight" | "DiskLight");
        if is_flat {
            self.note("an area light shines as a wide spot", light);
        }
        let has_temperature = number(light, "enableColorTemperature", 0.0)? != 0.0;
        if has_temperature && number(light, "colorTemperature", WHITE_KELVINS)? != WHITE_KELVINS {
            self.note("a light's colour temperature is left out", light);
        }
        let outer = number(light, "shaping:cone:angle", if is_flat { 90.0 } else { 180.0 })?.to_radians();
        let softness = number(light, "shaping:cone:softness", f64::from(is_flat))?.clamp(0.0, 1.0);
        let cone = (outer <= FRAC_PI_2 + 1e-6 || is_flat).then(|| {
            let outer = outer.clamp(0.0, FRAC_PI_2);
            Cone {
                inner: (outer * (1.0 - softness)) as f32,
                outer: outer as f32,
            }
        });
        self.model.nodes[node].light = Some(Light {
            intensity: self.intensity(light, kind)?,
            is_sun: kind == "DistantLight",
            cone,
            range: f32::INFINITY,
        });
        let times = light.sample_times(["inputs:intensity", "inputs:exposure", "inputs:color"])?;
        if !times.is_empty() {
            let values = times
                .iter()
                .map(|&time| Ok(self.intensity(&light.at(time), kind)?.extend(0.0)));
            self.tracks.push(Track {
                node,
                property: Property::Intensity,
                interpolation: Interpolation::Linear,
                values: values.collect::<Result<_>>()?,
                times: self.all_seconds(&times),
            });
        }
        Ok(())
    }

    /// Lux or candela. UsdLux states nits, over the light's surface or, if it is normalised, over a unit of it.
    fn intensity(&self, light: &Sampled, kind: &str) -> Result<Vec3> {
        let is_sun = kind == "DistantLight";
        let nits = number(light, "intensity", if is_sun { SUN_NITS } else { 1.0 })?
            * libm::exp2(number(light, "exposure", 0.0)?);
        let radius = number(light, "radius", 0.5)?;
        // The area that it shows, and the share of its whole surface that is.
        let (area, share) = match kind {
            "SphereLight" => (PI * radius * radius, 0.25),
            "DiskLight" => (PI * radius * radius, 1.0),
            "RectLight" => (number(light, "width", 1.0)? * number(light, "height", 1.0)?, 1.0),
            "CylinderLight" => (2.0 * radius * number(light, "length", 1.0)?, 1.0 / PI),
            _ => {
                let sine = libm::sin(number(light, "angle", SUN_DEGREES)?.to_radians() / 2.0);
                (if sine == 0.0 { 1.0 } else { PI * sine * sine }, 1.0)
            }
        };
        let mut factor = if number(light, "normalize", 0.0)? != 0.0 {
            share
        } else {
            area
        };
        if !is_sun {
            factor *= self.metres_per_unit.powi(2);
        }
        if self.is_from_blender {
            // It writes watts, and a quarter of a sun's. They become what its glTF export makes of them.
            factor = f64::from(LUMENS_PER_WATT) * if is_sun { 4.0 } else { share };
        }
        let color = input(light, "color")?
            .first_chunk()
            .copied()
            .map_or(DVec3::ONE, DVec3::from);
        Ok(Light::sane((color * nits * factor).as_vec3()))
    }
}
