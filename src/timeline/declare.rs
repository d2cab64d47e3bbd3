//! One declaration of a table gives its struct, its reader and its schema, so the three cannot disagree.
//!
//! Serde would stop at the first problem, where a run should report them all.

use serde_json::{Value as Json, json};

use super::{
    document::{Data, Value},
    field::{Field, Limits},
    reader::{Reader, Written, parse_default},
};
use crate::base::diagnostic::{Diagnostic, suggest};

/// The two halves of reading a `table!`. They are apart so that several declarations can share one TOML table.
pub trait DeclaredTable: Sized {
    fn keys() -> Vec<&'static str>;

    /// Reads its own keys, and ignores any others.
    fn read_keys(table: &Written<'_>, reader: &mut Reader<'_>) -> Option<Self>;
}

/// Declares a table. A field is `name: Type = "default as TOML", in least..=most;`, with the last two optional.
/// `on Film` or `on Scene` sets the clock of the times within. Doc comments become the manual.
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
            use $crate::timeline::{declare, document::Value, field::{Field, Limits}, reader::{Reader, Written}};

            impl declare::DeclaredTable for $name {
                fn keys() -> Vec<&'static str> {
                    vec![$(declare::key(stringify!($field))),*]
                }

                fn read_keys(table: &Written<'_>, reader: &mut Reader<'_>) -> Option<Self> {
                    let outer_clock = reader.clock;
                    $(reader.clock = $crate::anim::clock::Clock::$clock;)?
                    $(let $field = reader.field(
                        table,
                        declare::key(stringify!($field)),
                        None$(.or(Some($default)))?,
                        [$(Limits::new($range),)? Limits::ANY][0],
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
                    "a table".into()
                }

                fn schema(_: Limits) -> serde_json::Value {
                    let mut schema = declare::table_schema(&[$($doc),*]);
                    $(declare::add_property::<$type>(
                        &mut schema,
                        declare::key(stringify!($field)),
                        &[$($field_doc),*],
                        None$(.or(Some($default)))?,
                        [$(Limits::new($range),)? Limits::ANY][0],
                    );)*
                    schema
                }
            }
        };
    };
}
pub(crate) use table;

/// Lets an enum be written as one of some words, in any letter case.
macro_rules! words {
    ($name:ty { $($word:literal => $variant:ident),* $(,)? }) => {
        const _: () = {
            use $crate::timeline::{declare, document::Value, field::{Field, Limits}, reader::Reader};

            impl Field for $name {
                fn read(value: &Value, _: Limits, reader: &mut Reader<'_>) -> Option<Self> {
                    Some([$(Self::$variant),*][declare::choose(value, &[$($word),*], reader)?])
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

pub fn key(field: &'static str) -> &'static str {
    field.trim_start_matches("r#")
}

pub fn list_words(words: &[&str]) -> String {
    let quoted: Vec<String> = words.iter().map(|word| format!("`\"{word}\"`")).collect();
    match quoted.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => quoted.concat(),
    }
}

pub fn choose(value: &Value, words: &[&str], reader: &mut Reader<'_>) -> Option<usize> {
    let Data::Text(text) = &value.data else {
        return reader.expected(&list_words(words), value);
    };
    let chosen = words.iter().position(|word| word.eq_ignore_ascii_case(text.trim()));
    if chosen.is_none() {
        let help = suggest(text, words.iter().copied());
        reader
            .problems
            .push(Diagnostic::error(&value.span, format!("unknown choice `{text}`")).help(help));
    }
    chosen
}

pub fn table_schema(doc: &[&str]) -> Json {
    json!({ "description": doc.concat().trim(), "type": "object", "additionalProperties": false, "properties": {} })
}

/// No key is marked as required, because an include or a `--set` may supply it.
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

pub fn to_json(value: &Value) -> Json {
    match &value.data {
        Data::Text(text) => json!(text),
        Data::Number(number) if number.fract() == 0.0 => json!(*number as i64),
        Data::Number(number) => json!(number),
        Data::Switch(on) => json!(on),
        Data::Date => Json::Null,
        Data::Array(items) => items.iter().map(to_json).collect(),
        Data::Table(table) => table
            .iter()
            .map(|(key, entry)| (key.clone(), to_json(&entry.value)))
            .collect(),
    }
}
