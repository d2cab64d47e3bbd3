//! A graph of the selected curve, with a line for each component and keyframes that can be dragged.

use eframe::egui::{Align2, Color32, Rect, Sense, Shape, Stroke, Ui, pos2, vec2};
use serde_json::json;

use super::time_axis::{KeyframeHandle, TimeAxis, draw_label};
use crate::{
    preview::{
        app_state::AppState,
        curve::{Curve, components_of},
        document::join,
        toml_text::{Change, round_for_display},
    },
    scene::film::Film,
};

const HEIGHT: f32 = 120.0;
const COMPONENT_COLORS: [Color32; 3] = [
    Color32::from_rgb(240, 100, 90),
    Color32::from_rgb(110, 210, 110),
    Color32::from_rgb(100, 160, 255),
];

/// The values at the bottom and the top of the graph.
#[derive(Clone, Copy)]
struct ValueRange {
    min: f64,
    max: f64,
}

impl ValueRange {
    fn fitted_to(curve: &Curve) -> Self {
        let values = || curve.keyframes.iter().flat_map(|key| components_of(&key.value));
        let min = values().fold(f64::MAX, f64::min);
        let max = values().fold(f64::MIN, f64::max);
        if min < max {
            Self { min, max }
        } else {
            Self {
                min: min - 1.0,
                max: min + 1.0,
            }
        }
    }

    /// Fitted to the curve, except during a drag, when refitting would move the graph under the pointer.
    fn current(ui: &Ui, curve: &Curve) -> Self {
        let fitted = Self::fitted_to(curve);
        let is_dragging = ui.input(|input| input.pointer.any_down());
        let id = ui.scope_id().with(&curve.path);
        ui.data_mut(|data| {
            let stored = data.get_temp_mut_or(id, fitted);
            if !is_dragging {
                *stored = fitted;
            }
            *stored
        })
    }
}

struct Graph<'a> {
    area: Rect,
    time_axis: TimeAxis<'a>,
    range: ValueRange,
}

impl Graph<'_> {
    fn y_at(&self, value: f64) -> f32 {
        let ValueRange { min, max } = self.range;
        self.area.bottom() - self.area.height() * ((value - min) / (max - min)) as f32
    }

    fn value_at(&self, y: f32) -> f64 {
        let ValueRange { min, max } = self.range;
        min + (max - min) * f64::from((self.area.bottom() - y) / self.area.height())
    }

    /// The handle of one component of one keyframe. Dragging it up or down changes that component.
    fn show_handle(&self, ui: &Ui, app: &mut AppState, curve: &Curve, index: usize, component: usize) {
        let value = &curve.keyframes[index].value;
        let mut components = components_of(value);
        let Some(&number) = components.get(component) else {
            return;
        };
        let Some(x) = self.time_axis.keyframe_x(curve, index) else {
            return;
        };
        let handle = KeyframeHandle {
            curve,
            index,
            centre: pos2(x, self.y_at(number)),
            id_salt: &component.to_string(),
        };
        let response = handle.show(ui, app, &self.time_axis);

        // Booleans and hex colours are plotted, but move only in time.
        let is_numeric = value.is_number() || value.is_array();
        if is_numeric
            && response.drag_delta().y != 0.0
            && let Some(pointer) = response.interact_pointer_pos()
        {
            components[component] = round_for_display(self.value_at(pointer.y));
            let new_value = if value.is_number() {
                json!(components[0])
            } else {
                json!(components)
            };
            let path = join(&curve.keyframe_path(index), "v");
            let result = app.document.edit(&path, Change::Set(new_value));
            app.report(result);
        }
    }
}

pub fn show(ui: &mut Ui, app: &mut AppState, film: &Film) {
    let Some(selected) = &app.selected_curve else { return };
    let Some(curve) = Curve::at(&app.document, film, &selected.path) else {
        return;
    };
    let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::hover());
    let time_axis = TimeAxis::new(row, film);
    let area = Rect::from_x_y_ranges(time_axis.x_range, row.y_range().shrink(10.0));
    let range = ValueRange::current(ui, &curve);
    let graph = Graph { area, time_axis, range };

    let background = area.expand2(vec2(0.0, 8.0));
    ui.painter().rect_filled(background, 2.0, Color32::from_gray(16));
    let component_curves = curve.component_curves();
    if !component_curves.is_empty() {
        for value in [range.min, range.max] {
            let position = pos2(area.left() - 10.0, graph.y_at(value));
            let color = ui.visuals().text_color();
            draw_label(ui, row, position, Align2::RIGHT_CENTER, round_for_display(value), color);
        }
    }
    graph.time_axis.draw_playhead(ui, app, row);

    for (component, (keys, color)) in component_curves.iter().zip(COMPONENT_COLORS).enumerate() {
        let point_at = |x: f32| {
            let now = film.clocks.at(graph.time_axis.time_at(x));
            pos2(x, graph.y_at(keys.at(now)))
        };
        let columns = (area.left() as i32..=area.right() as i32).step_by(2);
        let points = columns.map(|x| point_at(x as f32)).collect();
        ui.painter_at(row).add(Shape::line(points, Stroke::new(1.5, color)));
        for index in 0..curve.keyframes.len() {
            graph.show_handle(ui, app, &curve, index, component);
        }
    }
}
