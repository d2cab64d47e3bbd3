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

/// What may stand between thousands, besides a point or a comma.
const GROUPING: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// Reads a file's numbers, in whichever locale it was saved.
#[derive(Clone, Copy)]
pub struct DecimalMark {
    shown: Option<char>,
    /// Where nothing shows it, a point is a decimal one, but in a file that has made room for commas.
    usual: Option<char>,
}

impl DecimalMark {
    /// By the first of the file's `cells` that shows it.
    pub fn new(separator: u8, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self {
            shown: cells.into_iter().find_map(|cell| decimal_mark_shown_by(cell.as_ref())),
            usual: (separator != b';').then_some('.'),
        }
    }

    pub fn parse(self, cell: &str) -> Result<f64, String> {
        let mark = self.shown.or(self.usual.filter(|_| !cell.contains(',')));
        let plain = cell
            .parse::<f64>()
            .ok()
            .filter(|number| mark == Some('.') && number.is_finite());
        plain.map_or_else(|| parse_number(cell, mark), Ok)
    }
}

/// `None` if it has no mark, or one that could as well stand between thousands.
fn decimal_mark_shown_by(cell: &str) -> Option<char> {
    let at = cell.rfind(['.', ','])?;
    let (whole, fraction) = (cell[..at].trim_start_matches(['-', '+', '−']), &cell[at + 1..]);
    let [mark, other] = if cell[at..].starts_with('.') {
        ['.', ',']
    } else {
        [',', '.']
    };
    let is_group = fraction.len() == 3 && fraction.bytes().all(|byte| byte.is_ascii_digit());
    if whole.contains(mark) {
        return Some(other);
    }
    let may_lead_groups = (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    (!is_group || !may_lead_groups).then_some(mark)
}

fn parse_number(cell: &str, decimal_mark: Option<char>) -> Result<f64, String> {
    if cell.is_empty() {
        return Err("the cell is empty".into());
    }
    if decimal_mark.is_none() && cell.contains(['.', ',']) {
        return Err(format!(
            "the mark in `{cell}` may stand between thousands or before decimals; save the numbers with another count of decimals"
        ));
    }
    let decimal_mark = decimal_mark.unwrap_or('.');
    let is_grouping =
        |letter: char| GROUPING.contains(&letter) || ['.', ','].contains(&letter) && letter != decimal_mark;
    let (whole, fraction) = cell.split_once(decimal_mark).unwrap_or((cell, ""));
    let has_even_groups = whole.split(is_grouping).skip(1).all(|group| group.len() == 3);
    let mut plain = whole.replace(is_grouping, "");
    if cell.contains(decimal_mark) {
        plain = format!("{plain}.{fraction}");
    }
    let number = plain.replace('−', "-").parse::<f64>().ok();
    let number = number.filter(|number| number.is_finite() && has_even_groups);
    number.ok_or(format!("`{cell}` is not a number"))
}
