//! The rasters that a terrain's lists and patterns name, opened but not decoded.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use glob::{MatchOptions, Pattern};

use super::assets::Assets;
use crate::{
    base::{
        diagnostic::{Diagnostic, Diagnostics, Span},
        digest::{self, Digest},
        files,
    },
    geo::map_grid::{Map, MapGrid},
    import::{
        self, AssetReader, drape,
        height_pyramid::{self, Values},
        lazy_raster::LazyRaster,
    },
    terrain::{
        chart::Chart,
        drape::Drape,
        height_pyramid::HeightPyramid,
        mosaic::{Mosaic, Raster, lazy::Fault},
    },
    timeline::{
        tables::{HeightsTable, ImageTable},
        values::{FilePath, OneOrMore, PathOr},
    },
};

const MAX_FILES: usize = 5000;

/// Files that only describe a raster beside them, and that a pattern passes over.
const SIDECARS: [&str; 11] = [
    ".aux.xml", ".prj", ".ovr", ".msk", ".pgw", ".jgw", ".tfw", ".bpw", ".wld", ".txt", ".md5",
];

/// A raster whose own body's radius is farther than this share from the planet's is likely of another.
const RADIUS_TOLERANCE: f64 = 0.05;

/// One file of a list, after its patterns are matched.
#[derive(Clone)]
pub struct Entry {
    pub file: FilePath,
    pub bounds: Option<[f64; 4]>,
    /// An image's black and white.
    range: Option<[f64; 2]>,
}

pub struct Opened<T> {
    pub entry: Entry,
    pub raster: Arc<LazyRaster<T>>,
}

pub fn heights_entries(
    list: &OneOrMore<PathOr<HeightsTable>>,
    assets: &mut Assets,
    problems: &mut Diagnostics,
) -> Option<Vec<Entry>> {
    let entry = |item: &PathOr<HeightsTable>| match item {
        PathOr::Path(file) => Entry::new(file, None, None),
        PathOr::Table(table) => Entry::new(&table.file, table.bounds, None),
    };
    expand(list.0.iter().map(entry), assets, problems)
}

pub fn image_entries(
    list: &OneOrMore<PathOr<ImageTable>>,
    assets: &mut Assets,
    problems: &mut Diagnostics,
) -> Option<Vec<Entry>> {
    let entry = |item: &PathOr<ImageTable>| match item {
        PathOr::Path(file) => Entry::new(file, None, None),
        PathOr::Table(table) => Entry::new(&table.file, table.bounds, table.range),
    };
    expand(list.0.iter().map(entry), assets, problems)
}

impl Entry {
    fn new(file: &FilePath, bounds: Option<[f64; 4]>, range: Option<[f64; 2]>) -> Self {
        Self {
            file: file.clone(),
            bounds,
            range,
        }
    }

    pub fn report(&self, cause: &str, problems: &mut Diagnostics) {
        problems.error(
            &self.file.span,
            format!("cannot read {}: {cause}", self.file.path.display()),
        );
    }
}

fn expand(written: impl Iterator<Item = Entry>, assets: &mut Assets, problems: &mut Diagnostics) -> Option<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut is_whole = true;
    for entry in written {
        let FilePath { path, span } = &entry.file;
        let matched = assets.get_or_make(format!("matches of {path:?}"), |reader| {
            matches(path, &span.source.folder, reader)
        });
        let checked = check_bounds(entry.bounds).and(matched);
        match checked.and_then(|paths| check_count(entries.len() + paths.len()).map(|()| paths)) {
            Ok(paths) => entries.extend(paths.into_iter().map(|path| Entry {
                file: FilePath {
                    path,
                    span: span.clone(),
                },
                ..entry.clone()
            })),
            Err(cause) => {
                entry.report(&cause, problems);
                is_whole = false;
            }
        }
    }
    is_whole.then_some(entries)
}

fn check_bounds(bounds: Option<[f64; 4]>) -> import::Result<()> {
    // A grid of posts reaches half a sample past the poles.
    const MAX_LATITUDE: f64 = 95.0;
    match bounds {
        Some([west, south, east, north])
            if south >= north
                || south < -MAX_LATITUDE
                || north > MAX_LATITUDE
                || west == east
                || west - east >= 360.0 =>
        {
            Err("its `bounds` must be its west, south, east and north edges, in degrees".into())
        }
        _ => Ok(()),
    }
}

fn check_count(count: usize) -> import::Result<()> {
    if count > MAX_FILES {
        return Err(format!("a mosaic is limited to {MAX_FILES} files"));
    }
    Ok(())
}

/// In the order of their names. `folder` is the timeline's, whose own name is no pattern.
fn matches(path: &Path, folder: &Path, reader: &AssetReader) -> import::Result<Vec<PathBuf>> {
    let (literal, written) = path
        .strip_prefix(folder)
        .map_or((Path::new(""), path), |written| (folder, written));
    if path.exists() || !written.to_string_lossy().contains(['*', '?', '[']) {
        return Ok(vec![path.into()]);
    }
    reader.watch(files::folder_of(path));
    let pattern = Path::new(&Pattern::escape(&literal.to_string_lossy())).join(written);
    let options = MatchOptions {
        case_sensitive: false,
        require_literal_separator: true,
        require_literal_leading_dot: true,
    };
    let found =
        glob::glob_with(&pattern.to_string_lossy(), options).map_err(|cause| format!("as a pattern, {}", cause.msg))?;
    let is_raster = |path: &PathBuf| {
        let name = path.to_string_lossy().to_lowercase();
        path.is_file() && !SIDECARS.iter().any(|ending| name.ends_with(ending))
    };
    let paths: Vec<PathBuf> = found.flatten().filter(is_raster).take(MAX_FILES + 1).collect();
    if paths.is_empty() {
        return Err("no file matches this pattern".into());
    }
    Ok(paths)
}

