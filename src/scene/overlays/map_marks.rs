//! A scale bar and a north arrow. Their proportions are chosen by eye, as shares of their heights.

use glam::{DVec3, Vec2};

use super::{
    canvas::{Style, disc, round_number, stroke},
    occlusion::height_above,
    overlay::Slot,
    projector::Projector,
    values::format_number,
};
use crate::{load::names::Anchor, scene::viewing::FilmView, snapshot::overlay::Element, text::Align};

const MAX_BAR_LENGTH: f32 = 6.0;
const MAX_GROUND_STEPS: u32 = 2000;

/// Each with its metres.
const UNITS: [(&str, f64); 6] = [
    ("km", 1e3),
    ("m", 1.0),
    ("cm", 1e-2),
    ("mm", 1e-3),
    ("µm", 1e-6),
    ("nm", 1e-9),
];

/// Where a thing is or, for a terrain, its ground in the middle of the picture.
fn reference_point(view: &FilmView<'_>, frame: u32, anchor: Anchor, projector: &Projector) -> Option<DVec3> {
    let Some(terrain) = view.film.graph.terrain(anchor.entity) else {
        return Some(view.evaluator(frame).world_from(anchor).translation);
    };
    let field = terrain.field(view.now(frame));
    let [origin, direction] = projector.middle_ray();
    let mut distance = 0.0;
    for _ in 0..MAX_GROUND_STEPS {
        let point = origin + direction * distance;
        let height = height_above(&field, point, 1e-3 * distance);
        if height.is_some_and(|height| height <= 1e-4 * distance) {
            return Some(point);
        }
        // Half of the height clears any slope up to about 60°.
        distance += height.map_or(0.01 * distance + 0.1, |height| height / 2.0);
        if distance > 1e10 {
            break;
        }
    }
    None
}

/// `None` while its thing is behind the camera, or the ray misses its terrain.
pub fn scale_bar(view: &FilmView<'_>, frame: u32, anchor: Anchor, slot: Slot, style: &Style) -> Option<Vec<Element>> {
    let projector = Projector::new(view, frame);
    let point = reference_point(view, frame, anchor, &projector)?;
    let heights_per_metre = projector.image_velocity(point, projector.rightward_at(point))?.length();
    let metres = round_number(f64::from(MAX_BAR_LENGTH * slot.height) / heights_per_metre);
    let (unit, unit_metres) = UNITS
        .into_iter()
        .find(|(_, size)| metres.is_finite() && metres >= 0.999 * size)?;
    let length = (metres * heights_per_metre) as f32;

    let corner = slot.corner(length);
    let at = |share: f32, down: f32| corner + Vec2::new(share * length, down * slot.height);
    let width = 0.04 * slot.height;
    let lines = [
        [at(0.0, 0.98), at(1.0, 0.98)],
        [at(0.0, 0.7), at(0.0, 0.98)],
        [at(0.5, 0.84), at(0.5, 0.98)],
        [at(1.0, 0.7), at(1.0, 0.98)],
    ];
    let text = format!("{} {unit}", format_number(metres / unit_metres, 0, ""));
    Some(vec![
        style.shape(lines.map(|[from, to]| stroke(from, to, width)).into()),
        Element::Text(style.caption(&text, 0.56 * slot.height, at(0.5, 0.3), Align::Center)),
    ])
}

/// Without a planet, north is -Z.
pub fn north_arrow(view: &FilmView<'_>, frame: u32, anchor: Anchor, slot: Slot, style: &Style) -> Option<Vec<Element>> {
    let projector = Projector::new(view, frame);
    let point = reference_point(view, frame, anchor, &projector)?;
    let north = view.evaluator(frame).level_at(point).unwrap_or_default() * DVec3::NEG_Z;
    let heading = projector.image_velocity(point, north)?.normalize_or_zero().as_vec2();
    let heading = heading.normalize_or(Vec2::NEG_Y);

    let centre = slot.corner(slot.height) + slot.height / 2.0;
    let at = |ahead: f32, aside: f32| centre + (heading * ahead + heading.perp() * aside) * slot.height;
    let mut hole = disc(centre, 0.245 * slot.height);
    hole.reverse();
    let arrow = vec![at(0.21, 0.0), at(-0.16, 0.11), at(-0.08, 0.0), at(-0.16, -0.11)];
    Some(vec![
        style.shape(vec![disc(centre, 0.26 * slot.height), hole, arrow]),
        Element::Text(style.caption("N", 0.26 * slot.height, at(0.4, 0.0), Align::Center)),
    ])
}
