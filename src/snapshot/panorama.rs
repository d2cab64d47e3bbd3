//! Light from all around, as an equirectangular picture.

#![expect(clippy::disallowed_methods, reason = "the sky feeds no simulation")]

use std::f32::consts::{PI, TAU};

use glam::{UVec2, Vec2, Vec3};

use crate::base::{
    color::luminance,
    digest::{self, Digest},
    picture::Grid,
};

/// A panorama's sun lies within this angle of its brightest pixel, and the ring out to half as far again surrounds it.
const SPOT_RADIUS: f32 = 4f32.to_radians();

/// A sun outshines its surroundings this many times, and gives this many lux for each nit of the sky's mean.
const MIN_SUN_CONTRAST: f32 = 30.0;
const MIN_SUN_LUX_PER_NIT: f32 = 0.3;

/// Nits. The digest stands for the pixels.
#[derive(Debug, serde::Serialize)]
pub struct Panorama {
    pub digest: Digest,
    #[serde(skip)]
    pub radiance: Grid<Vec3>,
}

/// The brightest spot of a panorama, taken out of it.
pub struct Spot {
    pub direction: Vec3,
    /// Lux, on a surface that faces it.
    pub illuminance: Vec3,
    /// Of an even disc whose light is as widely spread, in radians.
    pub radius: f32,
    /// Whether it stands out enough, and gives enough of the light, to cast a shadow of its own.
    pub is_sun: bool,
    pub rest: Panorama,
}

impl Panorama {
    pub fn new(radiance: Grid<Vec3>) -> Self {
        let digest = digest::of_parts(&[
            bytemuck::bytes_of(&radiance.size),
            bytemuck::cast_slice(&radiance.pixels),
        ]);
        Self { digest, radiance }
    }

    pub fn from_fn(size: UVec2, radiance: impl Fn(Vec3) -> Vec3 + Sync) -> Self {
        Self::new(Grid::from_fn(size, |x, y| radiance(direction_of(size, x, y))))
    }

    /// Bilinear, and seamless all the way round.
    pub fn toward(&self, direction: Vec3) -> Vec3 {
        let size = self.radiance.size;
        let uv = Vec2::new(
            0.5 + direction.z.atan2(direction.x) / TAU,
            direction.y.clamp(-1.0, 1.0).acos() / PI,
        );
        let place = uv * size.as_vec2() - 0.5;
        let corner = place.floor().as_ivec2();
        let within = place - place.floor();
        let texel = |x: i32, y: i32| {
            self.radiance
                .clamped((corner.x + x).rem_euclid(size.x as i32), corner.y + y)
        };
        let upper = texel(0, 0).lerp(texel(1, 0), within.x);
        let lower = texel(0, 1).lerp(texel(1, 1), within.x);
        upper.lerp(lower, within.y)
    }

    /// The spot is whatever outshines its surroundings, within a few degrees of the brightest pixel.
    pub fn brightest_spot(&self) -> Spot {
        let Grid { size, pixels } = &self.radiance;
        let row = |index: usize| index as u32 / size.x;
        let direction = |index: usize| direction_of(*size, index as u32 % size.x, row(index));
        let brightness = |index: usize| luminance(pixels[index]);
        let peak = (0..pixels.len()).max_by(|&a, &b| brightness(a).total_cmp(&brightness(b)));
        let peak = peak.expect("a panorama has pixels");
        let toward_peak = direction(peak);

        // At least two pixels.
        let radius = SPOT_RADIUS.max(2.0 * PI / size.y as f32);
        let angle = |index: usize| direction(index).angle_between(toward_peak);
        let latitude_apart = |index: usize| row(index).abs_diff(row(peak)) as f32 * PI / size.y as f32;
        let is_nearby = |&index: &usize| latitude_apart(index) <= 1.5 * radius && angle(index) <= 1.5 * radius;
        let nearby = (0..pixels.len()).filter(is_nearby);
        let (inside, ring): (Vec<usize>, Vec<usize>) = nearby.partition(|&index| angle(index) <= radius);
        let surroundings = ring.iter().map(|&index| brightness(index)).sum::<f32>() / ring.len().max(1) as f32;

        let mut rest = self.radiance.clone();
        let mut illuminance = Vec3::ZERO;
        let mut core = Vec3::ZERO;
        let mut moment = 0.0;
        let mut core_lux = 0.0;
        for index in inside.into_iter().filter(|&index| brightness(index) > surroundings) {
            let steradians = solid_angle(*size, row(index));
            rest.pixels[index] *= surroundings / brightness(index);
            illuminance += (pixels[index] - rest.pixels[index]) * steradians;
            if brightness(index) >= brightness(peak) / 20.0 {
                moment += angle(index).powi(2) * brightness(index) * steradians;
                core_lux += brightness(index) * steradians;
            }
            if brightness(index) >= brightness(peak) / 2.0 {
                core += direction(index) * brightness(index) * steradians;
            }
        }
        let direction = core.normalize_or(toward_peak);
        // Its variance about its own centre. A disc's is half its radius squared.
        let variance = moment / core_lux.max(f32::MIN_POSITIVE) - direction.angle_between(toward_peak).powi(2);
        let flux = |index: usize| f64::from(brightness(index) * solid_angle(*size, row(index)));
        let mean = (0..pixels.len()).map(flux).sum::<f64>() as f32 / (4.0 * PI);
        Spot {
            direction,
            radius: (2.0 * variance.max(0.0)).sqrt(),
            is_sun: brightness(peak) > MIN_SUN_CONTRAST * surroundings
                && luminance(illuminance) > MIN_SUN_LUX_PER_NIT * mean,
            illuminance,
            rest: Self::new(rest),
        }
    }
}

/// Toward the centre of a pixel: the inverse of u = 0.5 + atan2(z, x) / 2π and v = acos(y) / π.
pub fn direction_of(size: UVec2, x: u32, y: u32) -> Vec3 {
    let uv = (Vec2::new(x as f32, y as f32) + 0.5) / size.as_vec2();
    let (z, x) = ((uv.x - 0.5) * TAU).sin_cos();
    let (level, up) = (uv.y * PI).sin_cos();
    Vec3::new(x * level, up, z * level)
}

/// Of one pixel in row `y`, in steradians.
pub fn solid_angle(size: UVec2, y: u32) -> f32 {
    let row = PI / size.y as f32;
    TAU / size.x as f32 * 2.0 * ((y as f32 + 0.5) * row).sin() * (row / 2.0).sin()
}
