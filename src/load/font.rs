//! The font of a title or of solid text.

use std::sync::Arc;

use super::assets::Assets;
use crate::{
    base::diagnostic::{Diagnostic, Diagnostics},
    text::Font,
    timeline::{
        Text,
        values::{FilePath, OneOrMore},
    },
};

const MAX_CHARACTERS: usize = 20_000;

/// The fonts in `files`, and then the built-in ones. `None` unless it can set `text`.
pub fn for_text(
    text: &Text,
    files: Option<&OneOrMore<FilePath>>,
    assets: &mut Assets,
    problems: &mut Diagnostics,
) -> Option<Arc<Font>> {
    let files = files.iter().flat_map(|files| &files.0);
    // Every file is tried, so that each bad one is reported.
    let faces: Vec<_> = files.map(|file| assets.font(file, problems)).collect();
    let font = Font::new(faces.into_iter().collect::<Option<_>>()?);
    if text.value.chars().count() > MAX_CHARACTERS {
        problems.error(&text.span, format!("the limit is {MAX_CHARACTERS} characters a text"));
        return None;
    }
    if let Some(missing) = font.first_missing(&text.value) {
        let message = format!("the font has no `{missing}` (U+{:04X})", u32::from(missing));
        problems.push(
            Diagnostic::error(&text.span, message)
                .help("give it a `font` that has it, as an outline or a bitmap; `font` takes a list"),
        );
        return None;
    }
    Some(font)
}
