//! ESRI ASCII grids: some lines of header, and then every sample as a number, from the north-west.

use std::{collections::HashMap, path::Path};

use glam::{DVec2, UVec2};

use super::{
    Raster, RasterFormat, RowSink,
    georeference::{EARTH_RADIUS, Georeference, MIN_STEP_IN_METRES},
    prj::{self, Coordinates},
};
use crate::import::{AssetReader, Result, words};

pub const FORMAT: RasterFormat = RasterFormat {
    names: &["ESRI ASCII"],
    is_self_describing: true,
    recognises: |_, bytes| recognises(bytes),
    open,
};

const SNIFFED_BYTES: usize = 1024;

fn recognises(bytes: &[u8]) -> bool {
    let head = words::text_of(&bytes[..bytes.len().min(SNIFFED_BYTES)]).to_lowercase();
    let has_key = |key: &str| head.lines().any(|line| line.split_whitespace().next() == Some(key));
    has_key("ncols") && has_key("nrows")
}

fn open(path: &Path, bytes: Vec<u8>, reader: &AssetReader) -> Result<Raster> {
    let text = words::text_of(&bytes);
    drop(bytes);
    let header = Header::read(&text);
    let size = UVec2::new(header.count("ncols")?, header.count("nrows")?);
    let stated = prj::read_beside(path, reader)?;
    let georeference = header.georeference(size, stated.coordinates)?;
    let no_data = header.number("nodata_value")?.into_iter().collect();
    let first_line = header.line_count;
    let decoder = move |_, sink: RowSink<'_>| decode(&text, first_line, size, sink);
    Ok(Raster {
        georeference,
        no_data,
        projection: stated.projection,
        metres_per_unit: stated.metres_per_height.unwrap_or(1.0),
        ..Raster::new(size, 1, None, Box::new(decoder))?
    })
}

struct Header<'a> {
    /// By key, in lower case.
    values: HashMap<String, &'a str>,
    line_count: usize,
}

impl<'a> Header<'a> {
    /// It ends at the first line after `ncols` that starts with a number.
    fn read(text: &'a str) -> Self {
        let mut header = Self {
            values: HashMap::new(),
            line_count: 0,
        };
        for line in text.lines() {
            let (key, value) = words::split_keyword(line.trim());
            let is_sample =
                key.starts_with(|first: char| !first.is_alphabetic() && first != '#') || parse(&key).is_ok();
            if is_sample && header.values.contains_key("ncols") {
                break;
            }
            header.values.insert(key, value);
            header.line_count += 1;
        }
        header
    }

    fn number(&self, key: &str) -> Result<Option<f64>> {
        let number = self.values.get(key).map(|value| parse(value));
        number.transpose().map_err(|cause| format!("for its `{key}`, {cause}"))
    }

    fn count(&self, key: &str) -> Result<u32> {
        match self.number(key)? {
            Some(count) if count == f64::from(count as u32) => Ok(count as u32),
            _ => Err(format!("its `{key}` is missing, or is no whole number")),
        }
    }

    /// With no `.prj` file, tiny cells are taken for degrees on the Earth, and others for metres.
    fn georeference(&self, size: UVec2, stated: Option<Coordinates>) -> Result<Georeference> {
        let square = self.number("cellsize")?;
        let (Some(across), Some(down)) = (square.or(self.number("dx")?), square.or(self.number("dy")?)) else {
            return Err("it has no `cellsize`".into());
        };
        let step = DVec2::new(across, down);
        let outer_edge = |axis: &str, step: f64| match self.number(&format!("{axis}llcenter"))? {
            Some(centre) => Ok(Some(centre - step / 2.0)),
            None => self.number(&format!("{axis}llcorner")),
        };
        let south_west = outer_edge("x", across)?.zip(outer_edge("y", down)?);
        let corner = south_west.map(|(west, south)| DVec2::new(west, south + down * f64::from(size.y)));
        let guessed = if across < MIN_STEP_IN_METRES {
            Coordinates::Degrees { radius: EARTH_RADIUS }
        } else {
            Coordinates::Projected { metres_per_unit: 1.0 }
        };
        Ok(match (stated.unwrap_or(guessed), corner) {
            (Coordinates::Projected { metres_per_unit }, _) => Georeference::from_corner(
                corner.map(|corner| corner * metres_per_unit),
                step * metres_per_unit,
                None,
            ),
            (Coordinates::Degrees { radius }, Some(corner)) if size.y > 0 => {
                Georeference::from_degrees(corner + step * DVec2::new(0.5, -0.5), step, size, radius)
            }
            (Coordinates::Degrees { .. }, _) => Georeference::Degrees(None),
        })
    }
}

/// Samples stand apart by spaces, so a comma can only be a decimal one, as ArcGIS writes in many countries.
fn parse(word: &str) -> Result<f64> {
    if words::is_not_finite(word) {
        return Ok(f64::NAN);
    }
    let number = word.parse().or_else(|_| word.replace(',', ".").parse());
    number.map_err(|_| format!("expected a number, found `{}`", words::shortened(word)))
}

/// A row may be broken into lines anywhere.
fn decode(text: &str, first_line: usize, size: UVec2, sink: RowSink<'_>) -> Result<()> {
    let mut row = Vec::new();
    let mut rows_read = 0;
    for (line, number) in text.lines().zip(1usize..).skip(first_line) {
        // MS-DOS ended a file with Ctrl-Z.
        for word in line.trim_end_matches('\x1a').split_whitespace() {
            if rows_read == size.y {
                return Err(format!(
                    "on line {number}, there are more samples than its {}x{}",
                    size.x, size.y
                ));
            }
            row.push(parse(word).map_err(|cause| format!("on line {number}, {cause}"))?);
            if row.len() == size.x as usize {
                sink(&mut row)?;
                row.clear();
                rows_read += 1;
            }
        }
    }
    if rows_read < size.y {
        return Err(format!("truncated: it has {rows_read} of its {} rows", size.y));
    }
    Ok(())
}
