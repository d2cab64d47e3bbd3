//! Titles, and the caption that each puts on a frame.

use std::sync::Arc;

use super::{
    Surroundings,
    canvas::{Canvas, Timing},
    values::Template,
};
use crate::{
    anim::fade::Fade,
    load::{font, names::Anchor},
    scene::viewing::FilmView,
    snapshot::overlay::{Caption, Element, Graphic},
    text::Font,
    timeline::tables::{Dome, TitleTable},
};

pub struct Title {
    pub table: TitleTable,
    pub tracked: Option<Anchor>,
    pub timing: Timing,
    text: Template,
    font: Arc<Font>,
}

impl Title {
    pub fn new(mut table: TitleTable, around: &mut Surroundings<'_>) -> Option<Self> {
        let place = &table.place;
        if table.end.is_some_and(|end| end.0 <= table.start.0 && end.0.is_finite()) {
            around
                .problems
                .error(place.near("end"), "the title would end before it starts");
        }
        place.require(&["track_offset", "offset", "leader"], &["track"], around.problems);
        let fixed_place = place
            .key("position")
            .or(place.key("dome").filter(|_| matches!(table.dome, Dome::At(_))));
        if let Some(span) = fixed_place.filter(|_| table.track.is_some()) {
            around
                .problems
                .error(span, "`track` places this title; move it with `offset`");
        }
        let tracked = table
            .track
            .as_ref()
            .and_then(|name| around.graph.names.resolve(name, around.problems));
        let text = Template::new(&table.text, &mut table.values, tracked, around);
        let font = font::for_text(&table.text, table.font.as_ref(), around.assets, around.problems)?;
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
            tracked,
            timing,
            text,
            font,
        })
    }

    /// `None` before it starts and after it ends.
    pub fn caption(&self, view: &FilmView<'_>, frame: u32, canvas: Canvas) -> Option<Caption> {
        let table = &self.table;
        let now = view.now(frame);
        let level = self.timing.level(now)?;
        Some(Caption {
            text: self.text.at(view, frame),
            font: self.font.clone(),
            size: (table.size.at(now) * canvas.scale) as f32,
            position: table.position.at(now).as_vec2(),
            align: table.align,
            width: table.width as f32,
            tracking: table.tracking.at(now) as f32,
            color: table.color.at(now).0.as_vec3(),
            opacity: (table.opacity.at(now) * level * canvas.opacity) as f32,
            shadow: table.shadow.at(now) as f32,
        })
    }

    pub fn at(&self, view: &FilmView<'_>, frame: u32, canvas: Canvas) -> Option<Graphic> {
        let mut caption = self.caption(view, frame, canvas)?;
        let placed = canvas.place(caption.position.as_dvec2(), &self.table.dome, view.now(frame));
        caption.position = placed.position.as_vec2();
        Some(Graphic {
            elements: vec![Element::Text(caption)],
            on_dome: placed.on_dome,
        })
    }
}
