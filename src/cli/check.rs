//! `rushes check`.

use super::{deliver::Version, options::Timeline};
use crate::{
    base::{console, error::Result},
    export::manifest::shot_frames,
    scene::{
        film::{Film, Marker},
        shots::ShotSource,
    },
};

pub fn run(timeline: &Timeline) -> Result<()> {
    let (film, mut warnings) = Film::load_with_warnings(&timeline.path, &timeline.override_sources())?;
    let mut lines = vec![format!("{}: {}", timeline.path.display(), summary(&film))];
    film.check_sequences()?;
    drop(film);
    for version in Version::new(timeline, timeline.default_folder()).deliverables()? {
        let loaded = version.load()?;
        warnings.include(&loaded.warnings);
        let size = loaded.film.settings.size;
        let frames = console::count(loaded.frames.len(), "frame");
        let destination = version.video.unwrap_or(version.folder);
        let name = version.name.unwrap_or_default();
        lines.push(format!(
            "deliverable {name}: {frames} of {}x{}, to {}",
            size.x,
            size.y,
            destination.display()
        ));
    }
    warnings.print();
    console::print(lines.join("\n  "))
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
        let source = match &shot.source {
            ShotSource::Camera(camera) => format!("camera {}", film.graph.names.name(*camera)),
            ShotSource::Film { film, .. } => format!("film {}", film.path.display()),
        };
        let range = if frames.count == 0 {
            "no frames".into()
        } else {
            format!("frames {}-{}", frames.first, frames.first + frames.count - 1)
        };
        lines.push(format!("shot {}: {source}, {range}", shot.name));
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
