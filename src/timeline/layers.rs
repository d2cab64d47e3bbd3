//! Lays a timeline's includes, the file itself and each `--set` over one another.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    SimulationFormat, alternatives,
    document::{self, Data, Entry, Table, Value},
    field::{Field, Limits},
    reader::Reader,
    values::FilePath,
};
use crate::base::{
    diagnostic::{Diagnostic, Diagnostics, MOST_SOURCE_BYTES, Source, Span},
    error::{Error, Result},
};

const FORMAT_VERSION: u32 = 1;
const DEEPEST_INCLUDE: usize = 32;
const MOST_INCLUDES: usize = 4096;

/// Gives a file's text, or why it cannot.
pub type Read<'a> = &'a mut dyn FnMut(&Path) -> std::result::Result<Arc<Source>, String>;

/// The merged tree, or `None` if a part of it could not be read.
pub fn merge_files(
    path: &Path,
    overrides: &[Arc<Source>],
    read: Read<'_>,
    formats: &[SimulationFormat],
    problems: &mut Diagnostics,
) -> Result<Option<Value>> {
    let source = read(path).map_err(|cause| Error::reading(path, cause))?;
    let mut includes = Includes {
        open: path.canonicalize().into_iter().collect(),
        count: 0,
        bytes: source.text.len(),
        read,
        formats,
        problems,
    };
    let mut root = includes.expand(&source);
    if let Some(root) = &mut root {
        for source in overrides {
            if let Err(problem) = apply_override(root, source, formats) {
                problems.push(*problem);
            }
        }
        root.get("version").and_then(|version| check_version(version, problems));
    }
    Ok(root)
}

struct Includes<'a> {
    /// The files that are including the present one.
    open: Vec<PathBuf>,
    count: usize,
    bytes: usize,
    read: Read<'a>,
    formats: &'a [SimulationFormat],
    problems: &'a mut Diagnostics,
}

impl Includes<'_> {
    fn expand(&mut self, source: &Arc<Source>) -> Option<Value> {
        let mut own = document::parse_file(source, self.problems)?;
        if let Some(version) = own.get("version") {
            check_version(version, self.problems)?;
        }
        let Data::Table(table) = &mut own.data else { return None };
        let Some(Entry { value: list, .. }) = table.shift_remove("include") else {
            return Some(own);
        };
        let files = Vec::<FilePath>::read(&list, Limits::ANY, &mut Reader::new(self.problems))?;
        let layers: Vec<Option<Value>> = files.iter().map(|file| self.include(file)).collect();
        let mut merged = Value {
            data: Data::Table(Table::new()),
            span: own.span.clone(),
        };
        for layer in layers.into_iter().chain([Some(own)]) {
            merge(&mut merged, layer?, &mut Vec::new(), self.formats);
        }
        Some(merged)
    }

    fn include(&mut self, file: &FilePath) -> Option<Value> {
        self.count += 1;
        let identity = file.path.canonicalize().unwrap_or_default();
        let source = if self.open.contains(&identity) {
            Err("it includes this file in turn, which makes a cycle".into())
        } else if self.open.len() > DEEPEST_INCLUDE || self.count > MOST_INCLUDES {
            Err(format!(
                "the limit is {MOST_INCLUDES} includes, nested {DEEPEST_INCLUDE} deep"
            ))
        } else if self.bytes as u64 > MOST_SOURCE_BYTES {
            Err(format!("the limit is {} MiB in all", MOST_SOURCE_BYTES >> 20))
        } else {
            (self.read)(&file.path).inspect(|source| self.bytes += source.text.len())
        };
        let report = |cause| {
            self.problems
                .error(&file.span, format!("cannot include {}: {cause}", file.path.display()))
        };
        let source = source.map_err(report).ok()?;
        self.open.push(identity);
        let expanded = self.expand(&source);
        self.open.pop();
        expanded
    }
}

