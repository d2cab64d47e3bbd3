//! The kinds of value that are particular to a timeline: times, colours, paths, frame rates and targets.

use std::path::PathBuf;

use glam::DVec3;
use serde_json::{Value as Json, json};

use super::{
    document::{Data, Value},
    field::{Field, Limits, Text},
    reader::Reader,
};
use crate::{
    anim::{
        clock::{Clock, END_OF_TIME, to_nanosecond},
        frame_rate::FrameRate,
        keys::Blend,
    },
    base::{
        color::linear_from_srgb8,
        diagnostic::{Diagnostic, Span, suggest},
        files,
    },
};

/// Seconds on the clock of the table that holds it. Infinite for a marker that film time never reaches.
#[derive(Clone, Copy, Debug)]
pub struct Time(pub f64);

const TIMES: Limits = Limits::new(-END_OF_TIME..=END_OF_TIME);

/// Each way to read a marker's name and an offset, as the name itself may hold a sign. The first has no offset.
pub fn marker_readings(text: &str) -> Vec<(&str, f64)> {
    const LONGEST_OFFSET: usize = 64;
    let signs = text
        .match_indices(['+', '-'])
        .filter(|(at, _)| text.len() - at <= LONGEST_OFFSET);
    let with_offset = signs.filter_map(|(at, _)| {
        let offset: f64 = text[at..].replace(' ', "").parse().ok()?;
        (offset.abs() <= END_OF_TIME).then(|| (text[..at].trim_end(), offset))
    });
    [(text, 0.0)].into_iter().chain(with_offset).collect()
}

impl Field for Time {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        let limits = Limits {
            least: limits.least.max(TIMES.least),
            most: limits.most.min(TIMES.most),
        };
        let text = match &value.data {
            Data::Number(_) => return f64::read(value, limits, reader).map(Self),
            Data::Text(text) => text.trim(),
            _ => return reader.expected("a time in seconds, or a marker", value),
        };
        let Some(markers) = &reader.markers else {
            return reader.reject(
                value,
                "the keys of `speed` take plain seconds: a marker's film time depends on them",
            );
        };
        let readings = marker_readings(text);
        let Some((scene_time, offset)) = readings
            .iter()
            .find_map(|(name, offset)| Some((*markers.get(*name)?, offset)))
        else {
            let name = readings[readings.len() - 1].0;
            let help = match text.parse::<f64>() {
                Ok(_) => "write a number without quotes".into(),
                Err(_) => suggest(name, markers.keys().map(String::as_str)),
            };
            reader
                .problems
                .push(Diagnostic::error(&value.span, format!("no marker is named `{name}`")).help(help));
            return None;
        };
        let base = if reader.clock == Clock::Film {
            reader.clocks.film_time(scene_time)
        } else {
            scene_time
        };
        match to_nanosecond(base + offset) {
            time if time < limits.least => reader.reject(
                value,
                format!("this is {time} s, and the earliest allowed is {}", limits.least),
            ),
            time => Some(Self(time)),
        }
    }

    fn describe() -> String {
        "a time".into()
    }

    fn schema(_: Limits) -> Json {
        json!({ "type": ["number", "string"] })
    }
}

/// Linear light.
#[derive(Clone, Copy, Debug)]
pub struct Color(pub DVec3);

impl Blend for Color {
    fn per_component(values: [Self; 4], blend: impl Fn([f64; 4]) -> f64) -> Self {
        Self(DVec3::per_component(values.map(|color| color.0), blend))
    }
}

impl Field for Color {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        match &value.data {
            Data::Array(_) => DVec3::read(value, Limits { least: 0.0, ..limits }, reader).map(Self),
            Data::Text(text) => {
                let digits = text
                    .trim()
                    .strip_prefix('#')
                    .filter(|digits| digits.len() == 6 && !digits.starts_with('+'));
                let Some(bits) = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()) else {
                    return reader.reject(
                        value,
                        format!("`{text}` is not a colour; write \"#rrggbb\" or [r, g, b]"),
                    );
                };
                let [_, rgb @ ..] = bits.to_be_bytes();
                Some(Self(DVec3::from_array(
                    rgb.map(|channel| linear_from_srgb8(channel).into()),
                )))
            }
            _ => reader.expected("a colour, \"#rrggbb\" or [r, g, b]", value),
        }
    }

    fn describe() -> String {
        "a colour".into()
    }

    fn schema(limits: Limits) -> Json {
        json!({ "anyOf": [{ "type": "string", "pattern": "^#[0-9a-fA-F]{6}$" }, DVec3::schema(Limits { least: 0.0, ..limits })] })
    }
}

