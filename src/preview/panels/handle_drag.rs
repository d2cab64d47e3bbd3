//! Draws the selected thing's handles, and writes what a drag on one does.

use eframe::egui::{Color32, PointerButton, Pos2, Rect, Response, Shape, Stroke, Ui, vec2};
use glam::{DVec2, DVec3};
use serde_json::json;

use crate::{
    preview::{
        app_state::AppState,
        camera_key::current_value,
        curve::{Curve, set_keyframe},
        document::{EditError, KeyPath, join},
        handles::Handle,
        toml_text::{Change, round_for_display},
    },
    scene::film::Film,
    sim, timeline,
};

const AXIS_COLORS: [Color32; 3] = [
    Color32::from_rgb(255, 80, 80),
    Color32::from_rgb(90, 230, 90),
    Color32::from_rgb(90, 140, 255),
];

pub struct HandleDrag {
    /// As it was when it was grabbed, since the image lags behind the edits.
    handle: Handle,
    path: KeyPath,
    pointer: DVec2,
    value: DVec3,
}

/// Returns whether a handle has the mouse.
pub fn show(ui: &Ui, app: &mut AppState, film: &Film, response: &Response, image: Rect) -> bool {
    let in_heights = |pointer: Pos2| {
        let place = (pointer - image.min) / image.height();
        DVec2::new(place.x.into(), place.y.into())
    };
    let handles = usable_handles(app);
    let nearest_to = |pointer: Option<Pos2>| {
        let in_reach = handles
            .iter()
            .enumerate()
            .filter_map(|(index, handle)| Some((index, handle.distance_to(in_heights(pointer?))?)));
        in_reach.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    };
    let hovered = nearest_to(response.hover_pos()).filter(|_| !response.dragged());
    for (index, handle) in handles.iter().enumerate() {
        let is_held = app
            .handle_drag
            .as_ref()
            .is_some_and(|drag| (drag.handle.key(), drag.handle.axis) == (handle.key(), handle.axis));
        draw(ui, response.rect, handle, image, is_held || hovered == Some(index));
    }

    let pressed_at = ui.input(|input| input.pointer.press_origin());
    if response.drag_started_by(PointerButton::Primary)
        && let Some((index, pressed_at)) = nearest_to(pressed_at).zip(pressed_at)
        && let Some(table) = &app.selection
    {
        let handle = handles[index].clone();
        let path = join(&table[..2], handle.key());
        let value = current_value(&app.document, film, &path, app.evaluator(film).now);
        app.handle_drag = Some(HandleDrag {
            handle,
            path,
            pointer: in_heights(pressed_at),
            value,
        });
    }
    let Some(mut drag) = app.handle_drag.take().filter(|_| response.dragged()) else {
        return false;
    };
    if let Some(pointer) = response
        .interact_pointer_pos()
        .map(in_heights)
        .filter(|&pointer| pointer != drag.pointer)
    {
        drag.value[drag.handle.axis] += drag.handle.change(drag.pointer, pointer);
        drag.pointer = pointer;
        let result = write(app, film, &drag);
        app.report(result);
    }
    app.handle_drag = Some(drag);
    true
}

/// Those whose keys the thing's table takes, and that would displace no other, as `rotation` would a `look_at`.
fn usable_handles(app: &AppState) -> Vec<Handle> {
    let handles = app
        .displayed
        .as_ref()
        .and_then(|displayed| displayed.image.handles.as_ref());
    let Some((handles, table)) = handles.zip(app.selection.as_ref().and_then(|path| path.get(..2))) else {
        return Vec::new();
    };
    let is_usable = |handle: &&Handle| {
        let has = |key: &str| app.document.get(&join(table, key)).is_some();
        let is_sun = table[0] == "light"
            && app
                .document
                .get(&join(table, "kind"))
                .is_some_and(|kind| kind.span.text().to_lowercase().contains("sun"));
        let takes_key = has(handle.key())
            || !is_sun && ["object", "camera", "light", "mirror", "glass"].contains(&table[0].as_str());
        takes_key
            && !timeline::conflicting_keys(table, handle.key(), sim::formats())
                .into_iter()
                .any(has)
    };
    handles.0.iter().filter(is_usable).cloned().collect()
}

fn draw(ui: &Ui, panel: Rect, handle: &Handle, image: Rect, is_lit: bool) {
    let points: Vec<Pos2> = handle
        .outline
        .iter()
        .map(|place| image.min + vec2(place.x as f32, place.y as f32) * image.height())
        .collect();
    let color = if is_lit {
        Color32::WHITE
    } else {
        AXIS_COLORS[handle.axis]
    };
    let painter = ui.painter_at(panel);
    if let [base, tip] = points[..] {
        let along = (tip - base).normalized() * 6.0;
        let head = vec![tip + along, tip - along + along.rot90(), tip - along - along.rot90()];
        painter.add(Shape::convex_polygon(head, color, Stroke::NONE));
    }
    painter.line(points, Stroke::new(2.0, color));
}

/// A value that has keyframes gets one at the playhead.
fn write(app: &mut AppState, film: &Film, drag: &HandleDrag) -> Result<(), EditError> {
    let value = json!(drag.value.to_array().map(round_for_display));
    if Curve::at(&app.document, film, &drag.path).is_none() {
        return app.document.edit(&drag.path, Change::Set(value));
    }
    set_keyframe(
        &mut app.document,
        film,
        app.transport.frame(film),
        &drag.path,
        json!([0, 0, 0]),
        value,
    )
}
