//! An animation curve as the timeline writes it, for plotting and editing its keyframes.

use eframe::egui::Color32;
use serde_json::{Value as Json, json};

use super::{
    document::{Document, EditError, KeyPath, join},
    toml_text::{Change, round_for_display},
};
use crate::{
    anim::{
        clock::{Clock, Now},
        keys::{Key, Keys, Repeat},
    },
    base::{color::linear_from_srgb8, diagnostic::Diagnostics},
    scene::film::{Film, Marker},
    timeline::{
        declare::to_json,
        document::{Data, Value},
        field::{Field, Limits},
        reader::Reader,
    },
};

/// A keyframe cannot be dragged to within this many seconds of another.
const MIN_KEYFRAME_GAP: f64 = 1e-3;
/// Keyframe times are written to a ten-thousandth of a second.
const TIME_STEPS_PER_SECOND: f64 = 1e4;
/// Two of those steps. A frame counts as at least this long, even where scene time stands still.
const MIN_FRAME_DURATION: f64 = 2e-4;

/// Lets the timeline's reader parse keyframes of any type, without checking their values.
impl Field for Json {
    fn read(value: &Value, _: Limits, _: &mut Reader<'_>) -> Option<Self> {
        Some(to_json(value))
    }

    fn describe() -> String {
        "a value".into()
    }

    fn schema(_: Limits) -> Json {
        json!({})
    }
}

pub struct Curve {
    /// The path of the animated value.
    pub path: KeyPath,
    /// The path of its array of keyframes: `path` itself, or the `keys` inside it.
    array_path: KeyPath,
    clock: Clock,
    /// In the file's order, so an index here is also one into that array.
    pub keyframes: Vec<Key<Json>>,
    /// The same keyframes, ready to be evaluated.
    keys: Keys<Json>,
}

impl Curve {
    /// `None` unless the value at `path` has keyframes.
    pub fn at(document: &Document, film: &Film, path: &[String]) -> Option<Self> {
        let value = document.get(path)?;
        let array_path = if value.get("keys").is_some() {
            join(path, "keys")
        } else {
            path.into()
        };
        let array = document.get(&array_path)?;
        let Data::Array(items) = &array.data else { return None };
        // This tells keyframes from any other array, such as a vector.
        items.first()?.get("v")?;

        let clock = clock_of(path);
        let mut problems = Diagnostics::default();
        let mut reader = Reader::new(&mut problems);
        reader.clock = clock;
        reader.clocks = film.clocks.clone();
        let markers = film.markers.iter();
        reader.markers = Some(markers.map(|marker| (marker.name.clone(), marker.scene_time)).collect());
        let keyframes = Vec::read(array, Limits::ANY, &mut reader)?;
        let keys = Keys::read(value, Limits::ANY, &mut reader)?;
        Some(Self {
            path: path.into(),
            array_path,
            clock,
            keyframes,
            keys,
        })
    }

    /// Every curve at or below a path.
    pub fn all_under(document: &Document, film: &Film, path: &[String]) -> Vec<Self> {
        if let Some(curve) = Self::at(document, film, path) {
            return vec![curve];
        }
        let children = document.child_keys(path).into_iter();
        children
            .flat_map(|key| Self::all_under(document, film, &join(path, key)))
            .collect()
    }

    /// Where a keyframe falls in the film, whichever clock the curve is on.
    pub fn film_time(&self, film: &Film, index: usize) -> f64 {
        let time = self.keyframes[index].time;
        if self.clock == Clock::Film {
            time
        } else {
            film.clocks.film_time(time)
        }
    }

    /// A scalar curve for each component of the value. There are none if any keyframe's value is a name.
    pub fn component_curves(&self) -> Vec<Keys<f64>> {
        let lengths = self.keyframes.iter().map(|key| components_of(&key.value).len());
        let count = lengths.max().unwrap_or(0);
        let component_curve = |index: usize| {
            self.keys.try_map(|value| {
                // A lone number among vectors stands for every component.
                let components = components_of(value);
                components.get(index).or(components.first()).copied()
            })
        };
        (0..count).map_while(component_curve).collect()
    }

    /// Numbers are interpolated. Names and booleans hold the previous keyframe's value.
    pub fn value(&self, now: Now) -> Json {
        let time = now.on(self.clock).frame;
        let wrapped_time = self.keys.wrap(time).time;
        let keys = self.keys.keys();
        let passed = keys.partition_point(|key| key.time <= wrapped_time);
        let previous = &keys[passed.saturating_sub(1)];

        let curves = self.component_curves();
        if curves.is_empty() || previous.value.is_boolean() || previous.time == time {
            return previous.value.clone();
        }
        let components: Vec<f64> = curves.iter().map(|curve| round_for_display(curve.at(now))).collect();
        match components[..] {
            [scalar] => json!(scalar),
            _ => json!(components),
        }
    }

    pub fn repeats(&self) -> bool {
        self.keys.repeat() != Repeat::Hold && self.keyframes.len() > 1
    }

