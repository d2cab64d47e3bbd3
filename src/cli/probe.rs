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
    timeline::values::MarkerReference,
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
    let probe = Probe::new(&film, arguments.node.iter().map(String::as_str))?;
    // All are parsed first, so that a wrong time prints no state.
    let times: Vec<f64> = arguments
        .time
        .iter()
        .map(|text| parse_time(&film, text.trim()))
        .collect::<Result<_>>()?;
    for time in times {
        console::print(probe.state(time))?;
    }
    Ok(())
}

/// In film time.
fn parse_time(film: &Film, text: &str) -> Result<f64> {
    match text.parse().ok().or_else(|| marker_time(film, text)) {
        Some(time) if (0.0..=END_OF_TIME).contains(&time) => Ok(time),
        _ => Err(Error::input(format!(
            "--time: `{text}` is neither seconds from 0 to {END_OF_TIME} nor a marker that the film reaches"
        ))),
    }
}

/// A marker's name may hold `+` or `-`, so the text can have several readings. The first that names a marker counts.
fn marker_time(film: &Film, text: &str) -> Option<f64> {
    for MarkerReference { name, offset } in MarkerReference::candidates(text) {
        if let Some(marker) = film.markers.iter().find(|marker| marker.name == name) {
            return Some(film.clocks.film_time(marker.scene_time) + offset);
        }
    }
    None
}

/// Reports a film's state at any time.
pub struct Probe<'a> {
    film: &'a Film,
    nodes: Vec<ProbedNode<'a>>,
}

struct ProbedNode<'a> {
    name: &'a str,
    anchor: Anchor,
}

impl<'a> Probe<'a> {
    /// Covers everything that the timeline names, and `inner_nodes`, which are inside models.
    pub fn new(film: &'a Film, inner_nodes: impl Iterator<Item = &'a str>) -> Result<Self> {
        let names = &film.graph.names;
        let mut nodes = Vec::new();
        for name in names.all().chain(inner_nodes) {
            let found = names
                .find(name)
                .map_err(|missing| Error::input(format!("--node: {}; {}", missing.message, missing.help)))?;
            if let Some(anchor) = found {
                nodes.push(ProbedNode { name, anchor });
            }
        }
        Ok(Self { film, nodes })
    }

    /// One line of the command's output. `time` is film time.
    pub fn state(&self, time: f64) -> Value {
        let film = self.film;
        let mut evaluator = film.evaluator_at(time);
        let shot = film.shots.at(time);
        let camera = evaluator.viewpoint(shot.camera, film.aspect());
        let globe = film.graph.globe();
        let add_geo = |pose: &mut Value, position: DVec3| {
            if let Some(globe) = globe {
                pose["geo"] = json!(globe.geodetic(position));
            }
        };
        let mut nodes = Map::new();
        for node in &self.nodes {
            let world_from_node = evaluator.world_from(node.anchor);
            let mut pose =
                json!({ "position": world_from_node.translation, "rotation": rotation_of(&world_from_node) });
            add_geo(&mut pose, world_from_node.translation);
            nodes.insert(node.name.to_owned(), pose);
        }
        let fov = match camera.lens.projection {
            Projection::Perspective { fov } => fov,
            Projection::Orthographic { .. } => 0.0,
        };
        let mut state = json!({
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
            "sims": evaluator.reports(),
        });
        add_geo(&mut state["camera"], camera.position);
        if globe.is_some() {
            let sun = evaluator.toward_sun();
            let azimuth = sun.x.atan2(-sun.z).to_degrees().rem_euclid(360.0);
            state["sun"] = json!({ "azimuth": azimuth, "elevation": sun.y.clamp(-1.0, 1.0).asin().to_degrees() });
        }
        state
    }
}