pub fn open_values(
    entries: Vec<Entry>,
    values: Values,
    assets: &mut Assets,
    problems: &mut Diagnostics,
) -> Option<Vec<Opened<HeightPyramid>>> {
    let open = |entry: &Entry, reader: &AssetReader| height_pyramid::open(&entry.file.path, values, reader.part());
    open_all(entries, &format!("{values:?}"), open, assets, problems)
}

pub fn open_images(entries: Vec<Entry>, assets: &mut Assets, problems: &mut Diagnostics) -> Option<Vec<Opened<Drape>>> {
    let open = |entry: &Entry, reader: &AssetReader| drape::open(&entry.file.path, entry.range, reader.part());
    open_all(entries, "", open, assets, problems)
}

/// Every file is tried before any failure returns, so that each is reported.
fn open_all<T: Send + Sync + 'static>(
    entries: Vec<Entry>,
    recipe: &str,
    open: impl Fn(&Entry, &AssetReader) -> import::Result<LazyRaster<T>>,
    assets: &mut Assets,
    problems: &mut Diagnostics,
) -> Option<Vec<Opened<T>>> {
    let open_one = |entry: Entry| {
        let recipe = format!("{:?} {:?} {recipe}", entry.file.path, entry.range);
        let opened = assets.get_or_make(recipe, |reader| open(&entry, reader).map(Arc::new));
        let raster = opened.inspect_err(|cause| entry.report(cause, problems)).ok()?;
        Some(Opened { entry, raster })
    };
    let opened: Vec<Option<Opened<T>>> = entries.into_iter().map(open_one).collect();
    opened.into_iter().collect()
}

impl<T> Opened<T> {
    /// By its `bounds`, or else by its own georeference.
    pub fn grid(&self) -> Option<MapGrid> {
        let header = &self.raster.header;
        self.entry
            .bounds
            .map(|bounds| MapGrid::within(bounds, header.size))
            .or(header.grid.clone())
    }

    /// The error says why it has no place on the chart.
    pub fn grid_on(&self, chart: &Chart) -> import::Result<MapGrid> {
        let advice = "give it a world file, or `bounds` in degrees: { file = \"…\", bounds = [-180, -90, 180, 90] }";
        let grid = self.grid().ok_or(format!("it does not say where it lies; {advice}"))?;
        let land_map = match chart {
            Chart::Plane(plane) => &plane.grid.map,
            Chart::Cube(_) => &Map::Geographic,
        };
        match (&grid.map, land_map) {
            (Map::Unknown, Map::Geographic) => {
                let fault = self.raster.header.projection_fault.as_deref().unwrap_or_default();
                Err(format!(
                    "{fault}, so it has no latitudes and longitudes; warp it with `gdalwarp`, or {advice}"
                ))
            }
            (Map::Geographic, Map::Unknown) => {
                Err("it is in degrees, and the finest heights name no projection that rushes knows".into())
            }
            _ => Ok(grid),
        }
    }

    fn warn_of_other_body(&self, grid: &MapGrid, chart: &Chart, problems: &mut Diagnostics) {
        if let Some(globe) = chart.globe().filter(|globe| globe.body.is_some())
            && let Some(radius) = grid.radius
            && (radius / globe.ellipsoid.radius - 1.0).abs() > RADIUS_TOLERANCE
        {
            let FilePath { path, span } = &self.entry.file;
            let kilometres = radius / 1000.0;
            problems.warning(
                span,
                format!(
                    "{} is a map of another body, whose radius is {kilometres:.0} km",
                    path.display()
                ),
            );
        }
    }
}

/// Of all that decides their samples and their places. Their paths differ between the nodes of a farm.
pub fn digest_of<T>(opened: &[Opened<T>]) -> Digest {
    let inputs = opened
        .iter()
        .map(|each| (each.raster.header.contents, each.entry.bounds, each.entry.range));
    digest::of_data(&inputs.collect::<Vec<_>>())
}

/// Its primary rasters are decoded now. `place` gives each one's grid on the chart.
pub fn mosaic<T: Send + Sync>(
    opened: &[Opened<T>],
    chart: &Chart,
    place: impl Fn(&Opened<T>) -> import::Result<MapGrid>,
    problems: &mut Diagnostics,
) -> Option<Mosaic<T>> {
    let raster = |each: &Opened<T>| {
        let grid = place(each)
            .inspect_err(|cause| each.entry.report(cause, problems))
            .ok()?;
        each.warn_of_other_body(&grid, chart, problems);
        Some(Raster {
            grid,
            data: each.raster.data.clone(),
        })
    };
    let rasters: Vec<Option<Raster<T>>> = opened.iter().map(raster).collect();
    let mosaic = Mosaic::new(rasters.into_iter().collect::<Option<_>>()?, chart);
    for source in mosaic.primaries() {
        source.data.get();
    }
    for each in opened {
        if let Some(fault) = each.raster.data.fault() {
            problems.push(diagnostic(&each.entry.file.span, fault));
        }
    }
    mosaic.fault().is_none().then_some(mosaic)
}

fn diagnostic(span: &Span, fault: &Fault) -> Diagnostic {
    match fault {
        Fault::File(message) => Diagnostic::error(span, message),
        Fault::Cache(message) => Diagnostic::machine_fault(span, message),
    }
}
