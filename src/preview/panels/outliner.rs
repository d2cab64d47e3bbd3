//! The scene graph, and the tables that belong to the whole film.

use eframe::egui::{ScrollArea, Ui, collapsing_header::CollapsingState};

use crate::{
    preview::{app_state::AppState, document::KeyPath},
    scene::film::Film,
};

pub fn show(ui: &mut Ui, app: &mut AppState, film: &Film) {
    ScrollArea::both().auto_shrink(false).show(ui, |ui| {
        for table in ["render", "sky", "fog", "time", "physics"] {
            let path = vec![table.to_string()];
            if table == "render" || app.script.get(&path).is_some() {
                row(ui, app, &format!("[{table}]"), Some(path));
            }
        }
        ui.separator();
        for entity in (0..film.graph.entities.len()).filter(|&entity| film.graph.entities[entity].parent.is_none()) {
            branch(ui, app, film, entity);
        }
    });
}

fn branch(ui: &mut Ui, app: &mut AppState, film: &Film, entity: usize) {
    let (name, children) = (film.graph.names.name(entity), &film.graph.entities[entity].children);
    let path = app.script.table_of(name);
    if children.is_empty() {
        return row(ui, app, name, path);
    }
    let mut state = CollapsingState::load_with_default_open(ui.ctx(), ui.make_persistent_id(name), false);
    let parent_of = |entity: &usize| film.graph.entities[*entity].parent.map(|parent| parent.entity);
    if std::iter::successors(app.selected_thing(film), parent_of)
        .skip(1)
        .any(|above| above == entity)
    {
        state.set_open(true);
    }
    let header = state.show_header(ui, |ui| row(ui, app, name, path));
    header.body(|ui| children.iter().for_each(|&child| branch(ui, app, film, child)));
}

fn row(ui: &mut Ui, app: &mut AppState, label: &str, path: Option<KeyPath>) {
    let is_selected = path.is_some() && app.selection == path;
    if ui.selectable_label(is_selected, label).clicked() {
        app.select(path.filter(|_| !is_selected));
    }
}
