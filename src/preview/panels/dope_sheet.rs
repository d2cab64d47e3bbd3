//! The film from end to end: its shots, its markers, and the selection's keys.

use eframe::egui::{
    Align2, Button, Color32, FontId, Pos2, Rangef, Rect, Response, ScrollArea, Sense, Shape, Stroke, Ui, Vec2, pos2,
    vec2,
};

use super::AMBER;
use crate::{
    preview::{actions::Action, app_state::AppState, curve::Curve},
    scene::film::Film,
};

/// To the left of every row, for its name.
const GUTTER: f32 = 130.0;
const ROW: f32 = 17.0;
/// The rows of keys scroll within this height, so that the picture keeps its size.
const ROWS_SHOWN: f32 = 4.0;

/// From film time to the screen's x, and back.
pub struct Ruler<'a> {
    pub across: Rangef,
    film: &'a Film,
}

impl<'a> Ruler<'a> {
    pub fn new(row: Rect, film: &'a Film) -> Self {
        Self {
            across: Rangef::new(row.left() + GUTTER, row.right() - 14.0),
            film,
        }
    }

    pub fn x(&self, time: f64) -> f32 {
        self.across.min + self.across.span() * (time / self.film.duration) as f32
    }

    pub fn time(&self, x: f32) -> f64 {
        f64::from((x - self.across.min) / self.across.span()).clamp(0.0, 1.0) * self.film.duration
    }

    pub fn frame(&self, x: f32) -> u32 {
        (self.time(x) * self.film.rate.per_second()).round() as u32
    }

    pub fn playhead(&self, ui: &Ui, app: &AppState, row: Rect) {
        let x = self.x(self.film.rate.time_of(app.transport.frame(self.film)));
        ui.painter().vline(x, row.y_range(), Stroke::new(1.5, Color32::WHITE));
    }
}

pub fn write(ui: &Ui, clip: Rect, at: Pos2, align: Align2, text: impl ToString, color: Color32) {
    ui.painter_at(clip)
        .text(at, align, text, FontId::proportional(11.5), color);
}

pub fn show(ui: &mut Ui, app: &mut AppState, film: &Film) {
    let frame = app.transport.frame(film);
    ui.horizontal(|ui| {
        let play = if app.transport.is_playing() { "Pause" } else { "Play" };
        for (label, action, is_on) in [
            ("<", Action::Step(-1), false),
            (play, Action::Play, false),
            (">", Action::Step(1), false),
            ("Loop shot", Action::LoopShot, app.transport.loops_shot),
        ] {
            if ui
                .add(
                    Button::new(label)
                        .selected(is_on)
                        .min_size(vec2(44.0, 0.0))
                        .sense(Sense::CLICK),
                )
                .clicked()
            {
                app.act(action, ui.ctx());
            }
        }
        let time = film.rate.time_of(frame);
        let (last, scene_time) = (film.frame_count - 1, film.clocks.scene_time(time));
        ui.monospace(format!(
            "frame {frame} of {last}   film {time:.2} s   scene {scene_time:.2} s"
        ));
    });
    shots(ui, app, film);
    let camera = app.script.table_of(film.graph.names.name(app.camera(film)));
    let curves = app
        .selection
        .clone()
        .or(camera)
        .map_or(Vec::new(), |table| Curve::within(&app.script, film, &table));
    let height = ROW * ROWS_SHOWN;
    ScrollArea::vertical()
        .min_scrolled_height(height)
        .max_height(height)
        .auto_shrink(false)
        .show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            curves.iter().for_each(|curve| keys(ui, app, film, curve));
        });
}

