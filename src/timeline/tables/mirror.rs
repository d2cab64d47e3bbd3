//! `[mirror.NAME]`.

use glam::{DVec2, DVec3};

use super::{FRACTION, Geo, LENGTH};
use crate::{
    anim::keys::Keys,
    timeline::{Text, declare::table, values::Color},
};

table! {
    /// A flat mirror, centred, that faces its own +Z. Its back is matt. Keys here are on scene time.
    pub struct MirrorTable on Scene {
        /// Width and height in metres.
        size: Keys<DVec2> = "[1, 1]", in LENGTH;
        /// Metres, in the parent's space.
        position: Keys<DVec3> = "[0, 0, 0]";
        geo: Option<Geo>;
        /// Degrees about X, Y and Z, applied as Ry·Rx·Rz.
        rotation: Keys<DVec3> = "[0, 0, 0]";
        /// What carries it.
        parent: Option<Text>;
        /// A terrain. The y of `position` then counts from its surface.
        above: Option<Text>;
        /// Multiplies the reflection.
        tint: Keys<Color> = "[1, 1, 1]", in FRACTION;
        /// Whether it is there.
        visible: Keys<bool> = "true";
    }
}
