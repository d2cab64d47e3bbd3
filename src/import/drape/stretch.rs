//! Which of a raster's numbers are black and white.

use crate::{
    base::color::srgb_from_linear,
    import::{Result, raster::Raster},
};

/// About how many samples the percentiles are taken from.
const SAMPLE_COUNT: u64 = 1 << 20;

/// This share of the samples, at each end, may be glints or faults.
const OUTLIER_SHARE: f64 = 0.005;

/// The darkest and the brightest of the rest become this far from black and from white, as no land is either.
const MARGIN: f64 = 0.1;

/// Integers that reach this share of their type's range are shades already, and floats that stay below the second are
/// reflectances.
const MIN_SHARE_USED: f64 = 0.5;
const MAX_REFLECTANCE: f64 = 2.0;

/// Takes stored numbers to shades from 0 to 1.
#[derive(Clone, Copy)]
pub struct Stretch {
    black: f64,
    white: f64,
    /// Whether what lies between is linear light. Otherwise it is sRGB.
    is_linear: bool,
}

impl Stretch {
    /// `range` has black and white, after the raster's gain and offset.
    pub fn between(raster: &Raster, range: [f64; 2]) -> Self {
        let [black, white] = range.map(|value| (value - raster.offset) / raster.gain);
        let is_linear = raster.full_scale.is_none();
        Self {
            black,
            white,
            is_linear,
        }
    }

    /// Integers span their type, and floats are reflectances. But a satellite's sensor fills only a part of 16 bits, and
    /// that part is then found by reading all of `reopen`'s copy.
    pub fn automatic(raster: &Raster, bands: usize, reopen: impl FnOnce() -> Result<Raster>) -> Result<Self> {
        let plain = match raster.full_scale {
            Some(white) => Self {
                black: 0.0,
                white,
                is_linear: false,
            },
            None => Self::between(raster, [0.0, 1.0]),
        };
        if raster.is_picture || raster.full_scale.is_some_and(|white| white < i16::MAX.into()) {
            return Ok(plain);
        }
        let Some([low, high]) = percentiles(reopen()?, bands)? else {
            return Ok(plain);
        };
        let is_plain = match raster.full_scale {
            Some(full_scale) => high >= MIN_SHARE_USED * full_scale,
            None => high * raster.gain + raster.offset <= MAX_REFLECTANCE,
        };
        if is_plain || low == high {
            return Ok(plain);
        }
        let margin = (high - low) * MARGIN / (1.0 - 2.0 * MARGIN);
        Ok(Self {
            black: low - margin,
            white: high + margin,
            is_linear: false,
        })
    }

    /// NaN gives 0.
    pub fn to_srgb8(self, stored: f64) -> u8 {
        let share = ((stored - self.black) / (self.white - self.black)) as f32;
        let srgb = if self.is_linear { srgb_from_linear(share) } else { share };
        (srgb * 255.0 + 0.5) as u8
    }
}

/// Of all the bands together, which keeps the colours' balance. Zero is left out, as it pads many scenes.
fn percentiles(raster: Raster, bands: usize) -> Result<Option<[f64; 2]>> {
    let stride = raster.size.as_u64vec2().element_product().div_ceil(SAMPLE_COUNT) as usize;
    let mut samples = Vec::new();
    let mut skipped = 0;
    raster.read(bands, |row| {
        let pixels = row.chunks_exact(bands);
        let width = pixels.len();
        let chosen = pixels.skip(skipped).step_by(stride).flatten();
        samples.extend(chosen.filter(|value| !value.is_nan() && **value != 0.0));
        skipped = (skipped + stride - width % stride) % stride;
        Ok(())
    })?;
    samples.sort_unstable_by(f64::total_cmp);
    let outliers = (samples.len() as f64 * OUTLIER_SHARE) as usize;
    let kept = &samples[outliers..samples.len() - outliers];
    Ok(kept.first().zip(kept.last()).map(|(&low, &high)| [low, high]))
}
