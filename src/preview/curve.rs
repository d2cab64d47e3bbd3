//! A list of keys as it is written, for plotting and editing.

use serde_json::{Value as Json, json};

use super::{
    document::{KeyPath, Refusal, Script, join},
    toml_text::{Change, tidy},
};
use crate::{
    anim::{
        clock::{Clock, Now},
        keys::{Key, Keys, Repeat},
    },
    base::{color::linear_from_srgb8, diagnostic::Diagnostics},
    scene::film::Film,
    timeline::{
        declare::to_json,
        document::{Data, Value},
        field::{Field, Limits},
        reader::Reader,
    },
};

/// A value of any kind, unchecked.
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
    /// Of the keyed value, and of its list, which may be inside it.
    pub path: KeyPath,
    list: KeyPath,
    pub clock: Clock,
    /// In the file's order.
    pub written: Vec<Key<Json>>,
    keys: Keys<Json>,
}

fn clock_of(path: &[String]) -> Clock {
    if ["camera", "render", "time", "title", "audio"].contains(&path[0].as_str()) {
        Clock::Film
    } else {
        Clock::Scene
    }
}

impl Curve {
    /// `None` unless the value has keys.
    pub fn of(script: &Script, film: &Film, path: &[String]) -> Option<Self> {
        let value = script.get(path)?;
        let list = if value.get("keys").is_some() {
            join(path, "keys")
        } else {
            path.into()
        };
        let (clock, mut problems) = (clock_of(path), Diagnostics::default());
        let mut reader = Reader::new(&mut problems);
        (reader.clock, reader.clocks) = (clock, film.clocks.clone());
        reader.markers = Some(film.markers.iter().cloned().collect());
        let items = script.get(&list)?;
        let Data::Array(all) = &items.data else { return None };
        all.first()?.get("v")?;
        let written = Vec::read(items, Limits::ANY, &mut reader)?;
        Some(Self {
            keys: Keys::read(value, Limits::ANY, &mut reader)?,
            path: path.into(),
            list,
            clock,
            written,
        })
    }

    /// Every curve at or below a path.
    pub fn within(script: &Script, film: &Film, path: &[String]) -> Vec<Self> {
        let inner: Vec<KeyPath> = match (Self::of(script, film, path), script.get(path).map(|value| &value.data)) {
            (Some(curve), _) => return vec![curve],
            (None, Some(Data::Table(table))) => table.keys().map(|key| join(path, key)).collect(),
            (None, Some(Data::Array(items))) => (0..items.len()).map(|index| join(path, index)).collect(),
            _ => Vec::new(),
        };
        inner.iter().flat_map(|path| Self::within(script, film, path)).collect()
    }

    pub fn film_time(&self, film: &Film, index: usize) -> f64 {
        let time = self.written[index].time;
        if self.clock == Clock::Film {
            time
        } else {
            film.clocks.film_time(time)
        }
    }

    /// None if a key is a name.
    pub fn components(&self) -> Vec<Keys<f64>> {
        let count = self
            .written
            .iter()
            .map(|key| numbers(&key.value).len())
            .max()
            .unwrap_or(0);
        let component = |index: usize| {
            self.keys
                .try_map(|value| numbers(value).get(index).or(numbers(value).first()).copied())
        };
        (0..count).map_while(component).collect()
    }

    /// Between names or switches, it is the key before.
    pub fn value(&self, now: Now) -> Json {
        let time = now.on(self.clock).frame;
        let (keys, among_keys) = (self.keys.keys(), self.keys.wrap(time).time);
        let before = &keys[keys.partition_point(|key| key.time <= among_keys).saturating_sub(1)];
        match self
            .components()
            .iter()
            .map(|keys| tidy(keys.at(now)))
            .collect::<Vec<f64>>()
        {
            blended if blended.is_empty() || before.value.is_boolean() || before.time == time => before.value.clone(),
            blended if blended.len() == 1 => json!(blended[0]),
            blended => json!(blended),
        }
    }

