//! `[coaster.NAME]`. The doc comments in `table!` are the text of the schema and of the reference.

use glam::DVec3;

use crate::{
    geometry::spline::SplineKind,
    timeline::{
        Named, Text,
        declare::{table, words},
        tables::MaterialTable,
        values::{FilePath, Time},
    },
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UpAxis {
    Y,
    Z,
}

words!(UpAxis { "y" => Y, "z" => Z });
words!(SplineKind { "b-spline" => BSpline, "catmull-rom" => CatmullRom, "natural" => Natural });

table! {
    /// A roller coaster. Its nodes are `car`, which faces +Z, and `seat`, whose -Z looks along the track. Keys here are
    /// on scene time.
    pub struct CoasterTable on Scene {
        /// A `.sp` file of control points, or a list of such files.
        track: Option<FilePath>;
        /// Control points, instead of `track`.
        points: Vec<DVec3>, in -1e7..=1e7;
        /// Which axis of the control points is up.
        up: UpAxis = "'y'";
        /// A natural spline passes through every point. The others, when open, have three spans fewer than points.
        spline: SplineKind = "'b-spline'";
        /// Whether it runs on from its end to its start. By default it does if its last three points are its first three.
        closed: Option<bool>;
        /// Metres in a unit of the control points.
        scale: f64 = "1", in 1e-3..=1e4;
        /// Metres, moving all of it.
        position: DVec3 = "[0, 0, 0]";
        /// What the supports stand on. Without one they reach y = 0, or a little below a track that goes lower.
        terrain: Option<Text>;
        /// Metres between the rails, which sizes the train too. The default is a 300th of the length, from 0.08 to 1.1.
        gauge: Option<f64>, in 0.01..=100.0;
        /// How far the track leans into turns: at 1, riders feel no sideways force.
        banking: f64 = "1", in 0.0..=4.0;
        /// Metres a second at the highest point, with no friction.
        crest_speed: f64 = "2", in 0.0..=1000.0;
        /// Rolling friction, as a share of the train's weight.
        friction: f64 = "0", in 0.0..=10.0;
        /// When the train leaves the start of the track.
        start: Time = "0", in -3600.0..=1e6;
        /// How many cars there are. The others follow the first.
        cars: u32 = "4", in 0.0..=100.0;
        /// For the rails, the spine and the ties.
        material: Option<MaterialTable>;
        /// As `material`, for one of `rails`, `spine`, `supports`, `train` and `seats`.
        materials: Named<MaterialTable>;
    }
}
