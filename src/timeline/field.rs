//! `Field`, which reads a Rust type from TOML and describes it in the schema, with its implementations for numbers, text
//! and containers. Those for times, colours and the like are in `values`.

use std::ops::RangeInclusive;

use glam::{DVec2, DVec3};
use serde_json::{Value as Json, json};

use super::{
    declare::TABLE_DESCRIPTION,
    document::{Data, Entry, Value},
    reader::Reader,
};
use crate::base::diagnostic::{Diagnostic, Spanned};

/// The inclusive range of every number within a field, be it one number, a vector or a keyframe's value.
#[derive(Clone, Copy)]
pub struct Limits {
    pub min: f64,
    pub max: f64,
}

impl Limits {
    /// For a field that declares no range.
    pub const ANY: Self = Self::new(-1e9..=1e9);

    pub const fn new(range: RangeInclusive<f64>) -> Self {
        Self {
            min: *range.start(),
            max: *range.end(),
        }
    }

    pub fn or_any(range: Option<RangeInclusive<f64>>) -> Self {
        range.map_or(Self::ANY, Self::new)
    }

    /// Raises the lower limit to `min`, if it is below that.
    pub fn at_least(self, min: f64) -> Self {
        Self {
            min: self.min.max(min),
            ..self
        }
    }

    /// Lowers the upper limit to `max`, if it is above that.
    pub fn at_most(self, max: f64) -> Self {
        Self {
            max: self.max.min(max),
            ..self
        }
    }

    pub fn contains(self, number: f64) -> bool {
        (self.min..=self.max).contains(&number)
    }
}

/// A type that a key of a `table!` can have.
pub trait Field: Sized {
    /// Reports every problem that it finds, and gives `None` if there is no usable value.
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self>;

    /// What to write, in the manual's words.
    fn describe() -> String;

    fn schema(limits: Limits) -> Json;

    /// The value of a key that is left out and has no default; `None` if the key is required.
    fn absent() -> Option<Self> {
        None
    }
}

impl Field for f64 {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        let Data::Number(number) = value.data else {
            return reader.expected(&Self::describe(), value);
        };
        if limits.contains(number) {
            return Some(number);
        }
        let written = value.span.text();
        let message = if number.is_finite() {
            format!("{written} is outside the range {} to {}", limits.min, limits.max)
        } else {
            format!("`{written}` is not a finite number")
        };
        reader.reject(value, message)
    }

    fn describe() -> String {
        "a number".into()
    }

    fn schema(limits: Limits) -> Json {
        json!({ "type": "number", "minimum": limits.min, "maximum": limits.max })
    }
}

impl Field for u32 {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        let number = f64::read(value, limits.at_least(0.0), reader)?;
        if number.fract() != 0.0 {
            return reader.reject(value, format!("expected a whole number, found {number}"));
        }
        Some(number as u32)
    }

    fn describe() -> String {
        "a whole number".into()
    }

    fn schema(limits: Limits) -> Json {
        json!({ "type": "integer", "minimum": limits.at_least(0.0).min, "maximum": limits.max })
    }
}

impl Field for bool {
    fn read(value: &Value, _: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        match value.data {
            Data::Boolean(on) => Some(on),
            _ => reader.expected(&Self::describe(), value),
        }
    }

    fn describe() -> String {
        "true or false".into()
    }

    fn schema(_: Limits) -> Json {
        json!({ "type": "boolean" })
    }
}

/// A string, with the span where it was written.
pub type Text = Spanned<String>;

impl Field for Text {
    fn read(value: &Value, _: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        match &value.data {
            Data::Text(text) => Some(Spanned {
                value: text.clone(),
                span: value.span.clone(),
            }),
            _ => reader.expected("text in quotes", value),
        }
    }

    fn describe() -> String {
        "text".into()
    }

    fn schema(_: Limits) -> Json {
        json!({ "type": "string" })
    }
}

