//! Mountains from a seed: ridged noise, carved by the streams that would run on it.
//!
//! The numbers that shape them are tuned by eye. Those that are mixed into a seed only keep its uses apart.

use glam::{DVec2, UVec2};

use super::{
    erosion::erode,
    heights::{HeightRange, bilinear},
    noise::{OCTAVE_ROTATION, gradient_noise},
};
use crate::base::picture::Grid;

/// Large valleys are eroded on a coarse grid, where that is cheap, and smaller ones on each finer grid.
struct Stage {
    samples_per_side: u32,
    erosion_steps: u32,
    erodibility: f32,
}

const STAGES: [Stage; 4] = [
    Stage {
        samples_per_side: 129,
        erosion_steps: 40,
        erodibility: 0.024,
    },
    Stage {
        samples_per_side: 257,
        erosion_steps: 16,
        erodibility: 0.02,
    },
    Stage {
        samples_per_side: 513,
        erosion_steps: 8,
        erodibility: 0.015,
    },
    Stage {
        samples_per_side: 1025,
        erosion_steps: 3,
        erodibility: 0.015,
    },
];

/// The octaves of the first grid. Each stage then adds one more.
const RIDGE_OCTAVES: u32 = 5;
/// Each octave's frequency over that of the one before. It is not quite 2, so that their features do not coincide.
const LACUNARITY: f64 = 2.03;

/// From 0 to `height`. `roughness` runs from rolling hills at 0 to crags at 1.
pub fn mountains(seed: u32, height: f32, roughness: f32) -> Grid<f32> {
    // Each octave's amplitude over that of the one before.
    let gain = 0.36 + 0.24 * roughness;
    let mut land = over_unit_square(STAGES[0].samples_per_side, |uv| ridged_multifractal(seed, uv, gain));
    for (index, stage) in (0..).zip(&STAGES) {
        land = refine(&land, stage.samples_per_side, seed, index, gain);
        for step in 0..stage.erosion_steps {
            erode(&mut land, stage.erodibility, seed.wrapping_add(step * 977 + index));
        }
    }
    let HeightRange { lowest, highest } = HeightRange::of(&land.pixels);
    for sample in &mut land.pixels {
        *sample = (*sample - lowest) / (highest - lowest) * height;
    }
    land
}

fn over_unit_square(samples_per_side: u32, height: impl Fn(DVec2) -> f32 + Sync) -> Grid<f32> {
    Grid::from_fn(UVec2::splat(samples_per_side), |x, y| {
        height(UVec2::new(x, y).as_dvec2() / f64::from(samples_per_side - 1))
    })
}

fn noise_vector(seeds: [u32; 2], point: DVec2) -> DVec2 {
    DVec2::from_array(seeds.map(|seed| gradient_noise(seed, point).into()))
}

/// After Musgrave (1994), on a warped domain. Each octave is weighted by the last, so peaks are rough and valleys
/// smooth.
fn ridged_multifractal(seed: u32, uv: DVec2, gain: f32) -> f32 {
    let warp = noise_vector([seed ^ 20, seed ^ 30], uv * 2.7 + 0.3);
    let mut point = (uv + warp * 0.2) * 2.2 + 0.4;
    let mut sum = 0.0;
    let mut amplitude = 1.0;
    let mut weight = 1.0;
    for octave in 0..RIDGE_OCTAVES {
        let noise = gradient_noise(seed.wrapping_mul(31).wrapping_add(octave), point);
        let ridge = (1.0 - 2.2 * noise.abs()).max(0.0).powi(2) * weight;
        sum += ridge * amplitude;
        point = OCTAVE_ROTATION.rotate(point) * LACUNARITY + 5.2;
        amplitude *= gain;
        weight = ridge;
    }
    // A slow swell makes some ranges higher than others.
    let envelope = 0.55 + 0.9 * gradient_noise(seed ^ 40, uv * 1.7 + 0.6);
    sum * envelope.max(0.1)
}

/// Resamples the land for a stage, and adds an octave about four samples long.
fn refine(land: &Grid<f32>, samples_per_side: u32, seed: u32, stage: u32, gain: f32) -> Grid<f32> {
    let side = f64::from(samples_per_side);
    let amplitude = gain.powi((RIDGE_OCTAVES + stage) as i32);
    over_unit_square(samples_per_side, |uv| {
        // Warping the grid a little hides the eight directions in which its streams ran.
        let warp = noise_vector([seed ^ (50 + stage), seed ^ (60 + stage)], uv * side / 7.0) * 1.5;
        let base = bilinear(land, uv * f64::from(land.size.x - 1) + warp);
        let noise = gradient_noise(seed ^ (70 + stage), OCTAVE_ROTATION.rotate(uv) * side / 4.0);
        // High ground is rougher.
        base + noise * amplitude * (0.3 + 2.4 * base)
    })
}
