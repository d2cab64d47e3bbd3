//! Whether one JSON Schema accepts every timeline that another did, with the same defaults.

use serde_json::{Value, json};

const LOWER_LIMITS: [&str; 4] = ["minimum", "exclusiveMinimum", "minItems", "minLength"];
const UPPER_LIMITS: [&str; 4] = ["maximum", "exclusiveMaximum", "maxItems", "maxLength"];
/// Whether a change to one of these narrows it cannot be told, so it may only stay the same or go.
const OTHER_CONSTRAINTS: [&str; 4] = ["pattern", "const", "multipleOf", "uniqueItems"];

/// Each way in which `current` breaks a timeline that was written for `released`.
pub fn breaking_changes(released: &Value, current: &Value) -> Vec<String> {
    compare(
        &inline_references(released, released),
        &inline_references(current, current),
        "",
    )
}

/// Also makes every number a float, since JSON's 1 and 1.0 are the same.
fn inline_references(value: &Value, root: &Value) -> Value {
    if let Some(reference) = value["$ref"].as_str() {
        let target = root.pointer(reference.trim_start_matches('#')).expect(reference);
        return inline_references(target, root);
    }
    match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(name, field)| (name.clone(), inline_references(field, root)))
            .collect(),
        Value::Array(items) => items.iter().map(|item| inline_references(item, root)).collect(),
        Value::Number(number) => json!(number.as_f64()),
        _ => value.clone(),
    }
}

fn compare(old: &Value, new: &Value, path: &str) -> Vec<String> {
    let mut breaks = Vec::new();
    if !old["default"].is_null() && old["default"] != new["default"] {
        breaks.push(format!(
            "{path}: the default was {}, and is {}",
            old["default"], new["default"]
        ));
    }
    let new_forms = forms(new);
    for old_form in forms(old) {
        // One new form must accept all of the old one. If none does, the nearest one's faults are reported.
        let nearest = new_forms
            .iter()
            .filter(|new_form| new_form.includes_type_of(&old_form))
            .map(|new_form| compare_constraints(old_form.schema, new_form.schema, path))
            .min_by_key(Vec::len);
        match nearest {
            Some(faults) => breaks.extend(faults),
            None => breaks.push(format!("{path}: the type `{}` is refused", old_form.type_name)),
        }
    }
    breaks
}

/// One of the ways in which a value may be written, such as a number or a list of keys.
struct Form<'a> {
    type_name: &'a str,
    schema: &'a Value,
}

impl Form<'_> {
    fn includes_type_of(&self, other: &Self) -> bool {
        self.type_name == other.type_name || (self.type_name == "number" && other.type_name == "integer")
    }
}

fn forms(schema: &Value) -> Vec<Form<'_>> {
    if let Some(alternatives) = schema["anyOf"].as_array() {
        return alternatives.iter().flat_map(forms).collect();
    }
    let type_names = match &schema["type"] {
        Value::String(name) => vec![name.as_str()],
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
        _ if schema["enum"].is_array() => vec!["string"],
        _ => panic!("this test cannot read the schema {schema}"),
    };
    type_names
        .into_iter()
        .map(|type_name| Form { type_name, schema })
        .collect()
}

fn compare_constraints(old: &Value, new: &Value, path: &str) -> Vec<String> {
    let mut breaks = Vec::new();
    for keyword in narrowed_keywords(old, new) {
        breaks.push(format!(
            "{path}: `{keyword}` was {}, and is {}",
            old[keyword], new[keyword]
        ));
    }
    for (key, old_property) in properties(old) {
        match new["properties"].get(key) {
            Some(new_property) => breaks.extend(compare(old_property, new_property, &format!("{path}.{key}"))),
            None => breaks.push(format!("{path}.{key}: the key is gone")),
        }
    }
    for (key, _) in properties(new) {
        if requires(new, key) && !requires(old, key) {
            breaks.push(format!("{path}.{key}: the key has become required"));
        }
    }
    // The items of a list, and the entries of a table whose names the user chooses.
    for (keyword, suffix) in [("items", "[]"), ("additionalProperties", ".*")] {
        if !old[keyword].is_object() {
            continue;
        }
        if new[keyword].is_object() {
            breaks.extend(compare(&old[keyword], &new[keyword], &format!("{path}{suffix}")));
        } else {
            breaks.push(format!("{path}{suffix}: the entries are gone"));
        }
    }
    breaks
}

