//! A terrain's table, made into land. Its files are opened first, as a planet's origin may depend on them.

use std::sync::Arc;

use glam::{DVec2, Vec3};

use super::{
    assets::Assets,
    grid_land::{self, LoadedGrid},
    imagery::{self, Base},
    overlay,
    planet::Planet,
    rasters::{self, Opened},
};
use crate::{
    base::{
        diagnostic::Diagnostics,
        digest::{self, Digest},
    },
    geo::{body::Ellipsoid, map_grid::MapGrid},
    import::height_pyramid::Values,
    terrain::{
        chart::{Chart, Plane},
        cover::{Cover, Snow},
        drape::Drape,
        height_pyramid::HeightPyramid,
        land::{Land, Surface},
        mosaic::layer_spacings,
        mosaic_land::{Continents, MosaicLand, Options},
    },
    timeline::tables::TerrainTable,
};

/// A fractal planet's relief, as a share of its radius.
const DEFAULT_RELIEF: f64 = 0.003;

pub struct TerrainFiles {
    heights: HeightFiles,
    images: Vec<Opened<Drape>>,
}

enum HeightFiles {
    Grid(Box<LoadedGrid>),
    Mosaic(Vec<Opened<HeightPyramid>>),
}

/// A land before its colours.
struct Ground {
    surface: Surface,
    chart: Chart,
    digest: Digest,
    /// The lowest and the highest, before exaggeration.
    range: [f64; 2],
}

impl TerrainFiles {
    /// `ellipsoid` is the planet's, if there is one.
    pub fn open(
        table: &TerrainTable,
        ellipsoid: Option<Ellipsoid>,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        // Both are opened before any failure returns, so that each is reported.
        let heights = HeightFiles::open(table, ellipsoid, assets, problems);
        let entries = table
            .image
            .as_ref()
            .map_or(Some(Vec::new()), |list| rasters::image_entries(list, assets, problems));
        let images = entries.and_then(|entries| rasters::open_images(entries, assets, problems));
        Some(Self {
            heights: heights?,
            images: images.unwrap_or_default(),
        })
    }

    pub fn sole_grid(&self) -> Option<&LoadedGrid> {
        match &self.heights {
            HeightFiles::Grid(grid) => Some(grid),
            HeightFiles::Mosaic(_) => None,
        }
    }

    /// Those of its heights or, with none, of its images.
    pub fn grids(&self) -> Vec<MapGrid> {
        match &self.heights {
            HeightFiles::Mosaic(opened) if !opened.is_empty() => opened.iter().filter_map(Opened::grid).collect(),
            _ => self.images.iter().filter_map(Opened::grid).collect(),
        }
    }

    pub fn into_land(
        self,
        table: &TerrainTable,
        planet: Option<&Planet>,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Option<Land> {
        let mut base_grid = None;
        let ground = match &self.heights {
            HeightFiles::Grid(grid) => {
                base_grid = Some(&**grid);
                Ground::of_grid(grid)
            }
            HeightFiles::Mosaic(opened) => Ground::of_mosaic(opened, table, planet, problems)?,
        };
        let base = Base {
            chart: &ground.chart,
            grid: base_grid,
        };
        let has_images = !self.images.is_empty();
        let imagery = has_images
            .then(|| imagery::imagery(&self.images, base, problems))
            .flatten();
        let overlay = overlay::load(table, base, ground.range, assets, problems);
        let cover = cover(table, ground.range, planet);
        Some(Land {
            cover,
            digest: digest::of_data(&(ground.digest, rasters::digest_of(&self.images), overlay.digests, cover)),
            surface: ground.surface,
            chart: ground.chart,
            imagery: imagery.map(Arc::new),
            overlay: overlay.overlay.into(),
        })
    }
}

impl HeightFiles {
    fn open(
        table: &TerrainTable,
        ellipsoid: Option<Ellipsoid>,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        let entries = table.heights.as_ref().map_or(Some(Vec::new()), |list| {
            rasters::heights_entries(list, assets, problems)
        })?;
        if entries.is_empty() && table.heights.is_some() {
            problems.error(table.place.near("heights"), "the list of `heights` is empty");
            return None;
        }
        if ellipsoid.is_none() && entries.len() <= 1 && entries.iter().all(|entry| entry.bounds.is_none()) {
            return grid_land::load(table, entries.first(), assets, problems).map(|grid| Self::Grid(grid.into()));
        }
        if let Some(span) = table.place.key("spacing") {
            problems.error(
                span,
                "`spacing` means nothing in a mosaic or on a planet, where each file's map gives it",
            );
        }
        let values = Values::Heights {
            shades: table.height_range,
            radius: ellipsoid.map(|ellipsoid| ellipsoid.radius),
        };
        rasters::open_values(entries, values, assets, problems).map(Self::Mosaic)
    }
}

impl Ground {
    fn of_grid(grid: &LoadedGrid) -> Self {
        let heights = &grid.land.heights;
        Self {
            surface: Surface::Grid(grid.land.clone()),
            chart: Chart::Plane(grid.plane()),
            digest: grid.digest,
            range: [heights.lowest, heights.highest].map(|height| f64::from(height) + grid.land.datum),
        }
    }

