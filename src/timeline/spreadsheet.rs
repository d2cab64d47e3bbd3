//! Columns of a CSV file, by their headings, as a spreadsheet in any locale saves them.

use std::sync::Arc;

use csv::StringRecord;

use super::{
    Text,
    document::{Data, Value},
};
use crate::base::csv_text::{DecimalMark, MAX_LINES_BEFORE_HEADINGS, SEPARATORS, reader};
use crate::base::diagnostic::{Diagnostic, Source, Span, suggest};

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

struct Layout {
    separator: u8,
    /// Of the first byte after the headings.
    body: usize,
    headings: StringRecord,
    /// For each wanted heading, if it is there.
    columns: Vec<Option<usize>>,
}

/// The wanted cells of one line.
struct Row {
    span: Span,
    cells: Vec<String>,
}

/// For each row, the values in the `wanted` columns: numbers or switches. A row that has only its first is left out.
pub fn read_columns(source: &Arc<Source>, wanted: &[Text]) -> Result<Vec<Vec<Value>>> {
    let layout = Layout::find(source, wanted)?;
    let rows = layout.rows(source)?;
    let cells = rows.iter().flat_map(|row| &row.cells);
    let decimal_mark = DecimalMark::new(layout.separator, cells.map(String::as_str));
    let read_row = |row: &Row| {
        let read = |(cell, heading): (&String, &Text)| {
            let data = parse(cell, decimal_mark)
                .map_err(|cause| Diagnostic::error(&row.span, format!("in the column `{}`, {cause}", heading.value)))?;
            Ok(Value {
                data,
                span: row.span.clone(),
            })
        };
        row.cells.iter().zip(wanted).map(read).collect()
    };
    rows.iter().map(read_row).collect()
}

impl Layout {
    /// The first line that has the most of the headings.
    fn find(source: &Source, wanted: &[Text]) -> Result<Self> {
        let mut best: Option<Self> = None;
        let mut body = 0;
        let score = |layout: &Self| {
            (
                layout.columns.iter().flatten().count(),
                layout.headings.len().min(wanted.len()),
            )
        };
        for line in source.text.split_inclusive('\n').take(MAX_LINES_BEFORE_HEADINGS) {
            body += line.len();
            for separator in SEPARATORS {
                let Some(Ok(headings)) = reader(line, separator).records().next() else {
                    continue;
                };
                let column = |name: &Text| {
                    let exact = headings.iter().position(|heading| heading == name.value);
                    exact.or_else(|| {
                        headings
                            .iter()
                            .position(|heading| heading.to_lowercase() == name.value.to_lowercase())
                    })
                };
                let layout = Self {
                    separator,
                    body,
                    columns: wanted.iter().map(column).collect(),
                    headings,
                };
                if best.as_ref().is_none_or(|best| score(&layout) > score(best)) {
                    best = Some(layout);
                }
            }
        }
        let best = best.ok_or_else(|| Diagnostic::error(&wanted[0].span, format!("{} is empty", source.name)))?;
        let Some(missing) = best
            .columns
            .iter()
            .position(Option::is_none)
            .map(|index| &wanted[index])
        else {
            return Ok(best);
        };
        let error = Diagnostic::error(
            &missing.span,
            format!("{} has no column `{}`", source.name, missing.value),
        );
        Err(error.help(suggest(&missing.value, &best.headings)).into())
    }

    fn rows(&self, source: &Arc<Source>) -> Result<Vec<Row>> {
        let body = &source.text[self.body..];
        let mut rows = Vec::new();
        // Text that is whole gives this reader nothing to fail at.
        for record in reader(body, self.separator).records().flatten() {
            // It counts a row from before the blank lines that lead up to it.
            let rest =
                body[record.position().map_or(0, |position| position.byte() as usize)..].trim_start_matches('\n');
            let start = source.text.len() - rest.len();
            let span = Span {
                source: source.clone(),
                range: start..start + rest.find('\n').unwrap_or(rest.len()),
            };
            if rest.starts_with("# ") || rest.starts_with("##") {
                continue;
            }
            if record.iter().skip(self.headings.len()).any(|cell| !cell.is_empty()) {
                let message = "there are more cells than headings; a number with a decimal comma needs quotes";
                return Err(Diagnostic::error(&span, message).into());
            }
            let cell = |&column: &usize| record.get(column).unwrap_or_default().to_owned();
            let cells: Vec<String> = self.columns.iter().flatten().map(cell).collect();
            if cells[1..].iter().any(|cell| !cell.is_empty()) {
                rows.push(Row { span, cells });
            }
        }
        Ok(rows)
    }
}

fn parse(cell: &str, decimal_mark: DecimalMark) -> std::result::Result<Data, String> {
    match cell.to_lowercase().parse() {
        Ok(is_on) => Ok(Data::Boolean(is_on)),
        Err(_) => decimal_mark.parse(cell).map(Data::Number),
    }
}
