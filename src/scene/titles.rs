//! Titles, and how each stands in one frame.

use std::sync::Arc;

use crate::{
    anim::{
        clock::{Now, SAME_TIME},
        fade::Fade,
    },
    base::diagnostic::{Diagnostic, Diagnostics},
    load::assets::Assets,
    snapshot::overlay::Caption,
    text::Font,
    timeline::{Text, tables::TitleTable, values::FilePath},
};

const MOST_CHARACTERS: usize = 20_000;

pub struct Title {
    table: TitleTable,
    font: Arc<Font>,
    end: f64,
}

/// `None` unless it can set the text.
pub fn font_for(
    text: &Text,
    file: Option<&FilePath>,
    assets: &mut Assets,
    problems: &mut Diagnostics,
) -> Option<Arc<Font>> {
    let font = file.map_or(Some(Font::built_in()), |file| assets.font(file, problems))?;
    if text.value.chars().count() > MOST_CHARACTERS {
        problems.error(&text.span, format!("the limit is {MOST_CHARACTERS} characters a text"));
    } else if let Some(missing) = font.first_missing(&text.value) {
        let error = Diagnostic::error(
            &text.span,
            format!("the font has no `{missing}` (U+{:04X})", u32::from(missing)),
        );
        problems.push(error.help("give it a `font` that has it"));
    } else {
        return Some(font);
    }
    None
}

impl Title {
    pub fn new(table: TitleTable, duration: f64, assets: &mut Assets, problems: &mut Diagnostics) -> Option<Self> {
        if table.end.is_some_and(|end| end.0 <= table.start.0 && end.0.is_finite()) {
            problems.error(table.place.near("end"), "the title would end before it starts");
        }
        let font = font_for(&table.text, table.font.as_ref(), assets, problems)?;
        Some(Self {
            end: table.end.map_or(duration, |end| end.0),
            table,
            font,
        })
    }

    pub fn at(&self, now: Now) -> Option<Caption> {
        let (table, time) = (&self.table, now.film.frame);
        let fade = Fade {
            fade_in: table.fade_in.unwrap_or(table.fade),
            fade_out: table.fade_out.unwrap_or(table.fade),
        };
        (table.start.0..self.end)
            .contains(&(time + SAME_TIME))
            .then(|| Caption {
                text: table.text.value.clone(),
                font: self.font.clone(),
                size: table.size.at(now) as f32,
                position: table.position.at(now).as_vec2(),
                align: table.align,
                width: table.width as f32,
                tracking: table.tracking.at(now) as f32,
                color: table.color.at(now).0.as_vec3(),
                opacity: (table.opacity.at(now) * fade.level(time, table.start.0, self.end)) as f32,
                shadow: table.shadow.at(now) as f32,
            })
    }
}
