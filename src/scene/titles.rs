//! Titles, and the caption that each puts on a frame.

use std::sync::Arc;

use crate::{
    anim::{
        clock::{Now, SAME_TIME},
        fade::Fade,
    },
    base::diagnostic::Diagnostics,
    load::{assets::Assets, font},
    snapshot::overlay::Caption,
    text::Font,
    timeline::tables::TitleTable,
};

pub struct Title {
    table: TitleTable,
    font: Arc<Font>,
    /// Film time.
    end: f64,
}

impl Title {
    /// `duration` is the film's.
    pub fn new(table: TitleTable, duration: f64, assets: &mut Assets, problems: &mut Diagnostics) -> Option<Self> {
        if table.end.is_some_and(|end| end.0 <= table.start.0 && end.0.is_finite()) {
            problems.error(table.place.near("end"), "the title would end before it starts");
        }
        let font = font::for_text(&table.text, table.font.as_ref(), assets, problems)?;
        let end = table.end.map_or(duration, |end| end.0);
        Some(Self { table, font, end })
    }

    /// `None` before it starts and after it ends.
    pub fn at(&self, now: Now) -> Option<Caption> {
        let table = &self.table;
        let start = table.start.0;
        let time = now.film.frame;
        if !(start..self.end).contains(&(time + SAME_TIME)) {
            return None;
        }
        let fade = Fade {
            fade_in: table.fade_in.unwrap_or(table.fade),
            fade_out: table.fade_out.unwrap_or(table.fade),
        };
        Some(Caption {
            text: table.text.value.clone(),
            font: self.font.clone(),
            size: table.size.at(now) as f32,
            position: table.position.at(now).as_vec2(),
            align: table.align,
            width: table.width as f32,
            tracking: table.tracking.at(now) as f32,
            color: table.color.at(now).0.as_vec3(),
            opacity: (table.opacity.at(now) * fade.level(time, start, self.end)) as f32,
            shadow: table.shadow.at(now) as f32,
        })
    }
}
