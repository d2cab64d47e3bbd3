//! `[[overlay]]`: an image, a legend, a scale bar or a north arrow.

use std::sync::Arc;

use glam::Vec2;

use super::{
    Surroundings,
    canvas::{Canvas, Style, Timing},
    legend::Legend,
    map_marks,
};
use crate::{
    anim::fade::Fade,
    load::{font, names::Anchor},
    scene::viewing::FilmView,
    snapshot::{
        artwork::Artwork,
        overlay::{Element, Graphic},
    },
    text::Font,
    timeline::{Text, tables::OverlayTable},
};

const KINDS: [&str; 4] = ["image", "legend", "scale_bar", "north_arrow"];

pub struct Overlay {
    table: OverlayTable,
    kind: Kind,
    timing: Timing,
    font: Arc<Font>,
}

enum Kind {
    Image(Arc<Artwork>),
    Legend(Legend),
    ScaleBar(Anchor),
    NorthArrow(Anchor),
}

/// Where an overlay goes once its width is known, in heights of the picture.
#[derive(Clone, Copy)]
pub struct Slot {
    pub height: f32,
    position: Vec2,
    anchor: Vec2,
}

impl Slot {
    pub fn corner(self, width: f32) -> Vec2 {
        self.position - self.anchor * Vec2::new(width, self.height)
    }
}

impl Overlay {
    pub fn new(table: OverlayTable, around: &mut Surroundings<'_>) -> Option<Self> {
        check_keys(&table, around);
        let names = &around.graph.names;
        let kind = if let Some(file) = &table.image {
            Kind::Image(around.assets.artwork(file, around.problems)?)
        } else if let Some(name) = &table.legend {
            Kind::Legend(Legend::new(name, table.label.as_ref(), around)?)
        } else if let Some(name) = &table.scale_bar {
            Kind::ScaleBar(names.resolve(name, around.problems)?)
        } else {
            Kind::NorthArrow(names.resolve(table.north_arrow.as_ref()?, around.problems)?)
        };
        let blank = Text {
            value: String::new(),
            span: table.place.span.clone(),
        };
        let font = font::for_text(
            table.label.as_ref().unwrap_or(&blank),
            table.font.as_ref(),
            around.assets,
            around.problems,
        )?;
        let timing = Timing {
            start: table.start.0,
            end: table.end.map_or(around.duration, |end| end.0),
            fade: Fade {
                fade_in: table.fade_in.unwrap_or(table.fade),
                fade_out: table.fade_out.unwrap_or(table.fade),
            },
        };
        Some(Self {
            table,
            kind,
            timing,
            font,
        })
    }

    pub fn needs_camera(&self) -> bool {
        matches!(self.kind, Kind::ScaleBar(_) | Kind::NorthArrow(_))
    }

    pub fn at(&self, view: &FilmView<'_>, frame: u32, canvas: Canvas) -> Option<Graphic> {
        let table = &self.table;
        let now = view.now(frame);
        let style = Style {
            canvas,
            font: self.font.clone(),
            color: table.color.at(now).0.as_vec3(),
            opacity: (table.opacity.at(now) * self.timing.level(now)? * canvas.opacity) as f32,
            shadow: table.shadow.at(now) as f32,
        };
        let usual_size = match self.kind {
            Kind::Legend(_) => 0.35,
            Kind::ScaleBar(_) => 0.05,
            Kind::Image(_) | Kind::NorthArrow(_) => 0.1,
        };
        let placed = canvas.place(table.position.at(now), &table.dome, now);
        let slot = Slot {
            height: (table.size.as_ref().map_or(usual_size, |size| size.at(now)) * canvas.scale) as f32,
            position: canvas.in_heights(placed.position),
            anchor: table.anchor.point().as_vec2(),
        };
        let elements = match &self.kind {
            Kind::Image(artwork) => vec![Element::Image {
                artwork: artwork.clone(),
                corner: slot.corner(slot.height * artwork.aspect()),
                extent: Vec2::new(artwork.aspect(), 1.0) * slot.height,
                is_snapped: !table.position.varies() && !table.size.as_ref().is_some_and(|size| size.varies()),
                opacity: style.opacity,
            }],
            Kind::Legend(legend) => legend.draw(&view.film.graph, now, slot, &style)?,
            Kind::ScaleBar(anchor) => map_marks::scale_bar(view, frame, *anchor, slot, &style)?,
            Kind::NorthArrow(anchor) => map_marks::north_arrow(view, frame, *anchor, slot, &style)?,
        };
        Some(Graphic {
            elements,
            on_dome: placed.on_dome,
        })
    }
}

fn check_keys(table: &OverlayTable, Surroundings { problems, .. }: &mut Surroundings<'_>) {
    let place = &table.place;
    let one_kind = "an overlay has one of `image`, `legend`, `scale_bar` and `north_arrow`";
    if place.lacks(&KINDS) {
        problems.error(&place.span, one_kind);
    } else {
        place.require(&["label"], &["legend"], problems);
        place.require(&["color", "shadow", "font"], &KINDS[1..], problems);
    }
    if let Some(second) = KINDS.iter().filter_map(|key| place.key(key)).nth(1) {
        problems.error(second, one_kind);
    }
    if table.end.is_some_and(|end| end.0 <= table.start.0 && end.0.is_finite()) {
        problems.error(place.near("end"), "the overlay would end before it starts");
    }
}
