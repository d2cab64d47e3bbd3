//! What the readers of CSV files share.

use csv::{ReaderBuilder, Trim};

pub const SEPARATORS: [u8; 4] = *b",;\t|";

/// The headings may follow a title, and so many lines in all.
pub const MAX_LINES_BEFORE_HEADINGS: usize = 100;

/// Of rows of any length, whose cells are trimmed.
pub fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All);
    builder.from_reader(text.as_bytes())
}
