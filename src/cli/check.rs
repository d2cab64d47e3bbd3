//! `rushes check`.

use super::options::Timeline;
use crate::{
    base::{console, error::Result},
    export::manifest::shot_frames,
    scene::film::{Film, Marker},
};

pub fn run(timeline: &Timeline) -> Result<()> {
    let film = timeline.load()?;
    film.check_sequences()?;
    console::print(format_args!("{}: {}", timeline.path.display(), summary(&film)))
}

/// The film's length, then a line for each shot and each marker.
pub fn summary(film: &Film) -> String {
    let size = film.settings.size;
    let frame_count = console::count(film.frame_count as usize, "frame");
    let length = format!(
        "{frame_count} of {}x{}, {} s at {} fps",
        size.x, size.y, film.duration, film.rate
    );
    let mut lines = vec![length];
    for (shot, frames) in film.shots.iter().zip(shot_frames(film)) {
        let camera = film.graph.names.name(shot.camera);
        let range = if frames.count == 0 {
            "no frames".into()
        } else {
            format!("frames {}-{}", frames.first, frames.first + frames.count - 1)
        };
        lines.push(format!("shot {}: camera {camera}, {range}", shot.name));
    }
    for Marker { name, scene_time } in &film.markers {
        let film_time = describe_film_time(film.clocks.film_time(*scene_time));
        lines.push(format!(
            "marker {name}: scene time {scene_time} s, film time {film_time}"
        ));
    }
    lines.join("\n  ")
}

/// To the microsecond, with no trailing zeros.
fn describe_film_time(seconds: f64) -> String {
    if seconds == f64::INFINITY {
        return "never".into();
    }
    let rounded = (seconds * 1e6).round() / 1e6;
    format!("{rounded} s")
}
