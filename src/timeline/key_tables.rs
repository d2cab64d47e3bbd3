//! Keys from the columns of a file: `{ file = "track.csv", t = "time", v = ["x", "y", "z"] }`.
//!
//! They are written into the document as plain keys before it is read, so its digests cover them.

use serde_json::{Value as Json, json};

use super::{
    Text,
    document::{Data, Entry, Value},
    field::{Field, Limits},
    includes::ReadSource,
    reader::Reader,
    spreadsheet,
    values::{FilePath, OneOrMore},
};
use crate::{
    anim::keys::{Ease, Repeat},
    base::diagnostic::{Diagnostics, Span},
};

pub fn names_file(value: &Value) -> bool {
    let has_path = value.get("file").is_some_and(|file| matches!(file.data, Data::Text(_)));
    has_path && ["t", "v"].into_iter().any(|key| value.get(key).is_some())
}

pub fn schema() -> Json {
    let properties = json!({
        "file": FilePath::schema(Limits::ANY),
        "t": Text::schema(Limits::ANY),
        "v": OneOrMore::<Text>::schema(Limits::ANY),
        "ease": Ease::schema(Limits::ANY),
        "repeat": Repeat::schema(Limits::ANY),
    });
    json!({ "type": "object", "properties": properties, "required": ["file", "t", "v"], "additionalProperties": false })
}

/// One that cannot be expanded is reported, and left as it is.
pub fn expand_all(value: &mut Value, read: ReadSource<'_>, problems: &mut Diagnostics) {
    if names_file(value) {
        if let Some(keys) = expanded(value, read, &mut Reader::new(problems)) {
            *value = keys;
        }
        return;
    }
    let children: Vec<&mut Value> = match &mut value.data {
        Data::Array(items) => items.iter_mut().collect(),
        Data::Table(table) => table.values_mut().map(|entry| &mut entry.value).collect(),
        _ => Vec::new(),
    };
    for child in children {
        expand_all(child, read, problems);
    }
}

fn expanded(value: &Value, read: ReadSource<'_>, reader: &mut Reader<'_>) -> Option<Value> {
    let table = reader.table(value, &["file", "t", "v", "ease", "repeat"])?;
    let file: Option<FilePath> = reader.field(&table, "file", None, Limits::ANY);
    let time: Option<Text> = reader.field(&table, "t", None, Limits::ANY);
    let components: Option<OneOrMore<Text>> = reader.field(&table, "v", None, Limits::ANY);
    // Here, so that a wrong one is not reported again for each row.
    let ease = value
        .get("ease")
        .filter(|ease| Ease::read(ease, Limits::ANY, reader).is_some());
    let file = file?;
    let source = read(&file.path)
        .inspect_err(|cause| {
            reader
                .problems
                .error(&file.span, format!("cannot read {}: {cause}", file.path.display()))
        })
        .ok()?;
    let headings: Vec<Text> = [time?].into_iter().chain(components?.0).collect();
    let rows = spreadsheet::read_columns(&source, &headings)
        .map_err(|problem| reader.problems.push(*problem))
        .ok()?;
    if rows.is_empty() {
        return reader.reject(value, format!("{} has no values in these columns", source.name));
    }

    let key = |mut cells: Vec<Value>| {
        let time = cells.remove(0);
        let span = time.span.clone();
        let components = if cells.len() == 1 {
            cells.remove(0)
        } else {
            list(cells, &span)
        };
        table_of(
            [("t", Some(time)), ("v", Some(components)), ("ease", ease.cloned())],
            &span,
        )
    };
    let keys = list(rows.into_iter().map(key).collect(), &value.span);
    Some(table_of(
        [("keys", Some(keys)), ("repeat", value.get("repeat").cloned())],
        &value.span,
    ))
}

fn list(items: Vec<Value>, span: &Span) -> Value {
    Value {
        data: Data::Array(items),
        span: span.clone(),
    }
}

fn table_of<const N: usize>(entries: [(&str, Option<Value>); N], span: &Span) -> Value {
    let entry = |(name, value): (&str, Option<Value>)| {
        let entry = Entry {
            key: span.clone(),
            value: value?,
        };
        Some((name.to_owned(), entry))
    };
    Value {
        data: Data::Table(entries.into_iter().filter_map(entry).collect()),
        span: span.clone(),
    }
}
