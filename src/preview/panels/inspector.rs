//! The selection's values, laid out from the timeline's schema.

use eframe::egui::{Button, CollapsingHeader, Label, Layout, RichText, ScrollArea, Ui, vec2};
use serde_json::Value as Json;

use super::{AMBER, widgets};
use crate::{
    preview::{
        app_state::AppState,
        curve::{Curve, set_key},
        document::join,
        toml_text::Change,
    },
    scene::film::Film,
    sim,
    timeline::{self, declare::to_json, document::Data},
};

/// Shown even where the file leaves them out, unless they would mean nothing there.
const USUAL: &[&str] = &[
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
    shows_all: bool,
}

impl Inspector {
    pub fn new() -> Self {
        Self {
            schema: timeline::schema(sim::formats()),
            shows_all: false,
        }
    }

    pub fn show(&mut self, ui: &mut Ui, app: &mut AppState, film: &Film) {
        let path = app.selection.clone().unwrap_or(vec!["render".into()]);
        ui.horizontal(|ui| {
            ui.strong(format!("[{}]", path.join(".")));
            ui.with_layout(Layout::right_to_left(Default::default()), |ui| {
                ui.checkbox(&mut self.shows_all, "All keys")
            });
        });
        ui.separator();
        let schema = path
            .iter()
            .fold(&self.schema, |schema, part| inner_schema(schema, part));
        ScrollArea::both().auto_shrink(false).show(ui, |ui| {
            ui.add_enabled_ui(app.take.is_none(), |ui| self.table(ui, app, film, &path, schema));
        });
    }

    fn table(&self, ui: &mut Ui, app: &mut AppState, film: &Film, path: &[String], schema: &Json) {
        let written: Vec<String> = match app.script.get(path).map(|value| &value.data) {
            Some(Data::Table(table)) => table.keys().cloned().collect(),
            Some(Data::Array(items)) => (0..items.len()).map(|index| index.to_string()).collect(),
            _ => Vec::new(),
        };
        let keys = schema["properties"]
            .as_object()
            .map_or(written.clone(), |all| all.keys().cloned().collect());
        for key in keys {
            let excludes = |one: &str, other: &str| timeline::rivals(path, one, sim::formats()).contains(&other);
            let is_excluded = written
                .iter()
                .any(|other| excludes(&key, other) || excludes(other, &key));
            if written.contains(&key) || !is_excluded && (self.shows_all || is_usual(app, path, &key)) {
                self.entry(ui, app, film, &join(path, &key), inner_schema(schema, &key));
            }
        }
    }

    fn entry(&self, ui: &mut Ui, app: &mut AppState, film: &Film, path: &[String], schema: &Json) {
        let (key, written) = (&path[path.len() - 1], app.script.get(path).map(to_json));
        if schema["type"] == "object" || schema["type"] == "array" && schema["minItems"].is_null() {
            if written.is_some() || schema["properties"].is_object() {
                let header = CollapsingHeader::new(key)
                    .id_salt(path)
                    .default_open(schema["type"] == "object" && written.is_some());
                header.show(ui, |ui| self.table(ui, app, film, path, schema));
            }
            return;
        }
        let (curve, frame) = (Curve::of(&app.script, film, path), app.transport.frame(film));
        let keyed = curve
            .as_ref()
            .map(|curve| curve.value(film.clocks.at(film.rate.time_of(frame))));
        let value = keyed.or(written.clone()).unwrap_or(schema["default"].clone());
        ui.horizontal(|ui| {
            let name = if written.is_some() {
                RichText::new(key).strong()
            } else {
                RichText::new(key)
            };
            let label = ui.allocate_ui_with_layout(vec2(88.0, 18.0), *ui.layout(), |ui| {
                ui.set_min_width(88.0);
                ui.add(Label::new(name).truncate().selectable(false))
            });
            label.inner.on_hover_text(schema["description"].as_str().unwrap_or(key));
            let takes_keys =
                schema["title"].as_str().is_some_and(|title| title.ends_with("or keys")) && !value.is_null();
            let mark = if curve.is_some() {
                RichText::new("◆").color(AMBER)
            } else {
                RichText::new("◇")
            };
            let button = ui.add_visible(takes_keys, Button::new(mark.monospace()).frame(false));
            let sets_key = button.on_hover_text("Set a key at this frame").clicked();
            let changed = widgets::edit(ui, &value, schema);
            let outcome = match changed.or(sets_key.then(|| value.clone())) {
                Some(new) if sets_key || curve.is_some() => set_key(&mut app.script, (film, frame), path, value, new),
                Some(new) => app.script.edit(path, Change::Set(new)),
                None => Ok(()),
            };
            app.report(outcome);
        });
    }
}

fn inner_schema<'a>(schema: &'a Json, part: &str) -> &'a Json {
    schema["properties"]
        .get(part)
        .or(schema.get("items"))
        .unwrap_or(&schema["additionalProperties"])
}

fn is_usual(app: &AppState, table: &[String], key: &str) -> bool {
    let says = |key: &str, word: &str| {
        app.script.get(&join(table, key)).is_some_and(|value| {
            to_json(value)
                .as_str()
                .is_some_and(|text| text.eq_ignore_ascii_case(word))
        })
    };
    match (table[0].as_str(), key) {
        ("render", _) => true,
        (_, "color" | "roughness" | "metallic") => table[table.len() - 1] == "material",
        _ if table.len() > 2 => false,
        ("light", "azimuth" | "elevation") => says("kind", "sun"),
        ("light", "position") => !says("kind", "sun"),
        ("light", "rotation") => says("kind", "spot"),
        ("terrain", "dust_color" | "rock_color" | "slope_weight") => says("palette", "mars"),
        _ => USUAL.contains(&key),
    }
}
