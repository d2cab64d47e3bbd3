//! Overrides: assignments such as `camera.wide.fov=30`, from `--set` or from a suite.

use std::{path::Path, sync::Arc};

use super::{
    SimulationFormat,
    document::{self, Data, Entry, Value},
    exclusions,
    field::Text,
    merge::merge,
};
use crate::base::diagnostic::{Diagnostic, Source, Span};

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// Makes each assignment a source of its own. Diagnostics name it `origin`, and paths in it are relative to `folder`.
pub fn overrides<'a>(
    assignments: impl IntoIterator<Item = &'a String>,
    origin: &str,
    folder: &Path,
) -> Vec<Arc<Source>> {
    let to_source = |text: &String| {
        Arc::new(Source {
            name: origin.into(),
            text: text.trim().into(),
            folder: folder.into(),
        })
    };
    assignments.into_iter().map(to_source).collect()
}

/// One that a timeline gives as text. Its paths are relative to that file.
pub fn override_in_file(assignment: &Text) -> Arc<Source> {
    let file = &assignment.span.source;
    let line = file.text[..assignment.span.range.start].matches('\n').count() + 1;
    let origin = format!("`set` on line {line} of {}", file.name);
    overrides([&assignment.value], &origin, &file.folder).remove(0)
}

pub fn apply(root: &mut Value, source: &Arc<Source>, formats: &[SimulationFormat]) -> Result<()> {
    let Assignment { keys, value } = parse_assignment(source)?;
    if keys[0].value == "include" {
        return Err(Diagnostic::error(&keys[0].span, "`include` can only be written in a file").into());
    }
    let mut target = root;
    let mut path = Vec::new();
    for key in keys {
        target = descend(target, &key, &path, formats)?;
        path.push(key.value);
    }
    merge(target, value, &mut path, formats);
    Ok(())
}

struct Assignment {
    /// The parts of the dotted key. There is at least one.
    keys: Vec<Text>,
    value: Value,
}

fn parse_assignment(source: &Arc<Source>) -> Result<Assignment> {
    // A quoted key may itself hold `=`, so the separator is the first one that follows a whole key.
    for (equals, _) in source.text.match_indices('=') {
        if let Some(keys) = document::parse_key(source, equals) {
            let value = parse_assigned_value(source, equals + 1)?;
            return Ok(Assignment { keys, value });
        }
    }
    let error = Diagnostic::error(&span_from(source, 0), "expected KEY=VALUE");
    Err(error.help("for example: --set camera.wide.fov=30").into())
}

/// A shell strips quotes, so whatever is not TOML is taken as text. So is a date, which a title may show.
fn parse_assigned_value(source: &Arc<Source>, after_equals: usize) -> Result<Value> {
    let text = source.text[after_equals..].trim_start();
    let start = source.text.len() - text.len();
    let span = span_from(source, start);
    match document::parse_value(source, start) {
        Some(value) if !matches!(value.data, Data::Datetime(_)) => Ok(value),
        None if text.starts_with(['[', '{', '"']) => {
            let help = "inside a list or a table, text needs quotes that the shell must keep: --set 'a={ b = \"c\" }'";
            Err(Diagnostic::error(&span, "this is not a TOML value").help(help).into())
        }
        _ => Ok(Value {
            data: Data::Text(text.into()),
            span,
        }),
    }
}

fn span_from(source: &Arc<Source>, start: usize) -> Span {
    document::span(source, start..source.text.len())
}

/// The item or the entry `key` of `parent`, which `path` leads to. A missing entry is added as an empty table.
fn descend<'a>(
    parent: &'a mut Value,
    key: &Text,
    path: &[String],
    formats: &[SimulationFormat],
) -> Result<&'a mut Value> {
    let Text { value: name, span } = key;
    let description = parent.describe();
    let message = match &mut parent.data {
        Data::Table(table) => {
            exclusions::remove_conflicting_keys(table, path, name, formats);
            let new_entry = || Entry {
                key: span.clone(),
                value: Value::empty_table(span.clone()),
            };
            return Ok(&mut table.entry(name.clone()).or_insert_with(new_entry).value);
        }
        Data::Array(items) => {
            if let Ok(index) = name.parse::<usize>()
                && index < items.len()
            {
                return Ok(&mut items[index]);
            }
            format!(
                "`{}` is a list of {}, counted from 0, and has no item `{name}`",
                path.join("."),
                items.len()
            )
        }
        _ => format!("`{}` is {description}, and has no `{name}` inside it", path.join(".")),
    };
    Err(Diagnostic::error(span, message).into())
}
