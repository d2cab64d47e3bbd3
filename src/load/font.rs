//! The font of a title or of solid text.

use std::sync::Arc;

use super::assets::Assets;
use crate::{
    base::diagnostic::{Diagnostic, Diagnostics},
    text::Font,
    timeline::{Text, values::FilePath},
};

const MAX_CHARACTERS: usize = 20_000;

/// The font in `file`, or else the built-in one. `None` unless it can set `text`.
pub fn for_text(
    text: &Text,
    file: Option<&FilePath>,
    assets: &mut Assets,
    problems: &mut Diagnostics,
) -> Option<Arc<Font>> {
    let font = match file {
        Some(file) => assets.font(file, problems)?,
        None => Font::built_in(),
    };
    if text.value.chars().count() > MAX_CHARACTERS {
        problems.error(&text.span, format!("the limit is {MAX_CHARACTERS} characters a text"));
        return None;
    }
    if let Some(missing) = font.first_missing(&text.value) {
        let message = format!("the font has no `{missing}` (U+{:04X})", u32::from(missing));
        problems.push(Diagnostic::error(&text.span, message).help("give it a `font` that has it"));
        return None;
    }
    Some(font)
}
