//! Light from all around, as an equirectangular picture.

use std::f32::consts::{PI, TAU};

use glam::{UVec2, Vec2, Vec3};

use crate::base::{
    color::luminance,
    digest::{self, Digest},
    picture::Grid,
};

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
        let (corner, within) = (place.floor().as_ivec2(), place - place.floor());
        let texel = |x: i32, y: i32| {
            self.radiance
                .clamped((corner.x + x).rem_euclid(size.x as i32), corner.y + y)
        };
        texel(0, 0)
            .lerp(texel(1, 0), within.x)
            .lerp(texel(0, 1).lerp(texel(1, 1), within.x), within.y)
    }

    /// The spot is whatever outshines its surroundings, within a few degrees of the brightest pixel.
    pub fn brightest_spot(&self) -> Spot {
        let Grid { size, pixels } = &self.radiance;
        let place = |index: usize| (index as u32 % size.x, index as u32 / size.x);
        let brighter = |a: &usize, b: &usize| luminance(pixels[*a]).total_cmp(&luminance(pixels[*b]));
        let peak = (0..pixels.len()).max_by(brighter).expect("a panorama has pixels");
        let toward_peak = direction_of(*size, place(peak).0, place(peak).1);

        let radius = 4f32.to_radians().max(2.0 * PI / size.y as f32);
        let angle_of = |index: usize| direction_of(*size, place(index).0, place(index).1).angle_between(toward_peak);
        let rows_within =
            |index: &usize| place(*index).1.abs_diff(place(peak).1) as f32 * PI / size.y as f32 <= 1.5 * radius;
        let nearby = (0..pixels.len())
            .filter(rows_within)
            .filter(|&index| angle_of(index) <= 1.5 * radius);
        let (inside, ring): (Vec<usize>, Vec<usize>) = nearby.partition(|&index| angle_of(index) <= radius);
        let surroundings = ring.iter().map(|&index| luminance(pixels[index])).sum::<f32>() / ring.len().max(1) as f32;

        let mut rest = self.radiance.clone();
        let (mut illuminance, mut core) = (Vec3::ZERO, Vec3::ZERO);
        for index in inside
            .into_iter()
            .filter(|&index| luminance(pixels[index]) > surroundings)
        {
            let ((x, y), brightness) = (place(index), luminance(pixels[index]));
            rest.pixels[index] *= surroundings / brightness;
            illuminance += (pixels[index] - rest.pixels[index]) * solid_angle(*size, y);
            if brightness >= luminance(pixels[peak]) / 2.0 {
                core += direction_of(*size, x, y) * brightness * solid_angle(*size, y);
            }
        }
        Spot {
            direction: core.normalize_or(toward_peak),
            illuminance,
            rest: Self::new(rest),
        }
    }
}

/// Toward the centre of a pixel: the inverse of u = 0.5 + atan2(z, x) / 2π and v = acos(y) / π.
pub fn direction_of(size: UVec2, x: u32, y: u32) -> Vec3 {
    let uv = (Vec2::new(x as f32, y as f32) + 0.5) / size.as_vec2();
    let ((z, x), (level, up)) = (((uv.x - 0.5) * TAU).sin_cos(), (uv.y * PI).sin_cos());
    Vec3::new(x * level, up, z * level)
}

/// Of one pixel in row `y`, in steradians.
pub fn solid_angle(size: UVec2, y: u32) -> f32 {
    let row = PI / size.y as f32;
    TAU / size.x as f32 * 2.0 * ((y as f32 + 0.5) * row).sin() * (row / 2.0).sin()
}
