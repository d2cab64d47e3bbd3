//! The light of the clouds along one ray.
//!
//! Sunlight that has scattered more than once is stood in for by a wider, less attenuated lobe (Wrenninge and others,
//! 2013), and by diffusion, whose share falls as one over the optical depth.

use std::{f32::consts::PI, sync::Arc};

use glam::{DVec3, Vec3, Vec4};

use super::{
    density::{Field, MAX_SWELLING, Point},
    shell::ShellRay,
};
use crate::{sky::air::Air, snapshot::Clouds, terrain::noise::smoothstep};

/// Per metre, in the heart of a cloud, and the most for a layer's whole thickness.
const EXTINCTION: f32 = 0.055;
const MAX_OPTICAL_THICKNESS: f32 = 130.0;

/// In the layer's thicknesses: the depth over which a cloud reaches its full density, and the least step.
const EDGE: f32 = 0.2;
const MIN_STEP: f32 = 0.022;

const MAX_STEPS: usize = 220;
const MIN_TRANSMITTANCE: f32 = 0.02;

/// The length of each step toward the sun, and the octaves of billows that it sees.
const SUN_STEPS: [(f32, usize); 5] = [(0.03, 2), (0.07, 2), (0.18, 1), (0.45, 1), (1.3, 0)];

/// Metres, above the layer's top and above the ground.
const CIRRUS_GAP: f64 = 2500.0;
const CIRRUS_ALTITUDE: f64 = 8000.0;

/// From pixels of the first of these many thicknesses to the second, clouds give way to their mean.
const MEAN_FROM: [f32; 2] = [0.25, 1.0];

/// Metres. Over flat ground, haze has hidden all that lies farther.
const FLAT_REACH: f64 = 160_000.0;

/// Metres.
const MELT_FROM: [f32; 2] = [12_000.0, 110_000.0];

/// What one ray finds.
#[derive(Clone, Copy, Default)]
pub struct Texel {
    /// Premultiplied radiance, with no haze, and the opacity.
    pub color: Vec4,
    /// Metres to where the opacity starts, has a third and two thirds of its final value, and ends.
    pub distances: Vec4,
}

pub struct Marcher {
    pub(super) field: Field,
    air: Option<Arc<Air>>,
    /// The mean radiance of the clear sky above, and of the ground below.
    ambient: [Vec3; 2],
    /// For one thickness of the layer.
    optical_thickness: f32,
}

/// The light around one stretch of a ray.
struct Light {
    toward_sun: Vec3,
    illuminance: Vec3,
    /// Toward the eye, of single scattering and of the wider lobe.
    phases: [f32; 2],
    ambient: [Vec3; 2],
}

/// A ray's sum so far.
struct Sum {
    radiance: Vec3,
    transmittance: f32,
    /// The distance and the opacity, before and after each step that has added to it.
    history: Vec<[f32; 2]>,
}

impl Sum {
    fn add(&mut self, source: Vec3, opacity: f32, [start, end]: [f64; 2]) {
        self.history.push([start as f32, 1.0 - self.transmittance]);
        self.radiance += source * opacity * self.transmittance;
        self.transmittance *= 1.0 - opacity;
        self.history.push([end as f32, 1.0 - self.transmittance]);
    }

    fn texel(&self) -> Texel {
        let opacity = 1.0 - self.transmittance;
        if opacity <= 0.0 {
            return Texel::default();
        }
        let distance_to = |share: f32| {
            let wanted = share * opacity;
            let after = self.history.partition_point(|&[_, so_far]| so_far < wanted);
            let after = after.clamp(1, self.history.len() - 1);
            let [[near, low], [far, high]] = [self.history[after - 1], self.history[after]];
            near + (far - near) * (wanted - low) / (high - low).max(1e-12)
        };
        // What the march stopped short of is like what it has seen, and would let the sun's disc through.
        let closed = (opacity / (1.0 - MIN_TRANSMITTANCE)).min(1.0);
        Texel {
            color: (self.radiance * closed / opacity).extend(closed),
            distances: Vec4::from_array([0.01, 1.0 / 3.0, 2.0 / 3.0, 0.97].map(distance_to)),
        }
    }
}

impl Marcher {
    /// `ambient` is the mean radiance of the clear sky above, and of the ground below.
    pub fn new(clouds: &Clouds, eye: DVec3, ambient: [Vec3; 2]) -> Self {
        Self {
            field: Field::new(clouds, eye),
            air: clouds.air.map(Air::of),
            ambient,
            optical_thickness: (EXTINCTION * clouds.thickness as f32).min(MAX_OPTICAL_THICKNESS) * clouds.density,
        }
    }

