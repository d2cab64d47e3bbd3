//! The kinds of value that are particular to a timeline: times, colours, paths, frame rates and references by name.

use std::path::PathBuf;

use glam::DVec3;
use serde_json::{Value as Json, json};

pub use super::time::{MarkerReference, Time};
use super::{
    document::{Data, Value},
    field::{Field, Limits, Text},
    reader::Reader,
};
use crate::{
    anim::{frame_rate::FrameRate, keys::Blend},
    base::{color::linear_from_srgb8, diagnostic::Span, files},
    geo::date,
};

/// Linear RGB. It is written as `[r, g, b]`, which is linear, or as `"#rrggbb"`, which is sRGB.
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
            Data::Array(_) => DVec3::read(value, Limits { min: 0.0, ..limits }, reader).map(Self),
            Data::Text(text) => match parse_hex_color(text) {
                Some(color) => Some(color),
                None => reader.reject(
                    value,
                    format!("`{text}` is not a colour; write \"#rrggbb\" or [r, g, b]"),
                ),
            },
            _ => reader.expected("a colour, \"#rrggbb\" or [r, g, b]", value),
        }
    }

    fn describe() -> String {
        "a colour".into()
    }

    fn schema(limits: Limits) -> Json {
        let hex = json!({ "type": "string", "pattern": "^#[0-9a-fA-F]{6}$" });
        let channels = DVec3::schema(Limits { min: 0.0, ..limits });
        json!({ "anyOf": [hex, channels] })
    }
}

fn parse_hex_color(text: &str) -> Option<Color> {
    let digits = text.trim().strip_prefix('#')?;
    // `from_str_radix` would accept a leading plus sign.
    if digits.len() != 6 || digits.starts_with('+') {
        return None;
    }
    let [_, srgb @ ..] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    let linear = srgb.map(|channel| f64::from(linear_from_srgb8(channel)));
    Some(Color(DVec3::from_array(linear)))
}

/// A number for each of red, green and blue, or one for all three.
#[derive(Clone, Copy, Debug)]
pub struct Channels(pub DVec3);

impl Blend for Channels {
    fn per_component(values: [Self; 4], blend: impl Fn([f64; 4]) -> f64) -> Self {
        Self(DVec3::per_component(values.map(|channels| channels.0), blend))
    }
}

impl Field for Channels {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        match value.data {
            Data::Number(_) => f64::read(value, limits, reader).map(DVec3::splat).map(Self),
            _ => DVec3::read(value, limits, reader).map(Self),
        }
    }

    fn describe() -> String {
        "one number or [r, g, b]".into()
    }

    fn schema(limits: Limits) -> Json {
        json!({ "anyOf": [f64::schema(limits), DVec3::schema(limits)] })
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
        // In double quotes, TOML reads the `\t` of a Windows path as a tab.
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

/// A path alone, or a table that has it among other keys.
#[derive(Clone, Debug)]
pub enum PathOr<T> {
    Path(FilePath),
    Table(T),
}

impl<T: Field> Field for PathOr<T> {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        match value.data {
            Data::Table(_) => T::read(value, limits, reader).map(Self::Table),
            _ => FilePath::read(value, limits, reader).map(Self::Path),
        }
    }

    fn describe() -> String {
        format!("a path or {}", T::describe())
    }

    fn schema(limits: Limits) -> Json {
        json!({ "anyOf": [FilePath::schema(limits), T::schema(limits)] })
    }
}

/// Seconds after 1970, in UTC.
#[derive(Clone, Copy, Debug)]
pub struct Date(pub f64);

impl Field for Date {
    fn read(value: &Value, _: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        if let Data::Datetime(text) | Data::Text(text) = &value.data
            && let Some(seconds) = date::parse(text)
        {
            return Some(Self(seconds));
        }
        reader.reject(value, "expected a date and a time, such as 2021-04-19T07:34:00Z")
    }

    fn describe() -> String {
        "a date and a time".into()
    }

    fn schema(limits: Limits) -> Json {
        Text::schema(limits)
    }
}

/// Text, a number or a switch, as text.
#[derive(Clone, Debug)]
pub struct Scalar(pub String);

impl Field for Scalar {
    fn read(value: &Value, _: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        match &value.data {
            Data::Text(text) | Data::Datetime(text) => Some(Self(text.clone())),
            Data::Number(number) => Some(Self(number.to_string())),
            Data::Boolean(on) => Some(Self(on.to_string())),
            _ => reader.expected(&Self::describe(), value),
        }
    }

    fn describe() -> String {
        "text or a number".into()
    }

    fn schema(_: Limits) -> Json {
        json!({ "anyOf": [{ "type": "string" }, { "type": "number" }, { "type": "boolean" }] })
    }
}

impl Field for FrameRate {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        let rate = match &value.data {
            Data::Number(_) => Self::from_decimal(f64::read(value, limits, reader)?),
            Data::Text(text) => parse_frame_rate(text),
            _ => None,
        };
        if let Some(rate) = rate
            && limits.contains(rate.per_second())
        {
            return Some(rate);
        }
        let Limits { min, max } = limits;
        let message =
            format!("expected a rate from {min} to {max}, as a short decimal or a fraction such as \"30000/1001\"");
        reader.reject(value, message)
    }

    fn describe() -> String {
        "a number or a fraction".into()
    }

    fn schema(limits: Limits) -> Json {
        json!({ "anyOf": [f64::schema(limits), { "type": "string", "pattern": "^[0-9./ ]+$" }] })
    }
}

/// A fraction such as `30000/1001`, or a decimal.
fn parse_frame_rate(text: &str) -> Option<FrameRate> {
    let Some((numerator, denominator)) = text.split_once('/') else {
        return FrameRate::from_decimal(text.trim().parse().ok()?);
    };
    let frames = numerator.trim().parse().ok()?;
    let seconds = denominator.trim().parse().ok()?;
    FrameRate::from_fraction(frames, seconds)
}

/// The name of something in the scene, or a plain value such as a point.
/// `Name` is the text as written, until loading resolves it.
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

/// Extents along X, Y and Z. One number gives all three, and two give X and Z, with a Y of 1.
#[derive(Clone, Copy, Debug)]
pub struct Extents {
    pub xyz: DVec3,
    /// How many numbers were written, which is checked against the shape.
    pub numbers: usize,
}

impl Field for Extents {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        match &value.data {
            Data::Number(_) => {
                let xyz = DVec3::splat(f64::read(value, limits, reader)?);
                Some(Self { xyz, numbers: 1 })
            }
            Data::Array(items) if items.len() == 2 => {
                let [x, z] = <[f64; 2]>::read(value, limits, reader)?;
                let xyz = DVec3::new(x, 1.0, z);
                Some(Self { xyz, numbers: 2 })
            }
            _ => {
                let xyz = DVec3::read(value, limits, reader)?;
                Some(Self { xyz, numbers: 3 })
            }
        }
    }

    fn describe() -> String {
        "one number or one per axis".into()
    }

    fn schema(limits: Limits) -> Json {
        let per_axis = json!({ "type": "array", "items": f64::schema(limits), "minItems": 2, "maxItems": 3 });
        json!({ "anyOf": [f64::schema(limits), per_axis] })
    }
}

/// A list, whose brackets may be left out if it has one item.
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
