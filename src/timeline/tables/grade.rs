//! `[grade]`.

use super::FRACTION;
use crate::{
    anim::keys::Keys,
    timeline::{
        declare::table,
        values::{Channels, FilePath},
    },
};

table! {
    /// Colour correction, and the marks of a lens and a film. It never touches titles and overlays. Keys here are on film time.
    pub struct GradeTable on Film {
        /// Stops, on top of `[render] exposure`.
        exposure: Keys<f64> = "0", in -20.0..=20.0;
        /// White balance: the kelvins of the light that shows as white. A higher one warms the picture.
        temperature: Keys<f64> = "6500", in 2000.0..=15000.0;
        /// From green to magenta.
        tint: Keys<f64> = "0", in -1.0..=1.0;
        /// Multiplies each stop away from middle grey.
        contrast: Keys<f64> = "1", in 0.1..=4.0;
        /// 0 is black and white.
        saturation: Keys<f64> = "1", in 0.0..=4.0;
        /// Raises the blacks, after the tone map.
        lift: Keys<Channels> = "0", in -1.0..=1.0;
        /// Above 1, it brightens the middle tones.
        gamma: Keys<Channels> = "1", in 0.1..=10.0;
        /// Multiplies the whites.
        gain: Keys<Channels> = "1", in 0.0..=10.0;
        /// A 1D or 3D `.cube` file, which takes and gives sRGB values. It comes after those.
        lut: Option<FilePath>;
        /// The share of the LUT's effect.
        lut_strength: Keys<f64> = "1", in FRACTION;
        /// The share of their light that the corners lose.
        vignette: Keys<f64> = "0", in FRACTION;
        /// Chromatic aberration toward the edges. 0.2 is subtle.
        fringing: Keys<f64> = "0", in 0.0..=10.0;
        /// The strength of the ghosts of bright lights. 0.5 is clear to see.
        flare: Keys<f64> = "0", in 0.0..=10.0;
        /// The strength of their level, blue streaks. 0.2 is clear to see.
        streaks: Keys<f64> = "0", in 0.0..=10.0;
        /// The deviation of film grain in the middle tones, as a share of white. 0.02 is subtle.
        grain: Keys<f64> = "0", in FRACTION;
    }
}
