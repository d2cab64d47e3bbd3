//! A coaster's control points: a `.sp` file, or a list of such files.

use std::path::Path;

use glam::DVec3;

use super::{
    AssetReader, Result, raster,
    words::{self, Line},
};
use crate::base::files;

pub const MAX_POINTS: usize = 100_000;
const MAX_COORDINATE: f64 = 1e7;

/// Enough of a file to tell whether it is a PDS3 label, which may be a `.txt` too.
const SNIFFED_BYTES: u64 = 4096;

const NO_BREAK_SPACE: char = '\u{a0}';

pub fn is_track(path: &Path) -> bool {
    let is_label = || files::head(path, SNIFFED_BYTES).is_ok_and(|head| raster::is_label(&head));
    matches!(files::extension(path).as_str(), "sp" | "txt") && !is_label()
}

pub fn load(path: &Path, reader: &AssetReader) -> Result<Vec<DVec3>> {
    let text = reader.text(path)?;
    let listing = Listing::parse(&text)?;
    let starts_with_numbers = listing.lines.first().is_some_and(|line| parse_row(line.text).is_ok());
    if files::extension(path) == "sp" || starts_with_numbers {
        listing.points()
    } else {
        listing.join_files(files::folder_of(path), reader)
    }
}

/// A count, and then a line for each point or file.
struct Listing<'a> {
    stated_count: usize,
    lines: Vec<Line<'a>>,
}

impl<'a> Listing<'a> {
    /// Lines of words before the count are a title.
    fn parse(text: &'a str) -> Result<Self> {
        // A spreadsheet writes an empty row as its separators alone.
        let mut lines = words::lines(text).filter(|line| !line.text.trim_matches([',', ';', ' ']).is_empty());
        let (header, numbers) = lines
            .find_map(|line| Some((line, parse_row(line.text).ok()?)))
            .ok_or("it has no line with a count")?;
        match numbers[..] {
            [count] | [count, _] if count.fract() == 0.0 && (1.0..=MAX_POINTS as f64).contains(&count) => Ok(Self {
                stated_count: count as usize,
                lines: lines.collect(),
            }),
            _ => Err(header.fault(format_args!("expected a count from 1 to {MAX_POINTS}, as in `48 0`"))),
        }
    }

    fn points(&self) -> Result<Vec<DVec3>> {
        let mut points = Vec::new();
        for line in &self.lines {
            points.push(parse_point(line.text).map_err(|cause| line.fault(cause))?);
        }
        if points.len() != self.stated_count {
            return Err(format!(
                "it states {} points, and has {}",
                self.stated_count,
                points.len()
            ));
        }
        Ok(points)
    }

    /// Each file's points are moved to start where those of the one before end.
    fn join_files(&self, folder: &Path, reader: &AssetReader) -> Result<Vec<DVec3>> {
        if self.lines.len() != self.stated_count {
            return Err(format!(
                "it states {} files, and lists {}",
                self.stated_count,
                self.lines.len()
            ));
        }
        let mut joined: Vec<DVec3> = Vec::new();
        for line in &self.lines {
            let path = files::beside_model(folder, line.text.trim_matches('"'));
            let points = load_points(&path, reader)
                .map_err(|cause| line.fault(format_args!("cannot read {}: {cause}", path.display())))?;
            let shift = joined.pop().map_or(DVec3::ZERO, |end| end - points[0]);
            joined.extend(points.into_iter().map(|point| point + shift));
            if joined.len() > MAX_POINTS {
                return Err(format!("it has more than the limit of {MAX_POINTS} points"));
            }
        }
        Ok(joined)
    }
}

fn load_points(path: &Path, reader: &AssetReader) -> Result<Vec<DVec3>> {
    Listing::parse(&reader.text(path)?)?.points()
}

fn parse_point(line: &str) -> Result<DVec3> {
    let numbers = parse_row(line)?;
    let [x, y, z] = numbers[..] else {
        return Err(format!("a point has {} numbers, and needs 3", numbers.len()));
    };
    let point = DVec3::new(x, y, z);
    if point.abs().max_element() > MAX_COORDINATE {
        return Err(format!("a point lies beyond the limit of {MAX_COORDINATE:e}"));
    }
    Ok(point)
}

/// Spaces or semicolons part the numbers, and a comma within one is then a decimal comma. With neither, commas do.
fn parse_row(line: &str) -> Result<Vec<f64>> {
    let fields: Vec<&str> = line
        .split([' ', '\t', ';', NO_BREAK_SPACE])
        .map(|field| field.trim_matches([',', '"']))
        .filter(|field| !field.is_empty())
        .collect();
    match fields[..] {
        [only] => only
            .split(',')
            .map(|field| words::number(field.trim_matches('"')))
            .collect(),
        _ => fields
            .iter()
            .map(|field| words::number(&field.replace(',', ".")))
            .collect(),
    }
}
