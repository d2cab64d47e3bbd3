//! Invented relief for a mosaic, from its data's spacing down to a few metres. It is noise in space, which has no seams
//! on a planet. The numbers that shape it are tuned by eye.

use glam::{DVec3, Vec3};

use super::{
    craters::crater,
    mosaic::Elevation,
    noise::{OCTAVE_OFFSET, OCTAVE_TURN, nyquist_fade, solid_noise},
    spectrum::Spectrum,
};
use crate::geo::body::Body;

/// Metres. `Detail` has what is shorter.
pub const SHORTEST: f64 = 3.0;

/// An octave's height over its wavelength follows the data's ruggedness, within these.
const MIN_STEEPNESS: f64 = 0.03;
const MAX_STEEPNESS: f64 = 0.5;
/// Below about so many metres, it tends to that of any soil.
const SOIL_WAVELENGTH: f64 = 40.0;
const SOIL_STEEPNESS: f64 = 0.07;

/// Eroded land that is this steep has creases for ridges, where plain noise would look like dough.
const RIDGED_STEEPNESS: f64 = 0.2;
/// About the mean size of the noise. Taking it off keeps the ridges from lowering the land.
const RIDGE_BIAS: f32 = 0.2;

const GRAIN_PER_OCTAVE: f32 = 0.09;

/// A crater's cell is this many times as wide as its octave's wavelength.
const CRATER_CELL: f64 = 2.0;

#[derive(Clone, Copy)]
pub struct SolidDetail {
    pub seed: u32,
    /// The share of the cells that hold a crater.
    crater_density: f32,
    is_eroded: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Bumps {
    pub height: f64,
    /// The share by which the ground is brighter.
    pub grain: f32,
}

/// The features that a footprint of `fine` metres shows, and one of `coarse` metres does not.
#[derive(Clone, Copy)]
pub struct Band {
    pub fine: f64,
    pub coarse: f64,
}

impl Band {
    pub fn down_to(fine: f64) -> Self {
        Self {
            fine,
            coarse: f64::INFINITY,
        }
    }

    /// The longest wavelength that it has, and that data of some spacing lacks.
    pub fn longest_below(self, spacing: f64) -> Option<f64> {
        Some(2.0 * spacing.min(self.coarse)).filter(|&longest| longest > self.fine.max(SHORTEST))
    }

    fn weight(self, wavelength: f64) -> f32 {
        nyquist_fade(wavelength, self.fine) - nyquist_fade(wavelength, self.coarse)
    }
}

impl SolidDetail {
    pub fn new(seed: u32, body: Body) -> Self {
        let crater_density = match body {
            Body::Earth => 0.0,
            Body::Mars => 0.2,
            Body::Moon => 0.85,
        };
        Self {
            seed,
            crater_density,
            is_eroded: body != Body::Moon,
        }
    }

    /// `point` is one of a chart's, and `up` is in the same axes.
    pub fn at(&self, point: DVec3, up: Vec3, data: Elevation, spectrum: &Spectrum, band: Band) -> Bumps {
        let mut bumps = Bumps::default();
        let Some(longest) = band.longest_below(data.spacing) else {
            return bumps;
        };
        let first_octave = ((longest / SHORTEST) as u64).ilog2();
        let mut wavelength = SHORTEST * (1_u64 << first_octave) as f64;
        let turned_once = OCTAVE_TURN * point;
        let turns = [point, turned_once, OCTAVE_TURN * turned_once];
        for octave in (0..=first_octave).rev() {
            if wavelength <= band.fine {
                break;
            }
            let weight = band.weight(wavelength) * (2.0 * data.spacing / wavelength - 1.0).clamp(0.0, 1.0) as f32;
            let seed = self.seed.wrapping_mul(64).wrapping_add(octave);
            let cells = turns[octave as usize % turns.len()] / wavelength + OCTAVE_OFFSET * f64::from(octave);
            let noise = solid_noise(seed, cells);
            let of_data = spectrum
                .steepness(data.ruggedness, wavelength)
                .clamp(MIN_STEEPNESS, MAX_STEEPNESS);
            let steepness = of_data + (SOIL_STEEPNESS - of_data) * SOIL_WAVELENGTH / (SOIL_WAVELENGTH + wavelength);
            let ridginess = ((steepness - SOIL_STEEPNESS) / (RIDGED_STEEPNESS - SOIL_STEEPNESS)).clamp(0.0, 1.0) as f32
                * f32::from(self.is_eroded);
            let shape = noise + (1.3 * (RIDGE_BIAS - noise.abs()) - noise) * ridginess;
            bumps.height += f64::from(shape * weight) * wavelength * steepness;
            bumps.grain += noise * weight * GRAIN_PER_OCTAVE;
            if self.crater_density > 0.0 {
                let cell_size = wavelength * CRATER_CELL;
                let cells = point / cell_size + OCTAVE_OFFSET * f64::from(octave);
                let crater = crater(seed, cells, up, cell_size as f32, self.crater_density);
                bumps.height += f64::from(crater.height * weight);
                bumps.grain += crater.grain * weight;
            }
            wavelength /= 2.0;
        }
        bumps
    }
}