fn narrowed_keywords(old: &Value, new: &Value) -> Vec<&'static str> {
    let lower = |schema: &Value, keyword: &str| schema[keyword].as_f64().unwrap_or(f64::NEG_INFINITY);
    let upper = |schema: &Value, keyword: &str| schema[keyword].as_f64().unwrap_or(f64::INFINITY);
    let has_changed = |keyword: &&str| !new[keyword].is_null() && new[keyword] != old[keyword];

    let mut narrowed = Vec::new();
    narrowed.extend(
        LOWER_LIMITS
            .into_iter()
            .filter(|keyword| lower(new, keyword) > lower(old, keyword)),
    );
    narrowed.extend(
        UPPER_LIMITS
            .into_iter()
            .filter(|keyword| upper(new, keyword) < upper(old, keyword)),
    );
    narrowed.extend(OTHER_CONSTRAINTS.into_iter().filter(has_changed));
    if let Some(new_choices) = new["enum"].as_array() {
        let old_choices = old["enum"].as_array();
        if old_choices.is_none_or(|choices| choices.iter().any(|choice| !new_choices.contains(choice))) {
            narrowed.push("enum");
        }
    }
    narrowed
}

fn properties(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table["properties"].as_object().into_iter().flatten()
}

/// Most required keys are marked only by a `$comment`, since an included file may supply them.
fn requires(table: &Value, key: &str) -> bool {
    let is_listed = table["required"]
        .as_array()
        .is_some_and(|keys| keys.contains(&json!(key)));
    is_listed || table["properties"][key]["$comment"] == "required"
}

#[test]
fn only_a_change_that_breaks_a_timeline_is_reported() {
    let lamp = json!({ "type": "object", "properties": {
        "kind": { "enum": ["point", "spot"], "description": "Its shape." },
        "rays": { "type": "integer", "minimum": 1, "maximum": 64, "default": 8 },
    } });
    let schema_with = |lamp: &Value| json!({ "type": "object", "additionalProperties": lamp });
    let released = json!({ "type": "object", "additionalProperties": { "$ref": "#/$defs/0" }, "$defs": { "0": lamp } });
    let breaks_with = |key: &str, keyword: &str, value: Value| {
        let mut changed = lamp.clone();
        changed["properties"][key][keyword] = value;
        breaking_changes(&released, &schema_with(&changed)).join("\n")
    };

    assert_eq!(breaks_with("kind", "description", json!("Reworded.")), "");
    assert_eq!(breaks_with("kind", "enum", json!(["area", "spot", "point"])), "");
    assert_eq!(breaks_with("rays", "maximum", json!(128)), "");
    assert_eq!(breaks_with("rays", "default", json!(8.0)), "");
    assert_eq!(breaks_with("rays", "type", json!(["number", "string"])), "");
    assert_eq!(breaks_with("radius", "type", json!("number")), "");

    assert!(breaks_with("kind", "enum", json!(["point"])).contains(".*.kind: `enum`"));
    assert!(breaks_with("kind", "$comment", json!("required")).contains("required"));
    assert!(breaks_with("rays", "minimum", json!(2)).contains("`minimum`"));
    assert!(breaks_with("rays", "maximum", json!(32)).contains("`maximum`"));
    assert!(breaks_with("rays", "default", json!(4)).contains("default"));
    assert!(breaks_with("rays", "type", json!("string")).contains("`integer` is refused"));
    let emptied = schema_with(&json!({ "type": "object" }));
    assert_eq!(
        breaking_changes(&released, &emptied),
        [".*.kind: the key is gone", ".*.rays: the key is gone"]
    );
}