/// A path, already joined to the folder of the file that names it.
#[derive(Clone, Debug)]
pub struct FilePath {
    pub path: PathBuf,
    pub span: Span,
}

impl Field for FilePath {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        let Text { value: written, span } = Text::read(value, limits, reader)?;
        if written.contains(char::is_control) {
            return reader.reject(
                value,
                "a backslash in this path was read as an escape; write it with `/`, or between 'single quotes'",
            );
        }
        Some(Self {
            path: files::resolve(&span.source.folder, &written),
            span,
        })
    }

    fn describe() -> String {
        "a path".into()
    }

    fn schema(limits: Limits) -> Json {
        Text::schema(limits)
    }
}

impl Field for FrameRate {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        let rate = match &value.data {
            Data::Number(_) => Self::from_decimal(f64::read(value, limits, reader)?),
            Data::Text(text) => match text.split_once('/').map(|(a, b)| (a.trim().parse(), b.trim().parse())) {
                Some((Ok(frames), Ok(seconds))) => Self::from_fraction(frames, seconds),
                _ => text.trim().parse().ok().and_then(Self::from_decimal),
            },
            _ => None,
        };
        rate.filter(|rate| (limits.least..=limits.most).contains(&rate.per_second()))
            .or_else(|| {
                let Limits { least, most } = limits;
                reader.reject(
                value,
                format!(
                    "expected a rate from {least} to {most}, as a short decimal or a fraction such as \"30000/1001\""
                ),
            )
            })
    }

    fn describe() -> String {
        "a number or a fraction".into()
    }

    fn schema(limits: Limits) -> Json {
        json!({ "anyOf": [f64::schema(limits), { "type": "string", "pattern": "^[0-9./ ]+$" }] })
    }
}

/// Something in the scene by name, or a plain value in its stead.
#[derive(Clone, Debug)]
pub enum NameOr<T, Name = Text> {
    Name(Name),
    Value(T),
}

impl<T: Field> Field for NameOr<T> {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        match value.data {
            Data::Text(_) => Text::read(value, limits, reader).map(Self::Name),
            _ => T::read(value, limits, reader).map(Self::Value),
        }
    }

    fn describe() -> String {
        format!("a name or {}", T::describe())
    }

    fn schema(limits: Limits) -> Json {
        json!({ "anyOf": [T::schema(limits), Text::schema(limits)] })
    }
}

/// Extents along X, Y and Z, of which one number gives all three, and two give X and Z.
#[derive(Clone, Copy, Debug)]
pub struct Extents {
    pub xyz: DVec3,
    pub numbers: usize,
}

impl Field for Extents {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        let (xyz, numbers) = match &value.data {
            Data::Number(_) => (DVec3::splat(f64::read(value, limits, reader)?), 1),
            Data::Array(items) if items.len() == 2 => (
                <[f64; 2]>::read(value, limits, reader).map(|[x, z]| DVec3::new(x, 1.0, z))?,
                2,
            ),
            _ => (DVec3::read(value, limits, reader)?, 3),
        };
        Some(Self { xyz, numbers })
    }

    fn describe() -> String {
        "one number or one per axis".into()
    }

    fn schema(limits: Limits) -> Json {
        json!({ "anyOf": [f64::schema(limits), { "type": "array", "items": f64::schema(limits), "minItems": 2, "maxItems": 3 }] })
    }
}

/// A list, or its only item alone.
#[derive(Clone, Debug)]
pub struct OneOrMore<T>(pub Vec<T>);

impl<T: Field> Field for OneOrMore<T> {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        match value.data {
            Data::Array(_) => Vec::read(value, limits, reader).map(Self),
            _ => T::read(value, limits, reader).map(|only| Self(vec![only])),
        }
    }

    fn describe() -> String {
        format!("{}, or a list", T::describe())
    }

    fn schema(limits: Limits) -> Json {
        json!({ "anyOf": [T::schema(limits), Vec::<T>::schema(limits)] })
    }
}
