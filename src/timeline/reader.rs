//! The state that is carried through the reading of a document, and the record of where each table was written.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use super::{
    document::{self, Table, Value},
    field::{Field, Limits},
};
use crate::{
    anim::clock::{Clock, Clocks},
    base::diagnostic::{Diagnostic, Diagnostics, Source, Span, Spanned, suggest},
};

pub struct Reader<'a> {
    pub problems: &'a mut Diagnostics,
    /// The clock of the table that is being read: film time or scene time.
    pub clock: Clock,
    /// The mapping between the two.
    pub clocks: Clocks,
    /// The scene time of each marker, sorted by name; `None` where markers cannot be used.
    pub markers: Option<BTreeMap<String, f64>>,
    /// Each default that has been parsed, by its TOML text.
    defaults: HashMap<&'static str, Value>,
}

impl<'a> Reader<'a> {
    pub fn new(problems: &'a mut Diagnostics) -> Self {
        Self {
            problems,
            clock: Clock::Film,
            clocks: Clocks::default(),
            markers: None,
            defaults: HashMap::new(),
        }
    }

    /// Reports an error. It always gives `None`, for `Field::read` to return.
    pub fn reject<T>(&mut self, value: &Value, message: impl Into<String>) -> Option<T> {
        self.problems.error(&value.span, message);
        None
    }

    /// As `reject`, for a value of the wrong type.
    pub fn expected<T>(&mut self, what: &str, found: &Value) -> Option<T> {
        self.reject(found, format!("expected {what}, found {}", found.describe()))
    }

    /// Opens a table, and reports each key in it that is not `known`.
    pub fn table<'v>(&mut self, value: &'v Value, known: &[&'static str]) -> Option<TableView<'v>> {
        let Some(table) = value.as_table() else {
            return self.expected("a table", value);
        };
        let mut has_unknown_keys = false;
        for (key, entry) in table.iter().filter(|(key, _)| !known.contains(&key.as_str())) {
            // Blender numbers its copies so, and TOML takes the dot for a step into a table.
            let help = if key.parse::<u32>().is_ok() {
                format!(
                    "if it ends a name, quote the whole name, as in \"Paint.{key}\"; in a shell, put --set's value in single quotes"
                )
            } else {
                suggest(key, known.iter().copied())
            };
            let error = Diagnostic::error(&entry.key, format!("unknown key `{key}`"));
            self.problems.push(error.help(help));
            has_unknown_keys = true;
        }
        Some(TableView {
            entries: table,
            span: &value.span,
            has_unknown_keys,
        })
    }

    /// A key's value or its default. The default also stands in for a wrong value, so that checking can go on.
    pub fn field<T: Field>(
        &mut self,
        table: &TableView<'_>,
        key: &str,
        default: Option<&'static str>,
        limits: Limits,
    ) -> Option<T> {
        let entry = table.entries.get(key);
        if let Some(entry) = entry
            && let Some(value) = T::read(&entry.value, limits, self)
        {
            return Some(value);
        }
        if let Some(text) = default {
            let value = self.defaults.entry(text).or_insert_with(|| parse_default(text)).clone();
            return T::read(&value, limits, self);
        }
        let absent = T::absent();
        // An unknown key is most likely this one misspelt, and has its own report.
        if absent.is_none() && entry.is_none() && !table.has_unknown_keys {
            let error = Diagnostic::error(table.span, format!("`{key}` is missing"));
            self.problems.push(error.help(format!("it takes {}", T::describe())));
        }
        absent
    }
}

pub fn parse_default(text: &str) -> Value {
    let source = Arc::new(Source {
        name: "default".into(),
        text: text.into(),
        folder: Default::default(),
    });
    document::parse_value(&source, 0).expect("a default is valid TOML")
}

/// A table that is being read, and whose unknown keys have been reported.
pub struct TableView<'v> {
    entries: &'v Table,
    span: &'v Span,
    has_unknown_keys: bool,
}

impl TableView<'_> {
    pub fn place(&self) -> Place {
        let keys = self
            .entries
            .iter()
            .map(|(key, entry)| Spanned {
                value: key.clone(),
                span: entry.key.clone(),
            })
            .collect();
        Place {
            span: self.span.clone(),
            keys,
            has_unknown_keys: self.has_unknown_keys,
        }
    }
}

/// Where a table and its keys were written, for the checks that come after reading.
#[derive(Clone, Debug)]
pub struct Place {
    pub span: Span,
    keys: Vec<Spanned<String>>,
    has_unknown_keys: bool,
}

impl Place {
    /// The span of `key`, if it was written.
    pub fn key(&self, key: &str) -> Option<&Span> {
        let written = self.keys.iter().find(|written| written.value == key)?;
        Some(&written.span)
    }

    /// The span of `key` if it was written, or else the table's.
    pub fn near(&self, key: &str) -> &Span {
        self.key(key).unwrap_or(&self.span)
    }

    /// Whether all of `keys` are certainly absent. In a table with an unknown key, one of them may only be misspelt.
    pub fn lacks(&self, keys: &[&str]) -> bool {
        !self.has_unknown_keys && keys.iter().all(|key| self.key(key).is_none())
    }

    /// Reports each of `keys` that was written, unless the table also has at least `one_of` the keys that they depend on.
    pub fn require(&self, keys: &[&str], one_of: &[&str], problems: &mut Diagnostics) {
        if !self.lacks(one_of) {
            return;
        }
        for key in keys {
            if let Some(span) = self.key(key) {
                let message = format!("`{key}` means nothing without `{}`", one_of.join("` or `"));
                problems.error(span, message);
            }
        }
    }
}
