//! How a body's land steepens or smooths toward smaller scales. It tells from coarse data how rough the fine should be.

use crate::geo::body::Body;

/// Metres. Rivers and glaciers cut valleys of about this width, so the Earth steepens quickly down to it.
const VALLEY_WIDTH: f64 = 6000.0;

const OCTAVES: usize = 28;

/// Land's `ruggedness` is the same at every scale. Its `steepness` is its bumps' height over their length, at one.
#[derive(Clone, Copy)]
pub struct Spectrum {
    /// The steepness for a ruggedness of 1, at wavelengths of 1, 2, 4 and so on metres.
    steepness: [f32; OCTAVES],
}

impl Spectrum {
    /// The exponents are one less the Hurst exponents, above a valley's width and below it.
    pub fn of(body: Body) -> Self {
        let [broad, fine] = match body {
            Body::Earth => [0.7, 0.05],
            Body::Mars => [0.3, 0.05],
            Body::Moon => [0.0, -0.12],
        };
        let at = |octave: usize| {
            let valleys = (1_u64 << octave) as f64 / VALLEY_WIDTH;
            libm::pow(valleys, if valleys > 1.0 { -broad } else { -fine }) as f32
        };
        Self {
            steepness: std::array::from_fn(at),
        }
    }

    pub fn steepness(&self, ruggedness: f64, wavelength: f64) -> f64 {
        let wavelength = wavelength.clamp(1.0, (1 << (OCTAVES - 2)) as f64);
        let octave = (wavelength as u32).ilog2() as usize;
        let [shorter, longer] = [octave, octave + 1].map(|octave| f64::from(self.steepness[octave]));
        ruggedness * (shorter + (longer - shorter) * (wavelength / f64::from(1 << octave) - 1.0))
    }

    pub fn ruggedness(&self, steepness: f64, wavelength: f64) -> f64 {
        steepness / self.steepness(1.0, wavelength)
    }
}
