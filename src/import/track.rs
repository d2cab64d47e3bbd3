//! A coaster's control points: a `.sp` file, or a list of them.

use std::path::Path;

use glam::DVec3;

use super::{AssetReader, Result, words};
use crate::base::files;

pub const MAX_POINTS: usize = 100_000;

pub fn is_track(path: &Path) -> bool {
    let is_label = || files::head(path, 4096).is_ok_and(|head| super::raster::is_label(&head));
    matches!(files::extension(path).as_str(), "sp" | "txt") && !is_label()
}

/// Numbers stand apart by spaces, commas or semicolons. Beside the first or the last of those, a comma is a decimal one.
fn row(line: &str) -> Result<Vec<f64>> {
    let words: Vec<&str> = line
        .split([' ', '\t', ';', '\u{a0}'])
        .map(|word| word.trim_matches([',', '"']))
        .filter(|word| !word.is_empty())
        .collect();
    match words[..] {
        [only] => only
            .split(',')
            .map(|word| words::number(word.trim_matches('"')))
            .collect(),
        _ => words
            .into_iter()
            .map(|word| words::number(&word.replace(',', ".")))
            .collect(),
    }
}

/// The count that the file states, and the lines after it. Lines of words before it are a title.
fn counted(text: &str) -> Result<(usize, Vec<(usize, &str)>)> {
    let mut lines = words::lines(text).filter(|(_, line)| !line.trim_matches([',', ';', ' ']).is_empty());
    let (number, header) = lines
        .find_map(|(number, line)| Some((number, row(line).ok()?)))
        .ok_or("it has no line with a count")?;
    match header[..] {
        [count] | [count, _] if count.fract() == 0.0 && (1.0..=MAX_POINTS as f64).contains(&count) => {
            Ok((count as usize, lines.collect()))
        }
        _ => Err(format!(
            "on line {number}, expected a count from 1 to {MAX_POINTS}, as in `48 0`"
        )),
    }
}

fn points(count: usize, lines: &[(usize, &str)]) -> Result<Vec<DVec3>> {
    let point = |&(number, line): &(usize, &str)| {
        let point = row(line).and_then(|row| match row[..] {
            [x, y, z] if DVec3::new(x, y, z).abs().max_element() <= 1e7 => Ok(DVec3::new(x, y, z)),
            [_, _, _] => Err("a point lies beyond the limit of 1e7".into()),
            _ => Err(format!("a point has {} numbers, and needs 3", row.len())),
        });
        point.map_err(|cause| format!("on line {number}, {cause}"))
    };
    let points: Vec<DVec3> = lines.iter().map(point).collect::<Result<_>>()?;
    if points.len() == count {
        Ok(points)
    } else {
        Err(format!("it states {count} points, and has {}", points.len()))
    }
}

/// In a list, each file is moved to start where the one before it ends.
pub fn load(path: &Path, reads: &AssetReader) -> Result<Vec<DVec3>> {
    let text = reads.text(path)?;
    let (count, lines) = counted(&text)?;
    if files::extension(path) == "sp" || lines.first().is_some_and(|(_, line)| row(line).is_ok()) {
        return points(count, &lines);
    }
    if lines.len() != count {
        return Err(format!("it states {count} files, and lists {}", lines.len()));
    }
    let mut all: Vec<DVec3> = Vec::new();
    for (number, name) in lines {
        let part = files::beside_model(files::folder_of(path), name.trim_matches('"'));
        let read = reads
            .text(&part)
            .and_then(|text| counted(&text).and_then(|(count, lines)| points(count, &lines)));
        let read = read.map_err(|cause| format!("on line {number}, cannot read {}: {cause}", part.display()))?;
        let shift = all.pop().map_or(DVec3::ZERO, |end| end - read[0]);
        all.extend(read.into_iter().map(|point| point + shift));
        if all.len() > MAX_POINTS {
            return Err(format!("it has more than the limit of {MAX_POINTS} points"));
        }
    }
    Ok(all)
}
