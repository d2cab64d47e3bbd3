//! The picture, what is drawn over it, and the mouse within it.

use std::time::Duration;

use eframe::egui::{
    Align, Color32, Frame, Layout, PointerButton, Rect, Response, RichText, ScrollArea, Sense, Stroke, Ui, UiBuilder,
    Vec2, pos2, vec2,
};
use glam::DVec2;

use super::{AMBER, RED};
use crate::{
    base::console,
    preview::app_state::{AppState, Looking},
    scene::film::Film,
};

const NOTICE_TIME: Duration = Duration::from_secs(8);

pub fn show(ui: &mut Ui, app: &mut AppState) {
    let (room, response) = ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
    let painter = ui.painter_at(room);
    if let (Some(film), Some((painted, texture))) = (app.film.clone(), &app.shown) {
        let (size, pixels) = (
            Vec2::from(film.settings.size.as_vec2().to_array()),
            ui.pixels_per_point(),
        );
        let size = if app.switches.actual_size {
            size / pixels
        } else {
            size * (room.size() / size).min_elem()
        };
        let frame = Rect::from_min_size(((room.center() - size / 2.0) * pixels).round() / pixels, size);
        painter.image(
            texture.id(),
            frame,
            Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
            Color32::WHITE,
        );
        for guide in &painted.guides {
            let [red, green, blue] = (guide.color * 255.0).to_array().map(|channel| channel as u8);
            let ends = guide
                .ends
                .map(|end| frame.lerp_inside(vec2(end.x as f32, end.y as f32)));
            painter.line_segment(ends, Stroke::new(1.5, Color32::from_rgb(red, green, blue)));
        }
        follow_mouse(ui, app, &film, &response, frame);
    }
    let mut over = ui.new_child(
        UiBuilder::new()
            .max_rect(room.shrink(8.0))
            .layout(Layout::top_down(Align::Min)),
    );
    messages(&mut over, app);
}

fn follow_mouse(ui: &Ui, app: &mut AppState, film: &Film, response: &Response, frame: Rect) {
    let plain = |vector: Vec2| DVec2::new(vector.x.into(), vector.y.into());
    let (drag, wheel) = (
        plain(response.drag_delta() / frame.height()),
        ui.input(|input| input.smooth_scroll_delta().y),
    );
    if drag != DVec2::ZERO {
        let orbits = response.dragged_by(PointerButton::Primary) && !ui.input(|input| input.modifiers.shift);
        if orbits {
            app.free_camera(film).orbit(drag)
        } else {
            app.free_camera(film).pan(drag)
        }
    }
    if wheel != 0.0 && response.hovered() {
        app.free_camera(film).zoom((f64::from(wheel) / -300.0).exp());
    }
    match response.interact_pointer_pos().filter(|_| response.clicked()) {
        Some(place) if frame.contains(place) => app.pick = Some(plain((place - frame.min) / frame.size())),
        Some(_) => app.select(None),
        None => {}
    }
}

fn messages(ui: &mut Ui, app: &mut AppState) {
    let card = || {
        Frame::new()
            .fill(Color32::from_black_alpha(215))
            .inner_margin(6)
            .corner_radius(4)
    };
    let label = match (&app.take, &app.looking) {
        (Some(take), _) => Some(format!(
            "Recording {}. T ends the take, and R starts it again.",
            take.name
        )),
        (None, Looking::Freely(_)) => Some("Free camera. K sets a key, and Esc goes back to the shot.".into()),
        (None, Looking::Through(name)) => Some(format!("Through {name}. Esc goes back to the shot.")),
        (None, Looking::AtShot) => None,
    };
    app.notice.take_if(|(_, since)| since.elapsed() > NOTICE_TIME);
    let notice = app
        .notice
        .as_ref()
        .map(|(notice, _)| RichText::new(notice).color(AMBER));
    for text in label.map(RichText::new).into_iter().chain(notice) {
        card().show(ui, |ui| ui.label(text));
    }
    if let Some((work, share)) = console::activity().filter(|_| app.is_waiting() && !app.transport.is_playing()) {
        card().show(ui, |ui| {
            ui.add(eframe::egui::ProgressBar::new(share).desired_width(260.0).text(work))
        });
    } else if app.shown.is_none() && app.errors.is_empty() {
        card().show(ui, |ui| ui.label("Loading"));
    }
    let report = |ui: &mut Ui, text: &str, color: Color32| {
        let label = eframe::egui::Label::new(RichText::new(text).monospace().color(color)).extend();
        ScrollArea::both().id_salt(color).show(ui, |ui| ui.add(label));
    };
    if !app.errors.is_empty() {
        card().show(ui, |ui| report(ui, &app.errors, RED));
    } else if !app.warnings.is_empty() {
        card().show(ui, |ui| {
            ui.collapsing("Warnings", |ui| report(ui, &app.warnings, AMBER))
        });
    }
}