impl<T: Field> Field for Option<T> {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        T::read(value, limits, reader).map(Some)
    }

    fn describe() -> String {
        T::describe()
    }

    fn schema(limits: Limits) -> Json {
        T::schema(limits)
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

impl<T: Field> Field for Vec<T> {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        match &value.data {
            Data::Array(items) => {
                // Collecting straight into an `Option` would stop at the first bad item, and not report the others.
                let results: Vec<Option<T>> = items.iter().map(|item| T::read(item, limits, reader)).collect();
                results.into_iter().collect()
            }
            Data::Table(_) => reader.reject(
                value,
                "expected a list, found one table; write `[[name]]` or `name = [{ … }]`",
            ),
            _ => reader.expected("a list in square brackets", value),
        }
    }

    fn describe() -> String {
        format!("a list, each {}", T::describe())
    }

    fn schema(limits: Limits) -> Json {
        json!({ "type": "array", "items": T::schema(limits) })
    }

    fn absent() -> Option<Self> {
        Some(Vec::new())
    }
}

impl<T: Field, const N: usize> Field for [T; N] {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        match &value.data {
            Data::Array(items) if items.len() == N => Vec::read(value, limits, reader)?.try_into().ok(),
            _ => reader.expected(&Self::describe(), value),
        }
    }

    fn describe() -> String {
        format!("a list of {N} {}s", T::describe().trim_start_matches("a "))
    }

    fn schema(limits: Limits) -> Json {
        json!({ "type": "array", "items": T::schema(limits), "minItems": N, "maxItems": N })
    }
}

macro_rules! vector_field {
    ($vector:ty, $length:literal) => {
        impl Field for $vector {
            fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
                <[f64; $length]>::read(value, limits, reader).map(Self::from_array)
            }

            fn describe() -> String {
                <[f64; $length]>::describe()
            }

            fn schema(limits: Limits) -> Json {
                <[f64; $length]>::schema(limits)
            }
        }
    };
}
vector_field!(DVec2, 2);
vector_field!(DVec3, 3);

/// A table whose keys are names that the user chose, in the order written. An item that could not be read is `None` but
/// keeps its name, so that references to it are not reported as well.
#[derive(Debug)]
pub struct Named<T>(pub Vec<(Text, Option<T>)>);

impl<T> Named<T> {
    pub fn readable(&self) -> impl Iterator<Item = (&Text, &T)> {
        self.0.iter().filter_map(|(name, item)| Some((name, item.as_ref()?)))
    }

    pub fn take_readable(&mut self) -> impl Iterator<Item = (Text, T)> {
        self.0.drain(..).filter_map(|(name, item)| Some((name, item?)))
    }
}

impl<T: Field> Field for Named<T> {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        let Data::Table(table) = &value.data else {
            return reader.expected("a table of names", value);
        };
        let mut items = Vec::new();
        for (name, entry) in table {
            let item = read_named_item(name, entry, limits, reader);
            let name = Spanned {
                value: name.clone(),
                span: entry.key.clone(),
            };
            items.push((name, item));
        }
        Some(Self(items))
    }

    fn describe() -> String {
        format!("names, each with {}", T::describe())
    }

    fn schema(limits: Limits) -> Json {
        json!({ "type": "object", "additionalProperties": T::schema(limits) })
    }

    fn absent() -> Option<Self> {
        Some(Self(Vec::new()))
    }
}

fn read_named_item<T: Field>(name: &str, entry: &Entry, limits: Limits, reader: &mut Reader<'_>) -> Option<T> {
    // Text is chosen by a name from a file, which may be a path.
    if name.trim().is_empty() || name.contains('/') && T::describe() != Text::describe() {
        let message = "a name cannot be empty or hold `/`, which reaches inside a model";
        reader.problems.error(&entry.key, message);
    }
    // A common mistake: `[camera]` for `[camera.main]`, which makes each of the camera's keys look like a name.
    let expects_table = T::describe() == TABLE_DESCRIPTION;
    if expects_table && entry.value.as_table().is_none() {
        let error = Diagnostic::error(&entry.key, format!("expected a named table, found the key `{name}`"));
        let help = "put the name in the header, as in `[camera.main]`, and the keys below it";
        reader.problems.push(error.help(help));
        return None;
    }
    T::read(&entry.value, limits, reader)
}
