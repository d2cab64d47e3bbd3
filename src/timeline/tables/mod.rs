//! Every table and key of a timeline, except the simulations', each of which is in its folder under `sim/`.
//!
//! The doc comments in `table!` are the text of the schema and of the reference.

mod animation;
mod audio;
mod camera;
mod data;
mod deliver;
mod film;
mod grade;
mod light;
mod line;
mod mirror;
mod object;
mod overlay;
mod path;
mod planet;
mod scatter;
mod sky;
mod terrain;
mod title;

use std::ops::RangeInclusive;

pub use animation::*;
pub use audio::*;
pub use camera::*;
pub use data::*;
pub use deliver::*;
pub use film::*;
pub use grade::*;
pub use light::*;
pub use line::*;
pub use mirror::*;
pub use object::*;
pub use overlay::*;
pub use path::*;
pub use planet::*;
pub use scatter::*;
pub use sky::*;
pub use terrain::*;
pub use title::*;

use super::{Named, declare::table, values::FilePath};
use crate::anim::clock::END_OF_TIME;

// The ranges that many keys share.
pub const SECONDS: RangeInclusive<f64> = 0.0..=END_OF_TIME;
pub const FRACTION: RangeInclusive<f64> = 0.0..=1.0;
pub const BRIGHTNESS: RangeInclusive<f64> = 0.0..=1e9;
pub const LENGTH: RangeInclusive<f64> = 1e-6..=1e7;

#[allow(
    dead_code,
    reason = "`version`, `include` and `time` are read before the rest, and stand here for the schema"
)]
mod root {
    use super::*;

    table! {
        /// A film, written as TOML.
        pub struct Timeline {
            /// The version of the timeline format. One newer than the program's is refused.
            version: u32 = "1", in 1.0..=1e9;
            /// Timelines to merge beneath this one, table by table. A later one wins, and this file wins over all.
            include: Vec<FilePath>;
            film: FilmTable = "{}";
            render: RenderTable = "{}";
            time: Option<TimeTable>;
            /// Named moments of scene time, in seconds: `smash = 6.2`.
            marker: Named<f64>, in SECONDS;
            physics: PhysicsTable = "{}";
            planet: Option<PlanetTable>;
            sky: Option<SkyTable>;
            clouds: Option<CloudsTable>;
            fog: Option<FogTable>;
            light: Named<LightTable>;
            camera: Named<CameraTable>;
            shot: Vec<ShotTable>;
            object: Named<ObjectTable>;
            path: Named<PathTable>;
            line: Named<LineTable>;
            terrain: Named<TerrainTable>;
            scatter: Named<ScatterTable>;
            mirror: Named<MirrorTable>;
        }
    }

    table! {
        /// The top-level keys that come after the simulations'.
        pub struct Finishing {
            grade: Option<GradeTable>;
            title: Vec<TitleTable>;
            overlay: Vec<OverlayTable>;
            subtitles: Vec<SubtitlesTable>;
            audio: Vec<AudioTable>;
            deliver: Named<DeliverTable>;
        }
    }
}
pub use root::{Finishing, Timeline};
