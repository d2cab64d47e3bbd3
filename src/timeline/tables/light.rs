//! `[light.NAME]`.

use glam::{DVec2, DVec3};

use super::{BRIGHTNESS, Geo, LENGTH};
use crate::{
    anim::keys::Keys,
    timeline::{
        Text,
        declare::{table, words},
        values::{Color, Extents, FilePath, NameOr},
    },
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    Sun,
    Point,
    Spot,
    Area,
}

words!(LightKind { "sun" => Sun, "point" => Point, "spot" => Spot, "area" => Area });

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightShape {
    Rectangle,
    Disc,
}

words!(LightShape { "rectangle" => Rectangle, "disc" => Disc });

table! {
    /// A light that casts shadows. Keys here are on scene time.
    pub struct LightTable on Scene {
        /// A sun is infinitely far away. A point or a spot is a lamp, whose light falls with the square of the distance.
        /// An area light is a panel that glows from one side, as a softbox does.
        kind: LightKind;
        /// Degrees clockwise from north (-Z), toward the sun.
        azimuth: Keys<f64> = "135";
        /// Degrees above the horizon.
        elevation: Keys<f64> = "45";
        /// Puts the sun on the brightest point of an `hdri` or of `faces`, and turns it with the sky. The sun takes over
        /// that spot's light, so that its strength, colour and width can be set.
        from_sky: bool = "false";
        /// A sun's lux on a surface that faces it: by default 3, or with `from_sky` what the spot gives. A lamp's
        /// candela, which are its lux at one metre: by default 10. An area light's nits: by default 10.
        intensity: Option<Keys<f64>>, in BRIGHTNESS;
        /// The default is white, or with `from_sky` the spot's colour.
        color: Option<Keys<Color>>;
        /// The sun's width in degrees. A wider sun casts softer shadows.
        diameter: Keys<f64> = "0.53", in 0.0..=90.0;
        /// A lamp's place in metres, in the parent's space.
        position: Keys<DVec3> = "[0, 0, 0]";
        geo: Option<Geo>;
        /// Degrees about X, Y and Z, applied as Ry·Rx·Rz, instead of `look_at`. A spot or an area light shines down its own -Z.
        rotation: Keys<DVec3> = "[0, 0, 0]";
        /// What a spot or an area light aims at: a name, or a point in the world. Keys may mix the two.
        look_at: Option<Keys<NameOr<DVec3>>>;
        /// What carries a lamp.
        parent: Option<Text>;
        /// A terrain. The y of `position` then counts from its surface.
        above: Option<Text>;
        /// A lamp's size in metres. A larger lamp casts softer shadows.
        radius: Keys<f64> = "0.05", in 0.0..=1e4;
        /// A spot's half-angles in degrees: its light is full within the first, and fades to nothing at the second.
        cone: Keys<DVec2> = "[20, 30]", in 0.0..=180.0;
        /// An IES file that shapes a spot's beam, scaled so that its peak is `intensity`. Its straight down is the spot's
        /// aim. It replaces the default `cone`, and a `cone` that is given trims it.
        profile: Option<FilePath>;
        /// An area light's width and height in metres, or one number for both.
        size: Keys<Extents> = "1", in LENGTH;
        /// An area light's outline. A disc with two sizes is an ellipse.
        shape: LightShape = "'rectangle'";
        /// Whether the camera sees an area light. Reflections show it either way.
        camera_visible: Keys<bool> = "false";
        /// Whether the light is on.
        visible: Keys<bool> = "true";
    }
}