fn shots(ui: &mut Ui, app: &mut AppState, film: &Film) {
    let (row, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), 2.0 * ROW + 4.0), Sense::CLICK | Sense::DRAG);
    let (ruler, text) = (Ruler::new(row, film), ui.visuals().text_color());
    for (index, shot) in film.shots.0.iter().enumerate() {
        let block = Rect::from_x_y_ranges(ruler.x(shot.start)..=ruler.x(shot.end), row.top() + ROW..=row.bottom());
        ui.painter().rect_filled(
            block,
            2.0,
            [Color32::from_rgb(44, 72, 104), Color32::from_rgb(58, 92, 128)][index % 2],
        );
        write(
            ui,
            block,
            block.left_center() + vec2(5.0, 0.0),
            Align2::LEFT_CENTER,
            &shot.name,
            Color32::WHITE,
        );
    }
    let mut markers: Vec<(f32, &String)> = film
        .markers
        .iter()
        .map(|(name, time)| (ruler.x(film.clocks.film_time(*time)), name))
        .collect();
    markers.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut next = row.right();
    for (x, name) in markers.into_iter().filter(|(x, _)| ruler.across.contains(*x)) {
        ui.painter()
            .vline(x, row.top()..=row.top() + ROW, Stroke::new(1.0, AMBER));
        write(
            ui,
            row.with_max_x(std::mem::replace(&mut next, x)),
            pos2(x + 3.0, row.top()),
            Align2::LEFT_TOP,
            name,
            AMBER,
        );
    }
    write(
        ui,
        row,
        row.left_bottom() - vec2(0.0, 4.0),
        Align2::LEFT_BOTTOM,
        "shots",
        text,
    );
    if let Some(place) = response.interact_pointer_pos() {
        app.end_take();
        app.transport.seek(film, ruler.frame(place.x));
    }
    ruler.playhead(ui, app, row);
}

fn keys(ui: &mut Ui, app: &mut AppState, film: &Film, curve: &Curve) {
    let (row, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::CLICK);
    let (ruler, is_chosen) = (
        Ruler::new(row, film),
        app.curve.as_ref().is_some_and(|(path, _)| *path == curve.path),
    );
    if response.clicked() {
        app.curve = (!is_chosen).then(|| (curve.path.clone(), None));
    }
    let name = curve.path[curve.path.len().min(3) - 1..].join(".");
    let color = if is_chosen { AMBER } else { ui.visuals().text_color() };
    write(
        ui,
        row.with_max_x(ruler.across.min - 8.0),
        row.left_center(),
        Align2::LEFT_CENTER,
        name,
        color,
    );
    ui.painter()
        .hline(ruler.across, row.center().y, Stroke::new(1.0, Color32::from_gray(60)));
    ruler.playhead(ui, app, row);
    for index in 0..curve.written.len() {
        let x = ruler.x(curve.film_time(film, index));
        if ruler.across.expand(1.0).contains(x) {
            handle(ui, app, &ruler, (curve, index), pos2(x, row.center().y), "row");
        }
    }
}

/// A key that a click selects and a drag moves in time.
pub fn handle(
    ui: &Ui,
    app: &mut AppState,
    ruler: &Ruler<'_>,
    (curve, index): (&Curve, usize),
    at: Pos2,
    salt: &str,
) -> Response {
    let id = ui.scope_id().with((&curve.path, index, salt));
    let response = ui.interact(
        Rect::from_center_size(at, Vec2::splat(12.0)),
        id,
        Sense::CLICK | Sense::DRAG,
    );
    let this = Some((curve.path.clone(), Some(index)));
    if response.clicked() || response.drag_started() {
        app.end_take();
        app.curve = this.clone();
    }
    if let Some(place) = response
        .interact_pointer_pos()
        .filter(|_| response.dragged() && response.drag_delta().x != 0.0)
    {
        let outcome = curve.move_key(&mut app.script, ruler.film, index, ruler.frame(place.x));
        app.report(outcome);
    }
    let corners = [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y]
        .map(|way| at + way * 5.0)
        .to_vec();
    let color = if app.curve == this {
        AMBER
    } else {
        Color32::from_gray(if response.hovered() { 255 } else { 190 })
    };
    ui.painter().add(Shape::convex_polygon(corners, color, Stroke::NONE));
    response
}
