//! The inspector's editor for each type of value. Each returns the new value if the user changed it.

use eframe::egui::{Color32, ComboBox, DragValue, TextEdit, Ui};
use serde_json::{Value as Json, json};

use crate::preview::{curve::components_of, toml_text::round_for_display};

/// The bound, either side of 0, of a number whose schema gives none.
const DEFAULT_LIMIT: f64 = 1e9;

/// A null `value` stands for one that is left out and has no default.
pub fn edit_value(ui: &mut Ui, value: &Json, schema: &Json) -> Option<Json> {
    // A schema's title describes the type in words.
    let title = schema["title"].as_str().unwrap_or_default();
    if title.starts_with("a colour") && !value.is_null() {
        return edit_color(ui, value);
    }
    if let Some(choices) = schema["enum"].as_array() {
        return edit_enum(ui, value, choices);
    }
    match value {
        Json::Bool(on) => edit_bool(ui, *on),
        Json::Number(number) => edit_number(ui, number.as_f64()?, schema).map(Json::from),
        Json::Array(items) if items.iter().all(Json::is_number) => edit_vector(ui, items, schema),
        Json::String(text) => edit_text(ui, text),
        Json::Null => match initial_value(title, schema) {
            Some(initial) => ui.small_button("Set").clicked().then_some(initial),
            None => edit_text(ui, ""),
        },
        _ => {
            ui.weak(value.to_string());
            None
        }
    }
}

/// What the Set button writes for a key that has no value. `None` for a type that is entered as text.
fn initial_value(title: &str, schema: &Json) -> Option<Json> {
    let Limits { min, max } = Limits::of(schema);
    let typical: f64 = if max <= 1.0 { 0.5 } else { 1.0 };
    let number = typical.clamp(min, max);
    let by_title = [
        ("a colour", json!("#cccccc")),
        ("true", json!(true)),
        ("a number", json!(number)),
        ("a time", json!(0)),
        ("a list of 2 n", json!([number, number])),
        ("a list of 3 n", json!([0, 0, 0])),
    ];
    let (_, value) = by_title.into_iter().find(|(prefix, _)| title.starts_with(prefix))?;
    Some(value)
}

/// The first schema with a minimum: this one, or one among its alternatives or its items.
fn number_schema(schema: &Json) -> Option<&Json> {
    if schema.get("minimum").is_some() {
        return Some(schema);
    }
    let alternatives = schema["anyOf"].as_array().into_iter().flatten();
    alternatives.chain(schema.get("items")).find_map(number_schema)
}

struct Limits {
    min: f64,
    max: f64,
}

impl Limits {
    fn of(schema: &Json) -> Self {
        let limit = |key: &str| number_schema(schema)?[key].as_f64();
        Self {
            min: limit("minimum").unwrap_or(-DEFAULT_LIMIT),
            max: limit("maximum").unwrap_or(DEFAULT_LIMIT),
        }
    }
}

fn edit_bool(ui: &mut Ui, mut on: bool) -> Option<Json> {
    let response = ui.checkbox(&mut on, "");
    response.changed().then(|| json!(on))
}

fn edit_number(ui: &mut Ui, mut value: f64, schema: &Json) -> Option<f64> {
    let Limits { min, max } = Limits::of(schema);
    let is_integer = number_schema(schema).is_some_and(|schema| schema["type"] == "integer");
    let description = schema["description"].as_str().unwrap_or_default();
    let is_angle = description.to_lowercase().contains("degrees");
    // The change for each point dragged, chosen by feel. It grows with the value, so that any magnitude can be tuned.
    let speed = if is_integer || is_angle {
        0.5
    } else if min >= 0.0 {
        (value * 0.01).max(0.005).min((max - min) / 200.0)
    } else {
        (value.abs() * 0.002).clamp(0.02, 0.2)
    };
    let field = DragValue::new(&mut value)
        .speed(speed)
        .range(min..=max)
        .clamp_existing_to_range(false)
        .update_while_editing(false)
        .custom_formatter(|value, _| round_for_display(value).to_string());
    if !ui.add(field).changed() {
        return None;
    }
    Some(if is_integer {
        value.round()
    } else {
        round_for_display(value)
    })
}

fn edit_vector(ui: &mut Ui, components: &[Json], schema: &Json) -> Option<Json> {
    let mut edited = components.to_vec();
    let mut has_changed = false;
    for component in &mut edited {
        if let Some(number) = edit_number(ui, component.as_f64()?, schema) {
            *component = number.into();
            has_changed = true;
        }
    }
    has_changed.then_some(Json::Array(edited))
}

/// A colour keeps the form that it is written in: sRGB hex, or linear components.
fn edit_color(ui: &mut Ui, value: &Json) -> Option<Json> {
    if let Some(text) = value.as_str()
        && let Ok(color) = Color32::from_hex(text)
    {
        let mut srgb = [color.r(), color.g(), color.b()];
        let response = ui.color_edit_button_srgb(&mut srgb);
        let [red, green, blue] = srgb;
        return response
            .changed()
            .then(|| json!(format!("#{red:02x}{green:02x}{blue:02x}")));
    }
    // The picker stops at 1, so a brighter colour is scaled down for it, and back up afterwards.
    let linear = <[f64; 3]>::try_from(components_of(value)).ok()?;
    let intensity = linear.into_iter().fold(1.0, f64::max);
    let mut normalised = linear.map(|channel| (channel / intensity) as f32);
    if !ui.color_edit_button_rgb(&mut normalised).changed() {
        return None;
    }
    let edited = normalised.map(|channel| round_for_display(f64::from(channel) * intensity));
    Some(json!(edited))
}

fn edit_enum(ui: &mut Ui, value: &Json, choices: &[Json]) -> Option<Json> {
    let mut chosen = None;
    ComboBox::from_id_salt(ui.next_auto_id())
        .selected_text(value.as_str().unwrap_or_default())
        .show_ui(ui, |ui| {
            for choice in choices {
                let label = choice.as_str().unwrap_or_default();
                if ui.selectable_label(choice == value, label).clicked() {
                    chosen = Some(choice.clone());
                }
            }
        });
    chosen
}

/// A half-typed name would only cause an error, so the text stays in egui's memory until the field loses focus.
fn edit_text(ui: &mut Ui, written: &str) -> Option<Json> {
    let id = ui.next_auto_id().with("typed");
    let in_progress = ui.data_mut(|data| data.remove_temp::<String>(id));
    let mut typed = in_progress.unwrap_or(written.into());
    let response = ui.add(TextEdit::singleline(&mut typed).desired_width(160.0));
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, typed.clone()));
    }
    let is_committed = response.lost_focus() && typed != written;
    is_committed.then(|| json!(typed))
}
