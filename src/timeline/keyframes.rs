//! Animated values. One is written as a constant, as a list of keyframes, or as `{ keys = [...], repeat = "..." }`.
//! `key_tables` has turned those that come from a file into that last form.
//!
//! Messages and the manual call a keyframe a "key".

use serde_json::{Value as Json, json};

use super::{
    declare::words,
    document::{Data, Value},
    field::{Field, Limits},
    key_tables,
    reader::Reader,
    values::Time,
};
use crate::{
    anim::{
        clock::SAME_TIME,
        keys::{Ease, Key, Keys, Repeat},
    },
    base::diagnostic::{Diagnostic, Span},
};

words!(Ease { "smooth" => Smooth, "linear" => Linear, "step" => Step, "spline" => Spline });
words!(Repeat { "hold" => Hold, "cycle" => Cycle, "bounce" => Bounce });

impl<T: Field> Field for Key<T> {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        let table = reader.table(value, &["t", "v", "ease"])?;
        let time: Option<Time> = reader.field(&table, "t", None, Limits::ANY);
        let key_value = reader.field(&table, "v", None, limits);
        let mut ease = reader.field(&table, "ease", Some("'smooth'"), Limits::ANY)?;
        let is_boolean = value.get("v").is_some_and(|v| matches!(v.data, Data::Boolean(_)));
        if is_boolean {
            if ease != Ease::Step
                && let Some(written) = value.get("ease")
            {
                reader.problems.error(&written.span, "a switch can only step");
            }
            ease = Ease::Step;
        }
        Some(Self {
            time: time?.0,
            value: key_value?,
            ease,
        })
    }

    fn describe() -> String {
        "a key".into()
    }

    fn schema(limits: Limits) -> Json {
        let properties = json!({ "t": Time::schema(limits), "v": T::schema(limits), "ease": Ease::schema(limits) });
        json!({ "type": "object", "properties": properties, "required": ["t", "v"], "additionalProperties": false })
    }
}

impl<T: Field> Field for Keys<T> {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        match &value.data {
            // It could not be expanded, which has been reported.
            Data::Table(_) if key_tables::names_file(value) => None,
            Data::Table(table) if table.contains_key("t") => {
                reader.reject(value, "keys go in a list: `[{ t = 0, v = … }]`")
            }
            Data::Table(_) => {
                let table = reader.table(value, &["keys", "repeat"])?;
                let repeat = reader.field(&table, "repeat", Some("'hold'"), Limits::ANY)?;
                match value.get("keys") {
                    Some(list) => read_list(list, repeat, limits, reader),
                    None if table.place().lacks(&["keys"]) => reader.reject(value, "`keys` is missing"),
                    // It is probably misspelt, and has been reported as an unknown key.
                    None => None,
                }
            }
            // A list with no table in it is a constant vector or colour.
            Data::Array(items) if items.iter().any(|item| item.as_table().is_some()) => {
                read_list(value, Repeat::Hold, limits, reader)
            }
            _ => T::read(value, limits, reader).map(Self::constant),
        }
    }

    fn describe() -> String {
        format!("{}, or keys", T::describe())
    }

    fn schema(limits: Limits) -> Json {
        let list = json!({ "type": "array", "items": Key::<T>::schema(limits), "minItems": 1 });
        let properties = json!({ "keys": list, "repeat": Repeat::schema(limits) });
        let table = json!({ "type": "object", "properties": properties, "additionalProperties": false });
        json!({ "anyOf": [T::schema(limits), list, table, key_tables::schema()] })
    }
}

/// A keyframe, and where it was written.
struct SpannedKey<'a, T> {
    key: Key<T>,
    span: &'a Span,
}

fn read_list<T: Field>(list: &Value, repeat: Repeat, limits: Limits, reader: &mut Reader<'_>) -> Option<Keys<T>> {
    let keys = Vec::<Key<T>>::read(list, limits, reader)?;
    let Data::Array(items) = &list.data else { return None };
    if keys.is_empty() {
        return reader.reject(list, "a list of keys needs at least one");
    }
    let spans = items.iter().map(|item| &item.span);
    let mut sorted: Vec<_> = keys
        .into_iter()
        .zip(spans)
        .map(|(key, span)| SpannedKey { key, span })
        .collect();
    sorted.sort_by(|a, b| a.key.time.total_cmp(&b.key.time));

    // A key on a marker that the film never reaches has an infinite time, and is dropped.
    // If every key is such, the first stays, at a finite time, to give the value to hold.
    let finite_count = sorted.partition_point(|spanned| spanned.key.time.is_finite());
    sorted.truncate(finite_count.max(1));
    let first = &mut sorted[0].key;
    first.time = first.time.min(f64::MAX);

    if !check_distinct_times(&sorted, reader) {
        return None;
    }
    let keys = sorted.into_iter().map(|spanned| spanned.key).collect();
    Some(Keys::new(keys, repeat, reader.clock).with_limits([limits.min, limits.max]))
}

/// Whether no two keys share a time. It reports each pair that does.
fn check_distinct_times<T>(sorted: &[SpannedKey<'_, T>], reader: &mut Reader<'_>) -> bool {
    let mut distinct = true;
    for (earlier, later) in sorted.iter().zip(&sorted[1..]) {
        if later.key.time - earlier.key.time < SAME_TIME {
            let error = Diagnostic::error(later.span, format!("two keys at {} s", later.key.time))
                .related(earlier.span, "the other one")
                .help("for a jump, give the key before it `ease = \"step\"`");
            reader.problems.push(error);
            distinct = false;
        }
    }
    distinct
}
