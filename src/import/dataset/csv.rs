//! Points from a table of text: a row for each, and a field for each further column of numbers.

use std::path::Path;

use csv::StringRecord;

use super::{
    Dataset, MAX_FIELDS, column_name,
    field::Field,
    positions_among,
    values::{Scalar, Values},
};
use crate::{
    base::csv_text::{self, DecimalMark, MAX_LINES_BEFORE_HEADINGS, SEPARATORS},
    import::{AssetReader, Result, words},
};

/// How spreadsheets and R write a value that is missing.
const MISSING: [&str; 5] = ["", "na", "n/a", "#n/a", "null"];

struct Layout {
    /// A space stands for any run of them.
    separator: u8,
    headings: Vec<String>,
    /// How many lines come before the first row.
    skipped: usize,
}

pub fn read(path: &Path, reader: &AssetReader) -> Result<Dataset> {
    let text = reader.text(path)?;
    let layout = Layout::find(&text)?;
    let mut fields = fields_named(&layout.headings);
    let positions = positions_among(&fields).expect("the layout was chosen for them");
    let position_names: Vec<String> = positions.fields().iter().map(|field| field.name.clone()).collect();
    let first_rows = layout.rows(&text).take(10_000);
    let cells = first_rows.flat_map(|(_, row)| row.iter().map(str::to_owned).collect::<Vec<String>>());
    let numbers = cells.filter(|cell| !cell.contains(|letter: char| letter.is_alphabetic() && !"eE".contains(letter)));
    let decimal_mark = DecimalMark::new(layout.separator, numbers);

    let mut columns: Vec<Column> = fields
        .iter()
        .map(|field| Column::new(position_names.contains(&field.name)))
        .collect();
    for (line, row) in layout.rows(&text) {
        if row.iter().skip(fields.len()).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "on line {line}, there are more cells than headings; a number with a decimal comma needs quotes"
            ));
        }
        for (index, (field, column)) in fields.iter_mut().zip(&mut columns).enumerate() {
            let number = column.read(row.get(index), decimal_mark);
            let number = number.map_err(|cause| format!("on line {line}, in the column `{}`, {cause}", field.name))?;
            field.values.extend([number]);
        }
    }
    let of_numbers = fields
        .into_iter()
        .zip(columns)
        .filter(|(_, column)| column.kind != Kind::Text);
    Dataset::of_columns(
        of_numbers
            .map(|(field, _)| field)
            .filter(|field| !field.name.is_empty())
            .collect(),
    )
}

fn fields_named(headings: &[String]) -> Vec<Field> {
    let field = |name: &String| Field::new(name, 1, Scalar::F64, Values::new(Scalar::F64));
    headings.iter().take(MAX_FIELDS).map(field).collect()
}

struct Column {
    is_position: bool,
    kind: Kind,
}

/// A column's first value decides.
#[derive(PartialEq)]
enum Kind {
    Unknown,
    Numbers,
    Text,
}

impl Column {
    fn new(is_position: bool) -> Self {
        let kind = if is_position { Kind::Numbers } else { Kind::Unknown };
        Self { is_position, kind }
    }

    fn read(&mut self, cell: Option<&str>, decimal_mark: DecimalMark) -> Result<f64> {
        let cell = match cell {
            None if self.is_position => return Err("the row ends early".into()),
            _ if self.kind == Kind::Text => return Ok(f64::NAN),
            cell => cell.unwrap_or_default(),
        };
        let is_missing = || !self.is_position && MISSING.contains(&cell.to_lowercase().as_str());
        match decimal_mark.parse(cell) {
            Ok(number) => {
                self.kind = Kind::Numbers;
                Ok(number)
            }
            Err(_) if is_missing() || words::is_not_finite(cell) && cell.len() <= 9 => Ok(f64::NAN),
            Err(_)
                if self.kind == Kind::Unknown
                    && cell.contains(|letter: char| letter.is_alphabetic() || letter == ':') =>
            {
                self.kind = Kind::Text;
                Ok(f64::NAN)
            }
            Err(cause) => Err(cause),
        }
    }
}

impl Layout {
    /// By the first line that names the positions, or else the first that is all numbers.
    fn find(text: &str) -> Result<Self> {
        let separators = || SEPARATORS.into_iter().chain([b' ']);
        let lines = || text.lines().take(MAX_LINES_BEFORE_HEADINGS).enumerate();
        for (index, line) in lines() {
            // NumPy starts its headings with `#`, and CloudCompare with `//`.
            let line = line.trim_start().trim_start_matches(['#', '/', '%']);
            for separator in separators() {
                let headings: Vec<String> = split(line, separator).iter().map(str::to_owned).collect();
                if positions_among(&fields_named(&headings)).is_some() {
                    return Ok(Self {
                        separator,
                        headings,
                        skipped: index + 1,
                    });
                }
            }
        }
        let mut before = None;
        for (index, line) in lines().filter(|(_, line)| !is_blank_or_comment(line)) {
            let is_number = |cell: &str| cell.replace(',', ".").parse::<f64>().is_ok();
            for separator in [b';', b'\t', b'|', b' ', b','] {
                let row = split(line, separator);
                if row.len() < 2 || !row.iter().all(is_number) {
                    continue;
                }
                let others = before
                    .map(|line| split(line, separator))
                    .filter(|names| names.len() == row.len());
                let headings = match others.filter(|_| separator != b' ') {
                    Some(names) => return Err(no_positions(names.iter())),
                    None => (0..row.len()).map(column_name).collect(),
                };
                return Ok(Self {
                    separator,
                    headings,
                    skipped: index,
                });
            }
            before = Some(line);
        }
        Err("it has no line with the headings `x`, `y` and `z`, and none that is all numbers".into())
    }

    /// With their lines' numbers.
    fn rows<'a>(&self, text: &'a str) -> impl Iterator<Item = (usize, StringRecord)> + use<'a> {
        let separator = self.separator;
        let lines = (1..).zip(text.lines()).skip(self.skipped);
        let full = lines.filter(|(_, line)| !is_blank_or_comment(line));
        full.map(move |(number, line)| (number, split(line, separator)))
    }
}

fn no_positions<'a>(headings: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<String> = headings.take(20).map(words::shortened).collect();
    format!("it has no columns `x`, `y` and `z` among: {}", names.join(", "))
}

/// A spreadsheet writes an empty row as its separators alone.
fn is_blank_or_comment(line: &str) -> bool {
    let is_blank = line.bytes().all(|byte| byte == b' ' || SEPARATORS.contains(&byte));
    is_blank || line.starts_with("# ") || line.starts_with("##")
}

fn split(line: &str, separator: u8) -> StringRecord {
    if separator == b' ' {
        line.split_whitespace().collect()
    } else if line.contains('"') {
        let record = csv_text::reader(line, separator).into_records().flatten().next();
        record.unwrap_or_default()
    } else {
        line.split(char::from(separator)).map(str::trim).collect()
    }
}
