//! Warns of a camera that is under the terrain, from where the land is not seen.

use super::film::Film;
use crate::base::diagnostic::{Diagnostic, Diagnostics};

/// Each shot is looked at in this many frames at most, evenly spread.
const FRAMES_PER_SHOT: usize = 32;

/// The film must have no errors. A camera that depends on a simulation is left out, as finding it would run that.
pub fn check(film: &Film, problems: &mut Diagnostics) {
    let graph = &film.graph;
    if graph.terrains().next().is_none() {
        return;
    }
    for shot in film.shots.iter() {
        let Some(camera) = shot.camera().filter(|&camera| !graph.depends_on_simulation(camera)) else {
            continue;
        };
        let frames = film.frames_of(shot);
        let step = frames.len().div_ceil(FRAMES_PER_SHOT).max(1);
        let mut depths = frames
            .step_by(step)
            .filter_map(|frame| Some((frame, depth(film, camera, frame)?)));
        if let Some((frame, depth)) = depths.next() {
            let name = graph.names.name(camera);
            let message = format!("in frame {frame}, the camera `{name}` is {depth:.2} m under the terrain");
            let help = "count its height from the ground with `above`, or give it a `clearance`";
            problems.push(Diagnostic::warning(graph.names.span(camera), message).help(help));
        }
    }
}

/// Of the camera, below the first terrain that is over it.
fn depth(film: &Film, camera: usize, frame: u32) -> Option<f64> {
    let time = film.rate.time_of(frame);
    let now = film.clocks.at(time);
    let camera = film.evaluator_at(time).world_state(camera);
    let position = camera.world_from_entity.translation;
    film.graph
        .terrains()
        .find_map(|terrain| terrain.depth_of(position, now))
}
