//! How an object shows scientific data, and how a sequence of files plays.

use glam::DVec2;

use crate::{
    anim::keys::Keys,
    terrain::color_map::ColorMap,
    timeline::{
        Text,
        declare::{table, words},
        values::{Scalar, Time},
    },
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColorScale {
    Linear,
    Log,
}

words!(ColorScale { "linear" => Linear, "log" => Log });

table! {
    /// Colours scientific data by one of its fields, through a colour map. The colour multiplies any `emission` too.
    pub struct FieldColorsTable {
        /// As `rushes info` lists them, or `"x"`, `"y"` or `"z"`.
        field: Text;
        /// Of a vector: `"x"`, `"y"`, `"z"` or a number from 0. The default is its length.
        component: Option<Scalar>;
        /// Matplotlib's map of that name.
        map: ColorMap = "'viridis'";
        /// The values at the map's two ends. The default is the data's lowest and highest, but a sequence must state it.
        range: Option<Keys<DVec2>>, in -1e100..=1e100;
        /// On a log scale each power of ten has an equal share of the map.
        scale: ColorScale = "'linear'";
    }
}

table! {
    /// How numbered files, such as `step_####.ply`, or those of a `.pvd`, play on scene time.
    pub struct SequenceTable {
        /// Files a second. The default is 24, or for a `.pvd` its own times as seconds.
        rate: Option<f64>, in 1e-6..=1e6;
        /// Multiplies the rate.
        speed: f64 = "1", in 1e-12..=1e12;
        /// The scene time at which the first file gives way. It shows until then, and the last stays after the end.
        start: Time = "0", in -1e6..=1e6;
        /// Whether it starts again after the last file.
        r#loop: bool = "false";
        /// Whether a model moves from each step to the next, where their points can be matched. The default is true.
        interpolate: Option<bool>;
        /// The field that tells which point is which. The default is one called `id`, if there is one.
        id: Option<Text>;
        /// Whether a missing number is played across. Otherwise it is an error.
        allow_gaps: bool = "false";
    }
}
