//! Text from files that may not be UTF-8. No encoding is guessed, and no two names become one.
//!
//! Each stray byte becomes U+FFFD and two hex digits.

use std::{borrow::Cow, fmt::Write, path::Path};

const ESCAPE: char = char::REPLACEMENT_CHARACTER;

pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (text, encoding, has_stray_bytes) = encoding_rs::UTF_8.decode(bytes);
    if !has_stray_bytes || encoding != encoding_rs::UTF_8 {
        return text;
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        // The escape character's own bytes are escaped too, so that it cannot pass for another's.
        text += &chunk.valid().replace(ESCAPE, "\u{fffd}EF\u{fffd}BF\u{fffd}BD");
        for byte in chunk.invalid() {
            let _ = write!(text, "{ESCAPE}{byte:02X}");
        }
    }
    text.trim_start_matches('\u{feff}').to_owned().into()
}

/// For a message about a file that was not found. It is empty for a name that is UTF-8.
pub fn explain_missing(path: &Path) -> &'static str {
    if path.to_string_lossy().contains(ESCAPE) {
        " (its name is not written in UTF-8, which may be why; save the file that names it as UTF-8)"
    } else {
        ""
    }
}
