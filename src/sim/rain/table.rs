//! `[rain.NAME]`. The doc comments in `table!` are the text of the schema and of the reference.

use glam::DVec3;

use crate::{
    anim::keys::Keys,
    timeline::{
        Text,
        declare::{table, words},
        tables::{FRACTION, SECONDS},
        values::Time,
    },
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RainLook {
    Liquid,
    Spheres,
}

words!(RainLook { "liquid" => Liquid, "spheres" => Spheres });

table! {
    /// Particles that fall on a terrain, run off it and gather in pools. Keys here are on scene time.
    pub struct RainTable on Scene {
        /// It may be left out where there is only one.
        terrain: Option<Text>;
        /// The middle of the level disc that they fall from.
        position: Keys<DVec3>, in -1e7..=1e7;
        /// A terrain. The y of `position` then counts from its surface.
        above: Option<Text>;
        /// The disc's, in metres.
        radius: Keys<f64> = "10", in 0.0..=1e5;
        /// Drops a second.
        rate: Keys<f64> = "1000", in 0.0..=1e7;
        /// Seconds that each lasts.
        lifetime: f64 = "20", in 0.01..=*SECONDS.end();
        /// When it begins. Before 0, the film opens on a storm that is under way.
        start: Time = "0", in -3600.0..=1e6;
        /// Metres a second, as they leave the disc.
        velocity: Keys<DVec3> = "[0, 0, 0]", in -1000.0..=1000.0;
        /// Metres a second, which the air holds them to.
        terminal_speed: f64 = "10", in 0.01..=1000.0;
        /// The share of its speed into the ground that a drop keeps when it bounces.
        elasticity: f64 = "0.05", in FRACTION;
        /// Of a drop on the ground, as a share of the force between them.
        friction: f64 = "0.05", in 0.0..=10.0;
        /// The share of its speed that a drop on the ground loses each second besides.
        ground_drag: f64 = "1", in 0.0..=100.0;
        /// The stable distance between two, in metres.
        size: f64 = "0.2", in 0.005..=100.0;
        /// The a of f = min(limit, a·(1 − r²)/r⁴), in metres a second, each second.
        strength: f64 = "250", in 0.0..=1e4;
        /// The limit in that formula.
        limit: f64 = "600", in 0.0..=1e5;
        /// How quickly neighbours come to move together, in shares a second.
        viscosity: f64 = "12", in 0.0..=100.0;
        /// Another seed gives other drops.
        seed: u32 = "0";
        /// Streaks in the air and a liquid on the ground, or translucent spheres that are redder the faster they go.
        look: RainLook = "'liquid'";
        /// Seconds of its fall that each streak shows.
        streak: Keys<f64> = "0.025", in FRACTION;
    }
}
