//! The window's layout, with one file a panel.

mod curve_editor;
mod dope_sheet;
pub mod handle_drag;
mod inspector;
mod menus;
mod outliner;
mod time_axis;
mod viewport;
mod widgets;

use std::time::Duration;

use eframe::egui::{self, CentralPanel, Color32, Panel, Ui, ViewportCommand};

use super::app_state::AppState;

const AMBER: Color32 = Color32::from_rgb(255, 180, 60);
const RED: Color32 = Color32::from_rgb(255, 110, 100);

/// How often to repaint while a progress bar may move or a notice may expire.
const STATUS_REPAINT_INTERVAL: Duration = Duration::from_millis(250);
/// A film with a lower frame rate than this is repainted as if it had this one.
const MIN_PLAYBACK_FPS: f64 = 12.0;

pub struct Window {
    app: AppState,
    inspector: inspector::Inspector,
    title: String,
    quit_state: QuitState,
}

/// How far the question about unsaved edits has got.
#[derive(PartialEq)]
enum QuitState {
    Running,
    Confirming,
    Confirmed,
}

impl Window {
    pub fn new(app: AppState, ctx: &egui::Context) -> Self {
        ctx.set_theme(egui::Theme::Dark);
        // The clear colour serves as every panel's background, as a software driver pays for each pixel that is filled.
        ctx.all_styles_mut(|style| style.visuals.panel_fill = Color32::TRANSPARENT);
        Self {
            app,
            inspector: inspector::Inspector::new(),
            title: String::new(),
            quit_state: QuitState::Running,
        }
    }

    fn update_state(&mut self, ctx: &egui::Context, is_dragging: bool) {
        let app = &mut self.app;
        // A whole drag, or a whole take, is undone at once.
        if !is_dragging && app.take.is_none() {
            app.document.end_undo_group();
        }
        app.handle_worker_events(ctx);
        app.send_requests(is_dragging);
        if let Some(film) = app.film.clone() {
            let has_looped = app.transport.tick(&film);
            if has_looped {
                app.end_take();
            }
        }
        if self.quit_state == QuitState::Running {
            app.catch_panic(|app| app.handle_keyboard(ctx));
        }
    }

    fn show_panels(&mut self, ui: &mut Ui) {
        let app = &mut self.app;
        Panel::top("menus").show(ui, |ui| menus::show(ui, app));
        if let Some(film) = app.film.clone() {
            Panel::bottom("dope sheet").show(ui, |ui| {
                dope_sheet::show(ui, app, &film);
                curve_editor::show(ui, app, &film);
            });
            Panel::left("outliner")
                .default_size(160.0)
                .show(ui, |ui| outliner::show(ui, app, &film));
            Panel::right("inspector")
                .default_size(320.0)
                .show(ui, |ui| self.inspector.show(ui, app, &film));
        }
        CentralPanel::no_frame().show(ui, |ui| viewport::show(ui, app));
        menus::show_help(ui.ctx(), app);
    }

    /// Input and worker events cause repaints of their own. This asks for those that only the passing of time calls for.
    fn schedule_repaint(&self, ctx: &egui::Context) {
        let app = &self.app;
        if app.is_waiting() || app.notice.is_some() {
            ctx.request_repaint_after(STATUS_REPAINT_INTERVAL);
        } else if (app.transport.is_playing() || app.take.is_some())
            && let Some(film) = &app.film
        {
            // Twice a frame, so that none is missed.
            let fps = film.rate.per_second().max(MIN_PLAYBACK_FPS) as f32;
            ctx.request_repaint_after_secs(0.5 / fps);
        }
    }

    fn confirm_quit(&mut self, ctx: &egui::Context) {
        let is_closing = ctx.input(|input| input.viewport().close_requested());
        if is_closing && !self.app.document.is_saved() && self.quit_state != QuitState::Confirmed {
            ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            self.quit_state = QuitState::Confirming;
        }
        if self.quit_state != QuitState::Confirming {
            return;
        }
        let modal = egui::Modal::new(egui::Id::unique("quit")).show(ctx, |ui| {
            ui.label("There are unsaved edits.");
            ui.horizontal(|ui| self.show_quit_buttons(ui));
        });
        if self.quit_state == QuitState::Confirmed {
            ctx.send_viewport_cmd(ViewportCommand::Close);
        } else if modal.should_close() {
            self.quit_state = QuitState::Running;
        }
    }

    fn show_quit_buttons(&mut self, ui: &mut Ui) {
        if ui.button("Save and quit").clicked() || ui.input(|input| input.key_pressed(egui::Key::Enter)) {
            let result = self.app.document.save();
            self.quit_state = match result {
                Ok(()) => QuitState::Confirmed,
                Err(_) => QuitState::Running,
            };
            self.app.report(result);
        }
        if ui.button("Quit without saving").clicked() {
            self.quit_state = QuitState::Confirmed;
        }
        if ui.button("Cancel").clicked() {
            self.quit_state = QuitState::Running;
        }
    }

    fn update_title(&mut self, ctx: &egui::Context) {
        let document = &self.app.document;
        let name = document.files.main.file_name().unwrap_or_default().display();
        let unsaved_mark = if document.is_saved() { "" } else { "*" };
        let frame = match &self.app.displayed {
            Some(displayed) => format!("frame {}, ", displayed.image.frame),
            None => String::new(),
        };
        let status = menus::status(&self.app);
        let title = format!("{name}{unsaved_mark}: {frame}{status} - rushes");
        if title != self.title {
            ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for Window {
    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        Color32::from_gray(24).to_normalized_gamma_f32()
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let ctx = ui.ctx().clone();
        let is_dragging = ctx.input(|input| input.pointer.any_down());
        self.update_state(&ctx, is_dragging);
        self.show_panels(ui);
        // Again, so that what the keyboard and the panels have just changed does not wait for another repaint.
        self.app.send_requests(is_dragging);
        self.schedule_repaint(&ctx);
        self.confirm_quit(&ctx);
        self.update_title(&ctx);
    }
}
