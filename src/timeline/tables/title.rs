//! `[[title]]`.

use glam::{DVec2, DVec3};

use super::{Dome, FRACTION, SECONDS};
use crate::{
    anim::keys::Keys,
    text::Align,
    timeline::{
        Named, Text,
        declare::{table, words},
        values::{Color, FilePath, OneOrMore, Time},
    },
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    Time,
    SceneTime,
    Frame,
    Timecode,
    Date,
    Altitude,
    Height,
    Speed,
    Distance,
    Latitude,
    Longitude,
}

words!(Quantity {
    "time" => Time, "scene-time" => SceneTime, "frame" => Frame, "timecode" => Timecode, "date" => Date, "altitude" => Altitude,
    "height" => Height, "speed" => Speed, "distance" => Distance, "latitude" => Latitude, "longitude" => Longitude,
});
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
        /// Each takes the place of its name in braces, as in `"Altitude {h} m"`. All other braces are text.
        values: Named<ValueTable>;
        /// A thing to label, instead of `position`. The label hides while that is behind something or out of frame.
        track: Option<Text>;
        /// Metres from that thing to where the leader points. On a `[planet]`, they are east, up and south.
        track_offset: Keys<DVec3> = "[0, 0, 0]";
        /// From there to the label, in heights of the picture to the right and down. It moves to keep clear of other labels.
        offset: DVec2 = "[0.04, -0.08]", in -2.0..=2.0;
        /// Whether a line joins the label to its thing.
        leader: bool = "true";
        /// Lays it upright on a fisheye's dome or in a 360° picture: at `[azimuth, elevation]` in degrees or, with
        /// `true`, where it would be anyway.
        dome: Dome = "false";
    }
}

table! {
    /// A number or a date in a title.
    pub struct ValueTable {
        /// In seconds, metres and degrees. Altitude is y, or that on the `[planet]`. Height is above the terrain,
        /// speed is by scene time, and distance is from the camera. The date is the planet's.
        show: Option<Quantity>;
        /// The thing that it is measured of. The default is what the title tracks, or else the camera.
        of: Option<Text>;
        /// Any number of your own, instead of `show`.
        number: Option<Keys<f64>>, in -1e100..=1e100;
        /// Multiplies it: 3.6 makes a speed km/h.
        scale: f64 = "1", in -1e100..=1e100;
        /// Digits after the point.
        decimals: u32 = "0", in 0.0..=12.0;
        /// What goes between thousands, such as `","`.
        thousands: Option<Text>;
        /// A date's, in UTC, as strftime takes it. The default is `"%Y-%m-%d %H:%M"`.
        format: Option<Text>;
    }
}
