//! The film from end to end: the transport buttons, the shots and markers, and a row of keyframes for each curve.

use eframe::egui::{Align2, Button, Color32, Rect, ScrollArea, Sense, Stroke, Ui, pos2, vec2};

use super::{
    AMBER,
    time_axis::{KeyframeHandle, TimeAxis, draw_label},
};
use crate::{
    preview::{
        actions::Action,
        app_state::{AppState, CurveSelection},
        curve::Curve,
    },
    scene::film::{Film, Marker},
};

const ROW_HEIGHT: f32 = 17.0;
/// The curves scroll within this many rows, so that the viewport keeps its size whatever is selected.
const VISIBLE_ROWS: f32 = 4.0;
/// Shots alternate between these.
const SHOT_COLORS: [Color32; 2] = [Color32::from_rgb(44, 72, 104), Color32::from_rgb(58, 92, 128)];

pub fn show(ui: &mut Ui, app: &mut AppState, film: &Film) {
    ui.horizontal(|ui| show_transport(ui, app, film));
    show_scrub_bar(ui, app, film);

    let camera_name = app
        .active_camera(film)
        .map_or("", |camera| film.graph.names.name(camera));
    let table = app.selection.clone().or_else(|| app.document.table_of(camera_name));
    let curves = match table {
        Some(table) => Curve::all_under(&app.document, film, &table),
        None => Vec::new(),
    };
    let height = ROW_HEIGHT * VISIBLE_ROWS;
    ScrollArea::vertical()
        .min_scrolled_height(height)
        .max_height(height)
        .auto_shrink(false)
        .show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for curve in &curves {
                show_curve_row(ui, app, film, curve);
            }
        });
}

fn show_transport(ui: &mut Ui, app: &mut AppState, film: &Film) {
    let frame = app.transport.frame(film);
    let play_label = if app.transport.is_playing() { "Pause" } else { "Play" };
    for (label, action) in [
        ("<", Action::Step(-1)),
        (play_label, Action::TogglePlay),
        (">", Action::Step(1)),
        ("Loop shot", Action::ToggleLoopShot),
    ] {
        let button = Button::new(label)
            .selected(app.is_toggled_on(action))
            .min_size(vec2(44.0, 0.0))
            .sense(Sense::CLICK);
        if ui.add(button).clicked() {
            app.run_action(action, ui.ctx());
        }
    }
    let last_frame = film.frame_count - 1;
    let film_time = film.rate.time_of(frame);
    let scene_time = film.clocks.scene_time(film_time);
    ui.monospace(format!(
        "frame {frame} of {last_frame}   film {film_time:.2} s   scene {scene_time:.2} s"
    ));
}

/// The markers above the shots. A click or a drag on either moves the playhead.
fn show_scrub_bar(ui: &mut Ui, app: &mut AppState, film: &Film) {
    let size = vec2(ui.available_width(), 2.0 * ROW_HEIGHT + 4.0);
    let (row, response) = ui.allocate_exact_size(size, Sense::CLICK | Sense::DRAG);
    let axis = TimeAxis::new(row, film);
    draw_shots(ui, film, &axis, row);
    draw_markers(ui, film, &axis, row);
    let position = row.left_bottom() - vec2(0.0, 4.0);
    draw_label(
        ui,
        row,
        position,
        Align2::LEFT_BOTTOM,
        "shots",
        ui.visuals().text_color(),
    );

    if let Some(pointer) = response.interact_pointer_pos() {
        app.end_take();
        app.transport.seek(film, axis.frame_at(pointer.x));
    }
    axis.draw_playhead(ui, app, row);
}

fn draw_shots(ui: &Ui, film: &Film, axis: &TimeAxis<'_>, row: Rect) {
    for (index, shot) in film.shots.iter().enumerate() {
        let x_range = axis.x_at(shot.start)..=axis.x_at(shot.end);
        let block = Rect::from_x_y_ranges(x_range, row.top() + ROW_HEIGHT..=row.bottom());
        ui.painter().rect_filled(block, 2.0, SHOT_COLORS[index % 2]);
        let position = block.left_center() + vec2(5.0, 0.0);
        draw_label(ui, block, position, Align2::LEFT_CENTER, &shot.name, Color32::WHITE);
    }
}

fn draw_markers(ui: &Ui, film: &Film, axis: &TimeAxis<'_>, row: Rect) {
    let mut markers = Vec::new();
    for Marker { name, scene_time } in &film.markers {
        let x = axis.x_at(film.clocks.film_time(*scene_time));
        if axis.x_range.contains(x) {
            markers.push((x, name));
        }
    }
    // From right to left, so that each name is clipped where the next marker stands.
    markers.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let mut clip = row;
    for (x, name) in markers {
        let y_range = row.top()..=row.top() + ROW_HEIGHT;
        ui.painter().vline(x, y_range, Stroke::new(1.0, AMBER));
        draw_label(ui, clip, pos2(x + 3.0, row.top()), Align2::LEFT_TOP, name, AMBER);
        clip = row.with_max_x(x);
    }
}

/// A click on the row opens its curve in the curve editor, or closes it.
fn show_curve_row(ui: &mut Ui, app: &mut AppState, film: &Film, curve: &Curve) {
    let (row, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::CLICK);
    let axis = TimeAxis::new(row, film);
    let is_selected = app
        .selected_curve
        .as_ref()
        .is_some_and(|selected| selected.path == curve.path);
    if response.clicked() {
        app.selected_curve = if is_selected {
            None
        } else {
            Some(CurveSelection {
                path: curve.path.clone(),
                keyframe: None,
            })
        };
    }

    // The name leaves out the table's kind and name, but always keeps the path's last part.
    let skipped = (curve.path.len() - 1).min(2);
    let name = curve.path[skipped..].join(".");
    let color = if is_selected { AMBER } else { ui.visuals().text_color() };
    let gutter = row.with_max_x(axis.x_range.min - 8.0);
    draw_label(ui, gutter, row.left_center(), Align2::LEFT_CENTER, name, color);

    let y = row.center().y;
    ui.painter()
        .hline(axis.x_range, y, Stroke::new(1.0, Color32::from_gray(60)));
    axis.draw_playhead(ui, app, row);
    for index in 0..curve.keyframes.len() {
        if let Some(x) = axis.keyframe_x(curve, index) {
            let handle = KeyframeHandle {
                curve,
                index,
                centre: pos2(x, y),
                id_salt: "row",
            };
            handle.show(ui, app, &axis);
        }
    }
}
