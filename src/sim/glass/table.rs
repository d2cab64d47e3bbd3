//! `[glass.NAME]`. The doc comments in `table!` are the text of the schema and of the reference.

use glam::{DVec2, DVec3};

use crate::{
    anim::keys::Keys,
    timeline::{
        Text,
        declare::table,
        tables::{FRACTION, Geo, SECONDS},
        values::{Color, Time},
    },
};

table! {
    /// A pane of glass, centred, that faces its own +Z. Keys here are on scene time.
    pub struct GlassTable on Scene {
        /// Width and height in metres. A pane that breaks keeps the size that it had then.
        size: Keys<DVec2> = "[1, 1]", in 0.01..=1e4;
        /// Metres.
        thickness: Keys<f64> = "0.008", in 0.001..=1.0;
        /// Metres, in the parent's space.
        position: Keys<DVec3> = "[0, 0, 0]";
        geo: Option<Geo>;
        /// Degrees about X, Y and Z, applied as Ry·Rx·Rz.
        rotation: Keys<DVec3> = "[0, 0, 0]";
        /// What carries it.
        parent: Option<Text>;
        /// A terrain. The y of `position` then counts from its surface.
        above: Option<Text>;
        /// Multiplies the light that passes straight through, to the camera or onto the set.
        tint: Keys<Color> = "[1, 1, 1]", in FRACTION;
        /// Whether it and its shards are drawn.
        visible: Keys<bool> = "true";
        shatter: Option<ShatterTable>;
    }
}

table! {
    /// Breaks a pane into shards, which fall under `[physics] gravity` and hit the set, terrain and figures.
    pub struct ShatterTable {
        /// Scene time.
        t: Time, in SECONDS;
        /// Where it is struck, in metres from the pane's centre, along its own X and Y.
        point: DVec2 = "[0, 0]";
        /// Metres a second in the world, of the shards at that point. The farthest leave at a quarter of it.
        velocity: DVec3 = "[0, 0, 0]", in -300.0..=300.0;
        /// How many pieces it breaks into.
        shards: u32 = "300", in 2.0..=20000.0;
        /// Another seed gives other cracks.
        seed: u32 = "0";
        /// Whether the shards that touch the pane's edge stay in the frame.
        keep_edge: bool = "false";
        /// Whether shards hit one another, and so pile up. It takes longer.
        pile: bool = "false";
        /// Scene seconds that the cracks take to reach the farthest corner.
        crack_time: f64 = "0.012", in 0.0..=60.0;
        /// Of a shard on whatever it lands on: 0 is ice.
        friction: f64 = "0.5", in 0.0..=10.0;
        /// The share of its speed that a shard keeps when it bounces.
        restitution: f64 = "0.2", in FRACTION;
    }
}
