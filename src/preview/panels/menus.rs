//! The menus, the state of the picture beside them, and the list of controls.

use clap::ValueEnum;
use eframe::egui::{self, Align, Button, Layout, Ui};

use crate::{
    preview::{
        actions::{ACTIONS, Action, GESTURES},
        app_state::{AppState, Looking},
    },
    render::DrawCounts,
    snapshot::DebugView,
};

pub fn show(ui: &mut Ui, app: &mut AppState) {
    egui::MenuBar::new().ui(ui, |ui| {
        for items in ACTIONS.chunk_by(|one, other| one.0 == other.0) {
            if items[0].0 == "Help" {
                ui.menu_button("See inside", |ui| see_inside(ui, app));
            }
            ui.menu_button(items[0].0, |ui| {
                for (_, label, shortcut, action) in items {
                    let button = Button::new(*label).shortcut_text(ui.ctx().format_shortcut(shortcut));
                    if ui.add(button.selected(is_on(app, *action))).clicked() {
                        app.act(*action, ui.ctx());
                    }
                }
                if items[0].0 == "Camera" {
                    cameras(ui, app);
                }
            });
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let DrawCounts { drawn, culled, .. } = app.counts;
            ui.label(format!("{drawn} drawn, {culled} culled"));
            let mut culls = !app.switches.draws_all;
            ui.checkbox(&mut culls, "Culling");
            app.switches.draws_all = !culls;
            ui.separator();
            ui.label(state(app));
        });
    });
}

fn is_on(app: &AppState, action: Action) -> bool {
    match action {
        Action::LoopShot => app.transport.loops_shot,
        Action::Hover => app.switches.hovers,
        Action::ActualSize => app.switches.actual_size,
        Action::Record => app.take.is_some(),
        _ => false,
    }
}

fn cameras(ui: &mut Ui, app: &mut AppState) {
    let Some(film) = app.film.clone() else { return };
    ui.separator();
    for (_, name) in film
        .graph
        .names
        .all()
        .enumerate()
        .filter(|(entity, _)| film.graph.camera(*entity).is_some())
    {
        if ui
            .selectable_label(
                matches!(&app.looking, Looking::Through(through) if through == name),
                name,
            )
            .clicked()
        {
            app.looking = Looking::Through(name.into());
        }
    }
}

fn see_inside(ui: &mut Ui, AppState { switches, shown, .. }: &mut AppState) {
    for view in DebugView::value_variants() {
        let mut is_on = switches.debug.contains(view);
        if ui.checkbox(&mut is_on, format!("{view:?}")).changed() {
            switches.debug.retain(|other| other != view);
            switches.debug.extend(is_on.then_some(*view));
        }
    }
    ui.separator();
    ui.checkbox(&mut switches.terrain_normals, "Terrain normals");
    ui.checkbox(&mut switches.wheels, "Wheel contacts and axes");
    let mut is_frozen = switches.frozen.is_some();
    if ui.checkbox(&mut is_frozen, "Freeze detail and culling").changed() {
        switches.frozen = shown.as_ref().filter(|_| is_frozen).map(|(painted, _)| painted.camera);
    }
}

pub fn state(app: &AppState) -> String {
    let Some((painted, texture)) = app
        .shown
        .as_ref()
        .filter(|_| app.errors.is_empty() && !app.is_loading())
    else {
        return if app.is_loading() || app.errors.is_empty() {
            "loading"
        } else {
            "error"
        }
        .into();
    };
    let [width, height] = texture.resolution();
    match painted.samples {
        _ if app.transport.is_playing() => {
            let verb = if app.take.is_some() { "recording" } else { "playing" };
            format!("{verb} {width}x{height} at {:.0} fps", app.frames_a_second())
        }
        _ if app.is_waiting() => "drawing".into(),
        [0, _] => "draft".into(),
        [done, all] if done < all => format!("sample {done} of {all}"),
        _ => "final".into(),
    }
}

pub fn help(window: &egui::Context, app: &mut AppState) {
    let panel = egui::Window::new("Controls")
        .collapsible(false)
        .resizable(false)
        .anchor(egui::Align2::CENTER_CENTER, [0.0; 2]);
    panel.open(&mut app.switches.help).show(window, |ui| {
        egui::Grid::new("controls").striped(true).show(ui, |ui| {
            let keys = ACTIONS
                .iter()
                .map(|(menu, label, shortcut, _)| (format!("{menu}: {label}"), window.format_shortcut(shortcut)));
            for (what, how) in GESTURES
                .iter()
                .map(|(what, how)| (what.to_string(), how.to_string()))
                .chain(keys)
            {
                ui.label(what);
                ui.strong(how);
                ui.end_row();
            }
        });
    });
}