    /// `pixel_angle` is the ray's width, in radians.
    pub fn march(&self, origin: DVec3, direction: DVec3, pixel_angle: f64) -> Texel {
        let Field { clouds, shell, .. } = &self.field;
        let ray = shell.ray(origin, direction);
        let eye_altitude = ray.origin.length() - shell.radius;
        let ground = shell.crossings(&ray, clouds.base.min(eye_altitude).min(0.0) - 1.0);
        let mut reach = ground
            .map(|[enters, _]| enters)
            .filter(|&enters| enters > 0.0)
            .unwrap_or(f64::MAX);
        if clouds.globe.is_none() {
            reach = reach.min(FLAT_REACH + 2.0 * eye_altitude.abs());
        }
        let mut sum = Sum {
            radiance: Vec3::ZERO,
            transmittance: 1.0,
            history: Vec::new(),
        };
        let top = clouds.base + clouds.thickness;
        let cirrus = shell.crossings(&ray, (top + CIRRUS_GAP).max(CIRRUS_ALTITUDE));
        let add_cirrus = |sum: &mut Sum, distance: f64| {
            if clouds.cirrus > 0.0 && (0.0..reach).contains(&distance) && sum.transmittance > MIN_TRANSMITTANCE {
                self.add_cirrus(sum, &ray, distance, pixel_angle);
            }
        };
        let [before, after] = cirrus.unwrap_or([-1.0; 2]);
        add_cirrus(&mut sum, before);
        for [start, end] in shell.spans(&ray, [clouds.base, top]) {
            if start < reach && clouds.cover > 0.0 {
                self.add_layer(&mut sum, &ray, [start, end.min(reach)], pixel_angle);
            }
        }
        add_cirrus(&mut sum, after);
        let mut texel = sum.texel();
        // Seen through low air, far clouds that are too small to resolve melt into the horizon.
        if eye_altitude < top + CIRRUS_GAP {
            texel.color *=
                1.0 - smoothstep(MELT_FROM[0], MELT_FROM[1], texel.distances.y) * (1.0 - clouds.cover.powi(4));
        }
        texel
    }

    /// The optical depth of the layer's first crossing, for a ray that comes from the sun.
    pub(super) fn optical_depth(&self, ray: &ShellRay, footprint: f64) -> f32 {
        const STEPS: u32 = 14;
        let Field { clouds, shell, .. } = &self.field;
        let Some([start, end]) = shell.spans(ray, [clouds.base, clouds.base + clouds.thickness]).next() else {
            return 0.0;
        };
        let cover = self.field.cover_at(ray.at(end), footprint);
        let footprint = (footprint / clouds.thickness) as f32;
        let step = (end - start) / f64::from(STEPS);
        let density = |index: u32| {
            let point = self.field.point(ray.at(start + step * (f64::from(index) + 0.5)));
            self.density(&point, cover, 1, footprint, 0.0)
        };
        let resolved = (0..STEPS).map(density).sum::<f32>() * (step / clouds.thickness) as f32 * self.optical_thickness;
        let mean_share = smoothstep(MEAN_FROM[0], MEAN_FROM[1], footprint);
        let transmittance = (-resolved).exp() * (1.0 - mean_share) + (1.0 - cover) * mean_share;
        -transmittance.max(1e-9).ln()
    }

    /// From 0 to 1, as a mean over a step of some `length`. A sharp edge would show as a band in the light.
    #[inline]
    fn density(&self, point: &Point, cover: f32, octaves: usize, footprint: f32, length: f32) -> f32 {
        let depth = self.field.depth(point, cover);
        if depth < -MAX_SWELLING {
            return 0.0;
        }
        let blur = (0.5 * length).min(MAX_SWELLING / 2.0);
        smoothstep(
            -blur,
            EDGE + 2.0 * blur,
            depth + self.field.swelling(point, octaves, footprint),
        )
    }

    fn light_at(&self, ray: &ShellRay, distance: f64, altitude: f64) -> Light {
        let Field { clouds, shell, .. } = &self.field;
        let toward_sun = shell.stretched(clouds.toward_sun).normalize();
        let cos_zenith = ray.at(distance).normalize().dot(toward_sun) as f32;
        let mut illuminance = clouds.illuminance;
        let mut ambient = self.ambient;
        if let Some((air, spec)) = self.air.as_ref().zip(clouds.air) {
            illuminance *= air.sunlight(((altitude - spec.floor) / 1000.0).max(0.0) as f32, cos_zenith);
            // Far across a planet, the sky around the camera says nothing of the light.
            let own = clouds.illuminance * Vec3::new(0.02, 0.03, 0.05) * (cos_zenith + 0.08).clamp(0.0, 0.5) * 2.0;
            let remoteness = smoothstep(1.6e5, 4e5, distance as f32);
            ambient = ambient.map(|near| near.lerp(own, remoteness));
        } else if cos_zenith < 0.0 {
            illuminance = Vec3::ZERO;
        }
        let cosine = ray.direction.normalize().dot(toward_sun) as f32;
        Light {
            toward_sun: toward_sun.as_vec3(),
            illuminance,
            phases: [
                0.75 * henyey_greenstein(cosine, 0.8) + 0.25 * henyey_greenstein(cosine, -0.25),
                henyey_greenstein(cosine, 0.4),
            ],
            ambient,
        }
    }

