//! Subtitles that are drawn into the frames.

use std::sync::Arc;

use super::{Surroundings, canvas::Canvas};
use crate::{
    anim::clock::Now,
    base::diagnostic::Diagnostic,
    import::subtitles::Cue,
    load::font,
    scene::subtitles::SubtitleTrack,
    snapshot::overlay::{Caption, Element, Graphic},
    text::{Align, Font},
    timeline::{Text, tables::SubtitlesTable},
};

pub struct BurntSubtitles {
    table: SubtitlesTable,
    cues: Vec<Cue>,
    font: Arc<Font>,
}

impl BurntSubtitles {
    pub fn new(table: SubtitlesTable, around: &mut Surroundings<'_>) -> Option<Self> {
        let mut cues = SubtitleTrack::new(&table, around.assets, around.problems)?.cues;
        cues.retain(|cue| cue.start < around.duration);
        let blank = Text {
            value: String::new(),
            span: table.file.span.clone(),
        };
        let font = font::for_text(&blank, table.font.as_ref(), around.assets, around.problems)?;
        if let Some((cue, missing)) = cues.iter().find_map(|cue| Some((cue, font.first_missing(&cue.text)?))) {
            let message = format!(
                "the font has no `{missing}` (U+{:04X}), for the cue at {:.3} s",
                u32::from(missing),
                cue.start
            );
            around
                .problems
                .push(Diagnostic::error(&table.file.span, message).help("give the subtitles a `font` that has it"));
        }
        Some(Self { table, cues, font })
    }

    pub fn at(&self, now: Now, canvas: Canvas) -> Option<Graphic> {
        let table = &self.table;
        let showing = self.cues.iter().filter(|cue| cue.shows_at(now.film.frame));
        let texts: Vec<&str> = showing.take(Cue::MAX_AT_ONCE).map(|cue| cue.text.as_str()).collect();
        if texts.is_empty() {
            return None;
        }
        let placed = canvas.place(table.position.at(now), &table.dome, now);
        let mut caption = Caption {
            text: texts.join("\n"),
            font: self.font.clone(),
            size: (table.size * canvas.scale) as f32,
            position: placed.position.as_vec2(),
            align: Align::Center,
            width: table.width as f32,
            tracking: 0.0,
            color: table.color.at(now).0.as_vec3(),
            opacity: canvas.opacity as f32,
            shadow: table.shadow.at(now) as f32,
        };
        caption.position.y -= canvas.extent_of(&caption).y / 2.0;
        Some(Graphic {
            elements: vec![Element::Text(caption)],
            on_dome: placed.on_dome,
        })
    }
}
