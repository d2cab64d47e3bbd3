//! The selected table's values, laid out from the timeline's JSON schema.

use eframe::egui::{Button, CollapsingHeader, Label, Layout, RichText, ScrollArea, Ui, vec2};
use serde_json::Value as Json;

use super::{AMBER, widgets};
use crate::{
    preview::{
        app_state::AppState,
        curve::{Curve, set_keyframe},
        document::{Document, join},
        toml_text::Change,
    },
    scene::film::Film,
    sim,
    timeline::{self, declare::to_json},
};

const LABEL_WIDTH: f32 = 88.0;
const LABEL_HEIGHT: f32 = 18.0;

/// Shown even where the file leaves them out. `is_common` has the exceptions.
const COMMON_KEYS: &[&str] = &[
    "position",
    "rotation",
    "scale",
    "visible",
    "azimuth",
    "elevation",
    "exaggeration",
    "dust_color",
    "rock_color",
    "slope_weight",
    "headlights",
    "rubber",
    "rate",
];

pub struct Inspector {
    schema: Json,
    show_all_keys: bool,
}

impl Inspector {
    pub fn new() -> Self {
        Self {
            schema: timeline::schema(sim::formats()),
            show_all_keys: false,
        }
    }

    pub fn show(&mut self, ui: &mut Ui, app: &mut AppState, film: &Film) {
        let path = app.selection.clone().unwrap_or(vec!["render".into()]);
        ui.horizontal(|ui| {
            ui.strong(format!("[{}]", path.join(".")));
            ui.with_layout(Layout::right_to_left(Default::default()), |ui| {
                ui.checkbox(&mut self.show_all_keys, "All keys")
            });
        });
        ui.separator();
        let schema = path
            .iter()
            .fold(&self.schema, |schema, part| child_schema(schema, part));
        ScrollArea::both().auto_shrink(false).show(ui, |ui| {
            ui.add_enabled_ui(app.take.is_none(), |ui| self.show_table(ui, app, film, &path, schema));
        });
    }

    /// Shows a table's entries, or an array's items.
    fn show_table(&self, ui: &mut Ui, app: &mut AppState, film: &Film, path: &[String], schema: &Json) {
        let written_keys = app.document.child_keys(path);
        let keys = match schema["properties"].as_object() {
            Some(properties) => properties.keys().cloned().collect(),
            None => written_keys.clone(),
        };
        for key in keys {
            let is_excluded = written_keys.iter().any(|other| are_exclusive(path, &key, other));
            let is_offered = !is_excluded && (self.show_all_keys || is_common(&app.document, path, &key));
            if written_keys.contains(&key) || is_offered {
                self.show_entry(ui, app, film, &join(path, &key), child_schema(schema, &key));
            }
        }
    }

    fn show_entry(&self, ui: &mut Ui, app: &mut AppState, film: &Film, path: &[String], schema: &Json) {
        let is_table = schema["type"] == "object";
        // An array with a least length, such as a vector, is edited as one value.
        let is_list = schema["type"] == "array" && schema["minItems"].is_null();
        if !is_table && !is_list {
            ui.horizontal(|ui| show_value(ui, app, film, path, schema));
            return;
        }
        let is_written = app.document.get(path).is_some();
        if is_written || schema["properties"].is_object() {
            CollapsingHeader::new(&path[path.len() - 1])
                .id_salt(path)
                .default_open(is_table && is_written)
                .show(ui, |ui| self.show_table(ui, app, film, path, schema));
        }
    }
}

/// One row: the key, a button that sets a keyframe, and the value at the playhead.
fn show_value(ui: &mut Ui, app: &mut AppState, film: &Film, path: &[String], schema: &Json) {
    let frame = app.transport.frame(film);
    let written = app.document.get(path);
    let curve = Curve::at(&app.document, film, path);
    let value = match &curve {
        Some(curve) => curve.value(film.clocks.at(film.rate.time_of(frame))),
        None => written.map_or_else(|| schema["default"].clone(), to_json),
    };

    show_key_label(ui, &path[path.len() - 1], written.is_some(), schema);
    let is_animatable = schema["title"].as_str().is_some_and(|title| title.ends_with("or keys")) && !value.is_null();
    let keyframe_clicked = show_keyframe_button(ui, is_animatable, curve.is_some());
    let new_value = match widgets::edit_value(ui, &value, schema) {
        Some(edited) => edited,
        None if keyframe_clicked => value.clone(),
        None => return,
    };
    let result = if keyframe_clicked || curve.is_some() {
        set_keyframe(&mut app.document, film, frame, path, value, new_value)
    } else {
        app.document.edit(path, Change::Set(new_value))
    };
    app.report(result);
}

fn show_key_label(ui: &mut Ui, key: &str, is_written: bool, schema: &Json) {
    let mut text = RichText::new(key);
    if is_written {
        text = text.strong();
    }
    let label = ui.allocate_ui_with_layout(vec2(LABEL_WIDTH, LABEL_HEIGHT), *ui.layout(), |ui| {
        ui.set_min_width(LABEL_WIDTH);
        ui.add(Label::new(text).truncate().selectable(false))
    });
    label.inner.on_hover_text(schema["description"].as_str().unwrap_or(key));
}

/// Returns whether it was clicked. A hidden button still takes its room, so that the values line up.
fn show_keyframe_button(ui: &mut Ui, is_visible: bool, is_animated: bool) -> bool {
    let icon = if is_animated {
        RichText::new("◆").color(AMBER)
    } else {
        RichText::new("◇")
    };
    let button = ui.add_visible(is_visible, Button::new(icon.monospace()).frame(false));
    button.on_hover_text("Set a key at this frame").clicked()
}

fn child_schema<'a>(schema: &'a Json, key: &str) -> &'a Json {
    schema["properties"]
        .get(key)
        .or(schema.get("items"))
        .unwrap_or(&schema["additionalProperties"])
}

/// Whether a table may hold only one of two keys.
fn are_exclusive(table: &[String], a: &str, b: &str) -> bool {
    let excluded_by = |key: &str| timeline::conflicting_keys(table, key, sim::formats());
    excluded_by(a).contains(&b) || excluded_by(b).contains(&a)
}

/// Whether a key is worth showing in this table even if the file leaves it out.
fn is_common(document: &Document, table: &[String], key: &str) -> bool {
    let has_value = |key: &str, expected: &str| {
        let value = document.get(&join(table, key)).map(to_json).unwrap_or_default();
        value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(expected))
    };
    let kind = table[0].as_str();
    let is_nested = table.len() > 2;
    match (kind, key) {
        ("render", _) => true,
        (_, "color" | "roughness" | "metallic") => table[table.len() - 1] == "material",
        _ if is_nested => false,
        ("light", "azimuth" | "elevation") => has_value("kind", "sun"),
        ("light", "position") => !has_value("kind", "sun"),
        ("light", "rotation") => has_value("kind", "spot"),
        ("terrain", "dust_color" | "rock_color" | "slope_weight") => has_value("palette", "mars"),
        _ => COMMON_KEYS.contains(&key),
    }
}
