//! TOML as a tree in which every key and value remembers where it was written.

use std::{ops::Range, sync::Arc};

use indexmap::IndexMap;
use toml::de::{DeTable, DeValue};

use crate::base::diagnostic::{Diagnostic, Diagnostics, Source, Span};

/// Of a timeline with all that it includes.

#[derive(Clone, Debug)]
pub struct Value {
    pub data: Data,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Data {
    Text(String),
    Number(f64),
    Switch(bool),
    Date,
    Array(Vec<Value>),
    Table(Table),
}

pub type Table = IndexMap<String, Entry>;

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Span,
    pub value: Value,
}

impl Value {
    pub fn get(&self, key: &str) -> Option<&Value> {
        match &self.data {
            Data::Table(table) => table.get(key).map(|entry| &entry.value),
            _ => None,
        }
    }

    /// Adds what the value says, and nothing of how it was laid out.
    pub fn hash_into(&self, hasher: &mut blake3::Hasher) {
        match &self.data {
            Data::Text(text) => _ = hasher.update(format!("{text:?}").as_bytes()),
            Data::Number(number) => _ = hasher.update(b"#").update(&number.to_le_bytes()),
            Data::Switch(on) => _ = hasher.update(if *on { b"+" } else { b"-" }),
            Data::Date => _ = hasher.update(b"@"),
            Data::Array(items) => items.iter().for_each(|item| item.hash_into(hasher.update(b"["))),
            Data::Table(table) => table
                .iter()
                .for_each(|(key, entry)| entry.value.hash_into(hasher.update(format!("{{{key:?}").as_bytes()))),
        }
        hasher.update(b";");
    }

    /// What this is, for "expected …, found …".
    pub fn describe(&self) -> String {
        match &self.data {
            Data::Text(_) => "text".into(),
            Data::Number(_) => "a number".into(),
            Data::Switch(on) => format!("`{on}`"),
            Data::Date => "a date or a time of day".into(),
            Data::Array(items) => format!("a list of {}", items.len()),
            Data::Table(_) => "a table".into(),
        }
    }
}

/// What a character that passes for part of TOML is called, and what it passes for.
fn typeset(letter: char) -> Option<(&'static str, &'static str)> {
    match letter {
        '\u{200b}' => Some(("a space of no width", "nothing")),
        '“' | '”' | '„' | '‘' | '’' => Some(("a curly quote", "a straight one")),
        '−' | '–' => Some(("a long dash", "`-`")),
        _ => (letter.is_whitespace() && !letter.is_ascii()).then_some(("a no-break or wide space", "a plain one")),
    }
}

/// A whole file. After a syntax error there is no tree: a guess at one would only breed false reports.
pub fn parse_file(source: &Arc<Source>, problems: &mut Diagnostics) -> Option<Value> {
    let (table, errors) = DeTable::parse_recoverable(&source.text);
    let mut errors: Vec<(Range<usize>, &str)> =
        errors.iter().map(|e| (e.span().unwrap_or(0..0), e.message())).collect();
    errors.sort_by_key(|(range, _)| range.start);
    // The parser often trips several times on one slip.
    errors.dedup_by(|later, earlier| !source.text[earlier.0.start..later.0.start].contains(['\n', '\r']));
    for (range, message) in &errors {
        let mut error = Diagnostic::error(
            &Span {
                source: source.clone(),
                range: range.clone(),
            },
            format!("invalid TOML: {message}"),
        );
        if source.text[..range.start].ends_with('\\') {
            error = error.help("write a path with `/`, or between 'single quotes'");
        }
        let line = source.text[..range.start]
            .chars()
            .rev()
            .take_while(|letter| *letter != '\n');
        let mut line = line.chain(source.text[range.start..].chars().take_while(|letter| *letter != '\n'));
        if let Some((name, plain)) = line.find_map(typeset) {
            error = error.help(format!(
                "this line has {name}, as text from a web page may; type {plain} there"
            ));
        }
        problems.push(error);
    }
    errors
        .is_empty()
        .then(|| convert(&DeValue::Table(table.into_inner()), 0..0, source, 0))
}

/// One value, written from byte `start` of `source` to its end.
pub fn parse_value(source: &Arc<Source>, start: usize) -> Option<Value> {
    let value = DeValue::parse(&source.text[start..]).ok()?;
    Some(convert(value.get_ref(), value.span(), source, start))
}

/// The parts of the dotted key in the first `length` bytes of `source`.
pub fn parse_key(source: &Arc<Source>, length: usize) -> Option<Vec<(String, Span)>> {
    let assignment = format!("{}=0", &source.text[..length]);
    let root = DeTable::parse(&assignment)
        .ok()
        .filter(|_| !assignment.contains('\n'))?;
    let (mut parts, mut table) = (Vec::new(), Some(root.get_ref()));
    while let Some((key, value)) = table.and_then(|table| table.iter().next()) {
        parts.push((
            key.get_ref().to_string(),
            Span {
                source: source.clone(),
                range: key.span(),
            },
        ));
        table = value.get_ref().as_table();
    }
    (!parts.is_empty()).then_some(parts)
}

fn convert(value: &DeValue<'_>, range: Range<usize>, source: &Arc<Source>, offset: usize) -> Value {
    let span = |range: Range<usize>| Span {
        source: source.clone(),
        range: range.start + offset..range.end + offset,
    };
    let child = |value: &toml::Spanned<DeValue<'_>>| convert(value.get_ref(), value.span(), source, offset);
    let data = match value {
        DeValue::String(text) => Data::Text(text.to_string()),
        DeValue::Integer(whole) => {
            Data::Number(i128::from_str_radix(whole.as_str(), whole.radix()).map_or(f64::INFINITY, |n| n as f64))
        }
        DeValue::Float(decimal) => Data::Number(decimal.as_str().parse().unwrap_or(f64::NAN)),
        DeValue::Boolean(on) => Data::Switch(*on),
        DeValue::Datetime(_) => Data::Date,
        DeValue::Array(items) => Data::Array(items.iter().map(child).collect()),
        DeValue::Table(table) => Data::Table(
            table
                .iter()
                .map(|(key, value)| {
                    (
                        key.get_ref().to_string(),
                        Entry {
                            key: span(key.span()),
                            value: child(value),
                        },
                    )
                })
                .collect(),
        ),
    };
    Value {
        data,
        span: span(range),
    }
}
