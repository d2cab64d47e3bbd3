//! The scene graph, and the tables that belong to the whole film.

use eframe::egui::{ScrollArea, Ui, collapsing_header::CollapsingState};

use crate::{
    preview::{desk::Desk, script::KeyPath},
    scene::film::Film,
};

pub fn show(ui: &mut Ui, desk: &mut Desk, film: &Film) {
    ScrollArea::both().auto_shrink(false).show(ui, |ui| {
        for table in ["render", "sky", "fog", "time", "physics"] {
            let path = vec![table.to_string()];
            if table == "render" || desk.script.get(&path).is_some() {
                row(ui, desk, &format!("[{table}]"), Some(path));
            }
        }
        ui.separator();
        for thing in (0..film.graph.things.len()).filter(|&thing| film.graph.things[thing].parent.is_none()) {
            branch(ui, desk, film, thing);
        }
    });
}

fn branch(ui: &mut Ui, desk: &mut Desk, film: &Film, thing: usize) {
    let (name, children) = (film.graph.names.name(thing), &film.graph.things[thing].children);
    let path = desk.script.table_of(name);
    if children.is_empty() {
        return row(ui, desk, name, path);
    }
    let mut state = CollapsingState::load_with_default_open(ui.ctx(), ui.make_persistent_id(name), false);
    let parent_of = |thing: &usize| film.graph.things[*thing].parent.map(|parent| parent.thing);
    if std::iter::successors(desk.selected_thing(film), parent_of)
        .skip(1)
        .any(|above| above == thing)
    {
        state.set_open(true);
    }
    let header = state.show_header(ui, |ui| row(ui, desk, name, path));
    header.body(|ui| children.iter().for_each(|&child| branch(ui, desk, film, child)));
}

fn row(ui: &mut Ui, desk: &mut Desk, label: &str, path: Option<KeyPath>) {
    let is_selected = path.is_some() && desk.selection == path;
    if ui.selectable_label(is_selected, label).clicked() {
        desk.select(path.filter(|_| !is_selected));
    }
}
