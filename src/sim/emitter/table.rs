//! `[emitter.NAME]`. The doc comments in `table!` are the text of the schema and of the reference.

use glam::DVec3;

use crate::{
    anim::keys::Keys,
    timeline::{
        Text,
        declare::{table, words},
        tables::{BRIGHTNESS, FRACTION, Geo},
        values::{Color, Time},
    },
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Look {
    Dust,
    Smoke,
    Sparks,
    Snow,
}

words!(Look { "dust" => Dust, "smoke" => Smoke, "sparks" => Sparks, "snow" => Snow });

table! {
    /// Particles that ride the wind. Its `look` gives the defaults that are not stated. Keys here are on scene time.
    pub struct EmitterTable on Scene {
        /// Dust and smoke are soft, and shade themselves. Sparks glow and streak.
        look: Look = "'dust'";
        /// Metres, in the parent's space.
        position: Keys<DVec3> = "[0, 0, 0]";
        geo: Option<Geo>;
        /// What carries it: a name, or a node such as `"car/wheel_rl"` or `"hero/left_foot"`.
        parent: Option<Text>;
        /// A terrain. The y of `position` then counts from its surface.
        above: Option<Text>;
        /// Metres along X, Y and Z of the box that they start in.
        size: DVec3 = "[0, 0, 0]", in 0.0..=1e5;
        /// Metres around that box, or around the point, in which they start too.
        radius: Option<f64>, in 0.0..=1e5;
        /// A terrain. They then start on the ground beneath the emitter, and spread along it.
        on: Option<Text>;
        /// With `on`, the metres above the ground at which it has ceased to raise any, as a rotor does.
        reach: f64 = "1", in 0.001..=1e5;
        /// Metres a second at which it emits at its full rate, as a wheel does. At rest it then emits none.
        full_speed: Option<f64>, in 0.001..=1e4;
        /// Particles a second.
        rate: Keys<f64> = "1000", in 0.0..=1e7;
        /// Seconds that the longest-lived last.
        lifetime: Option<f64>, in 0.01..=3600.0;
        /// When it begins. Before 0, the film opens with it under way.
        start: Time = "0", in -3600.0..=1e6;
        /// Metres a second as they start, in the emitter's own axes, or in the world's with `on`.
        velocity: Option<DVec3>, in -1e4..=1e4;
        /// Metres a second added in a random direction or, with `on`, outward.
        spread: Option<f64>, in 0.0..=1e4;
        /// Metres a second that they come to rise at in still air. What is below 0 falls.
        rise: Option<f64>, in -1e3..=1e3;
        /// Metres a second of the eddies that stir them.
        turbulence: Option<f64>, in 0.0..=1e3;
        /// A particle's width in metres, at its start and at its end.
        particle_size: Option<[f64; 2]>, in 1e-5..=1e4;
        /// Multiplies how much light they stop.
        density: f64 = "1", in 0.0..=1e4;
        /// Of the light that they scatter or, for sparks, give off.
        color: Option<Color>, in FRACTION;
        /// Multiplies the glow of sparks.
        brightness: f64 = "1", in BRIGHTNESS;
        /// Another seed gives other particles.
        seed: u32 = "0";
        /// Whether they are drawn.
        visible: Keys<bool> = "true";
    }
}
