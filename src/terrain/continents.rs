//! A whole planet's land from a seed: plateaus and basins, with mountains in belts. The numbers are tuned by eye.

use glam::DVec3;

use super::{
    mosaic::Elevation,
    noise::{OCTAVE_OFFSET, OCTAVE_TURN, smoothstep, solid_noise},
    spectrum::Spectrum,
};

const OCTAVES: u32 = 5;

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Continents {
    pub seed: u32,
    /// Metres: the width of the largest landforms, and about the rise from the lowest to the highest.
    pub size: f64,
    pub height: f64,
    /// From rolling hills at 0 to crags at 1.
    pub roughness: f64,
}

impl Continents {
    /// The larger landforms. It leaves the rest to invented detail, and says how rough that should be.
    pub fn elevation(&self, point: DVec3, spectrum: &Spectrum) -> Elevation {
        let mut cells = point / self.size + OCTAVE_OFFSET;
        let belts = solid_noise(self.seed ^ 0x100, OCTAVE_TURN * cells * 2.3);
        let mut swell = 0.0;
        let mut amplitude = 1.0;
        for octave in 0..OCTAVES {
            swell += solid_noise(self.seed.wrapping_mul(31).wrapping_add(octave), cells) * amplitude;
            cells = OCTAVE_TURN * cells * 2.0 + OCTAVE_OFFSET;
            amplitude *= 0.55;
        }
        // Lowlands are broad and level, and the sea floor falls away from a shelf.
        let base = if swell > 0.0 {
            0.35 * swell
        } else {
            swell / (0.6 - 1.4 * swell)
        };
        let mountains = smoothstep(0.16, 0.0, belts.abs()) * smoothstep(0.0, 0.2, swell);
        let spacing = self.size / f64::from(1 << OCTAVES);
        let relief = (0.06 + 0.8 * f64::from(mountains)) * (0.2 + 0.6 * self.roughness) * self.height;
        Elevation {
            height: f64::from(base + 0.22 * mountains) * self.height,
            spacing,
            ruggedness: spectrum.ruggedness(relief / spacing, spacing),
            coverage: 1.0,
        }
    }

    /// The share by which the ground is brighter: highlands are, and the plains in basins are dark.
    pub fn brightness(&self, height: f64) -> f32 {
        0.55 * smoothstep(-0.32, -0.12, (height / self.height.max(1e-9)) as f32) - 0.4
    }
}
