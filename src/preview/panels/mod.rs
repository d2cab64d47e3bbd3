//! The window's layout: one file a panel.

mod curve_editor;
mod dope_sheet;
mod inspector;
mod menus;
mod outliner;
mod viewport;
mod widgets;

use std::time::Duration;

use eframe::egui::{self, CentralPanel, Color32, Panel, Ui, ViewportCommand};

use super::app_state::AppState;

const AMBER: Color32 = Color32::from_rgb(255, 180, 60);
const RED: Color32 = Color32::from_rgb(255, 110, 100);

pub struct Window {
    app: AppState,
    inspector: inspector::Inspector,
    title: String,
    quitting: Quitting,
}

#[derive(PartialEq)]
enum Quitting {
    No,
    Asking,
    Yes,
}

impl Window {
    pub fn new(app: AppState, window: &egui::Context) -> Self {
        window.set_theme(egui::Theme::Dark);
        // The cleared window is every panel's background, as a software driver pays for each pixel that is filled.
        window.all_styles_mut(|style| style.visuals.panel_fill = Color32::TRANSPARENT);
        Self {
            app,
            inspector: inspector::Inspector::new(),
            title: String::new(),
            quitting: Quitting::No,
        }
    }

    fn ask_before_quitting(&mut self, window: &egui::Context) {
        let is_closing = window.input(|input| input.viewport().close_requested());
        if is_closing && !self.app.script.is_saved() && self.quitting != Quitting::Yes {
            window.send_viewport_cmd(ViewportCommand::CancelClose);
            self.quitting = Quitting::Asking;
        }
        if self.quitting != Quitting::Asking {
            return;
        }
        let modal = egui::Modal::new(egui::Id::unique("quit")).show(window, |ui| {
            ui.label("There are unsaved edits.");
            ui.horizontal(|ui| {
                if ui.button("Save and quit").clicked() || ui.input(|input| input.key_pressed(egui::Key::Enter)) {
                    let outcome = self.app.script.save();
                    self.quitting = if outcome.is_ok() { Quitting::Yes } else { Quitting::No };
                    self.app.report(outcome);
                }
                for (label, answer) in [("Quit without saving", Quitting::Yes), ("Cancel", Quitting::No)] {
                    if ui.button(label).clicked() {
                        self.quitting = answer;
                    }
                }
            });
        });
        if self.quitting == Quitting::Yes {
            window.send_viewport_cmd(ViewportCommand::Close);
        } else if modal.should_close() {
            self.quitting = Quitting::No;
        }
    }

    fn retitle(&mut self, window: &egui::Context) {
        let AppState { script, shown, .. } = &self.app;
        let (name, mark) = (
            script.files.main.file_name().unwrap_or_default().display(),
            if script.is_saved() { "" } else { "*" },
        );
        let frame = shown
            .as_ref()
            .map_or(String::new(), |(painted, _)| format!("frame {}, ", painted.frame));
        let title = format!("{name}{mark}: {frame}{} - rushes", menus::state(&self.app));
        if title != self.title {
            window.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for Window {
    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        Color32::from_gray(24).to_normalized_gamma_f32()
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let (window, app) = (&ui.ctx().clone(), &mut self.app);
        let is_dragging = window.input(|input| input.pointer.any_down());
        if !is_dragging && app.take.is_none() {
            app.script.end_gesture();
        }
        app.hear(window);
        app.dispatch(is_dragging);
        if let Some(film) = app.film.clone()
            && app.transport.tick(&film)
        {
            app.end_take();
        }
        if self.quitting == Quitting::No {
            app.read_keyboard(window);
        }

        Panel::top("menus").show(ui, |ui| menus::show(ui, app));
        if let Some(film) = app.film.clone() {
            Panel::bottom("bar").show(ui, |ui| {
                dope_sheet::show(ui, app, &film);
                curve_editor::show(ui, app, &film);
            });
            Panel::left("tree")
                .default_size(160.0)
                .show(ui, |ui| outliner::show(ui, app, &film));
            Panel::right("inspector")
                .default_size(320.0)
                .show(ui, |ui| self.inspector.show(ui, app, &film));
        }
        CentralPanel::no_frame().show(ui, |ui| viewport::show(ui, app));
        menus::help(window, app);

        app.dispatch(is_dragging);
        if app.is_waiting() || app.notice.is_some() {
            window.request_repaint_after(Duration::from_millis(250));
        } else if let Some(film) = app
            .film
            .as_ref()
            .filter(|_| app.transport.is_playing() || app.take.is_some())
        {
            window.request_repaint_after_secs(0.5 / film.rate.per_second().max(12.0) as f32);
        }
        self.ask_before_quitting(window);
        self.retitle(window);
    }
}
