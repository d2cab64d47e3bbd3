//! `[path.NAME]`, and the `follow` table of whatever rides one.

use glam::DVec3;

use crate::{
    anim::keys::Keys,
    timeline::{
        Named, Text,
        declare::table,
        values::{FilePath, Scalar, Time},
    },
};

table! {
    /// A smooth curve through points, measured by length.
    pub struct PathTable {
        /// At least two. They are in the space of the parent of whatever follows the path.
        points: Vec<DVec3>;
        /// A route in GPX, KML, GeoJSON or CSV, instead of `points`. Its lines are joined in order.
        file: Option<FilePath>;
        /// Keeps only the file's features that have these properties: `{ Flight = 25 }`, or `{ name = "Day 2" }`.
        r#where: Named<Scalar>;
        /// Evens out a route's jitter over about this many metres.
        smooth: f64 = "0", in 0.0..=1e7;
        /// Whether it runs on from the last point to the first, round and round.
        closed: bool = "false";
    }
}

table! {
    /// Rides a path, with a model's +Z or a camera's -Z forward. `position` and `rotation` then count from that place.
    /// It stops at an open path's ends. With no `speed` or `distance`, it keeps to a route's own times.
    pub struct FollowTable {
        /// The path's name.
        path: Text;
        /// Metres a second.
        speed: Option<Keys<f64>>, in -1e6..=1e6;
        /// When `speed` begins to count, or the route's first point is reached.
        start: Time = "0";
        /// Seconds of a route's own times that pass in each second.
        time_scale: f64 = "1", in 1e-6..=1e9;
        /// Metres along the path, added to what `speed` gives.
        distance: Keys<f64> = "0";
        /// Whether it stays level on slopes. By default it does if it has `clips` or is `above` a terrain.
        upright: Option<bool>;
    }
}
