//! What the dope sheet and the curve editor share: the time axis, the playhead, keyframe handles and labels.

use eframe::egui::{Align2, Color32, FontId, Pos2, Rangef, Rect, Response, Sense, Shape, Stroke, Ui, Vec2};

use super::AMBER;
use crate::{
    preview::{
        app_state::{AppState, CurveSelection},
        curve::Curve,
    },
    scene::film::Film,
};

/// The room to the left of the axis, for a row's name.
const GUTTER_WIDTH: f32 = 130.0;
const RIGHT_MARGIN: f32 = 14.0;
/// The side of the square in which a keyframe can be grabbed.
const HANDLE_HIT_SIZE: f32 = 12.0;
const HANDLE_RADIUS: f32 = 5.0;

/// Maps film time to the screen's x, and back.
pub struct TimeAxis<'a> {
    pub x_range: Rangef,
    film: &'a Film,
}

impl<'a> TimeAxis<'a> {
    pub fn new(row: Rect, film: &'a Film) -> Self {
        Self {
            x_range: Rangef::new(row.left() + GUTTER_WIDTH, row.right() - RIGHT_MARGIN),
            film,
        }
    }

    pub fn x_at(&self, time: f64) -> f32 {
        self.x_range.min + self.x_range.span() * (time / self.film.duration) as f32
    }

    /// Clamped to the film.
    pub fn time_at(&self, x: f32) -> f64 {
        let fraction = f64::from((x - self.x_range.min) / self.x_range.span());
        fraction.clamp(0.0, 1.0) * self.film.duration
    }

    pub fn frame_at(&self, x: f32) -> u32 {
        (self.time_at(x) * self.film.rate.per_second()).round() as u32
    }

    /// `None` for a keyframe outside the film.
    pub fn keyframe_x(&self, curve: &Curve, index: usize) -> Option<f32> {
        let x = self.x_at(curve.film_time(self.film, index));
        // The slack keeps a keyframe at the very end from being lost to rounding.
        self.x_range.expand(1.0).contains(x).then_some(x)
    }

    pub fn draw_playhead(&self, ui: &Ui, app: &AppState, row: Rect) {
        let time = self.film.rate.time_of(app.transport.frame(self.film));
        let stroke = Stroke::new(1.5, Color32::WHITE);
        ui.painter().vline(self.x_at(time), row.y_range(), stroke);
    }
}

/// A diamond that selects its keyframe when clicked, and moves it in time when dragged.
pub struct KeyframeHandle<'a> {
    pub curve: &'a Curve,
    pub index: usize,
    pub centre: Pos2,
    /// Tells apart the several handles of one keyframe.
    pub id_salt: &'a str,
}

impl KeyframeHandle<'_> {
    pub fn show(&self, ui: &Ui, app: &mut AppState, axis: &TimeAxis<'_>) -> Response {
        let id = ui.scope_id().with((&self.curve.path, self.index, self.id_salt));
        let hit_area = Rect::from_center_size(self.centre, Vec2::splat(HANDLE_HIT_SIZE));
        let response = ui.interact(hit_area, id, Sense::CLICK | Sense::DRAG);
        let selection = CurveSelection {
            path: self.curve.path.clone(),
            keyframe: Some(self.index),
        };
        if response.clicked() || response.drag_started() {
            app.end_take();
            app.selected_curve = Some(selection.clone());
        }
        if response.dragged()
            && response.drag_delta().x != 0.0
            && let Some(pointer) = response.interact_pointer_pos()
        {
            let frame = axis.frame_at(pointer.x);
            let result = self
                .curve
                .move_keyframe(&mut app.document, axis.film, self.index, frame);
            app.report(result);
        }

        let color = if app.selected_curve == Some(selection) {
            AMBER
        } else if response.hovered() {
            Color32::WHITE
        } else {
            Color32::from_gray(190)
        };
        let corners = [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y].map(|direction| self.centre + direction * HANDLE_RADIUS);
        ui.painter()
            .add(Shape::convex_polygon(corners.to_vec(), color, Stroke::NONE));
        response
    }
}

pub fn draw_label(ui: &Ui, clip: Rect, position: Pos2, align: Align2, text: impl ToString, color: Color32) {
    let font = FontId::proportional(11.5);
    ui.painter_at(clip).text(position, align, text, font, color);
}
