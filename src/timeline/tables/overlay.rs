//! `[[overlay]]` and `[[subtitles]]`.

use glam::DVec2;
use serde_json::{Value as Json, json};

use super::{FRACTION, SECONDS};
use crate::{
    anim::keys::Keys,
    timeline::{
        Text,
        declare::{table, words},
        document::{Data, Value},
        field::{Field, Limits},
        reader::Reader,
        values::{Color, FilePath, OneOrMore, Time},
    },
};

/// In rows of three.
#[derive(Clone, Copy, Debug)]
pub enum BoxAnchor {
    TopLeft,
    Top,
    TopRight,
    Left,
    Center,
    Right,
    BottomLeft,
    Bottom,
    BottomRight,
}

words!(BoxAnchor {
    "top-left" => TopLeft, "top" => Top, "top-right" => TopRight, "left" => Left, "center" => Center, "right" => Right,
    "bottom-left" => BottomLeft, "bottom" => Bottom, "bottom-right" => BottomRight,
});

impl BoxAnchor {
    /// In shares of the box, from its top left.
    pub fn point(self) -> DVec2 {
        DVec2::new(f64::from(self as u8 % 3), f64::from(self as u8 / 3)) / 2.0
    }
}

#[derive(Clone, Debug)]
pub enum Dome {
    Flat,
    InPlace,
    /// Azimuth and elevation, in degrees.
    At(Keys<DVec2>),
}

impl Field for Dome {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        match value.data {
            Data::Boolean(false) => Some(Self::Flat),
            Data::Boolean(true) => Some(Self::InPlace),
            _ => Keys::read(value, limits, reader).map(Self::At),
        }
    }

    fn describe() -> String {
        format!("true, false or {}", Keys::<DVec2>::describe())
    }

    fn schema(limits: Limits) -> Json {
        json!({ "anyOf": [bool::schema(limits), Keys::<DVec2>::schema(limits)] })
    }
}

table! {
    /// An image, a legend, a scale bar or a north arrow over the graded picture, in exact sRGB. Keys here are on film time.
    pub struct OverlayTable on Film {
        /// SVG, PNG or any other picture.
        image: Option<FilePath>;
        /// An object or a terrain that has a `color_by`.
        legend: Option<Text>;
        /// The thing at whose distance the bar is true. For a terrain, that is the ground in the middle of the picture.
        scale_bar: Option<Text>;
        /// The thing at which the arrow points north, or a terrain as for `scale_bar`.
        north_arrow: Option<Text>;
        /// A legend's heading, such as `"Speed (m/s)"`.
        label: Option<Text>;
        /// The film time of its first frame.
        start: Time = "0";
        /// The film time at which it is gone. The default is the film's end.
        end: Option<Time>;
        /// Across from the left and down from the top, as shares of the picture.
        position: Keys<DVec2> = "[0.5, 0.5]", in -10.0..=10.0;
        /// The part of it that lies at `position`.
        anchor: BoxAnchor = "'center'";
        /// Its height, as a share of the picture's. The default is 0.1, or 0.35 for a legend and 0.05 for a scale bar.
        size: Option<Keys<f64>>, in 0.001..=10.0;
        /// Multiplies the fades.
        opacity: Keys<f64> = "1", in FRACTION;
        /// Of its lines and text.
        color: Keys<Color> = "'#ffffff'", in FRACTION;
        /// The strength of a dark halo around those.
        shadow: Keys<f64> = "0.4", in FRACTION;
        /// As a title's.
        font: Option<OneOrMore<FilePath>>;
        /// Seconds over which it fades in, and out.
        fade: f64 = "0", in SECONDS;
        /// Replaces `fade` at the start.
        fade_in: Option<f64>, in SECONDS;
        /// Replaces `fade` at the end.
        fade_out: Option<f64>, in SECONDS;
        /// As a title's.
        dome: Dome = "false";
    }
}

table! {
    /// Subtitles in one language. Keys here are on film time.
    pub struct SubtitlesTable on Film {
        /// SRT or WebVTT.
        file: FilePath;
        /// Whether they are drawn into the frames. Otherwise they are a track of the video, which a viewer can turn off.
        burn: bool = "false";
        /// The track's three-letter ISO 639-2 code, such as `"eng"` or `"ara"`.
        language: Option<Text>;
        /// The film time of the file's 0:00. A negative one skips that much of it.
        start: Time = "0";
        /// The font's size when burnt in, as a share of the picture's height.
        size: f64 = "0.045", in 0.001..=2.0;
        /// Of the middle of their bottom edge, as shares of the picture.
        position: Keys<DVec2> = "[0.5, 0.94]", in -10.0..=10.0;
        /// The longest that a line may be, as a share of the picture's width.
        width: f64 = "0.86", in 0.01..=100.0;
        /// As it shows on the screen.
        color: Keys<Color> = "'#ffffff'", in FRACTION;
        /// As a title's.
        shadow: Keys<f64> = "1", in FRACTION;
        /// As a title's.
        font: Option<OneOrMore<FilePath>>;
        /// As a title's.
        dome: Dome = "false";
    }
}
