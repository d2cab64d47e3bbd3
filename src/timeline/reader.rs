//! What reading a value needs besides the value: where problems go, and the clock that its times are on.

use std::{collections::HashMap, sync::Arc};

use super::{
    document::{self, Data, Table, Value},
    field::{Field, Limits},
};
use crate::{
    anim::clock::{Clock, Clocks},
    base::diagnostic::{Diagnostic, Diagnostics, Source, Span, suggest},
};

pub struct Reader<'a> {
    pub problems: &'a mut Diagnostics,
    pub clock: Clock,
    pub clocks: Clocks,
    /// The scene time of each marker, sorted by name; `None` where markers cannot be used.
    pub markers: Option<std::collections::BTreeMap<String, f64>>,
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

    pub fn reject<T>(&mut self, value: &Value, message: impl Into<String>) -> Option<T> {
        self.problems.error(&value.span, message);
        None
    }

    pub fn expected<T>(&mut self, what: &str, found: &Value) -> Option<T> {
        self.reject(found, format!("expected {what}, found {}", found.describe()))
    }

    /// Opens a table, and reports each key in it that is not `known`.
    pub fn table<'v>(&mut self, value: &'v Value, known: &[&'static str]) -> Option<Written<'v>> {
        let Data::Table(table) = &value.data else {
            return self.expected("a table", value);
        };
        let mut has_unknown_keys = false;
        for (key, entry) in table.iter().filter(|(key, _)| !known.contains(&key.as_str())) {
            let help = suggest(key, known.iter().copied());
            self.problems
                .push(Diagnostic::error(&entry.key, format!("unknown key `{key}`")).help(help));
            has_unknown_keys = true;
        }
        Some(Written {
            table,
            span: &value.span,
            has_unknown_keys,
        })
    }

    /// A key's value or its default. The default also stands in for a wrong value, so that checking can go on.
    pub fn field<T: Field>(
        &mut self,
        table: &Written<'_>,
        key: &str,
        default: Option<&'static str>,
        limits: Limits,
    ) -> Option<T> {
        let written = table.table.get(key);
        if let Some(value) = written.and_then(|entry| T::read(&entry.value, limits, self)) {
            return Some(value);
        }
        if let Some(text) = default {
            let value = self.defaults.entry(text).or_insert_with(|| parse_default(text)).clone();
            return T::read(&value, limits, self);
        }
        let absent = T::absent();
        // An unknown key is most likely this one misspelt, and has its own report.
        if absent.is_none() && written.is_none() && !table.has_unknown_keys {
            self.problems.push(
                Diagnostic::error(table.span, format!("`{key}` is missing"))
                    .help(format!("it takes {}", T::describe())),
            );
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

/// A table being read.
pub struct Written<'v> {
    table: &'v Table,
    span: &'v Span,
    has_unknown_keys: bool,
}

impl Written<'_> {
    pub fn place(&self) -> Place {
        let keys = self
            .table
            .iter()
            .map(|(key, entry)| (key.clone(), entry.key.clone()))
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
    keys: Vec<(String, Span)>,
    has_unknown_keys: bool,
}

impl Place {
    pub fn key(&self, key: &str) -> Option<&Span> {
        self.keys.iter().find(|(name, _)| name == key).map(|(_, span)| span)
    }

    /// The key, or else the table.
    pub fn near(&self, key: &str) -> &Span {
        self.key(key).unwrap_or(&self.span)
    }

    /// Whether none of `keys` was written, not even misspelt.
    pub fn lacks(&self, keys: &[&str]) -> bool {
        !self.has_unknown_keys && keys.iter().all(|key| self.key(key).is_none())
    }

    /// Reports each of `keys` that was written with none of the keys that give it a meaning.
    pub fn require(&self, keys: &[&str], one_of: &[&str], problems: &mut Diagnostics) {
        for (key, span) in keys
            .iter()
            .filter_map(|key| Some((key, self.key(key)?)))
            .filter(|_| self.lacks(one_of))
        {
            problems.error(
                span,
                format!("`{key}` means nothing without `{}`", one_of.join("` or `")),
            );
        }
    }
}
