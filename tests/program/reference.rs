//! Writes `docs/reference.md` from the schema, and checks that the page is up to date.

use std::fs;

use serde_json::Value;

use crate::studio::*;

const PREFACE: &str = "# Reference

Every table and key of a timeline. [Timelines](timeline.md) explains times, keys, colours and names.
`make docs` writes this page from `rushes schema`, whose text is in `src/timeline/tables/` and `src/sim/*/table.rs`.
";

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md");

/// No number in a timeline is farther from zero, so this is no bound worth stating.
const LARGEST: f64 = 1e9;

/// The first bounds in a schema, where they are narrower than those of every number.
fn range(schema: &Value) -> Option<String> {
    match (schema["minimum"].as_f64(), schema["maximum"].as_f64()) {
        (Some(least), _) if least == -LARGEST => None,
        (Some(least), Some(LARGEST)) => Some(format!(", from {least}")),
        (Some(least), Some(most)) => Some(format!(", from {least} to {most}")),
        _ => [&schema["items"], &schema["anyOf"][0], &schema["additionalProperties"]]
            .into_iter()
            .find(|inner| inner.is_object())
            .and_then(range),
    }
}

/// A table, which gets a section of the page.
#[derive(Clone)]
struct Table<'a> {
    heading: String,
    /// What the paths of its keys start with.
    prefix: String,
    schema: &'a Value,
}

impl<'a> Table<'a> {
    /// What the key at `path` holds, if that is a table, an array of tables or named tables.
    fn under(path: &str, property: &'a Value) -> Option<Self> {
        // A table may be one of a key's several forms. Keys in time are not such a table.
        if let Some(choices) = property["anyOf"].as_array() {
            let tables = choices.iter().filter_map(|choice| Self::under(path, choice));
            return tables.into_iter().find(|table| table.schema["description"].is_string());
        }
        let forms = [
            Self {
                heading: format!("`[{path}]`"),
                prefix: format!("{path}."),
                schema: property,
            },
            Self {
                heading: format!("`[[{path}]]`"),
                prefix: format!("{path}."),
                schema: &property["items"],
            },
            Self {
                heading: format!("`[{path}.NAME]`"),
                prefix: format!("{path}.NAME."),
                schema: &property["additionalProperties"],
            },
        ];
        forms.into_iter().find(|form| form.schema["properties"].is_object())
    }

    /// Its own section, and then those of the tables inside it. One that has been `written` only points there.
    fn sections(&self, written: &mut Vec<Self>) -> String {
        if let Some(first) = written
            .iter()
            .find(|table| table.schema["properties"] == self.schema["properties"])
        {
            return format!("\n## {}\n\nIt has the keys of {}.\n", self.heading, first.heading);
        }
        written.push(self.clone());
        let description = self.schema["description"].as_str().unwrap();
        let mut own = format!("\n## {}\n\n{description}\n\n", self.heading);
        own += "| key | takes | default | meaning |\n|---|---|---|---|\n";
        let mut inner = String::new();
        for (key, property) in self.schema["properties"].as_object().unwrap() {
            let table = Table::under(&format!("{}{key}", self.prefix), property);
            if table.is_none() || property["anyOf"].is_array() && property["description"].is_string() {
                own += &row(key, property);
            }
            inner += &table.map(|table| table.sections(written)).unwrap_or_default();
        }
        own + &inner
    }
}

fn row(key: &str, property: &Value) -> String {
    let title = property["title"].as_str().unwrap();
    let range = range(property).unwrap_or_default();
    let takes = match title.strip_suffix(", or keys") {
        Some(plain) => format!("{plain}{range}, or keys"),
        None => format!("{title}{range}"),
    };
    // A default that is no plain value is described in the schema's comment.
    let default = match property.get("default") {
        Some(value) => format!("`{value}`"),
        None => property["$comment"].as_str().unwrap_or_default().to_owned(),
    };
    let default = default.replace(',', ", ");
    let meaning = property["description"].as_str().expect(key);
    format!("| `{key}` | {takes} | {default} | {meaning} |\n")
}

#[test]
fn the_reference_is_what_the_schema_says() {
    let schema = Studio::empty().run("schema").json();
    let top_level = Table {
        heading: "Top level".to_owned(),
        prefix: String::new(),
        schema: &schema,
    };
    let page = PREFACE.to_owned() + &top_level.sections(&mut Vec::new());
    if std::env::var_os("RUSHES_WRITE_DOCS").is_some() {
        fs::write(PAGE, &page).unwrap();
    }
    assert!(
        fs::read_to_string(PAGE).unwrap() == page,
        "docs/reference.md is stale; run `make docs`"
    );
}
