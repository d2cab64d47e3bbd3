//! Places a terrain's pictures, and its other rasters, on its land.

use glam::DVec2;

use super::{
    assets::Assets,
    grid_land::LoadedGrid,
    rasters::{self, Opened},
};
use crate::{
    base::{diagnostic::Diagnostics, digest::Digest},
    geo::map_grid::{Map, MapGrid},
    import::{self, height_pyramid::Values},
    terrain::{
        chart::Chart,
        drape::Drape,
        height_pyramid::HeightPyramid,
        mosaic::{Imagery, Mosaic},
    },
    timeline::{
        tables::HeightsTable,
        values::{OneOrMore, PathOr},
    },
};

/// A picture still stands for all of a grid that passes its edges by this share of its size.
const COVER_SLACK: f64 = 0.02;

/// What rasters are laid on.
#[derive(Clone, Copy)]
pub struct Base<'a> {
    pub chart: &'a Chart,
    /// If the land is one grid.
    pub grid: Option<&'a LoadedGrid>,
}

pub fn imagery(opened: &[Opened<Drape>], base: Base<'_>, problems: &mut Diagnostics) -> Option<Imagery> {
    let mosaic = base.mosaic(opened, problems)?;
    let is_primary = |each: &&Opened<Drape>| {
        mosaic
            .primaries()
            .any(|source| std::sync::Arc::ptr_eq(&source.data, &each.raster.data))
    };
    let are_primaries_grey = mosaic
        .primaries()
        .filter_map(|source| source.data.get())
        .all(|drape| drape.is_grey);
    // Pictures that are not read yet are taken to be like those that are, if any of those has three bands.
    let has_bands = |each: &Opened<Drape>| each.raster.header.bands >= 3;
    let may_have_color = opened.iter().any(has_bands) && !opened.iter().filter(is_primary).any(has_bands);
    Some(Imagery {
        is_grey: are_primaries_grey && !may_have_color,
        covers_all: mosaic
            .sources
            .iter()
            .any(|source| base.is_within(&source.placement.grid)),
        mosaic,
    })
}

impl Base<'_> {
    /// Rasters of plain values, and the digest of their files.
    pub fn load_values(
        self,
        list: &OneOrMore<PathOr<HeightsTable>>,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Option<(Mosaic<HeightPyramid>, Digest)> {
        let entries = rasters::heights_entries(list, assets, problems)?;
        let opened = rasters::open_values(entries, Values::Plain, assets, problems)?;
        Some((self.mosaic(&opened, problems)?, rasters::digest_of(&opened)))
    }

    pub fn mosaic<T: Send + Sync>(self, opened: &[Opened<T>], problems: &mut Diagnostics) -> Option<Mosaic<T>> {
        let is_alone = opened.len() == 1;
        let place = |each: &Opened<T>| {
            let grid = self.place(each, is_alone)?;
            if is_alone && self.is_apart_from(&grid) {
                return Err(
                    "by their map coordinates, it lies wholly outside the heights; they may be of two places, or in \
                    two projections"
                        .into(),
                );
            }
            Ok(grid)
        };
        rasters::mosaic(opened, self.chart, place, problems)
    }

    fn place<T>(self, opened: &Opened<T>, is_alone: bool) -> import::Result<MapGrid> {
        let (Chart::Plane(plane), Some(land)) = (self.chart, self.grid) else {
            return opened.grid_on(self.chart);
        };
        let header = &opened.raster.header;
        let land_header = land.header.as_ref();
        let is_known = |grid: &MapGrid| grid.map != Map::Unknown;
        if is_known(&plane.grid) && opened.grid().as_ref().is_some_and(is_known) {
            return opened.grid_on(self.chart);
        }
        if opened.entry.bounds.is_some() {
            return Err("the heights have no latitudes and longitudes for its `bounds` to go by".into());
        }
        // Where either names no projection, the two are taken to be in one.
        let transforms = land_header
            .and_then(|header| header.georeference.transform())
            .zip(header.georeference.transform());
        let by_map = transforms.and_then(|(land, own)| land.onto(&own));
        if by_map.is_none() && !is_alone {
            return Err("in a list, it and the heights both need map coordinates".into());
        }
        // Stretching lines up the outer edges of the two grids, which are half a sample beyond their outer centres.
        let stretch = header.size.as_dvec2() / plane.grid.size.as_dvec2();
        let [scale, offset] = by_map.unwrap_or([stretch, (stretch - 1.0) / 2.0]);
        Ok(plane.grid.resampled(scale, offset, header.size))
    }

    /// Points all over the land, among a raster's pixels, if it is one grid.
    fn pixels_in(self, grid: &MapGrid) -> Option<Vec<DVec2>> {
        let (Chart::Plane(plane), Some(_)) = (self.chart, self.grid) else {
            return None;
        };
        let last = (plane.grid.size - 1).as_dvec2();
        let pixel = |own: DVec2| {
            plane
                .grid
                .pixel_in(grid, own.clamp(DVec2::ZERO, last))
                .unwrap_or(DVec2::INFINITY)
        };
        Some(plane.grid.lattice().map(pixel).collect())
    }

    fn is_within(self, grid: &MapGrid) -> bool {
        let Some(pixels) = self.pixels_in(grid) else {
            return grid.poles() == [true; 2];
        };
        let reach = grid.size.as_dvec2() * (0.5 + COVER_SLACK);
        pixels
            .iter()
            .all(|pixel| (pixel - grid.middle()).abs().cmple(reach).all())
    }

    fn is_apart_from(self, grid: &MapGrid) -> bool {
        let Some(pixels) = self.pixels_in(grid) else {
            return false;
        };
        let min = pixels.iter().copied().fold(DVec2::INFINITY, DVec2::min);
        let max = pixels.iter().copied().fold(DVec2::NEG_INFINITY, DVec2::max);
        min.cmpgt(grid.size.as_dvec2()).any() || max.cmplt(DVec2::NEG_ONE).any()
    }
}
