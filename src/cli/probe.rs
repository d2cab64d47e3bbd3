//! `rushes probe`.

use std::sync::Arc;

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
    scene::{
        film::Film,
        shots::{Shot, ShotSource},
    },
    snapshot::{Projection, panoramic::Panoramic},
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
        console::print(probe.state(time)?)?;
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
    /// Those that this timeline lacks, and that one of its shots' timelines may have.
    other_nodes: Vec<&'a str>,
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
        let mut other_nodes = Vec::new();
        for name in names.all().chain(inner_nodes) {
            match names.find(name) {
                Ok(found) => nodes.extend(found.map(|anchor| ProbedNode { name, anchor })),
                Err(_) if film.shots.nested_films().next().is_some() => other_nodes.push(name),
                Err(missing) => return Err(Error::input(format!("--node: {}; {}", missing.message, missing.help))),
            }
        }
        Ok(Self {
            film,
            nodes,
            other_nodes,
        })
    }

    /// One line of the command's output. `time` is film time.
    pub fn state(&self, time: f64) -> Result<Value> {
        let shots = &self.film.shots;
        let shot = shots.at(time);
        let mut state = match &shot.source {
            ShotSource::Camera(camera) => self.own_state(time, shot, *camera),
            ShotSource::Film {
                film: nested,
                first_frame,
            } => {
                let rate = self.film.rate;
                let own_time =
                    (time - rate.time_of(self.film.frames_of(shot).start) + rate.time_of(*first_frame)).max(0.0);
                shots
                    .nested_films()
                    .filter(|other| !Arc::ptr_eq(other, nested))
                    .for_each(|other| other.release());
                let film = nested.hold()?;
                let mut state = Probe::new(&film, self.other_nodes.iter().copied())?.state(own_time)?;
                let path = nested.path.display().to_string();
                state["film"] = json!({ "file": path, "time": own_time, "shot": state["shot"] });
                state["time"] = json!(time);
                state["shot"] = json!(shot.name);
                state
            }
        };
        if let Some(outgoing) = shots
            .mix_at(time)
            .into_iter()
            .find(|each| each.index != shots.index_at(time))
        {
            state["dissolve"] = json!({ "from": shots.get(outgoing.index).name, "progress": 1.0 - outgoing.share });
        }
        Ok(state)
    }

    fn own_state(&self, time: f64, shot: &Shot, camera_entity: usize) -> Value {
        let film = self.film;
        let mut evaluator = film.evaluator_at(time);
        let camera = evaluator.viewpoint(camera_entity, film.aspect());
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
        let panoramic = film
            .graph
            .camera(camera_entity)
            .and_then(|camera| camera.layout(evaluator.now).panoramic);
        let fov = match (panoramic, camera.lens.projection) {
            (Some(Panoramic::Equirectangular), _) => 180.0,
            (Some(Panoramic::Fisheye { fov }), _) | (None, Projection::Perspective { fov }) => fov,
            (None, Projection::Orthographic { .. }) => 0.0,
        };
        let mut state = json!({
            "time": time,
            "scene_time": film.clocks.scene_time(time),
            "shot": shot.name,
            "camera": {
                "name": film.graph.names.name(camera_entity),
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
