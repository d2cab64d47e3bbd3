//! A table of points, one a row, whose columns are known by their headings.

use csv::StringRecord;
use glam::DVec2;

use super::{Altitude, Feature, Property, Route, Waypoint, date};
use crate::base::csv_text::{MAX_LINES_BEFORE_HEADINGS, SEPARATORS, reader};
use crate::import::{Result, words};

const LONGITUDE: &[&str] = &["lon", "longitude", "lng", "long"];
const LATITUDE: &[&str] = &["lat", "latitude"];
const ALTITUDE: &[&str] = &["altitude", "alt", "elevation", "elev", "ele", "height"];
const TIME: &[&str] = &["time", "timestamp", "datetime", "utc", "t", "seconds", "date"];

const FOOT: f64 = 0.3048;

struct Columns {
    separator: u8,
    headings: StringRecord,
    /// The longitude and the latitude, or x and z.
    place: [usize; 2],
    altitude: Option<usize>,
    metres_per_unit: f64,
    time: Option<usize>,
    is_local: bool,
}

pub fn parse(text: &str) -> Result<Route> {
    let mut start = 0;
    for (line, number) in text.split_inclusive('\n').zip(1..).take(MAX_LINES_BEFORE_HEADINGS) {
        start += line.len();
        if let Some(columns) = SEPARATORS
            .into_iter()
            .find_map(|separator| Columns::find(line, separator))
        {
            return columns.read(&text[start..], number);
        }
    }
    Err("it has no row of headings with `lat` and `lon`, or with `x`, `y` and `z`".into())
}

/// A heading's words in lower case, such as `altitude` and `ft` for `Altitude (ft)`.
fn words_of(heading: &str) -> Vec<String> {
    let words = heading.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

impl Columns {
    fn find(line: &str, separator: u8) -> Option<Self> {
        let headings = reader(line, separator).records().next()?.ok()?;
        let words: Vec<Vec<String>> = headings.iter().map(words_of).collect();
        let column = |names: &[&str]| {
            let starts_with = |name: &&str| {
                words
                    .iter()
                    .position(|words| words.first().is_some_and(|first| first == name))
            };
            names.iter().find_map(starts_with)
        };
        let (place, altitude, is_local) = match column(LONGITUDE).zip(column(LATITUDE)) {
            Some(place) => (place, column(ALTITUDE), false),
            None => (column(&["x"]).zip(column(&["z"]))?, Some(column(&["y"])?), true),
        };
        let is_in_feet = altitude.is_some_and(|column| words[column].iter().any(|word| word == "ft" || word == "feet"));
        Some(Self {
            separator,
            place: place.into(),
            altitude,
            metres_per_unit: if is_in_feet { FOOT } else { 1.0 },
            time: column(TIME),
            is_local,
            headings,
        })
    }

    /// `rows` follow the headings, which are on `headings_line`.
    fn read(&self, rows: &str, headings_line: usize) -> Result<Route> {
        let mut features = Vec::new();
        for record in reader(rows, self.separator).records() {
            let row = record.map_err(|cause| cause.to_string())?;
            if row.iter().all(str::is_empty) || is_comment(&row) {
                continue;
            }
            features.push(self.feature(&row).map_err(|cause| {
                // The reader counts a row from before the blank lines that lead up to it.
                let start = row.position().map_or(0, |position| position.byte() as usize);
                let first_byte = rows.len() - rows[start..].trim_start_matches('\n').len();
                format!(
                    "on line {}, {cause}",
                    headings_line + 1 + rows[..first_byte].matches('\n').count()
                )
            })?);
        }
        Ok(Route {
            features,
            is_local: self.is_local,
        })
    }

    fn feature(&self, row: &StringRecord) -> Result<Feature> {
        if row.iter().skip(self.headings.len()).any(|cell| !cell.is_empty()) {
            return Err("there are more cells than headings; a number with a decimal comma needs quotes".into());
        }
        let cell = |column: Option<usize>| row.get(column?).filter(|cell| !cell.is_empty());
        let [across, down] = self.place.map(|column| {
            let missing = || format!("`{}` is empty", &self.headings[column]);
            number(cell(Some(column)).ok_or_else(missing)?)
        });
        let lon_lat = DVec2::new(across?, down?);
        if let Some(text) = cell(self.altitude).filter(|text| self.separator == b',' && may_be_thousands(text)) {
            return Err(format!(
                "the comma in `{text}` may mark thousands or decimals; save the heights without it"
            ));
        }
        let height = cell(self.altitude).map(number).transpose()?;
        let altitude = Altitude::of(height.map(|height| height * self.metres_per_unit));
        // A time that cannot be read matters only to what follows the route by its times, which then says so.
        let time = cell(self.time).and_then(|text| number(text).or_else(|_| date(text)).ok());
        let point = if self.is_local {
            Waypoint {
                lon_lat,
                altitude,
                time,
            }
        } else {
            Waypoint::new(lon_lat, altitude, time)?
        };
        let is_other = |column: &usize| !self.place.contains(column) && Some(*column) != self.altitude;
        let property = |column: usize| Property {
            name: self.headings[column].into(),
            value: row.get(column).unwrap_or_default().into(),
        };
        Ok(Feature {
            properties: (0..self.headings.len()).filter(is_other).map(property).collect(),
            points: vec![point],
            ..Feature::default()
        })
    }
}

/// A spreadsheet's errors, such as `#N/A`, start as comments do.
fn is_comment(row: &StringRecord) -> bool {
    let is_error = row[0].ends_with(['!', '?']) && !row[0].contains(' ') || &row[0] == "#N/A";
    row[0].starts_with('#') && !is_error
}

fn may_be_thousands(cell: &str) -> bool {
    cell.split_once(',').is_some_and(|(_, rest)| rest.len() == 3)
}

/// Within a cell, a lone comma is a decimal one.
fn number(cell: &str) -> Result<f64> {
    words::number(&cell.replace(',', ".")).map_err(|_| format!("expected a number, found `{}`", words::shortened(cell)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spreadsheets_error_and_a_height_that_may_be_in_thousands_are_named() {
        let error = |rows: &str| parse(&format!("lat,lon,ele\n{rows}")).err();
        assert_eq!(error("# A remark!\n1,2,\"3,5\""), None);
        assert!(error("#N/A,2,3").unwrap().contains("line 2, expected a number"));
        assert!(error("#DIV/0!,2,3").unwrap().contains("`#DIV/0!`"));
        assert!(error("1,2,\"1,200\"").unwrap().contains("thousands"));
    }
}
