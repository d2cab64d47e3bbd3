//! A land of either kind, as placing, simulating and drawing all read it. An `offset` is the world's x and z, counted
//! from the land's own position.

use std::sync::Arc;

use glam::{DVec2, DVec3, UVec2};

use super::{
    chart::{Chart, Patch, Site},
    cover::Cover,
    grid_land::GridLand,
    mosaic::{Imagery, lazy::Fault},
    mosaic_land::MosaicLand,
    overlay::Overlay,
    tile::{TEXELS, Tile},
};
use crate::{
    base::digest::{self, Digest},
    geo::globe::Globe,
};

#[derive(Clone)]
pub enum Surface {
    Grid(Arc<GridLand>),
    Mosaic(Box<MosaicLand>),
}

/// The digest identifies the whole land. The loader derives it from the same inputs that it builds the rest from.
#[derive(Clone, serde::Serialize)]
pub struct Land {
    pub digest: Digest,
    #[serde(skip)]
    pub surface: Surface,
    #[serde(skip)]
    pub chart: Chart,
    #[serde(skip)]
    pub imagery: Option<Arc<Imagery>>,
    #[serde(skip)]
    pub overlay: Arc<Overlay>,
    #[serde(skip)]
    pub cover: Cover,
}

impl std::fmt::Debug for Land {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Land({})", self.digest)
    }
}

impl Land {
    pub fn globe(&self) -> Option<&Globe> {
        self.chart.globe()
    }

    pub fn mosaic(&self) -> Option<&MosaicLand> {
        match &self.surface {
            Surface::Grid(_) => None,
            Surface::Mosaic(mosaic) => Some(mosaic),
        }
    }

    /// A mosaic's tiles are curved, and cannot be stretched as they are drawn, so its exaggeration is part of it.
    /// `None` for a grid.
    pub fn exaggerated_mosaic(&self, exaggeration: f64) -> Option<Self> {
        let mut mosaic = self.mosaic()?.clone();
        mosaic.options.exaggeration = exaggeration;
        Some(Self {
            digest: digest::of_data(&(self.digest, exaggeration)),
            surface: Surface::Mosaic(mosaic.into()),
            ..self.clone()
        })
    }

    /// Why one of its rasters could not be read, when it came into view.
    pub fn fault(&self) -> Option<&Fault> {
        let of_heights = self.mosaic().and_then(|mosaic| mosaic.rasters.fault());
        let of_images = || self.imagery.as_ref()?.mosaic.fault();
        of_heights.or_else(of_images).or_else(|| self.overlay.fault())
    }

    /// Metres that its heights count from.
    pub fn datum(&self) -> f64 {
        match &self.surface {
            Surface::Grid(grid) => grid.datum,
            Surface::Mosaic(_) => 0.0,
        }
    }

    pub fn lowest(&self) -> f32 {
        match &self.surface {
            Surface::Grid(grid) => grid.heights.lowest,
            Surface::Mosaic(mosaic) => mosaic.exaggerated(mosaic.lowest) as f32,
        }
    }

    pub fn highest(&self) -> f32 {
        match &self.surface {
            Surface::Grid(grid) => grid.heights.highest,
            Surface::Mosaic(mosaic) => mosaic.exaggerated(mosaic.highest) as f32,
        }
    }

    /// Metres, by which the ground may pass its lowest and its highest.
    pub fn margin(&self) -> f64 {
        match &self.surface {
            Surface::Grid(grid) => grid.spacing.max_element(),
            Surface::Mosaic(mosaic) => mosaic.ceiling() - f64::from(self.highest()),
        }
    }

    /// Metres along X and Z, any surround aside.
    pub fn size(&self) -> DVec2 {
        match &self.surface {
            Surface::Grid(grid) => 2.0 * grid.middle() * grid.spacing,
            Surface::Mosaic(mosaic) => mosaic.size(),
        }
    }

    /// Whether its smallest bumps are in its data, and not invented.
    pub fn is_measured(&self) -> bool {
        match &self.surface {
            Surface::Grid(grid) => grid.detail.strength == 0.0,
            Surface::Mosaic(mosaic) => !mosaic.has_invented_relief(),
        }
    }

    /// Whether it has no holes and no edges.
    pub fn is_endless(&self) -> bool {
        match &self.surface {
            Surface::Grid(grid) => grid.is_endless(),
            Surface::Mosaic(mosaic) => mosaic.is_endless(),
        }
    }

    /// Whether there is ground to draw.
    pub fn exists_at(&self, offset: DVec2) -> bool {
        match &self.surface {
            Surface::Grid(grid) => grid.exists_at(grid.place_of(offset)),
            Surface::Mosaic(mosaic) => mosaic.exists_at(offset),
        }
    }

    /// At full resolution. `exaggeration` is a grid's.
    pub fn height(&self, offset: DVec2, exaggeration: f64) -> f64 {
        match &self.surface {
            Surface::Grid(grid) => grid.exaggerated(grid.height(grid.place_of(offset)), exaggeration),
            Surface::Mosaic(mosaic) => mosaic.surface(offset, 0.0),
        }
    }

    /// Without what is too small to sample `footprint` metres apart. `None` where there is no ground.
    pub fn sampled(&self, offset: DVec2, footprint: f64) -> Option<f32> {
        self.exists_at(offset).then(|| match &self.surface {
            Surface::Grid(grid) => grid.sampled(grid.place_of(offset), footprint / grid.spacing.x),
            Surface::Mosaic(mosaic) => mosaic.surface(offset, footprint) as f32,
        })
    }

    /// The same, but a grid's thin walls are not missed.
    pub fn highest_in_cell(&self, offset: DVec2, cell_size: f64) -> Option<f32> {
        match &self.surface {
            Surface::Grid(grid) if self.exists_at(offset) => {
                Some(grid.highest_in_cell(grid.place_of(offset), cell_size))
            }
            _ => self.sampled(offset, cell_size),
        }
    }

    /// On a planet, how far a point of the world is above the ground.
    pub fn height_above(&self, point: DVec3, footprint: f64) -> Option<f64> {
        Some(self.mosaic()?.height_above(self.globe()?, point, footprint))
    }

    pub fn patch(&self, tile: Tile) -> Patch {
        match &self.surface {
            Surface::Grid(grid) => Patch {
                corner: Site::on_plane((tile.corner() - grid.middle()) * grid.spacing),
                size: tile.side() * grid.spacing,
            },
            Surface::Mosaic(mosaic) => mosaic.patch(tile),
        }
    }

    /// The side of one of a tile's texels, in metres.
    pub fn texel(&self, tile: Tile) -> f64 {
        self.patch(tile).size.max_element() / f64::from(TEXELS)
    }
}

/// Where a texel lies on its tile, from 0 to 1. The outer ones lie on its edges.
pub fn texel_uv(x: u32, y: u32) -> DVec2 {
    UVec2::new(x, y).as_dvec2() / f64::from(TEXELS)
}
