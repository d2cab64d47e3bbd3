//! `rushes check`.

use super::options::Timeline;
use crate::{
    base::{console, error::Result},
    export::manifest::shot_frames,
    scene::film::Film,
};

pub fn run(timeline: &Timeline) -> Result<()> {
    console::print(format_args!(
        "{}: {}",
        timeline.path.display(),
        summary(&timeline.load()?)
    ))
}

/// The film's length, then a line for each shot and each marker.
pub fn summary(film: &Film) -> String {
    let (size, frames) = (film.settings.size, console::count(film.frame_count as usize, "frame"));
    let mut lines = vec![format!(
        "{frames} of {}x{}, {} s at {} fps",
        size.x, size.y, film.duration, film.rate
    )];
    for (shot, frames) in film.shots.0.iter().zip(shot_frames(film)) {
        let span = if frames.count == 0 {
            "no frames".into()
        } else {
            format!("frames {}-{}", frames.first, frames.first + frames.count - 1)
        };
        lines.push(format!(
            "shot {}: camera {}, {span}",
            shot.name,
            film.graph.names.name(shot.camera)
        ));
    }
    for (name, scene_time) in &film.markers {
        let film_time = match film.clocks.film_time(*scene_time) {
            f64::INFINITY => "never".into(),
            time => format!("{} s", (time * 1e6).round() / 1e6),
        };
        lines.push(format!(
            "marker {name}: scene time {scene_time} s, film time {film_time}"
        ));
    }
    lines.join("\n  ")
}
