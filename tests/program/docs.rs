//! The manual and the examples stay true to the program.

use std::{fs, path::Path};

use serde_json::Value;

use crate::{fixtures, studio::*};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

const PREFACE: &str = "# Reference

Every table and key of a timeline. [Timelines](timeline.md) explains times, keys, colours and names.
`make docs` writes this page from `rushes schema`, whose text is in `src/timeline/tables/` and `src/sim/*/table.rs`.
";

/// The first bounds in a schema, where they are narrower than those of every number.
fn range(schema: &Value) -> Option<String> {
    match (schema["minimum"].as_f64(), schema["maximum"].as_f64()) {
        (Some(-1e9), _) => None,
        (Some(least), Some(1e9)) => Some(format!(", from {least}")),
        (Some(least), Some(most)) => Some(format!(", from {least} to {most}")),
        _ => [&schema["items"], &schema["anyOf"][0], &schema["additionalProperties"]]
            .into_iter()
            .find(|inner| inner.is_object())
            .and_then(range),
    }
}

/// A table inside another, which gets a section of its own.
struct InnerTable<'a> {
    heading: String,
    /// What the paths of its keys start with.
    prefix: String,
    schema: &'a Value,
}

fn describe_table(page: &mut String, heading: &str, path: &str, table: &Value) {
    *page += &format!(
        "\n## {heading}\n\n{}\n\n| key | takes | default | meaning |\n|---|---|---|---|\n",
        table["description"].as_str().unwrap()
    );
    let mut inner_tables = Vec::new();
    for (key, property) in table["properties"].as_object().unwrap() {
        let path = format!("{path}{key}");
        if property["properties"].is_object() {
            inner_tables.push(InnerTable {
                heading: format!("`[{path}]`"),
                prefix: format!("{path}."),
                schema: property,
            });
        } else if property["items"]["properties"].is_object() {
            inner_tables.push(InnerTable {
                heading: format!("`[[{path}]]`"),
                prefix: format!("{path}."),
                schema: &property["items"],
            });
        } else if property["additionalProperties"]["properties"].is_object() {
            inner_tables.push(InnerTable {
                heading: format!("`[{path}.NAME]`"),
                prefix: format!("{path}.NAME."),
                schema: &property["additionalProperties"],
            });
        } else {
            let default = property
                .get("default")
                .map_or(property["$comment"].as_str().unwrap_or_default().into(), |value| {
                    format!("`{value}`")
                });
            let title = property["title"].as_str().unwrap();
            let range = range(property).unwrap_or_default();
            let takes = title
                .strip_suffix(", or keys")
                .map_or(format!("{title}{range}"), |plain| format!("{plain}{range}, or keys"));
            *page += &format!(
                "| `{key}` | {takes} | {} | {} |\n",
                default.replace(',', ", "),
                property["description"].as_str().expect(&path)
            );
        }
    }
    for inner in inner_tables {
        describe_table(page, &inner.heading, &inner.prefix, inner.schema);
    }
}

#[test]
fn the_reference_is_what_the_schema_says() {
    let mut page = PREFACE.to_owned();
    describe_table(&mut page, "Top level", "", &Studio::empty().run("schema").json());
    let path = Path::new(ROOT).join("docs/reference.md");
    if std::env::var_os("RUSHES_WRITE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == page,
        "docs/reference.md is stale; run `make docs`"
    );
}

#[test]
fn every_example_film_checks_with_no_warning() {
    let films = fs::read_dir(Path::new(ROOT).join("timelines"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for film in films.filter(|path| path.is_file()) {
        assert_eq!(Run::of(Studio::empty().command("check").arg(film)).ok().err, "");
    }
}

#[test]
fn every_timeline_in_the_manual_checks() {
    let pages = fs::read_dir(Path::new(ROOT).join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = pages
        .filter(|page| page.is_file() && !page.ends_with("golden-tests.md"))
        .chain([Path::new(ROOT).join("README.md")]);
    let pages: String = pages.map(|page| fs::read_to_string(page).unwrap()).collect();
    let mut examples: Vec<String> = Vec::new();
    for block in pages
        .split("```toml\n")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
    {
        let mut example = String::new();
        if block.starts_with("# continued") {
            example = examples.last().cloned().unwrap_or_default();
        }
        examples.push(example + block);
    }
    assert!(!examples.is_empty());
    for example in &examples {
        let studio = Studio::empty();
        // Stand-ins for the files that a reader would download.
        for name in example
            .split('"')
            .filter(|name| name.ends_with(".IMG") || name.ends_with(".JP2"))
        {
            studio.write(name, fixtures::elevation_model(4, |_, _| 0.5));
        }
        for name in example.split('"').filter(|name| name.ends_with(".bvh")) {
            studio.write(name, fixtures::capture(fixtures::USUAL_JOINTS));
        }
        // A fragment is given what every film needs.
        let flags = if example.contains("duration") {
            ""
        } else {
            "--set film.duration=9 --set camera.main={}"
        };
        studio.write("film.toml", example);
        assert_eq!(studio.run(&format!("check film.toml {flags}")).ok().err, "");
    }
}