    fn of_mosaic(
        opened: &[Opened<HeightPyramid>],
        table: &TerrainTable,
        planet: Option<&Planet>,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        let chart = match planet {
            Some(planet) => Chart::Cube(planet.globe),
            None => Chart::Plane(plane_of(opened.iter().filter_map(Opened::grid).collect())),
        };
        let rasters = rasters::mosaic(opened, &chart, |each| each.grid_on(&chart), problems)?;
        let has_relief = !opened.is_empty() || table.fractal.is_some();
        let options = Options {
            continents: planet.and_then(|planet| continents(table, planet.globe.ellipsoid.radius)),
            detail: table.detail_strength(),
            surround: table.surround,
            sea_level: planet.and_then(|planet| planet.sea_level).filter(|_| has_relief),
            exaggeration: 1.0,
        };
        let land = MosaicLand::new(chart.clone(), rasters, options);
        Some(Self {
            digest: digest::of_data(&(rasters::digest_of(opened), table.height_range, options, chart.globe())),
            range: [land.lowest, land.highest],
            surface: Surface::Mosaic(land.into()),
            chart,
        })
    }
}

fn cover(table: &TerrainTable, [lowest, highest]: [f64; 2], planet: Option<&Planet>) -> Cover {
    /// Of the land's relief, and in metres at most.
    const SNOW_TRANSITION: f64 = 0.08;
    const MAX_SNOW_TRANSITION: f64 = 250.0;
    let is_southern = planet.is_some_and(|planet| planet.globe.world_from_body.z_axis.y < 0.0);
    let snow = |line: f64| Snow {
        line: line as f32,
        transition: ((highest - lowest) * SNOW_TRANSITION).clamp(0.1, MAX_SNOW_TRANSITION) as f32,
        toward_noon: if is_southern { Vec3::NEG_Z } else { Vec3::Z },
    };
    Cover {
        strata: table.strata as f32,
        scree: table.scree as f32,
        soil: table.soil as f32,
        ripples: table.ripples as f32,
        snow: table.snow_line.map(snow),
    }
}

fn continents(table: &TerrainTable, radius: f64) -> Option<Continents> {
    let fractal = table.fractal.as_ref()?;
    let or_default = |key: &str, value: f64, default: f64| {
        if fractal.place.key(key).is_some() {
            value
        } else {
            default
        }
    };
    Some(Continents {
        seed: fractal.seed,
        size: or_default("size", fractal.size, radius),
        height: or_default("height", fractal.height, DEFAULT_RELIEF * radius),
        roughness: fractal.roughness,
    })
}

/// Those that are about as fine as the finest, in their order.
pub fn finest_layer(mut grids: Vec<MapGrid>) -> Vec<MapGrid> {
    let spacing = |grid: &MapGrid| grid.spacing().max_element();
    let next_layer = layer_spacings(grids.iter().map(spacing)).get(1).copied();
    grids.retain(|grid| next_layer.is_none_or(|next| spacing(grid) < next));
    grids
}

/// The finest raster's map, centred on the finest layer.
fn plane_of(grids: Vec<MapGrid>) -> Plane {
    let layer = finest_layer(grids);
    let unplaced = || MapGrid::projected(DVec2::ZERO, DVec2::ONE, glam::UVec2::ONE, None);
    let grid = layer.first().cloned().unwrap_or_else(unplaced);
    let mut min = DVec2::splat(-0.5);
    let mut max = grid.size.as_dvec2() - 0.5;
    for other in layer.iter().skip(1) {
        for pixel in other.lattice().filter_map(|pixel| other.pixel_in(&grid, pixel)) {
            min = min.min(pixel);
            max = max.max(pixel);
        }
    }
    let middle = min.midpoint(max);
    Plane {
        spacing: grid.spacing_at(middle),
        grid,
        middle,
    }
}
