//! What `info` says of a timeline.

use serde_json::{Value, json};

use super::Description;
use crate::{cli::check, export::manifest::shot_frames, scene::film::Film};

pub fn describe(film: &Film) -> Description {
    let names: Vec<&str> = film.graph.names.all().collect();
    let markers = film.markers.iter().map(|marker| {
        let time = marker.scene_time;
        let times = json!({ "scene_time": time, "film_time": film.clocks.film_time(time) });
        (marker.name.clone(), times)
    });
    let json = json!({
        "kind": "timeline",
        "size": film.settings.size,
        "fps": film.rate.per_second(),
        "duration": film.duration,
        "frames": film.frame_count,
        "shots": shot_frames(film),
        "markers": markers.collect::<Value>(),
        "names": names,
    });
    Description::new(json, &[check::summary(film), format!("names: {}", names.join(", "))])
}