pub fn check_version(value: &Value, problems: &mut Diagnostics) -> Option<()> {
    let version = u32::read(value, Limits::new(1.0..=1e9), &mut Reader::new(problems))?;
    if version > FORMAT_VERSION {
        let message = format!("this file is version {version}, and this program reads up to version {FORMAT_VERSION}");
        problems.push(Diagnostic::error(&value.span, message).help("install a newer rushes"));
        return None;
    }
    Some(())
}

/// Tables merge; anything else replaces. `path` is the keys that lead to `lower`.
fn merge(lower: &mut Value, upper: Value, path: &mut Vec<String>, formats: &[SimulationFormat]) {
    match (&mut lower.data, upper.data) {
        (Data::Table(lower), Data::Table(upper)) => {
            for key in upper.keys() {
                alternatives::drop_rivals(lower, path, key, formats);
            }
            for (key, entry) in upper {
                if let Some(existing) = lower.get_mut(&key) {
                    existing.key = entry.key;
                    path.push(key);
                    merge(&mut existing.value, entry.value, path, formats);
                    path.pop();
                } else {
                    lower.insert(key, entry);
                }
            }
        }
        (_, data) => *lower = Value { data, span: upper.span },
    }
}

fn apply_override(
    root: &mut Value,
    source: &Arc<Source>,
    formats: &[SimulationFormat],
) -> std::result::Result<(), Box<Diagnostic>> {
    let span = |start: usize| Span {
        source: source.clone(),
        range: start..source.text.len(),
    };
    // A quoted key may hold `=` itself.
    let split = source
        .text
        .match_indices('=')
        .find_map(|(at, _)| Some((document::parse_key(source, at)?, at + 1)));
    let Some((keys, after_equals)) = split else {
        return Err(Diagnostic::error(&span(0), "expected KEY=VALUE")
            .help("for example: --set camera.wide.fov=30")
            .into());
    };
    let written = source.text[after_equals..].trim_start();
    let start = source.text.len() - written.len();
    let value = match document::parse_value(source, start) {
        Some(value) if !matches!(value.data, Data::Date) => value,
        None if written.starts_with(['[', '{', '"']) => {
            let help = "inside a list or a table, text needs quotes that the shell must keep: --set 'a={ b = \"c\" }'";
            return Err(Diagnostic::error(&span(start), "this is not a TOML value")
                .help(help)
                .into());
        }
        _ => Value {
            data: Data::Text(written.into()),
            span: span(start),
        },
    };
    if keys[0].0 == "include" {
        return Err(Diagnostic::error(&keys[0].1, "`include` can only be written in a file").into());
    }
    set(root, &keys, value, &mut Vec::new(), formats)
}

fn set(
    target: &mut Value,
    keys: &[(String, Span)],
    value: Value,
    path: &mut Vec<String>,
    formats: &[SimulationFormat],
) -> std::result::Result<(), Box<Diagnostic>> {
    let Some(((key, span), rest)) = keys.split_first() else {
        merge(target, value, path, formats);
        return Ok(());
    };
    let empty_table = || Value {
        data: Data::Table(Table::new()),
        span: span.clone(),
    };
    let inner = match &mut target.data {
        Data::Array(items) => {
            let length = items.len();
            key.parse()
                .ok()
                .and_then(|index: usize| items.get_mut(index))
                .ok_or_else(|| {
                    let list = path.join(".");
                    Diagnostic::error(
                        span,
                        format!("`{list}` is a list of {length}, counted from 0, and has no item `{key}`"),
                    )
                })?
        }
        Data::Table(table) => {
            alternatives::drop_rivals(table, path, key, formats);
            let entry = table.entry(key.clone()).or_insert_with(|| Entry {
                key: span.clone(),
                value: empty_table(),
            });
            &mut entry.value
        }
        _ => {
            let message = format!(
                "`{}` is {}, and has no `{key}` inside it",
                path.join("."),
                target.describe()
            );
            return Err(Diagnostic::error(span, message).into());
        }
    };
    path.push(key.clone());
    set(inner, rest, value, path, formats)
}