    pub fn repeats(&self) -> bool {
        self.keys.repeat() != Repeat::Hold && self.written.len() > 1
    }

    pub fn key_path(&self, index: usize) -> KeyPath {
        join(&self.list, index)
    }

    /// A key on a marker stays on it, with another offset.
    pub fn move_key(&self, script: &mut Script, film: &Film, index: usize, frame: u32) -> Result<(), Refusal> {
        let time = time_of(film, self.clock, frame);
        if (0..self.written.len()).any(|other| (self.written[other].time - time).abs() < 1e-3) {
            return Ok(());
        }
        let path = join(&self.key_path(index), "t");
        let written = script.get(&path).map(to_json).unwrap_or_default();
        let named = film
            .markers
            .iter()
            .filter(|(name, _)| written.as_str().is_some_and(|text| text.trim().starts_with(name)));
        let value = match named.max_by_key(|(name, _)| name.len()) {
            Some((name, scene_time)) => {
                let base = if self.clock == Clock::Film {
                    film.clocks.film_time(*scene_time)
                } else {
                    *scene_time
                };
                json!(format!(
                    "{name} {} {}",
                    if time < base { '-' } else { '+' },
                    tidy((time - base).abs())
                ))
            }
            None => json!(time),
        };
        script.edit(&path, Change::Set(value))
    }

    /// The last key leaves its value behind.
    pub fn delete_key(&self, script: &mut Script, index: usize) -> Result<(), Refusal> {
        match &self.written[..] {
            [only] => script.edit(&self.path, Change::Set(only.value.clone())),
            _ => script.edit(&self.key_path(index), Change::Remove),
        }
    }
}

/// To a ten-thousandth of a second.
fn time_of(film: &Film, clock: Clock, frame: u32) -> f64 {
    (film.clocks.at(film.rate.time_of(frame)).on(clock).frame * 1e4).round() / 1e4
}

/// A colour's are linear.
pub fn numbers(value: &Json) -> Vec<f64> {
    match value {
        Json::Number(number) => number.as_f64().into_iter().collect(),
        Json::Bool(on) => vec![f64::from(*on)],
        Json::Array(items) => items
            .iter()
            .map(Json::as_f64)
            .collect::<Option<_>>()
            .unwrap_or_default(),
        Json::String(text) => eframe::egui::Color32::from_hex(text).map_or(Vec::new(), |color| {
            color.to_array()[..3]
                .iter()
                .map(|&part| linear_from_srgb8(part).into())
                .collect()
        }),
        _ => Vec::new(),
    }
}

/// Gives a value a key at a frame. One with no keys yet keeps what it was, or else `default`, as a key at 0.
pub fn set_key(
    script: &mut Script,
    (film, frame): (&Film, u32),
    path: &[String],
    default: Json,
    value: Json,
) -> Result<(), Refusal> {
    let mut time = time_of(film, clock_of(path), frame);
    let Some(curve) = Curve::of(script, film, path) else {
        let first = json!({ "t": 0, "v": script.get(path).map_or(default, to_json) });
        let keys = (time > 0.0)
            .then_some(first)
            .into_iter()
            .chain([json!({ "t": time, "v": value })]);
        return script.edit(path, Change::Set(keys.collect()));
    };
    if curve.repeats() {
        time = (curve.keys.wrap(time).time * 1e4).round() / 1e4;
    }
    let near = (time_of(film, curve.clock, frame + 1) - time_of(film, curve.clock, frame)).max(2e-4) / 2.0;
    match curve.written.iter().position(|key| (key.time - time).abs() < near) {
        Some(index) => script.edit(&join(&curve.key_path(index), "v"), Change::Set(value)),
        None => {
            let index = curve.written.iter().take_while(|key| key.time < time).count();
            script.edit(&curve.key_path(index), Change::Insert(json!({ "t": time, "v": value })))
        }
    }
}
