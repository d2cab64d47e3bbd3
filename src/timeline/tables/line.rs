//! `[line.NAME]`.

use super::{FRACTION, LENGTH};
use crate::{
    anim::keys::Keys,
    timeline::{Text, declare::table, values::Color},
};

table! {
    /// Draws a path, in one colour whatever the light. Keys here are on scene time.
    pub struct LineTable on Scene {
        /// The path's name.
        path: Text;
        /// A terrain to drape it on. Without one, it runs where the path does.
        on: Option<Text>;
        /// In nits, so the exposure and the tone map apply.
        color: Keys<Color> = "[1, 1, 1]";
        /// Its width in metres, instead of `pixels`.
        width: Option<Keys<f64>>, in 0.0..=*LENGTH.end();
        /// Its width in the film's pixels, at any distance.
        pixels: Keys<f64> = "3", in 0.0..=1000.0;
        /// The share of the path's length at which it starts.
        start: Keys<f64> = "0", in FRACTION;
        /// The share at which it ends. Keys from 0 to 1 draw it on.
        end: Keys<f64> = "1", in FRACTION;
        /// Whether it is drawn.
        visible: Keys<bool> = "true";
    }
}
