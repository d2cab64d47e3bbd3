//! What `info` says of the fields of scientific data.

use serde_json::{Value, json};

use crate::import::dataset::FieldSummary;

/// Where points and cells both have a field of some name, `color_by` takes the first, and so does `json`.
pub fn describe(fields: &[FieldSummary], json: &mut Value, lines: &mut Vec<String>) {
    for field in fields {
        let on = if field.is_on_cells { "cells" } else { "points" };
        let range = match field.range {
            Some([low, high]) => format!("from {} to {}", shortened(low), shortened(high)),
            None => "with no values".into(),
        };
        let parts = match field.components {
            1 => String::new(),
            count => format!("{count} components, its length "),
        };
        lines.push(format!("field {}: on {on}, {parts}{range}", field.name));
        if json["fields"].get(&field.name).is_none() {
            json["fields"][&field.name] = json!({ "on": on, "components": field.components, "range": field.range });
        }
    }
}

/// To six digits.
fn shortened(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}
