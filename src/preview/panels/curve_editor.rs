//! The chosen curve, with a line for each of its components.

use eframe::egui::{Align2, Color32, Rect, Sense, Shape, Stroke, Ui, pos2, vec2};
use serde_json::json;

use super::dope_sheet::{Ruler, handle, write};
use crate::{
    preview::{
        app_state::AppState,
        curve::{Curve, numbers},
        document::join,
        toml_text::{Change, tidy},
    },
    scene::film::Film,
};

const HEIGHT: f32 = 120.0;
const COLORS: [Color32; 3] = [
    Color32::from_rgb(240, 100, 90),
    Color32::from_rgb(110, 210, 110),
    Color32::from_rgb(100, 160, 255),
];

pub fn show(ui: &mut Ui, app: &mut AppState, film: &Film) {
    let Some(curve) = app
        .curve
        .as_ref()
        .and_then(|(path, _)| Curve::of(&app.script, film, path))
    else {
        return;
    };
    let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::hover());
    let ruler = Ruler::new(row, film);
    let area = Rect::from_x_y_ranges(ruler.across, row.y_range().shrink(10.0));
    ui.painter()
        .rect_filled(area.expand2(vec2(0.0, 8.0)), 2.0, Color32::from_gray(16));

    let values = || curve.written.iter().flat_map(|key| numbers(&key.value));
    let (least, most) = (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
    let fitted = if least < most {
        (least, most)
    } else {
        (least - 1.0, least + 1.0)
    };
    // The scale holds still under a drag.
    let is_dragging = ui.input(|input| input.pointer.any_down());
    let (least, most) = ui.data_mut(|data| {
        let held = data.get_temp_mut_or(ui.scope_id().with(&curve.path), fitted);
        *held = if is_dragging { *held } else { fitted };
        *held
    });
    let y_of = |value: f64| area.bottom() - area.height() * ((value - least) / (most - least)) as f32;
    let components = curve.components();
    for value in [least, most].into_iter().filter(|_| !components.is_empty()) {
        write(
            ui,
            row,
            pos2(area.left() - 10.0, y_of(value)),
            Align2::RIGHT_CENTER,
            tidy(value),
            ui.visuals().text_color(),
        );
    }
    ruler.playhead(ui, app, row);
    for (component, (keys, color)) in components.iter().zip(COLORS).enumerate() {
        let point = |x: f32| pos2(x, y_of(keys.at(film.clocks.at(ruler.time(x)))));
        let line = (area.left() as i32..=area.right() as i32)
            .step_by(2)
            .map(|x| point(x as f32))
            .collect();
        ui.painter_at(row).add(Shape::line(line, Stroke::new(1.5, color)));
        for (index, key) in curve.written.iter().enumerate() {
            let (x, mut values) = (ruler.x(curve.film_time(film, index)), numbers(&key.value));
            let Some(value) = values
                .get_mut(component)
                .filter(|_| ruler.across.expand(1.0).contains(x))
            else {
                continue;
            };
            let response = handle(
                ui,
                app,
                &ruler,
                (&curve, index),
                pos2(x, y_of(*value)),
                &component.to_string(),
            );
            let is_raised = response.drag_delta().y != 0.0 && (key.value.is_number() || key.value.is_array());
            if let Some(place) = response.interact_pointer_pos().filter(|_| is_raised) {
                *value = tidy(least + (most - least) * f64::from((area.bottom() - place.y) / area.height()));
                let value = if key.value.is_number() {
                    json!(values[0])
                } else {
                    json!(values)
                };
                let outcome = app.script.edit(&join(&curve.key_path(index), "v"), Change::Set(value));
                app.report(outcome);
            }
        }
    }
}
