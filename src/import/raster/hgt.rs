//! SRTM and NASADEM tiles, zipped or not. Each is a square degree, and its name gives its south-west corner.

use std::{
    io::{Cursor, Read},
    path::Path,
};

use glam::{DVec2, UVec2};

use super::{
    Raster, RasterFormat,
    georeference::{EARTH_RADIUS, Georeference},
    plain::{Interleave, Layout},
    sample_type::SampleType,
};
use crate::{base::files, import::Result};

pub const FORMAT: RasterFormat = RasterFormat {
    names: &["SRTM"],
    is_self_describing: true,
    recognises: |path, bytes| is_tile(path) || find_in_zip(bytes).is_some(),
    open: |path, bytes, _| open(path, bytes),
};

/// At three seconds of arc, at one, and at one with half the columns, as tiles beyond 50° may have.
const SIZES: [UVec2; 3] = [UVec2::splat(1201), UVec2::splat(3601), UVec2::new(1801, 3601)];
const BYTES_PER_SAMPLE: usize = 2;
const MAX_BYTES: u64 = 1 << 25;
const VOID: f64 = -32_768.0;

type Zip<'a> = zip::ZipArchive<Cursor<&'a [u8]>>;

fn is_tile(path: &Path) -> bool {
    files::extension(path) == "hgt"
}

/// The archive, and the name of its first tile.
fn find_in_zip(bytes: &[u8]) -> Option<(Zip<'_>, String)> {
    let archive = bytes.starts_with(b"PK").then(|| Zip::new(Cursor::new(bytes)))?.ok()?;
    // macOS adds a hidden file of the same name.
    let name = archive
        .file_names()
        .find(|name| is_tile(name.as_ref()) && !name.starts_with("__MACOSX"))?
        .to_owned();
    Some((archive, name))
}

fn open(path: &Path, bytes: Vec<u8>) -> Result<Raster> {
    let Some((mut archive, name)) = find_in_zip(&bytes) else {
        return open_tile(path, bytes);
    };
    let mut tile = Vec::new();
    let file = archive.by_name(&name).map_err(|cause| format!("{name}: {cause}"))?;
    file.take(MAX_BYTES)
        .read_to_end(&mut tile)
        .map_err(|cause| format!("{name}: {cause}"))?;
    open_tile(name.as_ref(), tile)
}

fn open_tile(path: &Path, bytes: Vec<u8>) -> Result<Raster> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let corner = south_west_corner(&name).ok_or("an SRTM tile's name must start with its place, as in N27E086.hgt")?;
    let has_length = |size: &UVec2| size.element_product() as usize * BYTES_PER_SAMPLE == bytes.len();
    let Some(size) = SIZES.into_iter().find(has_length) else {
        return Err(format!(
            "it has {} bytes, unlike any SRTM tile, and may be cut short",
            bytes.len()
        ));
    };
    let layout = Layout {
        start: 0,
        size,
        bands: 1,
        interleave: Interleave::Band,
        tile_size: size,
        sample_type: SampleType::new("MSB_INTEGER", 16)?,
    };
    // Its outer samples lie on the degree's edges.
    let step = (size - 1).as_dvec2().recip();
    Ok(Raster {
        georeference: Georeference::from_degrees(corner + DVec2::Y, step, size, EARTH_RADIUS),
        no_data: vec![VOID],
        ..layout.open(&name, bytes)?
    })
}

/// Its longitude and latitude.
fn south_west_corner(name: &str) -> Option<DVec2> {
    let name = name.to_ascii_uppercase();
    let degrees = |text: &str, positive: char, negative: char| {
        let unsigned = |digits: &str| digits.parse::<u8>().ok().map(f64::from);
        match text.strip_prefix(positive) {
            Some(digits) => unsigned(digits),
            None => Some(-unsigned(text.strip_prefix(negative)?)?),
        }
    };
    Some(DVec2::new(
        degrees(name.get(3..7)?, 'E', 'W')?,
        degrees(name.get(..3)?, 'N', 'S')?,
    ))
}
