//! TOML as a tree in which every key and value remembers where it was written.

use std::{ops::Range, sync::Arc};

use indexmap::IndexMap;
use toml::de::{DeTable, DeValue};

use crate::base::diagnostic::{Diagnostic, Diagnostics, Source, Span, Spanned};

#[derive(Clone, Debug)]
pub struct Value {
    pub data: Data,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Data {
    Text(String),
    /// Integers too, so that `1` and `1.0` mean the same.
    Number(f64),
    Boolean(bool),
    /// In ISO 8601.
    Datetime(String),
    Array(Vec<Value>),
    Table(Table),
}

/// In the order in which the keys were written.
pub type Table = IndexMap<String, Entry>;

#[derive(Clone, Debug)]
pub struct Entry {
    /// Where the key was written.
    pub key: Span,
    pub value: Value,
}

impl Value {
    pub fn empty_table(span: Span) -> Self {
        Self {
            data: Data::Table(Table::new()),
            span,
        }
    }

    pub fn as_table(&self) -> Option<&Table> {
        match &self.data {
            Data::Table(table) => Some(table),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        Some(&self.as_table()?.get(key)?.value)
    }

    /// Takes a key out of a table, and keeps the order of the others.
    pub fn remove(&mut self, key: &str) -> Option<Value> {
        match &mut self.data {
            Data::Table(table) => Some(table.shift_remove(key)?.value),
            _ => None,
        }
    }

    /// Hashes the content but not the spans, so that comments and layout make no difference.
    /// Manifests store the digest, so these bytes are part of their format.
    pub fn hash_into(&self, hasher: &mut blake3::Hasher) {
        match &self.data {
            Data::Text(text) => {
                hasher.update(format!("{text:?}").as_bytes());
            }
            Data::Number(number) => {
                hasher.update(b"#");
                hasher.update(&number.to_le_bytes());
            }
            Data::Boolean(on) => {
                hasher.update(if *on { b"+" } else { b"-" });
            }
            Data::Datetime(text) => {
                hasher.update(format!("@{text}").as_bytes());
            }
            Data::Array(items) => {
                for item in items {
                    hasher.update(b"[");
                    item.hash_into(hasher);
                }
            }
            Data::Table(table) => {
                for (key, entry) in table {
                    hasher.update(format!("{{{key:?}").as_bytes());
                    entry.value.hash_into(hasher);
                }
            }
        }
        hasher.update(b";");
    }

    /// What this is, for "expected …, found …".
    pub fn describe(&self) -> String {
        match &self.data {
            Data::Text(_) => "text".into(),
            Data::Number(_) => "a number".into(),
            Data::Boolean(on) => format!("`{on}`"),
            Data::Datetime(_) => "a date or a time of day".into(),
            Data::Array(items) => format!("a list of {}", items.len()),
            Data::Table(_) => "a table".into(),
        }
    }
}

pub fn span(source: &Arc<Source>, range: Range<usize>) -> Span {
    Span {
        source: source.clone(),
        range,
    }
}

/// A whole file. After a syntax error there is no tree, because the parser's guess at one would cause false reports.
pub fn parse_file(source: &Arc<Source>, problems: &mut Diagnostics) -> Option<Value> {
    let (table, mut errors) = DeTable::parse_recoverable(&source.text);
    if errors.is_empty() {
        return Some(convert(&DeValue::Table(table.into_inner()), 0..0, source, 0));
    }
    let range_of = |error: &toml::de::Error| error.span().unwrap_or(0..0);
    errors.sort_by_key(|error| range_of(error).start);
    // One mistake often gives several errors, so only the first on each line is kept.
    errors.dedup_by(|later, earlier| {
        let between = &source.text[range_of(earlier).start..range_of(later).start];
        !between.contains(['\n', '\r'])
    });
    for error in &errors {
        problems.push(syntax_error(&span(source, range_of(error)), error.message()));
    }
    None
}

/// The parser's message, with a hint where the text shows a common cause.
fn syntax_error(span: &Span, message: &str) -> Diagnostic {
    let mut error = Diagnostic::error(span, format!("invalid TOML: {message}"));
    let (before, after) = span.source.text.split_at(span.range.start);
    if before.ends_with('\\') {
        error = error.help("write a path with `/`, or between 'single quotes'");
    }
    let to_line_start = before.chars().rev().take_while(|character| *character != '\n');
    let to_line_end = after.chars().take_while(|character| *character != '\n');
    if let Some(Confusable { name, replacement }) = to_line_start.chain(to_line_end).find_map(Confusable::of) {
        error = error.help(format!(
            "this line has {name}, as text from a web page may; type {replacement} there"
        ));
    }
    error
}

/// A Unicode character that looks like part of TOML's syntax, described for a hint.
struct Confusable {
    name: &'static str,
    replacement: &'static str,
}

impl Confusable {
    fn of(character: char) -> Option<Self> {
        let confusable = |name, replacement| Some(Self { name, replacement });
        match character {
            '\u{200b}' => confusable("a space of no width", "nothing"),
            '“' | '”' | '„' | '‘' | '’' => confusable("a curly quote", "a straight one"),
            '−' | '–' => confusable("a long dash", "`-`"),
            _ if character.is_whitespace() && !character.is_ascii() => {
                confusable("a no-break or wide space", "a plain one")
            }
            _ => None,
        }
    }
}

/// One value, written from byte `start` of `source` to its end.
pub fn parse_value(source: &Arc<Source>, start: usize) -> Option<Value> {
    let value = DeValue::parse(&source.text[start..]).ok()?;
    Some(convert(value.get_ref(), value.span(), source, start))
}

/// The parts of the dotted key in the first `length` bytes of `source`. There is at least one.
pub fn parse_key(source: &Arc<Source>, length: usize) -> Option<Vec<Spanned<String>>> {
    let dotted_key = &source.text[..length];
    if dotted_key.contains('\n') {
        return None;
    }
    // The parser takes no key alone. Given a dummy value, it makes one nested table for each part.
    let assignment = format!("{dotted_key}=0");
    let root = DeTable::parse(&assignment).ok()?;
    let mut parts = Vec::new();
    let mut table = Some(root.get_ref());
    while let Some((key, value)) = table.and_then(|table| table.iter().next()) {
        parts.push(Spanned {
            value: key.get_ref().to_string(),
            span: span(source, key.span()),
        });
        table = value.get_ref().as_table();
    }
    if parts.is_empty() { None } else { Some(parts) }
}

/// From the parser's tree to ours. The parser's ranges count from byte `offset` of `source`.
fn convert(value: &DeValue<'_>, range: Range<usize>, source: &Arc<Source>, offset: usize) -> Value {
    let span_of = |range: Range<usize>| span(source, range.start + offset..range.end + offset);
    let convert_child = |child: &toml::Spanned<DeValue<'_>>| convert(child.get_ref(), child.span(), source, offset);
    // A number that does not fit is made non-finite, which the reader reports with its span.
    let data = match value {
        DeValue::String(text) => Data::Text(text.to_string()),
        DeValue::Integer(integer) => {
            let parsed = i128::from_str_radix(integer.as_str(), integer.radix());
            Data::Number(parsed.map_or(f64::INFINITY, |number| number as f64))
        }
        DeValue::Float(float) => Data::Number(float.as_str().parse().unwrap_or(f64::NAN)),
        DeValue::Boolean(on) => Data::Boolean(*on),
        DeValue::Datetime(date) => Data::Datetime(date.to_string()),
        DeValue::Array(items) => Data::Array(items.iter().map(convert_child).collect()),
        DeValue::Table(children) => {
            let mut table = Table::with_capacity(children.len());
            for (key, child) in children.iter() {
                let entry = Entry {
                    key: span_of(key.span()),
                    value: convert_child(child),
                };
                table.insert(key.get_ref().to_string(), entry);
            }
            Data::Table(table)
        }
    };
    Value {
        data,
        span: span_of(range),
    }
}
