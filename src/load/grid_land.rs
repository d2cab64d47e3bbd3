//! A flat terrain of one raster or one fractal, which is held whole.

use std::{path::PathBuf, sync::Arc};

use glam::DVec2;

use super::{
    assets::Assets,
    elevation::{Elevation, Scale},
    rasters::Entry,
};
use crate::{
    base::{
        diagnostic::Diagnostics,
        digest::{self, Digest},
    },
    geo::map_grid::MapGrid,
    import::{self, AssetReader, lazy_raster::Header},
    terrain::{
        chart::Plane,
        fractal,
        grid_land::{Detail, GridLand},
        heights::Heights,
    },
    timeline::tables::TerrainTable,
};

#[derive(Clone)]
pub struct LoadedGrid {
    pub land: Arc<GridLand>,
    /// `None` for a fractal.
    pub header: Option<Header>,
    pub digest: Digest,
}

/// With no `heights`, it is the table's fractal.
pub fn load(
    table: &TerrainTable,
    heights: Option<&Entry>,
    assets: &mut Assets,
    problems: &mut Diagnostics,
) -> Option<LoadedGrid> {
    let fractal = table.fractal.as_ref().map(|fractal| FractalInputs {
        seed: fractal.seed,
        size: fractal.size,
        height: fractal.height,
        roughness: fractal.roughness,
    });
    let inputs = GridInputs {
        heights: heights.map(|entry| entry.file.path.clone()),
        fractal,
        spacing: table.spacing,
        height_range: table.height_range,
        detail: table.detail_strength(),
        surround: table.surround,
    };
    match assets.get_or_make(format!("{inputs:?}"), |reader| inputs.build(reader)) {
        Ok(loaded) => loaded,
        Err(cause) => {
            heights?.report(&cause, problems);
            None
        }
    }
}

impl LoadedGrid {
    /// Land that is on no map has one of its own samples.
    pub fn plane(&self) -> Plane {
        let unplaced = || MapGrid::projected(DVec2::ZERO, DVec2::ONE, self.land.heights.size(), None);
        Plane {
            grid: self
                .header
                .as_ref()
                .and_then(|header| header.grid.clone())
                .unwrap_or_else(unplaced),
            middle: self.land.middle(),
            spacing: self.land.spacing,
        }
    }
}

/// All that a `GridLand` is made from, besides the contents of its files.
///
/// Building sees these and not the table, and both the cache's key and the land's digest are derived from them. So
/// nothing can shape the land and be missing from either.
#[derive(Debug, serde::Serialize)]
struct GridInputs {
    /// The digest has the files' contents in place of their paths, which differ between the nodes of a farm.
    #[serde(skip)]
    heights: Option<PathBuf>,
    fractal: Option<FractalInputs>,
    spacing: Option<f64>,
    height_range: Option<[f64; 2]>,
    detail: f64,
    surround: bool,
}

#[derive(Clone, Copy, Debug, serde::Serialize)]
struct FractalInputs {
    seed: u32,
    size: f64,
    height: f64,
    roughness: f64,
}

impl GridInputs {
    fn build(&self, reader: &AssetReader) -> import::Result<Option<LoadedGrid>> {
        let scale = Scale {
            spacing: self.spacing,
            height_range: self.height_range,
        };
        let elevation = match &self.heights {
            Some(path) => Some(scale.read_elevation(path, reader.part())?),
            None => self.fractal.and_then(FractalInputs::elevation),
        };
        Ok(elevation.map(|elevation| self.assemble(elevation)))
    }

    fn assemble(&self, elevation: Elevation) -> LoadedGrid {
        let detail = Detail {
            strength: self.detail as f32,
            seed: self.fractal.map_or(0, |fractal| fractal.seed),
            coarsest: elevation.spacing.max_element(),
        };
        let mut land = GridLand::new(elevation.heights, elevation.spacing, detail, self.surround);
        land.datum = elevation.datum;
        LoadedGrid {
            land: land.into(),
            digest: digest::of_data(&(self, elevation.header.as_ref().map(|header| header.contents))),
            header: elevation.header,
        }
    }
}

impl FractalInputs {
    fn elevation(self) -> Option<Elevation> {
        let samples = fractal::mountains(self.seed, self.height as f32, self.roughness as f32);
        Some(Elevation {
            spacing: DVec2::splat(self.size / f64::from(samples.size.x - 1)),
            heights: Heights::new(samples)?,
            datum: 0.0,
            header: None,
        })
    }
}
