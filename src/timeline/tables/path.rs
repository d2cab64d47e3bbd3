//! `[path.NAME]`, and the `follow` table of whatever rides one.

use glam::DVec3;

use crate::{
    anim::keys::Keys,
    timeline::{Text, declare::table, values::Time},
};

table! {
    /// A smooth curve through points, measured by length.
    pub struct PathTable {
        /// At least two. They are in the space of the parent of whatever follows the path.
        points: Vec<DVec3>;
        /// Whether it runs on from the last point to the first, round and round.
        closed: bool = "false";
    }
}

table! {
    /// Rides a path, with a model's +Z or a camera's -Z forward. `position` and `rotation` then count from that place.
    /// It stops at an open path's ends.
    pub struct FollowTable {
        /// The path's name.
        path: Text;
        /// Metres a second.
        speed: Option<Keys<f64>>, in -1e6..=1e6;
        /// When `speed` begins to count.
        start: Time = "0";
        /// Metres along the path, added to what `speed` gives.
        distance: Keys<f64> = "0";
        /// Whether it stays level on slopes. By default it does if it has `clips` or is `above` a terrain.
        upright: Option<bool>;
    }
}
