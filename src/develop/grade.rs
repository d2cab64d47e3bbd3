//! A `[grade]` at one time, and what it does to each colour.

use std::sync::Arc;

use glam::{Mat3, UVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::{
    base::{color::luminance, picture::Grid},
    snapshot::lut::Lut,
};

const MIDDLE_GREY: f32 = 0.18;
const NEUTRAL_KELVINS: f32 = 6500.0;

/// A grain is a pixel across up to this height of picture, and grows in proportion above it.
const GRAIN_ROWS: f32 = 900.0;

/// The timeline's keys of the same names. A frame folder stores it as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grade {
    pub exposure: f32,
    pub temperature: f32,
    pub tint: f32,
    pub contrast: f32,
    pub saturation: f32,
    pub lift: Vec3,
    pub gamma: Vec3,
    pub gain: Vec3,
    pub lut: Option<GradeLut>,
    pub vignette: f32,
    pub fringing: f32,
    pub flare: f32,
    pub streaks: f32,
    pub grain: f32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GradeLut {
    pub digest: String,
    pub strength: f32,
    /// Whoever reads a stored grade finds this by the digest.
    #[serde(skip)]
    pub table: Option<Arc<Lut>>,
}

impl PartialEq for GradeLut {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest && self.strength == other.strength
    }
}

impl Grade {
    /// The exposure and the white balance, which scales the cones' responses (von Kries, with Bradford's matrix).
    pub(super) fn balance(&self) -> Mat3 {
        let cones_from_xyz = Mat3::from_cols_array(&[
            0.8951, -0.7502, 0.0389, 0.2664, 1.7135, -0.0685, -0.1614, 0.0367, 1.0296,
        ]);
        let xyz_from_rgb =
            Mat3::from_cols_array(&[0.4124, 0.2126, 0.0193, 0.3576, 0.7152, 0.1192, 0.1805, 0.0722, 0.9505]);
        let cones_from_rgb = cones_from_xyz * xyz_from_rgb;
        let mut balance = Mat3::IDENTITY;
        if self.temperature != NEUTRAL_KELVINS {
            let [wanted, given] =
                [NEUTRAL_KELVINS, self.temperature].map(|kelvins| cones_from_xyz * black_body(kelvins));
            balance = cones_from_rgb.inverse() * Mat3::from_diagonal(wanted / given) * cones_from_rgb;
        }
        balance = Mat3::from_diagonal(Vec3::new(1.0, (-self.tint / 2.0).exp2(), 1.0)) * balance;
        balance * self.exposure.exp2() / luminance(balance * Vec3::ONE)
    }

    /// Contrast and saturation, on linear light.
    pub(super) fn adjust_light(&self, mut light: Vec3) -> Vec3 {
        // White under any tone map, and finite at any contrast.
        const MAX_LIGHT: Vec3 = Vec3::splat(1e8);
        light = light.clamp(Vec3::ZERO, MAX_LIGHT);
        if self.contrast != 1.0 {
            light = (light / MIDDLE_GREY).powf(self.contrast) * MIDDLE_GREY;
        }
        Vec3::splat(luminance(light))
            .lerp(light, self.saturation)
            .max(Vec3::ZERO)
    }

    /// Lift, gamma, gain and the LUT, on sRGB values.
    pub(super) fn adjust_display(&self, color: Vec3) -> Vec3 {
        let mut color = (self.gain * (color + self.lift * (1.0 - color))).clamp(Vec3::ZERO, Vec3::ONE);
        if self.gamma != Vec3::ONE {
            color = Vec3::from([0, 1, 2].map(|channel| color[channel].powf(self.gamma[channel].recip())));
        }
        if let Some(GradeLut {
            table: Some(table),
            strength,
            ..
        }) = &self.lut
        {
            color = color.lerp(table.apply(color).clamp(Vec3::ZERO, Vec3::ONE), *strength);
        }
        color
    }

    /// It is strongest in the middle tones, and leaves black and white as they are.
    pub(super) fn add_grain(&self, color: Vec3, noise: f32) -> Vec3 {
        let brightness = luminance(color);
        (color + noise * self.grain * 4.0 * brightness * (1.0 - brightness)).clamp(Vec3::ZERO, Vec3::ONE)
    }
}

/// XYZ with a Y of 1, by Krystek's fit (1985), which holds from 1,000 to 15,000 K.
fn black_body(kelvins: f32) -> Vec3 {
    let quadratic = |[a, b, c]: [f32; 3]| a + (b + c * kelvins) * kelvins;
    let u = quadratic([0.860_117_8, 1.541_182_5e-4, 1.286_412e-7]) / quadratic([1.0, 8.424_202e-4, 7.081_452e-7]);
    let v = quadratic([0.317_398_73, 4.228_062_4e-5, 4.204_817e-8]) / quadratic([1.0, -2.897_418e-5, 1.614_560_5e-7]);
    Vec3::new(3.0 * u, 2.0 * v, 4.0 - u - 10.0 * v) / (2.0 * v)
}

/// Noise with a mean of 0 and a deviation of 1, which is new in each frame.
pub fn grain_noise(size: UVec2, frame: u32) -> Grid<f32> {
    let cells_per_pixel = (GRAIN_ROWS / size.y as f32).min(1.0);
    let cell = |place: Vec2| {
        let key = [place.x as u32, place.y as u32, frame];
        let hash = murmur3::murmur3_32(&mut bytemuck::bytes_of(&key), 0).expect("it reads from memory");
        // The sum of four random bytes is nearly normal, with this mean and deviation.
        (hash.to_le_bytes().map(f32::from).iter().sum::<f32>() - 510.0) / 147.8
    };
    Grid::from_fn(size, |x, y| {
        let place = UVec2::new(x, y).as_vec2() * cells_per_pixel;
        // Weights whose squares sum to 1 keep the deviation even between cells.
        let [near, far] = [1.0 - place.fract(), place.fract()].map(|share| share.map(f32::sqrt));
        let row = |place: Vec2| cell(place) * near.x + cell(place + Vec2::X) * far.x;
        row(place) * near.y + row(place + Vec2::Y) * far.y
    })
}
