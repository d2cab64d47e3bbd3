//! The rendered image, the guides and messages over it, and the mouse within it.

use std::time::Duration;

use eframe::egui::{
    Align, Color32, Frame, Label, Layout, Painter, PointerButton, ProgressBar, Rect, Response, RichText, ScrollArea,
    Sense, Stroke, Ui, UiBuilder, Vec2, pos2, vec2,
};
use glam::DVec2;

use super::{AMBER, RED, handle_drag};
use crate::{
    base::console,
    preview::app_state::{AppState, CameraMode, DisplayedImage},
    scene::film::Film,
};

const NOTICE_DURATION: Duration = Duration::from_secs(8);
/// Scrolling this many points zooms by a factor of e. Chosen by feel.
const SCROLL_PER_ZOOM: f64 = 300.0;

pub fn show(ui: &mut Ui, app: &mut AppState) {
    let (panel, response) = ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
    if let Some(film) = app.film.clone()
        && let Some(displayed) = &app.displayed
    {
        let image_rect = place_image(panel, &film, app.view_options.actual_size, ui.pixels_per_point());
        draw_image(&ui.painter_at(panel), displayed, image_rect);
        app.catch_panic(|app| {
            if !handle_drag::show(ui, app, &film, &response, image_rect) {
                handle_mouse(ui, app, &film, &response, image_rect);
            }
        });
    }
    let message_area = UiBuilder::new()
        .max_rect(panel.shrink(8.0))
        .layout(Layout::top_down(Align::Min));
    show_messages(&mut ui.new_child(message_area), app);
}

/// Centred in the panel, with its corner on a whole pixel so that at actual size no filtering changes it.
fn place_image(panel: Rect, film: &Film, actual_size: bool, pixels_per_point: f32) -> Rect {
    let film_size = Vec2::from(film.settings.size.as_vec2().to_array());
    let size = if actual_size {
        film_size / pixels_per_point
    } else {
        film_size * (panel.size() / film_size).min_elem()
    };
    let corner = panel.center() - size / 2.0;
    let snapped_corner = (corner * pixels_per_point).round() / pixels_per_point;
    Rect::from_min_size(snapped_corner, size)
}

fn draw_image(painter: &Painter, displayed: &DisplayedImage, rect: Rect) {
    let full_uv = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
    painter.image(displayed.texture.id(), rect, full_uv, Color32::WHITE);
    for guide in &displayed.image.guides {
        let [red, green, blue] = (guide.color * 255.0).to_array().map(|channel| channel as u8);
        let ends = guide.ends.map(|end| rect.lerp_inside(vec2(end.x as f32, end.y as f32)));
        painter.line_segment(ends, Stroke::new(1.5, Color32::from_rgb(red, green, blue)));
    }
}

fn handle_mouse(ui: &Ui, app: &mut AppState, film: &Film, response: &Response, image_rect: Rect) {
    let drag = to_dvec2(response.drag_delta() / image_rect.height());
    if drag != DVec2::ZERO {
        let is_shift_held = ui.input(|input| input.modifiers.shift);
        if response.dragged_by(PointerButton::Primary) && !is_shift_held {
            app.free_camera(film).orbit(drag);
        } else {
            app.free_camera(film).pan(drag);
        }
    }

    let scroll = ui.input(|input| input.smooth_scroll_delta().y);
    if scroll != 0.0 && response.hovered() {
        let factor = (f64::from(scroll) / -SCROLL_PER_ZOOM).exp();
        app.free_camera(film).zoom(factor);
    }

    if response.clicked()
        && let Some(pointer) = response.interact_pointer_pos()
    {
        if image_rect.contains(pointer) {
            app.pending_pick = Some(to_dvec2((pointer - image_rect.min) / image_rect.size()));
        } else {
            app.select(None);
        }
    }
}

fn to_dvec2(vector: Vec2) -> DVec2 {
    DVec2::new(vector.x.into(), vector.y.into())
}

fn show_messages(ui: &mut Ui, app: &mut AppState) {
    if let Some(hint) = mode_hint(app) {
        card().show(ui, |ui| ui.label(hint));
    }

    app.notice.take_if(|notice| notice.since.elapsed() > NOTICE_DURATION);
    if let Some(notice) = &app.notice {
        card().show(ui, |ui| ui.label(RichText::new(&notice.text).color(AMBER)));
    }

    if app.is_waiting()
        && !app.transport.is_playing()
        && let Some((task, fraction_done)) = console::activity()
    {
        let progress = ProgressBar::new(fraction_done).desired_width(260.0).text(task);
        card().show(ui, |ui| ui.add(progress));
    } else if app.displayed.is_none() && app.errors.is_empty() {
        card().show(ui, |ui| ui.label("Loading"));
    }

    if !app.errors.is_empty() {
        card().show(ui, |ui| show_diagnostics(ui, &app.errors, RED));
    } else if !app.warnings.is_empty() {
        card().show(ui, |ui| {
            ui.collapsing("Warnings", |ui| show_diagnostics(ui, &app.warnings, AMBER))
        });
    }
}

/// Says which mode the window is in, and how to leave it.
fn mode_hint(app: &AppState) -> Option<String> {
    if let Some(take) = &app.take {
        return Some(format!(
            "Recording {}. T ends the take, and R starts it again.",
            take.name
        ));
    }
    match &app.camera_mode {
        CameraMode::Free(_) => Some("Free camera. K sets a key, and Esc goes back to the shot.".into()),
        CameraMode::Named(name) => Some(format!("Through {name}. Esc goes back to the shot.")),
        CameraMode::Shot => None,
    }
}

/// A dark backing that keeps text readable over any image.
fn card() -> Frame {
    Frame::new()
        .fill(Color32::from_black_alpha(215))
        .inner_margin(6)
        .corner_radius(4)
}

/// Monospaced and unwrapped, so that underlines stay beneath the source that they point at.
fn show_diagnostics(ui: &mut Ui, text: &str, color: Color32) {
    let label = Label::new(RichText::new(text).monospace().color(color)).extend();
    ScrollArea::both().id_salt(color).show(ui, |ui| ui.add(label));
}
