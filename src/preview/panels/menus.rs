//! The menu bar with the render's status, and the help window.

use clap::ValueEnum;
use eframe::egui::{self, Align, Align2, Button, Layout, Ui};

use crate::{
    preview::{
        app_state::{AppState, CameraMode},
        keymap::{GESTURES, MENUS, Menu},
        render_job::Quality,
    },
    render::DrawCounts,
    snapshot::DebugView,
};

pub fn show(ui: &mut Ui, app: &mut AppState) {
    egui::MenuBar::new().ui(ui, |ui| {
        for menu in MENUS {
            // The debug menu has no shortcuts, so it is not in `MENUS`. It goes before Help.
            if menu.title == "Help" {
                ui.menu_button("See inside", |ui| show_debug_menu(ui, app));
            }
            ui.menu_button(menu.title, |ui| show_menu(ui, app, menu));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| show_status(ui, app));
    });
}

fn show_menu(ui: &mut Ui, app: &mut AppState, menu: &Menu) {
    for item in menu.items {
        let button = Button::new(item.label)
            .shortcut_text(ui.ctx().format_shortcut(&item.shortcut))
            .selected(app.is_toggled_on(item.action));
        if ui.add(button).clicked() {
            app.run_action(item.action, ui.ctx());
        }
    }
    if menu.title == "Camera" {
        show_camera_list(ui, app);
    }
}

fn show_camera_list(ui: &mut Ui, app: &mut AppState) {
    let Some(film) = app.film.clone() else { return };
    ui.separator();
    for (entity, name) in film.graph.names.all().enumerate() {
        if film.graph.camera(entity).is_none() {
            continue;
        }
        let is_current = matches!(&app.camera_mode, CameraMode::Named(current) if current == name);
        if ui.selectable_label(is_current, name).clicked() {
            app.camera_mode = CameraMode::Named(name.into());
        }
    }
}

fn show_debug_menu(ui: &mut Ui, app: &mut AppState) {
    let options = &mut app.view_options;
    for view in DebugView::value_variants() {
        let mut is_on = options.debug_views.contains(view);
        if ui.checkbox(&mut is_on, format!("{view:?}")).changed() {
            options.debug_views.retain(|other| other != view);
            if is_on {
                options.debug_views.push(*view);
            }
        }
    }
    ui.separator();
    ui.checkbox(&mut options.terrain_normals, "Terrain normals");
    ui.checkbox(&mut options.simulation_guides, "Wheel contacts and axes");
    let mut is_frozen = options.frozen_view.is_some();
    if ui.checkbox(&mut is_frozen, "Freeze detail and culling").changed() {
        options.frozen_view = match &app.displayed {
            Some(displayed) if is_frozen => Some(displayed.image.camera),
            _ => None,
        };
    }
}

fn show_status(ui: &mut Ui, app: &mut AppState) {
    let DrawCounts { drawn, culled, .. } = app.draw_counts;
    ui.label(format!("{drawn} drawn, {culled} culled"));
    let mut culling = !app.view_options.disable_culling;
    ui.checkbox(&mut culling, "Culling");
    app.view_options.disable_culling = !culling;
    ui.separator();
    ui.label(status(app));
}

/// What the viewport is showing, for the menu bar and the window's title.
pub fn status(app: &AppState) -> String {
    if app.is_loading() {
        return "loading".into();
    }
    if !app.errors.is_empty() {
        return "error".into();
    }
    let Some(displayed) = &app.displayed else {
        return "loading".into();
    };
    if app.transport.is_playing() {
        let verb = if app.take.is_some() { "recording" } else { "playing" };
        let [width, height] = displayed.texture.resolution();
        return format!("{verb} {width}x{height} at {:.0} fps", app.draft_fps());
    }
    if app.is_waiting() {
        return "drawing".into();
    }
    match displayed.image.quality {
        Quality::Draft(_) => "draft".into(),
        Quality::Refined { samples, total } if samples < total => format!("sample {samples} of {total}"),
        Quality::Refined { .. } => "final".into(),
    }
}

pub fn show_help(ctx: &egui::Context, app: &mut AppState) {
    egui::Window::new("Controls")
        .collapsible(false)
        .resizable(false)
        .anchor(Align2::CENTER_CENTER, [0.0; 2])
        .open(&mut app.view_options.show_help)
        .show(ctx, |ui| {
            egui::Grid::new("controls").striped(true).show(ui, show_help_rows);
        });
}

fn show_help_rows(ui: &mut Ui) {
    for gesture in GESTURES {
        ui.label(gesture.label);
        ui.strong(gesture.input);
        ui.end_row();
    }
    for menu in MENUS {
        for item in menu.items {
            ui.label(format!("{}: {}", menu.title, item.label));
            ui.strong(ui.ctx().format_shortcut(&item.shortcut));
            ui.end_row();
        }
    }
}
