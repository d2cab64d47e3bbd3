//! `[scatter.NAME]`.

use super::{FRACTION, HeightsTable, LENGTH, MaterialTable};
use crate::{
    anim::keys::Keys,
    timeline::{
        Named, Text,
        declare::table,
        values::{FilePath, OneOrMore, PathOr},
    },
};

table! {
    /// Covers a terrain or an object with copies of a model, as far as the camera can see them. Keys here are on scene time.
    pub struct ScatterTable on Scene {
        /// A model's file, or `builtin:` and one of `pine`, `broadleaf`, `bush`, `grass`, `rock` and `mars-rock`.
        model: Option<FilePath>;
        /// An object to copy with its children, as it stands at time 0, instead of a `model`.
        copy: Option<Text>;
        /// A terrain, or an object that stands still. It may be left out where there is only one terrain.
        on: Option<Text>;
        /// Copies for each square metre, as seen from above.
        density: f64 = "0.01", in 1e-9..=1e6;
        /// The lowest and the highest ground that they stand on, as the world's y or a planet's altitude.
        height: [f64; 2] = "[-1e7, 1e7]", in -1e7..=1e7;
        /// The steepest ground, in degrees.
        max_slope: f64 = "45", in 0.0..=90.0;
        /// The least and the greatest.
        scale: [f64; 2] = "[0.7, 1.3]", in 1e-4..=1e4;
        /// Each is turned by up to this many degrees about Y, either way.
        turn: f64 = "180", in 0.0..=180.0;
        /// How much their colours differ.
        variation: f64 = "0.4", in FRACTION;
        /// From an even cover, to clumps with bare ground between them.
        clumping: f64 = "0.5", in FRACTION;
        /// Metres across a clump. The default is 25 times the distance between copies.
        clump_size: Option<f64>, in LENGTH;
        /// Rasters, placed as the terrain's `image` is. There are no copies at 0, and all of them at the highest value.
        mask: Option<OneOrMore<PathOr<HeightsTable>>>;
        /// Paths to keep off, as seen from above. The default is those that vehicles follow, or lines lie on the ground along.
        avoid: Option<OneOrMore<Text>>;
        /// Metres across the strip that is kept clear along each.
        avoid_width: f64 = "6", in 0.01..=1e5;
        /// Another seed gives other places.
        seed: u32 = "0";
        /// As an object's, for one of the `model`'s materials by its name. The built-in ones have `solid` and `leaves`.
        materials: Named<MaterialTable>;
        /// Whether they cast shadows.
        casts_shadow: Keys<bool> = "true";
        /// Whether they are drawn.
        visible: Keys<bool> = "true";
    }
}
