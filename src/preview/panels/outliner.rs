//! The scene graph as a tree, below the tables that belong to the whole film.

use eframe::egui::{ScrollArea, Ui, collapsing_header::CollapsingState};

use crate::{
    preview::{app_state::AppState, document::KeyPath},
    scene::film::Film,
};

pub fn show(ui: &mut Ui, app: &mut AppState, film: &Film) {
    ScrollArea::both().auto_shrink(false).show(ui, |ui| {
        for table in ["render", "sky", "fog", "time", "physics"] {
            let path = vec![table.to_string()];
            if table == "render" || app.document.get(&path).is_some() {
                show_row(ui, app, &format!("[{table}]"), Some(path));
            }
        }
        ui.separator();
        for (index, entity) in film.graph.entities.iter().enumerate() {
            if entity.parent.is_none() {
                show_subtree(ui, app, film, index);
            }
        }
    });
}

fn show_subtree(ui: &mut Ui, app: &mut AppState, film: &Film, entity: usize) {
    let name = film.graph.names.name(entity);
    let path = app.document.table_of(name);
    let children = &film.graph.entities[entity].children;
    if children.is_empty() {
        show_row(ui, app, name, path);
        return;
    }
    let mut state = CollapsingState::load_with_default_open(ui.ctx(), ui.make_persistent_id(name), false);
    if let Some(selected) = app.selected_entity(film)
        && is_descendant(film, selected, entity)
    {
        state.set_open(true);
    }
    let header = state.show_header(ui, |ui| show_row(ui, app, name, path));
    header.body(|ui| {
        for &child in children {
            show_subtree(ui, app, film, child);
        }
    });
}

fn is_descendant(film: &Film, mut entity: usize, ancestor: usize) -> bool {
    while let Some(parent) = film.graph.entities[entity].parent {
        if parent.entity == ancestor {
            return true;
        }
        entity = parent.entity;
    }
    false
}

/// A click selects the row's table, or deselects it. `path` is `None` for an entity that has no table.
fn show_row(ui: &mut Ui, app: &mut AppState, label: &str, path: Option<KeyPath>) {
    let is_selected = path.is_some() && app.selection == path;
    if ui.selectable_label(is_selected, label).clicked() {
        app.select(if is_selected { None } else { path });
    }
}
