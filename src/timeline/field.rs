//! How a Rust type is read from TOML and described in the schema, for the types that any format has.

use std::ops::RangeInclusive;

use glam::{DVec2, DVec3};
use serde_json::{Value as Json, json};

use super::{
    document::{Data, Value},
    reader::Reader,
};
use crate::base::diagnostic::{Diagnostic, Spanned};

/// The range of every number within a field.
#[derive(Clone, Copy)]
pub struct Limits {
    pub least: f64,
    pub most: f64,
}

impl Limits {
    pub const ANY: Self = Self::new(-1e9..=1e9);

    pub const fn new(range: RangeInclusive<f64>) -> Self {
        Self {
            least: *range.start(),
            most: *range.end(),
        }
    }
}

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
    fn read(value: &Value, Limits { least, most }: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        match value.data {
            Data::Number(number) if (least..=most).contains(&number) => Some(number),
            Data::Number(number) if !number.is_finite() => {
                reader.reject(value, format!("`{}` is not a finite number", value.span.text()))
            }
            Data::Number(_) => reader.reject(
                value,
                format!("{} is outside the range {least} to {most}", value.span.text()),
            ),
            _ => reader.expected(&Self::describe(), value),
        }
    }

    fn describe() -> String {
        "a number".into()
    }

    fn schema(limits: Limits) -> Json {
        json!({ "type": "number", "minimum": limits.least, "maximum": limits.most })
    }
}

impl Field for u32 {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        match f64::read(
            value,
            Limits {
                least: limits.least.max(0.0),
                ..limits
            },
            reader,
        )? {
            number if number.fract() == 0.0 => Some(number as u32),
            number => reader.reject(value, format!("expected a whole number, found {number}")),
        }
    }

    fn describe() -> String {
        "a whole number".into()
    }

    fn schema(limits: Limits) -> Json {
        json!({ "type": "integer", "minimum": limits.least.max(0.0), "maximum": limits.most })
    }
}

impl Field for bool {
    fn read(value: &Value, _: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        match value.data {
            Data::Switch(on) => Some(on),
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

/// Text, with its place.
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
                let all: Vec<Option<T>> = items.iter().map(|item| T::read(item, limits, reader)).collect();
                all.into_iter().collect()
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

/// Things under names of the user's choosing. One that could not be read keeps its name, so that
/// what refers to it reports nothing false.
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
            if name.trim().is_empty() || name.contains('/') {
                reader.problems.error(
                    &entry.key,
                    "a name cannot be empty or hold `/`, which reaches inside a model",
                );
            }
            let item = if T::describe() == "a table" && !matches!(entry.value.data, Data::Table(_)) {
                let help = "put the name in the header, as in `[camera.main]`, and the keys below it";
                reader.problems.push(
                    Diagnostic::error(&entry.key, format!("expected a named table, found the key `{name}`")).help(help),
                );
                None
            } else {
                T::read(&entry.value, limits, reader)
            };
            items.push((
                Spanned {
                    value: name.clone(),
                    span: entry.key.clone(),
                },
                item,
            ));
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