    pub fn keyframe_path(&self, index: usize) -> KeyPath {
        join(&self.array_path, index)
    }

    /// A keyframe that is timed from a marker stays tied to it, with another offset.
    pub fn move_keyframe(
        &self,
        document: &mut Document,
        film: &Film,
        index: usize,
        frame: u32,
    ) -> Result<(), EditError> {
        let time = keyframe_time(film, self.clock, frame);
        if self
            .keyframes
            .iter()
            .any(|key| (key.time - time).abs() < MIN_KEYFRAME_GAP)
        {
            return Ok(());
        }
        let path = join(&self.keyframe_path(index), "t");
        let written = document.get(&path).map(to_json).unwrap_or_default();
        // One marker's name may begin another's, so the longest match is the one meant.
        let marker = film
            .markers
            .iter()
            .filter(|marker| {
                written
                    .as_str()
                    .is_some_and(|text| text.trim().starts_with(&marker.name))
            })
            .max_by_key(|marker| marker.name.len());
        let Some(Marker { name, scene_time }) = marker else {
            return document.edit(&path, Change::Set(json!(time)));
        };

        let marker_time = if self.clock == Clock::Film {
            film.clocks.film_time(*scene_time)
        } else {
            *scene_time
        };
        let sign = if time < marker_time { '-' } else { '+' };
        let offset = round_for_display((time - marker_time).abs());
        document.edit(&path, Change::Set(json!(format!("{name} {sign} {offset}"))))
    }

    /// Deleting the only keyframe leaves its value as a constant.
    pub fn delete_keyframe(&self, document: &mut Document, index: usize) -> Result<(), EditError> {
        match &self.keyframes[..] {
            [only] => document.edit(&self.path, Change::Set(only.value.clone())),
            _ => document.edit(&self.keyframe_path(index), Change::Remove),
        }
    }
}

/// The clock that times the keyframes at a path.
fn clock_of(path: &[String]) -> Clock {
    match path[0].as_str() {
        "camera" | "render" | "time" | "title" | "audio" => Clock::Film,
        _ => Clock::Scene,
    }
}

/// The time to write for a keyframe at a frame.
fn keyframe_time(film: &Film, clock: Clock, frame: u32) -> f64 {
    let now = film.clocks.at(film.rate.time_of(frame));
    round_time(now.on(clock).frame)
}

fn round_time(time: f64) -> f64 {
    (time * TIME_STEPS_PER_SECOND).round() / TIME_STEPS_PER_SECOND
}

pub fn keyframe_json(time: f64, value: Json) -> Json {
    json!({ "t": time, "v": value })
}

/// A value as numbers: 0 or 1 for a boolean, linear RGB for a hex colour, and none for a name.
pub fn components_of(value: &Json) -> Vec<f64> {
    match value {
        Json::Number(number) => number.as_f64().into_iter().collect(),
        Json::Bool(on) => vec![f64::from(*on)],
        Json::Array(items) => {
            let numbers: Option<Vec<f64>> = items.iter().map(Json::as_f64).collect();
            numbers.unwrap_or_default()
        }
        Json::String(text) => {
            let Ok(color) = Color32::from_hex(text) else {
                return Vec::new();
            };
            let srgb = [color.r(), color.g(), color.b()];
            srgb.map(|channel| f64::from(linear_from_srgb8(channel))).to_vec()
        }
        _ => Vec::new(),
    }
}

/// Sets or inserts the keyframe at a frame. A value that has no keyframes yet also gets one at time 0, which holds its
/// constant, or `default` if it is not written.
pub fn set_keyframe(
    document: &mut Document,
    film: &Film,
    frame: u32,
    path: &[String],
    default: Json,
    value: Json,
) -> Result<(), EditError> {
    let clock = clock_of(path);
    let frame_time = keyframe_time(film, clock, frame);
    let Some(curve) = Curve::at(document, film, path) else {
        let mut keyframes = Vec::new();
        if frame_time > 0.0 {
            let constant = document.get(path).map_or(default, to_json);
            keyframes.push(keyframe_json(0.0, constant));
        }
        keyframes.push(keyframe_json(frame_time, value));
        return document.edit(path, Change::Set(Json::Array(keyframes)));
    };

    let time = if curve.repeats() {
        round_time(curve.keys.wrap(frame_time).time)
    } else {
        frame_time
    };
    let frame_duration = (keyframe_time(film, clock, frame + 1) - frame_time).max(MIN_FRAME_DURATION);
    let is_on_frame = |key: &Key<Json>| (key.time - time).abs() < frame_duration / 2.0;
    if let Some(index) = curve.keyframes.iter().position(is_on_frame) {
        document.edit(&join(&curve.keyframe_path(index), "v"), Change::Set(value))
    } else {
        let index = curve.keyframes.iter().take_while(|key| key.time < time).count();
        document.edit(&curve.keyframe_path(index), Change::Insert(keyframe_json(time, value)))
    }
}
