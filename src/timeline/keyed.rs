//! Reads a plain value, a list of keys, or `{ keys = [...], repeat = "..." }` alike.

use serde_json::{Value as Json, json};

use super::{
    declare::words,
    document::{Data, Value},
    field::{Field, Limits},
    reader::Reader,
    values::Time,
};
use crate::{
    anim::{
        clock::SAME_TIME,
        keys::{Ease, Key, Keys, Repeat},
    },
    base::diagnostic::Diagnostic,
};

words!(Ease { "smooth" => Smooth, "linear" => Linear, "step" => Step });
words!(Repeat { "hold" => Hold, "cycle" => Cycle, "bounce" => Bounce });

impl<T: Field> Field for Key<T> {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        let table = reader.table(value, &["t", "v", "ease"])?;
        let time: Option<Time> = reader.field(&table, "t", None, Limits::ANY);
        let key_value = reader.field(&table, "v", None, limits);
        let mut ease = reader.field(&table, "ease", Some("'smooth'"), Limits::ANY)?;
        if let Some(Data::Switch(_)) = value.get("v").map(|v| &v.data) {
            if let Some(written) = value.get("ease").filter(|_| ease != Ease::Step) {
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
            Data::Table(table) if table.contains_key("t") => {
                reader.reject(value, "keys go in a list: `[{ t = 0, v = … }]`")
            }
            Data::Table(_) => {
                let table = reader.table(value, &["keys", "repeat"])?;
                let repeat = reader.field(&table, "repeat", Some("'hold'"), Limits::ANY)?;
                match value.get("keys") {
                    Some(list) => read_list(list, repeat, limits, reader),
                    None if table.place().lacks(&["keys"]) => reader.reject(value, "`keys` is missing"),
                    None => None,
                }
            }
            Data::Array(items) if items.iter().any(|item| matches!(item.data, Data::Table(_))) => {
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
        json!({ "anyOf": [T::schema(limits), list, { "type": "object", "properties": properties, "additionalProperties": false }] })
    }
}

fn read_list<T: Field>(list: &Value, repeat: Repeat, limits: Limits, reader: &mut Reader<'_>) -> Option<Keys<T>> {
    let keys = Vec::<Key<T>>::read(list, limits, reader)?;
    let Data::Array(written) = &list.data else { return None };
    if keys.is_empty() {
        return reader.reject(list, "a list of keys needs at least one");
    }
    let mut keys: Vec<(Key<T>, &Value)> = keys.into_iter().zip(written).collect();
    keys.sort_by(|a, b| a.0.time.total_cmp(&b.0.time));
    // A key on a marker that never comes has no effect, but the first still gives the value to hold.
    keys.truncate(keys.partition_point(|(key, _)| key.time.is_finite()).max(1));
    keys[0].0.time = keys[0].0.time.min(f64::MAX);
    let mut distinct = true;
    for pair in keys
        .windows(2)
        .filter(|pair| pair[1].0.time - pair[0].0.time < SAME_TIME)
    {
        let error = Diagnostic::error(&pair[1].1.span, format!("two keys at {} s", pair[1].0.time));
        reader.problems.push(
            error
                .related(&pair[0].1.span, "the other one")
                .help("for a jump, give the key before it `ease = \"step\"`"),
        );
        distinct = false;
    }
    distinct.then(|| Keys::new(keys.into_iter().map(|(key, _)| key).collect(), repeat, reader.clock))
}
