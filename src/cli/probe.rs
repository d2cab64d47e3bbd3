//! `rushes probe`.

use glam::DVec3;
use serde_json::{Map, Value, json};

use super::options::Timeline;
use crate::{
    anim::{clock::END_OF_TIME, transform::rotation_of},
    base::{
        console,
        error::{Error, Result},
    },
    load::names::Anchor,
    scene::film::Film,
    snapshot::Projection,
};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    timeline: Timeline,
    /// Film times in seconds, or markers: 0,0.5,smash,smash+1
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "0",
        value_name = "LIST",
        allow_negative_numbers = true
    )]
    time: Vec<String>,
    /// Also report this node inside a model, as in hero/Head; may be repeated
    #[arg(long, value_name = "NAME")]
    node: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let film = arguments.timeline.load()?;
    let names = &film.graph.names;
    let mut nodes = Vec::new();
    for name in names.all().chain(arguments.node.iter().map(String::as_str)) {
        let found = names
            .find(name)
            .map_err(|missing| Error::input(format!("--node: {}; {}", missing.message, missing.help)))?;
        nodes.extend(found.map(|anchor| (name, anchor)));
    }
    let times: Vec<f64> = arguments
        .time
        .iter()
        .map(|text| film_time(&film, text.trim()))
        .collect::<Result<_>>()?;
    times
        .into_iter()
        .try_for_each(|time| console::print(state(&film, time, &nodes)))
}

fn film_time(film: &Film, text: &str) -> Result<f64> {
    let after = |(name, offset): (&str, f64)| {
        film.markers
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, time)| film.clocks.film_time(*time) + offset)
    };
    let marker = || {
        crate::timeline::values::marker_readings(text)
            .into_iter()
            .find_map(after)
    };
    let time = text
        .parse()
        .ok()
        .or_else(marker)
        .filter(|time| (0.0..=END_OF_TIME).contains(time));
    time.ok_or_else(|| {
        Error::input(format!(
            "--time: `{text}` is neither seconds from 0 to {END_OF_TIME} nor a marker that the film reaches"
        ))
    })
}

fn state(film: &Film, time: f64, nodes: &[(&str, Anchor)]) -> Value {
    let (mut stage, shot) = (film.stage(time), film.shots.at(time));
    let camera = stage.viewpoint(shot.camera, film.aspect());
    let describe = |&(name, anchor): &(&str, Anchor)| {
        let world_from_node = stage.world_from(anchor);
        (
            name.to_owned(),
            json!({ "position": world_from_node.translation, "rotation": rotation_of(&world_from_node) }),
        )
    };
    let nodes: Map<String, Value> = nodes.iter().map(describe).collect();
    let fov = match camera.lens.projection {
        Projection::Perspective { fov } => fov,
        Projection::Orthographic { .. } => 0.0,
    };
    json!({
        "time": time,
        "scene_time": film.clocks.scene_time(time),
        "shot": shot.name,
        "camera": {
            "name": film.graph.names.name(shot.camera),
            "position": camera.position,
            "forward": camera.rotation * DVec3::NEG_Z,
            "up": camera.rotation * DVec3::Y,
            "fov": fov,
            "focus": (camera.aperture_radius > 0.0).then_some(camera.focus),
        },
        "nodes": nodes,
        "sims": stage.reports(),
    })
}
