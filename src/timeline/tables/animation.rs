//! The tables within an object that animate its model: clips, keyed nodes, inverse kinematics and look-at.

use glam::DVec3;

use super::{FRACTION, SECONDS};
use crate::{
    anim::keys::Keys,
    timeline::{
        Named, Text,
        declare::{table, words},
        values::{FilePath, NameOr, Time},
    },
};

#[derive(Clone, Copy, Debug)]
pub enum UpAxis {
    X,
    Y,
    Z,
    MinusX,
    MinusY,
    MinusZ,
}

words!(UpAxis { "x" => X, "y" => Y, "z" => Z, "-x" => MinusX, "-y" => MinusY, "-z" => MinusZ });

impl UpAxis {
    pub fn direction(self) -> DVec3 {
        [DVec3::X, DVec3::Y, DVec3::Z, DVec3::NEG_X, DVec3::NEG_Y, DVec3::NEG_Z][self as usize]
    }
}

table! {
    /// One of a model's animations. It holds its first pose before it starts, and its last after it ends.
    pub struct ClipTable {
        /// As `rushes info` lists it. It may be left out where there is only one.
        name: Option<Text>;
        /// Another model or a BVH file to take the clip from. It is fitted to this model's body.
        file: Option<FilePath>;
        /// As the object's `map`, for the skeleton in `file`.
        map: Named<Text>;
        /// Which way is up in the motion of `file`. By default, its poses tell.
        up: Option<UpAxis>;
        /// Whether the clip's travel carries the object, on through loops and blends. A looping gait on the spot
        /// travels as fast as its feet pass.
        root_motion: bool = "false";
        /// Scene time.
        start: Time = "0";
        /// Seconds over which it takes over from the pose before, linearly.
        blend: f64 = "0", in SECONDS;
        /// Whether it repeats.
        r#loop: bool = "false";
        /// Clip seconds per scene second. Without it, a looping gait on a path keeps step with the ground.
        speed: f64 = "1", in 0.0..=1000.0;
        /// Where in the clip to begin, in seconds.
        from: f64 = "0", in SECONDS;
        /// Where in the clip to end. The default is its last key.
        to: Option<f64>, in SECONDS;
    }
}

table! {
    /// Keys for one node inside a model.
    pub struct NodeTable {
        /// In its parent's space and the model's units. It replaces the clips'.
        position: Option<Keys<DVec3>>;
        /// Degrees, in its parent's space. It replaces the clips'.
        rotation: Option<Keys<DVec3>>;
        /// Along its own axes. It replaces the clips'.
        scale: Option<Keys<DVec3>>, in -1e6..=1e6;
        /// Degrees about its own axes, on top of its pose.
        turn: Option<Keys<DVec3>>;
        /// Whether its meshes, and those of the nodes below it, are drawn.
        visible: Keys<bool> = "true";
    }
}

table! {
    /// Bends a limb so that its end is at a target.
    pub struct ReachTable {
        /// A hand or a foot, such as `"left_hand"`, or any node with two more above it.
        node: Text;
        /// A name, or a point in the world.
        target: Keys<NameOr<DVec3>>;
        /// From the clip's pose at 0 to the target at 1.
        weight: Keys<f64> = "1", in FRACTION;
        /// What the elbow or the knee points at: a name, or a point in the world.
        pole: Option<Keys<NameOr<DVec3>>>;
    }
}

table! {
    /// Turns the head toward a target, by up to 110° from the chest.
    pub struct LookTable {
        /// A name, or a point in the world.
        target: Keys<NameOr<DVec3>>;
        /// From the clip's pose at 0 to the target at 1.
        weight: Keys<f64> = "1", in FRACTION;
        /// The node to turn, which faces +Z at rest. By default a humanoid's head turns, with its neck and chest.
        node: Option<Text>;
    }
}
