//! `[[title]]`.

use glam::DVec2;

use super::{FRACTION, SECONDS};
use crate::{
    anim::keys::Keys,
    text::Align,
    timeline::{
        Text,
        declare::{table, words},
        values::{Color, FilePath, OneOrMore, Time},
    },
};

words!(Align { "left" => Left, "center" => Center, "right" => Right });

table! {
    /// Flat text over the finished picture, untouched by exposure, tone map and the shot's fades. Keys here are on
    /// film time.
    pub struct TitleTable on Film {
        /// It breaks at each new line, and between words where it is too wide.
        text: Text;
        /// The film time of its first frame.
        start: Time = "0";
        /// The film time at which it is gone. The default is the film's end.
        end: Option<Time>;
        /// The font's size, as a share of the picture's height.
        size: Keys<f64> = "0.08", in 0.001..=2.0;
        /// Across from the left and down from the top, as shares of the picture. The text's middle is at this height.
        position: Keys<DVec2> = "[0.5, 0.5]", in -10.0..=10.0;
        /// Which part of each line lies at `position`.
        align: Align = "'center'";
        /// The longest that a line may be, as a share of the picture's width.
        width: f64 = "0.9", in 0.01..=100.0;
        /// Space added between letters, as a share of the font's size.
        tracking: Keys<f64> = "0", in -0.5..=10.0;
        /// As it shows on the screen.
        color: Keys<Color> = "'#ffffff'", in FRACTION;
        /// Multiplies the fades.
        opacity: Keys<f64> = "1", in FRACTION;
        /// The strength of a soft dark halo that keeps it legible over a bright picture.
        shadow: Keys<f64> = "0", in FRACTION;
        /// Seconds over which it fades in, and out.
        fade: f64 = "0", in SECONDS;
        /// Replaces `fade` at the start.
        fade_in: Option<f64>, in SECONDS;
        /// Replaces `fade` at the end.
        fade_out: Option<f64>, in SECONDS;
        /// TrueType or OpenType files, to try in turn for each character. After them come Ubuntu Light, which has Latin,
        /// Greek and Cyrillic, and black-and-white emoji.
        font: Option<OneOrMore<FilePath>>;
    }
}
