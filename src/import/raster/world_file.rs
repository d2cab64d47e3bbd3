//! The world file beside a plain picture, such as `map.pgw`: six numbers that place it on a map.

use std::path::{Path, PathBuf};

use glam::DVec2;

use super::{
    Raster,
    georeference::{DegreeGrid, Georeference, MIN_STEP_IN_METRES},
    prj::{self, Coordinates},
};
use crate::{
    base::files,
    import::{AssetReader, Result, words},
};

/// Places a raster that has no georeference of its own, if there is such a file beside `path`.
pub fn apply(raster: &mut Raster, path: &Path, reader: &AssetReader) -> Result<()> {
    if !matches!(raster.georeference, Georeference::Unknown) {
        return Ok(());
    }
    let Some(world_file) = find(path, reader) else {
        return Ok(());
    };
    let numbers = reader.text(&world_file).and_then(|text| parse(&text));
    let numbers = numbers.map_err(|cause| format!("in {}, {cause}", world_file.display()))?;
    let [across, _, _, up, east, north] = numbers;
    let first = DVec2::new(east, north);
    let step = DVec2::new(across, -up);

    let stated = prj::read_beside(path, reader)?;
    let extent = step * raster.size.as_dvec2();
    let is_whole_planet = extent.abs_diff_eq(DVec2::new(360.0, 180.0), 2.0 * across);
    let looks_like_degrees = north.abs() <= 90.0 && (across < MIN_STEP_IN_METRES || is_whole_planet);
    let in_unit = |metres: f64| {
        Georeference::from_corner(
            Some((first - step * DVec2::new(0.5, -0.5)) * metres),
            step * metres,
            None,
        )
    };
    raster.georeference = match stated.coordinates {
        Some(Coordinates::Degrees { radius }) => Georeference::from_degrees(first, step, raster.size, radius),
        Some(Coordinates::Projected { metres_per_unit }) => in_unit(metres_per_unit),
        None if looks_like_degrees => Georeference::Degrees(Some(DegreeGrid { first, step })),
        None => in_unit(1.0),
    };
    raster.projection = stated.projection;
    Ok(())
}

/// For `a.png`, it is `a.pgw`, `a.pngw` or `a.wld`.
fn find(path: &Path, reader: &AssetReader) -> Option<PathBuf> {
    let own = files::extension(path);
    let short = format!("{}{}w", own.chars().next()?, own.chars().next_back()?);
    [short, own + "w", "wld".into()].iter().find_map(|extension| {
        let expected = path.with_extension(extension);
        reader.watch(&expected);
        files::find_in_any_case(&expected)
    })
}

/// The numbers stand on lines of their own, so a comma can only be a decimal one.
fn parse(text: &str) -> Result<[f64; 6]> {
    let mut numbers = Vec::new();
    for line in words::lines(text) {
        numbers.extend(words::numbers(&line.text.replace(',', ".")).map_err(|cause| line.fault(cause))?);
    }
    let count = numbers.len();
    let numbers @ [across, skew_y, skew_x, up, ..]: [f64; 6] = numbers
        .try_into()
        .map_err(|_| format!("there are {count} numbers, and a world file has six"))?;
    if skew_x != 0.0 || skew_y != 0.0 || across <= 0.0 || up >= 0.0 {
        return Err("the picture is turned or flipped; warp it to have north up, as `gdalwarp` does".into());
    }
    Ok(numbers)
}
