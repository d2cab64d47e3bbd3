//! Records a live performance of a simulation's controls as keyframes, while the film plays.
//!
//! Each change is written into the timeline a little ahead of the playhead, and the running simulation is handed the
//! curve as it is read back. It has not stepped that far yet, so it does just what a later render will.

use serde_json::{Value as Json, json};

use super::{
    curve::{Curve, components_of, keyframe_json},
    document::{Document, EditError, KeyPath, join},
    toml_text::Change,
};
use crate::{
    anim::clock::Now,
    scene::film::Film,
    sim::{
        self,
        control::{Control, ControlInput, ControlRange},
    },
    timeline::declare::to_json,
};

/// Keyframes go this many scene seconds ahead of the frame shown, which is more than any simulation steps past it.
const LEAD_TIME: f64 = 0.06;
/// The scene seconds that a pedal or the steering wheel takes to move.
const RAMP_TIME: f64 = 0.15;
/// A take's keyframes are timed to this many seconds.
const MILLISECOND: f64 = 0.001;

/// The value of each `ControlInput`, from the keyboard.
#[derive(Clone, Copy, Default)]
pub struct TakeInput {
    pub forward: f64,
    pub right: f64,
    pub brake: f64,
    pub emit: f64,
}

impl TakeInput {
    fn value_of(self, input: ControlInput) -> f64 {
        match input {
            ControlInput::Forward => self.forward,
            ControlInput::Right => self.right,
            ControlInput::Brake => self.brake,
            ControlInput::Emit => self.emit,
        }
    }
}

pub struct Take {
    /// The simulation's name.
    pub name: String,
    pub first_frame: u32,
    /// The document's revision once the take had begun. Recording waits for a film at least that new.
    pub revision: u64,
    channels: Vec<Channel>,
}

impl Take {
    /// Begins a take of the simulation whose table is at `[kind, name]`. Its controls lose their later keyframes.
    pub fn begin(document: &mut Document, film: &Film, frame: u32, table: &[String]) -> Result<Self, EditError> {
        let kind = &table[0];
        let name = &table[1];
        if document.get(&join(table, "follow")).is_some() {
            return Err(format!("`{name}` follows a path, and cannot be driven."));
        }
        let channels: Vec<Channel> = sim::controls(kind)
            .iter()
            .map(|control| Channel::new(control, document, film, table))
            .collect();
        let now = film.clocks.at(film.rate.time_of(frame));
        for channel in &channels {
            channel.truncate(document, film, now)?;
        }
        Ok(Self {
            name: name.clone(),
            first_frame: frame,
            revision: document.revision,
            channels,
        })
    }

    /// Appends keyframes for each control whose input has changed.
    pub fn record(&self, document: &mut Document, film: &Film, frame: u32, input: TakeInput) -> Result<(), EditError> {
        let anchor = film.graph.names.find(&self.name).ok().flatten();
        let simulation = anchor
            .and_then(|anchor| film.graph.simulation(anchor.entity))
            .ok_or("The performer is gone.")?;
        let earliest = film.clocks.scene_time(film.rate.time_of(frame)) + LEAD_TIME;
        for channel in &self.channels {
            let curve = channel.curve(document, film)?;
            let target = scaled(&channel.full, input.value_of(channel.input));
            let keyframes = transition(&curve, target, earliest);
            if keyframes.is_empty() {
                continue;
            }
            for (index, keyframe) in (curve.keyframes.len()..).zip(keyframes) {
                document.edit(&curve.keyframe_path(index), Change::Insert(keyframe))?;
            }
            if let Some(keys) = channel.curve(document, film)?.component_curves().pop() {
                // From here on, this film's simulations no longer follow the text that it was loaded from.
                for each in film.graph.simulations() {
                    each.set_checkpoint_store(None);
                }
                simulation.perform(channel.key, &keys);
            }
        }
        Ok(())
    }
}

/// The error for a film in which no simulation has controls.
pub fn no_controls_error() -> EditError {
    let kinds = sim::formats().iter().map(|format| format.key);
    let with_controls: Vec<&str> = kinds.filter(|kind| !sim::controls(kind).is_empty()).collect();
    format!("A take needs a {}.", with_controls.join(" or "))
}

/// One of a simulation's controls, as it is recorded into one table.
struct Channel {
    key: &'static str,
    /// The table's path, and then `key`.
    path: KeyPath,
    input: ControlInput,
    /// Its value while the input is held.
    full: Json,
    /// Its value if the table leaves the key out.
    default: Json,
}

impl Channel {
    fn new(control: &Control, document: &Document, film: &Film, table: &[String]) -> Self {
        let path = join(table, control.key);
        let full = match control.range {
            ControlRange::Unit => json!(1),
            ControlRange::Switch => json!(true),
            ControlRange::UpToPeak { default } => {
                let peak = peak_value(document, film, &path);
                json!(if peak > 0.0 { peak } else { default })
            }
        };
        let default = match control.range {
            ControlRange::Unit | ControlRange::Switch => scaled(&full, 0.0),
            ControlRange::UpToPeak { default } => json!(default),
        };
        Self {
            key: control.key,
            path,
            input: control.input,
            full,
            default,
        }
    }

