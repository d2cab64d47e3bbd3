//! Rasters of any size and projection, taken together as one. The finest wins, and each is read when first seen.

mod colors;
mod heights;
pub mod lazy;
pub mod placement;

use std::sync::{Arc, OnceLock};

pub use colors::Imagery;
use glam::DVec2;
pub use heights::{Elevation, Setting, Use};
use lazy::Lazy;
use placement::{Placement, Region, Warp};

use super::chart::Chart;
use crate::geo::map_grid::MapGrid;

/// Rasters whose spacings are within this ratio are tiles of one layer.
const SAME_SPACING: f64 = 1.25;

/// A layer's heights give way to the coarser ones' over so many of their samples, but over no more than half of a
/// raster's width, or twice its width if that is under one such sample.
const TRANSITION_SAMPLES: f64 = 8.0;
/// The coarser heights are bent to meet them, as far as so many transitions and so many of their own samples away.
const REACH_TRANSITIONS: f64 = 2.0;
const REACH_SAMPLES: f64 = 2.0;

/// The west, east, north and south sides.
const SIDES: [DVec2; 4] = [DVec2::NEG_X, DVec2::X, DVec2::NEG_Y, DVec2::Y];

pub struct Raster<T> {
    pub grid: MapGrid,
    pub data: Arc<Lazy<T>>,
}

pub struct Source<T> {
    pub placement: Placement,
    pub data: Arc<Lazy<T>>,
    /// Its layer's index.
    layer: usize,
    /// Metres.
    transition: f64,
    reach: f64,
    /// Whether another raster of its layer goes on past each of `SIDES`.
    has_neighbour: [bool; 4],
    /// The mean of how far its heights are above the coarser ones.
    bias: OnceLock<f64>,
}

pub struct Mosaic<T> {
    /// The finest layer first, and within a layer in the order given.
    pub sources: Vec<Source<T>>,
}

impl<T> Mosaic<T> {
    pub fn new(rasters: Vec<Raster<T>>, chart: &Chart) -> Self {
        let source = |Raster { grid, data }: Raster<T>| Source {
            placement: Placement::new(grid, chart),
            data,
            layer: 0,
            transition: 0.0,
            reach: 0.0,
            has_neighbour: [false; 4],
            bias: OnceLock::new(),
        };
        let mut sources: Vec<Source<T>> = rasters.into_iter().map(source).collect();
        let layers = layer_spacings(sources.iter().map(|source| source.placement.spacing()));
        for source in &mut sources {
            source.layer = layers.partition_point(|&finest| finest <= source.placement.spacing()) - 1;
            let coarser = layers.get(source.layer + 1);
            let width = source.placement.extent().min_element();
            let transition =
                |&spacing: &f64| (TRANSITION_SAMPLES * spacing).min(spacing.clamp(width / 2.0, 2.0 * width));
            source.transition = coarser.map_or(width, transition);
            source.reach =
                (REACH_TRANSITIONS * source.transition).max(coarser.map_or(0.0, |spacing| REACH_SAMPLES * spacing));
        }
        sources.sort_by_key(|source| source.layer);
        for index in 0..sources.len() {
            sources[index].has_neighbour = SIDES.map(|side| has_neighbour(&sources, index, side));
        }
        Self { sources }
    }

    /// The finest raster and the widest. They are read at once, and stand for the rest where a range is needed.
    pub fn primaries(&self) -> impl Iterator<Item = &Source<T>> {
        let coarsest_layer = self.sources.last().map_or(0, |source| source.layer);
        let coarsest = self.sources.iter().find(|source| source.layer == coarsest_layer);
        self.sources
            .first()
            .into_iter()
            .chain(coarsest.filter(|source| source.layer > 0))
    }

    pub fn finest_layer(&self) -> &[Source<T>] {
        &self.sources[..self.sources.partition_point(|source| source.layer == 0)]
    }

    /// Why a raster could not be read, when it came into view.
    pub fn fault(&self) -> Option<&lazy::Fault> {
        self.sources.iter().find_map(|source| source.data.fault())
    }

    /// The rasters that bear on a region, which is looked up `footprint` metres apart. None is read yet.
    pub fn window<'a>(&'a self, region: &Region<'a>, footprint: f64) -> Window<'a, T> {
        self.window_from(0, region, footprint)
    }

    fn window_from<'a>(&'a self, first_layer: usize, region: &Region<'a>, footprint: f64) -> Window<'a, T> {
        let view = |source: &'a Source<T>| {
            let is_visible = source.layer >= first_layer && source.placement.radius + source.reach > footprint;
            let warp = is_visible.then(|| source.placement.warp(region, source.reach, footprint))??;
            Some(View { source, warp })
        };
        Window {
            mosaic: self,
            chart: region.chart,
            views: self.sources.iter().filter_map(view).collect(),
            footprint,
        }
    }
}

/// Each layer's finest spacing, from the finest layer.
pub fn layer_spacings(spacings: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut spacings: Vec<f64> = spacings.collect();
    spacings.sort_by(f64::total_cmp);
    spacings.dedup_by(|spacing, finest| *spacing < *finest * SAME_SPACING);
    spacings
}

fn has_neighbour<T>(sources: &[Source<T>], index: usize, side: DVec2) -> bool {
    let Source { placement, layer, .. } = &sources[index];
    let grid = &placement.grid;
    let beyond = grid.middle() + side * (grid.middle() + 1.5);
    let holds = |other: &MapGrid| grid.pixel_in(other, beyond).is_some_and(|pixel| other.holds(pixel));
    let is_near = |other: &&Source<T>| other.layer == *layer && other.placement.is_near(placement);
    sources.iter().filter(is_near).any(|other| holds(&other.placement.grid))
}

/// A mosaic over one region. Its `uv` run from 0 to 1 over that.
pub struct Window<'a, T> {
    mosaic: &'a Mosaic<T>,
    chart: &'a Chart,
    views: Vec<View<'a, T>>,
    footprint: f64,
}

struct View<'a, T> {
    source: &'a Source<T>,
    warp: Warp<'a>,
}

impl<T> Window<'_, T> {
    /// Metres: about the smallest thing that it shows.
    pub fn finest_spacing(&self) -> f64 {
        let spacing = |view: &View<'_, T>| view.source.placement.spacing() + view.warp.distance;
        self.views.iter().map(spacing).fold(f64::INFINITY, f64::min)
    }

    /// Whether a raster that is under so many metres wide may lie in it.
    pub fn holds_raster_under(&self, width: f64) -> bool {
        let is_held =
            |view: &View<'_, T>| view.warp.distance == 0.0 && view.source.placement.extent().min_element() < width;
        self.views.iter().any(is_held)
    }
}

/// The views of the finest layer among them, and the rest.
fn split_layer<'v, 'a, T>(views: &'v [View<'a, T>]) -> [&'v [View<'a, T>]; 2] {
    let count = views.partition_point(|view| view.source.layer == views[0].source.layer);
    views.split_at(count).into()
}