    fn add_layer(&self, sum: &mut Sum, ray: &ShellRay, [start, end]: [f64; 2], pixel_angle: f64) {
        let Clouds { base, thickness, .. } = self.field.clouds;
        let light = self.light_at(ray, start, base + thickness / 2.0);
        let cover = self.field.cover_at(ray.at(start), start * pixel_angle);
        let mean_share = smoothstep(MEAN_FROM[0], MEAN_FROM[1], (start * pixel_angle / thickness) as f32);
        let is_from_above = ray.at(start).dot(ray.direction) < 0.0 && start > 0.0;
        let mean_share = if is_from_above { mean_share } else { 0.0 };
        if mean_share > 0.0 {
            let cos_zenith = ray.at(start).normalize().as_vec3().dot(light.toward_sun);
            let source = light.illuminance * (cos_zenith.max(0.0) + 0.12) * 0.8 / PI + light.ambient[0] * 0.8;
            sum.add(source, cover * mean_share, [start, end]);
        }

        let mut distance = start;
        for _ in 0..MAX_STEPS {
            if distance >= end || sum.transmittance < MIN_TRANSMITTANCE || mean_share == 1.0 {
                break;
            }
            let footprint = (distance * pixel_angle / thickness) as f32;
            let least_step = (MIN_STEP + footprint).min(0.002 + distance as f32 / thickness as f32 * 0.2);
            let point = self.field.point(ray.at(distance));
            let mut depth = self.field.depth(&point, cover);
            if depth > -MAX_SWELLING {
                depth += self.field.swelling(&point, 3, footprint);
            } else {
                depth += MAX_SWELLING / 2.0;
            }
            // Steps shrink toward a cloud's edge, so that every ray enters it alike and no bands show.
            let step = least_step.max(-depth * 0.3).max(depth * 0.3);
            let next = distance + f64::from(step) * thickness;
            if depth > 0.0 {
                let opacity =
                    1.0 - (-smoothstep(0.0, EDGE + 2.0 * footprint, depth) * self.optical_thickness * step).exp();
                let source = self.source(&point, depth, cover, footprint, &light);
                sum.add(source, opacity * (1.0 - mean_share), [distance, next]);
            }
            distance = next;
        }
    }

    /// The radiance that a point scatters toward the eye. It lies so deep in its cloud.
    fn source(&self, point: &Point, depth: f32, cover: f32, footprint: f32, light: &Light) -> Vec3 {
        let mut travelled = 0.0;
        let mut optical_depth = 0.0;
        for (length, octaves) in SUN_STEPS {
            let middle = point.moved(light.toward_sun * (travelled + length / 2.0));
            optical_depth += self.density(&middle, cover, octaves, footprint, length) * length * self.optical_thickness;
            travelled += length;
        }
        // Little light has had room to turn back near an edge, which darkens those that face the sun.
        let room = 0.6 + 0.4 * (depth / EDGE * 3.0).min(1.0);
        let single = light.phases[0] * (-optical_depth).exp();
        let wide = 0.9 * light.phases[1] * (-0.25 * optical_depth).exp();
        let slant = (1.5 * light.toward_sun.dot(point.up)).clamp(0.25, 1.0);
        let diffused = 0.24 * room / (1.0 + 0.2 * optical_depth / slant);
        let overhead = self.field.depth(&point.moved(point.up * 0.25), cover).max(0.0);
        let open_sky = 1.0 / (1.0 + 0.2 * overhead * self.optical_thickness);
        let [above, below] = light.ambient;
        let from_below = (1.0 - point.height).powi(2) * (1.0 - cover);
        light.illuminance * (single + wide + diffused) + above * (0.1 + 0.7 * open_sky) + below * 0.5 * from_below
    }

    fn add_cirrus(&self, sum: &mut Sum, ray: &ShellRay, distance: f64, pixel_angle: f64) {
        let local = ray.at(distance);
        let light = self.light_at(ray, distance, local.length() - self.field.shell.radius);
        let cosine = local.normalize().dot(ray.direction).abs().max(0.12);
        let depth = self.field.cirrus_depth(local, distance * pixel_angle / cosine) / cosine.sqrt() as f32;
        let source = light.illuminance * (0.5 * light.phases[0] + light.phases[1] + 0.1) + light.ambient[0];
        sum.add(source, 1.0 - (-depth).exp(), [distance, distance + 1.0]);
    }
}

/// Henyey and Greenstein's (1941) phase function.
fn henyey_greenstein(cosine: f32, anisotropy: f32) -> f32 {
    let spread = 1.0 + anisotropy * anisotropy - 2.0 * anisotropy * cosine;
    (1.0 - anisotropy * anisotropy) / (4.0 * PI * spread * spread.sqrt())
}
