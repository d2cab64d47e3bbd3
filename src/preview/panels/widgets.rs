//! A control for each kind of plain value.

use eframe::egui::{Color32, ComboBox, DragValue, TextEdit, Ui};
use serde_json::{Value as Json, json};

use crate::preview::{curve::numbers, toml_text::tidy};

/// Returns the new value, if it was changed. A null stands for one that is left out and has no default.
pub fn edit(ui: &mut Ui, value: &Json, schema: &Json) -> Option<Json> {
    let title = schema["title"].as_str().unwrap_or_default();
    match value {
        _ if title.starts_with("a colour") && !value.is_null() => colour(ui, value),
        _ if schema["enum"].is_array() => choice(ui, value, &schema["enum"]),
        Json::Bool(on) => ui.checkbox(&mut { *on }, "").changed().then(|| json!(!on)),
        Json::Number(_) => number(ui, value.as_f64()?, schema).map(Json::from),
        Json::Array(items) if items.iter().all(Json::is_number) => {
            let changed: Vec<Option<f64>> = numbers(value)
                .into_iter()
                .map(|item| number(ui, item, schema))
                .collect();
            let merged = changed
                .iter()
                .zip(items)
                .map(|(new, old)| new.map_or(old.clone(), Json::from));
            changed.iter().any(Option::is_some).then(|| merged.collect())
        }
        Json::String(written) => text(ui, written),
        Json::Null => match first_value(title, schema) {
            Some(first) => ui.small_button("Set").clicked().then_some(first),
            None => text(ui, ""),
        },
        other => (ui.weak(other.to_string()), None).1,
    }
}

/// `None` for text.
fn first_value(title: &str, schema: &Json) -> Option<Json> {
    let [least, most] = limits(schema);
    let number = if most <= 1.0 { 0.5 } else { 1.0f64 }.clamp(least, most);
    let kinds = [
        ("a colour", json!("#cccccc")),
        ("true", json!(true)),
        ("a number", json!(number)),
        ("a time", json!(0)),
        ("a list of 2 n", json!([number, number])),
        ("a list of 3 n", json!([0, 0, 0])),
    ];
    kinds
        .into_iter()
        .find(|(start, _)| title.starts_with(start))
        .map(|(_, value)| value)
}

fn number_schema(schema: &Json) -> Option<&Json> {
    let inner = schema["anyOf"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(schema.get("items"));
    schema
        .get("minimum")
        .map(|_| schema)
        .or_else(|| inner.filter_map(number_schema).next())
}

fn limits(schema: &Json) -> [f64; 2] {
    [("minimum", -1e9), ("maximum", 1e9)].map(|(key, otherwise)| {
        number_schema(schema)
            .and_then(|schema| schema[key].as_f64())
            .unwrap_or(otherwise)
    })
}

fn number(ui: &mut Ui, mut value: f64, schema: &Json) -> Option<f64> {
    let [least, most] = limits(schema);
    let is_whole = number_schema(schema).is_some_and(|schema| schema["type"] == "integer");
    let is_angle = schema["description"]
        .as_str()
        .is_some_and(|text| text.to_lowercase().contains("degrees"));
    let speed = match least >= 0.0 {
        _ if is_whole || is_angle => 0.5,
        true => (value * 0.01).max(0.005).min((most - least) / 200.0),
        false => (value.abs() * 0.002).clamp(0.02, 0.2),
    };
    let field = DragValue::new(&mut value)
        .speed(speed)
        .range(least..=most)
        .clamp_existing_to_range(false);
    let field = field
        .update_while_editing(false)
        .custom_formatter(|value, _| tidy(value).to_string());
    ui.add(field)
        .changed()
        .then(|| if is_whole { value.round() } else { tidy(value) })
}

/// It keeps the form that it was written in.
fn colour(ui: &mut Ui, value: &Json) -> Option<Json> {
    if let Some(color) = value.as_str().and_then(|text| Color32::from_hex(text).ok()) {
        let mut bytes = [color.r(), color.g(), color.b()];
        let changed = ui.color_edit_button_srgb(&mut bytes).changed();
        return changed.then(|| json!(format!("#{:02x}{:02x}{:02x}", bytes[0], bytes[1], bytes[2])));
    }
    let linear = <[f64; 3]>::try_from(numbers(value)).ok()?;
    let strength = linear.into_iter().fold(1.0, f64::max);
    let mut shares = linear.map(|channel| (channel / strength) as f32);
    ui.color_edit_button_rgb(&mut shares)
        .changed()
        .then(|| json!(shares.map(|share| tidy(f64::from(share) * strength))))
}

fn choice(ui: &mut Ui, value: &Json, choices: &Json) -> Option<Json> {
    let list = ComboBox::from_id_salt(ui.next_auto_id()).selected_text(value.as_str().unwrap_or_default());
    let chosen = list.show_ui(ui, |ui| {
        let mut picked = |choice: &&Json| {
            ui.selectable_label(*choice == value, choice.as_str().unwrap_or_default())
                .clicked()
        };
        choices.as_array()?.iter().filter(&mut picked).last().cloned()
    });
    chosen.inner?
}

/// Half a name would only be an error, so it counts once the field is left.
fn text(ui: &mut Ui, written: &str) -> Option<Json> {
    let id = ui.next_auto_id().with("typed");
    let mut typed = ui
        .data_mut(|data| data.remove_temp::<String>(id))
        .unwrap_or(written.into());
    let response = ui.add(TextEdit::singleline(&mut typed).desired_width(160.0));
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, typed.clone()));
    }
    (response.lost_focus() && typed != written).then(|| json!(typed))
}
