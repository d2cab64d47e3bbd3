//! One declaration of a table gives its struct, its reader and its schema, so the three cannot disagree.
//!
//! Serde would stop at the first problem, where a run should report them all.

use serde_json::{Value as Json, json};

use super::{
    document::{Data, Value},
    field::{Field, Limits},
    reader::{Reader, TableView, parse_default},
};
use crate::base::diagnostic::{Diagnostic, suggest};

/// What `Field::describe` gives for every `table!`.
pub const TABLE_DESCRIPTION: &str = "a table";

/// The two steps of reading a `table!`: checking for unknown keys, and reading the known ones. They are separate so that
/// several declarations can share one TOML table, as those of the top level do.
pub trait DeclaredTable: Sized {
    fn keys() -> Vec<&'static str>;

    /// Reads its own keys, and ignores any others.
    fn read_keys(table: &TableView<'_>, reader: &mut Reader<'_>) -> Option<Self>;
}

/// Declares a table. A field is `name: Type = "default as TOML", in min..=max;`, with the last two optional.
/// `on Film` or `on Scene` sets the clock of the times within; without it a table inherits its parent's clock.
/// Doc comments become the schema and the reference, so they are text that users see.
macro_rules! table {
    (
        $(#[doc = $doc:literal])*
        pub struct $name:ident $(on $clock:ident)? {
            $($(#[doc = $field_doc:literal])* $field:ident: $type:ty $(= $default:literal)? $(, in $range:expr)?;)*
        }
    ) => {
        $(#[doc = $doc])*
        #[derive(Debug)]
        pub struct $name {
            $(pub $field: $type,)*
            #[allow(dead_code, reason = "only some tables are checked after reading")]
            pub place: $crate::timeline::Place,
        }

        const _: () = {
            use $crate::timeline::{declare, document::Value, field::{Field, Limits}, reader::{Reader, TableView}};

            impl declare::DeclaredTable for $name {
                fn keys() -> Vec<&'static str> {
                    vec![$(declare::key(stringify!($field))),*]
                }

                fn read_keys(table: &TableView<'_>, reader: &mut Reader<'_>) -> Option<Self> {
                    let outer_clock = reader.clock;
                    $(reader.clock = $crate::anim::clock::Clock::$clock;)?
                    // Every field is read before a failure returns, so that one run reports every problem.
                    $(let $field = reader.field(
                        table,
                        declare::key(stringify!($field)),
                        declare::optional!($($default)?),
                        Limits::or_any(declare::optional!($($range)?)),
                    );)*
                    reader.clock = outer_clock;
                    Some(Self { $($field: $field?,)* place: table.place() })
                }
            }

            impl Field for $name {
                fn read(value: &Value, _: Limits, reader: &mut Reader<'_>) -> Option<Self> {
                    let table = reader.table(value, &<Self as declare::DeclaredTable>::keys())?;
                    declare::DeclaredTable::read_keys(&table, reader)
                }

                fn describe() -> String {
                    declare::TABLE_DESCRIPTION.into()
                }

                fn schema(_: Limits) -> serde_json::Value {
                    let mut schema = declare::table_schema(&[$($doc),*]);
                    $(declare::add_property::<$type>(
                        &mut schema,
                        declare::key(stringify!($field)),
                        &[$($field_doc),*],
                        declare::optional!($($default)?),
                        Limits::or_any(declare::optional!($($range)?)),
                    );)*
                    schema
                }
            }
        };
    };
}
pub(crate) use table;

/// An optional part of a macro's input, as an `Option`.
macro_rules! optional {
    () => {
        None
    };
    ($value:expr) => {
        Some($value)
    };
}
pub(crate) use optional;

/// Implements `Field` for an enum, which is then written as one of the given words, in any letter case.
macro_rules! words {
    ($name:ty { $($word:literal => $variant:ident),* $(,)? }) => {
        const _: () = {
            use $crate::timeline::{declare, document::Value, field::{Field, Limits}, reader::Reader};

            impl Field for $name {
                fn read(value: &Value, _: Limits, reader: &mut Reader<'_>) -> Option<Self> {
                    let index = declare::read_word(value, &[$($word),*], reader)?;
                    Some([$(Self::$variant),*][index])
                }

                fn describe() -> String {
                    declare::list_words(&[$($word),*])
                }

                fn schema(_: Limits) -> serde_json::Value {
                    serde_json::json!({ "enum": [$($word),*] })
                }
            }
        };
    };
}
pub(crate) use words;

/// The TOML key of a struct's field. One that is a Rust keyword is declared raw, as in `r#loop`.
pub fn key(field: &'static str) -> &'static str {
    field.trim_start_matches("r#")
}

/// The choices as prose: "a", "b" or "c".
pub fn list_words(words: &[&str]) -> String {
    let quoted: Vec<String> = words.iter().map(|word| format!("`\"{word}\"`")).collect();
    match quoted.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => quoted.concat(),
    }
}

/// The index in `words` of the one that `value` holds.
pub fn read_word(value: &Value, words: &[&str], reader: &mut Reader<'_>) -> Option<usize> {
    let Data::Text(text) = &value.data else {
        return reader.expected(&list_words(words), value);
    };
    let index = words.iter().position(|word| word.eq_ignore_ascii_case(text.trim()));
    if index.is_none() {
        let help = suggest(text, words.iter().copied());
        let error = Diagnostic::error(&value.span, format!("unknown choice `{text}`"));
        reader.problems.push(error.help(help));
    }
    index
}

pub fn table_schema(doc: &[&str]) -> Json {
    json!({ "description": doc.concat().trim(), "type": "object", "additionalProperties": false, "properties": {} })
}

/// A required key is marked only by a `$comment`. JSON Schema's `required` would reject a file that leaves the key to an
/// include or a `--set`.
pub fn add_property<T: Field>(table: &mut Json, key: &str, doc: &[&str], default: Option<&str>, limits: Limits) {
    let mut property = T::schema(limits);
    property["title"] = T::describe().into();
    if !doc.is_empty() {
        property["description"] = doc.concat().trim().into();
    }
    match default {
        Some(text) => property["default"] = to_json(&parse_default(text)),
        None if T::absent().is_none() => property["$comment"] = "required".into(),
        None => {}
    }
    table["properties"][key] = property;
}

/// Whole numbers become JSON integers, so that a default of `16` is not shown as `16.0`.
pub fn to_json(value: &Value) -> Json {
    match &value.data {
        Data::Text(text) | Data::Datetime(text) => json!(text),
        Data::Number(number) if number.fract() == 0.0 => json!(*number as i64),
        Data::Number(number) => json!(number),
        Data::Boolean(on) => json!(on),
        Data::Array(items) => items.iter().map(to_json).collect(),
        Data::Table(table) => table
            .iter()
            .map(|(key, entry)| (key.clone(), to_json(&entry.value)))
            .collect(),
    }
}
