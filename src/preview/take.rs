//! Records a performance as keys, while the film plays.
//!
//! Each change is written into the timeline a little ahead of the present, and the running simulation is handed the
//! keys as they are read back. It has not stepped that far yet, so it does just what a later render will.

use serde_json::{Value as Json, json};

use super::{
    curve::{Curve, numbers},
    document::{KeyPath, Refusal, Script, join},
    toml_text::Change,
};
use crate::{
    scene::film::Film,
    sim::{
        self,
        control::{Control, ControlInput, ControlRange},
    },
    timeline::declare::to_json,
};

/// Scene seconds ahead of the frame shown, which is more than any simulation steps past it.
const LEAD: f64 = 0.06;
/// Scene seconds that a pedal or the wheel takes to move.
const RAMP: f64 = 0.15;

/// What the keyboard asks for: -1, 0 or 1 of each.
#[derive(Clone, Copy, Default)]
pub struct Hands {
    pub ahead: f64,
    pub right: f64,
    pub brake: f64,
    pub emit: f64,
}

impl Hands {
    fn value_of(self, input: ControlInput) -> f64 {
        match input {
            ControlInput::Forward => self.ahead,
            ControlInput::Right => self.right,
            ControlInput::Brake => self.brake,
            ControlInput::Emit => self.emit,
        }
    }
}

/// One of a simulation's controls, as it is recorded into one table.
struct Channel {
    path: KeyPath,
    input: ControlInput,
    /// Its value while the input is held.
    full: Json,
    /// Its value if the table leaves the key out.
    default: Json,
}

impl Channel {
    fn new(control: &Control, script: &Script, film: &Film, table: &[String]) -> Self {
        let path = join(table, control.key);
        let full = match control.range {
            ControlRange::Unit => json!(1),
            ControlRange::Switch => json!(true),
            ControlRange::UpToPeak { default } => {
                let peak = peak_of(script, film, &path);
                json!(if peak > 0.0 { peak } else { default })
            }
        };
        let default = match control.range {
            ControlRange::Unit | ControlRange::Switch => scaled(&full, 0.0),
            ControlRange::UpToPeak { default } => json!(default),
        };
        Self {
            path,
            input: control.input,
            full,
            default,
        }
    }
}

/// The highest number written at `path`, keyed or constant, and at least 0.
fn peak_of(script: &Script, film: &Film, path: &[String]) -> f64 {
    let values: Vec<Json> = match Curve::of(script, film, path) {
        Some(curve) => curve.written.into_iter().map(|key| key.value).collect(),
        None => script.get(path).map(to_json).into_iter().collect(),
    };
    values.iter().flat_map(numbers).fold(0.0, f64::max)
}

/// The refusal for a film in which no simulation has controls.
pub fn nothing_to_perform() -> Refusal {
    let kinds = sim::formats().iter().map(|format| format.key);
    let performers: Vec<&str> = kinds.filter(|kind| !sim::controls(kind).is_empty()).collect();
    format!("A take needs a {}.", performers.join(" or "))
}

pub struct Take {
    pub name: String,
    pub first_frame: u32,
    /// Of the script when the take began. It waits for a film at least as new.
    pub revision: u64,
    channels: Vec<Channel>,
}

impl Take {
    /// Drops the keys of its controls from this frame on.
    pub fn begin(script: &mut Script, (film, frame): (&Film, u32), table: &[String]) -> Result<Self, Refusal> {
        if script.get(&join(table, "follow")).is_some() {
            return Err(format!("`{}` follows a path, and cannot be driven.", table[1]));
        }
        let channels: Vec<Channel> = sim::controls(&table[0])
            .iter()
            .map(|control| Channel::new(control, script, film, table))
            .collect();
        let now = film.clocks.at(film.rate.time_of(frame));
        let time = to_millisecond(now.scene.frame);
        for Channel { path, default, .. } in &channels {
            match Curve::of(script, film, path) {
                Some(curve) if !curve.repeats() => {
                    let count = curve.written.len();
                    script.edit(&curve.key_path(count), Change::Insert(key(time, curve.value(now))))?;
                    for index in (0..count)
                        .rev()
                        .filter(|&index| curve.written[index].time > time - 5e-4)
                    {
                        script.edit(&curve.key_path(index), Change::Remove)?;
                    }
                }
                curve => {
                    let value = curve.map(|curve| curve.value(now)).or(script.get(path).map(to_json));
                    script.edit(
                        path,
                        Change::Set(json!([key(time, value.unwrap_or_else(|| default.clone()))])),
                    )?;
                }
            }
        }
        Ok(Self {
            name: table[1].clone(),
            first_frame: frame,
            revision: script.revision,
            channels,
        })
    }

    pub fn record(&self, script: &mut Script, (film, frame): (&Film, u32), hands: Hands) -> Result<(), Refusal> {
        let entity = film.graph.names.find(&self.name).ok().flatten();
        let simulation = entity
            .and_then(|anchor| film.graph.simulation(anchor.entity))
            .ok_or("The performer is gone.")?;
        let soonest = film.clocks.scene_time(film.rate.time_of(frame)) + LEAD;
        for Channel { path, input, full, .. } in &self.channels {
            let read = |script: &Script| Curve::of(script, film, path).ok_or("The take's keys were changed outside.");
            let curve = read(script)?;
            let wanted = scaled(full, hands.value_of(*input));
            let last = &curve.written[curve.written.len() - 1];
            if numbers(&last.value) == numbers(&wanted) {
                continue;
            }
            let start = to_millisecond(soonest.max(last.time + 0.001));
            let keys = match wanted.is_boolean() {
                true => vec![key(start, wanted)],
                false => vec![
                    key(start, last.value.clone()),
                    key(to_millisecond(start + RAMP), wanted),
                ],
            };
            for (index, key) in (curve.written.len()..).zip(keys) {
                script.edit(&curve.key_path(index), Change::Insert(key))?;
            }
            read(script)?
                .components()
                .pop()
                .inspect(|keys| simulation.perform(&path[2], keys));
        }
        Ok(())
    }
}

fn scaled(full: &Json, share: f64) -> Json {
    full.as_f64().map_or(json!(share > 0.0), |full| json!(full * share))
}

fn key(time: f64, value: Json) -> Json {
    json!({ "t": time, "v": value })
}

fn to_millisecond(time: f64) -> f64 {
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
        let reports = |film: &Film, frame: u32| film.stage(film.rate.time_of(frame)).reports();
        for name in ["car", "storm"] {
            let (film, mut script) = (Film::load(&file, &[]).unwrap(), Script::new(file.clone(), Vec::new()));
            let (table, unperformed) = (script.table_of(name).unwrap(), reports(&film, 71));
            let take = Take::begin(&mut script, (&film, 24), &table).unwrap();
            script.save().unwrap();
            let (live, mut seen) = (Film::load(&file, &[]).unwrap(), Vec::new());
            for frame in 24..72 {
                let held = |period: u32| f64::from(frame / period % 2);
                let hands = Hands {
                    ahead: held(13),
                    right: held(2) - held(7),
                    brake: held(40),
                    emit: held(9),
                };
                seen.push(reports(&live, frame));
                take.record(&mut script, (&live, frame), hands).unwrap();
            }
            script.save().unwrap();
            let rendered = Film::load(&file, &[]).unwrap();
            assert_eq!(
                seen,
                (24..72).map(|frame| reports(&rendered, frame)).collect::<Vec<_>>()
            );
            assert_ne!(seen[47][name], unperformed[name]);
        }
    }
}