    fn curve(&self, document: &Document, film: &Film) -> Result<Curve, &'static str> {
        Curve::at(document, film, &self.path).ok_or("The take's keys were changed outside.")
    }

    /// Makes the control a curve whose last keyframe is at `now`, with the value that it has there. A constant or a
    /// repeating curve is replaced by that one keyframe.
    fn truncate(&self, document: &mut Document, film: &Film, now: Now) -> Result<(), EditError> {
        let time = round_to_millisecond(now.scene.frame);
        let curve = Curve::at(document, film, &self.path);
        let value = match &curve {
            Some(curve) => curve.value(now),
            None => document.get(&self.path).map_or_else(|| self.default.clone(), to_json),
        };
        let keyframe = keyframe_json(time, value);
        let Some(curve) = curve.filter(|curve| !curve.repeats()) else {
            return document.edit(&self.path, Change::Set(json!([keyframe])));
        };

        document.edit(&curve.keyframe_path(curve.keyframes.len()), Change::Insert(keyframe))?;
        // From the back, so that a removal shifts no index that is still to come.
        for (index, old) in curve.keyframes.iter().enumerate().rev() {
            if old.time > time - MILLISECOND / 2.0 {
                document.edit(&curve.keyframe_path(index), Change::Remove)?;
            }
        }
        Ok(())
    }
}

/// The keyframes to append so that the curve goes to `target`, starting no sooner than `earliest`. There are none if it
/// ends there already.
fn transition(curve: &Curve, target: Json, earliest: f64) -> Vec<Json> {
    let last = &curve.keyframes[curve.keyframes.len() - 1];
    if components_of(&last.value) == components_of(&target) {
        return Vec::new();
    }
    let start = round_to_millisecond(earliest.max(last.time + MILLISECOND));
    if target.is_boolean() {
        return vec![keyframe_json(start, target)];
    }
    let end = round_to_millisecond(start + RAMP_TIME);
    vec![keyframe_json(start, last.value.clone()), keyframe_json(end, target)]
}

/// The highest number written at `path`, keyed or constant, and at least 0.
fn peak_value(document: &Document, film: &Film, path: &[String]) -> f64 {
    let values: Vec<Json> = match Curve::at(document, film, path) {
        Some(curve) => curve.keyframes.into_iter().map(|key| key.value).collect(),
        None => document.get(path).map(to_json).into_iter().collect(),
    };
    values.iter().flat_map(components_of).fold(0.0, f64::max)
}

/// A control's value for an input, where `full` is its value for an input of 1.
fn scaled(full: &Json, input: f64) -> Json {
    match full.as_f64() {
        Some(full) => json!(full * input),
        None => json!(input > 0.0),
    }
}

fn round_to_millisecond(time: f64) -> f64 {
    (time * 1000.0).round() / 1000.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_take_renders_exactly_as_it_was_performed() {
        let timeline = "film.duration = 9\ncamera.main = {}\nterrain.land.fractal = { size = 100, height = 4 }
            vehicle.car = { throttle = [{ t = 0, v = 0.2 }, { t = 0.5, v = 0.6 }, { t = 3, v = 1 }] }
            rain.storm = { position = [0, 6, 0], rate = 40 }
            water.lake = { level = 2.5, resolution = 32 }";
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("film.toml");
        std::fs::write(&file, timeline).unwrap();
        let reports = |film: &Film, frame: u32| film.evaluator_at(film.rate.time_of(frame)).reports();
        for name in ["car", "storm"] {
            let film = Film::load(&file, &[]).unwrap();
            let mut document = Document::new(file.clone(), Vec::new());
            let table = document.table_of(name).unwrap();
            let unperformed = reports(&film, 71);
            let take = Take::begin(&mut document, &film, 24, &table).unwrap();
            document.save().unwrap();
            let live = Film::load(&file, &[]).unwrap();
            let mut seen = Vec::new();
            for frame in 24..72 {
                let held = |period: u32| f64::from(frame / period % 2);
                let input = TakeInput {
                    forward: held(13),
                    right: held(2) - held(7),
                    brake: held(40),
                    emit: held(9),
                };
                seen.push(reports(&live, frame));
                take.record(&mut document, &live, frame, input).unwrap();
            }
            document.save().unwrap();
            let rendered = Film::load(&file, &[]).unwrap();
            assert_eq!(
                seen,
                (24..72).map(|frame| reports(&rendered, frame)).collect::<Vec<_>>()
            );
            assert_ne!(seen[47][name], unperformed[name]);
        }
    }
}
