//! The tiles of the quadtree that land is drawn in.

use glam::{DVec2, I64Vec2};

pub use super::shape::{Shape, TileMesh, TileVertex};
use super::{
    grid_land::GridLand,
    land::{Land, Surface},
};

/// Across a tile. Its texture has one more sample each way, and shares its edges with its neighbours'.
pub const TEXELS: u32 = 128;

/// A surround reaches at least this many times the data's size, and at least this many metres.
const MIN_SURROUND_SCALE: f64 = 16.0;
pub const MIN_SURROUND_METRES: f64 = 100_000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    /// Of a planet's cube.
    pub face: u8,
    /// A texel is 2^level samples wide. A mosaic's samples are its root tiles' texels.
    pub level: i32,
    index: I64Vec2,
}

impl Tile {
    pub fn roots(land: &Land) -> Vec<Self> {
        if let Surface::Grid(grid) = &land.surface {
            return Self::roots_of_grid(grid);
        }
        let faces = if land.globe().is_some() { 6 } else { 1 };
        let root = |face: u8| Self {
            face,
            level: 0,
            index: I64Vec2::ZERO,
        };
        (0..faces).map(root).collect()
    }

    /// One tile that covers the data or, with a surround, four that meet at the data's north-west corner.
    pub(super) fn roots_of_grid(land: &GridLand) -> Vec<Self> {
        let extent = f64::from(land.heights.size().max_element() - 1);
        let level_covering = |samples: f64| libm::log2(samples / f64::from(TEXELS)).ceil() as i32;
        if !land.is_endless() {
            let level = level_covering(extent);
            return vec![Self {
                face: 0,
                level,
                index: I64Vec2::ZERO,
            }];
        }
        let reach = (extent * MIN_SURROUND_SCALE).max(MIN_SURROUND_METRES / land.spacing.min_element());
        let level = level_covering(reach);
        let indices = [[-1, -1], [0, -1], [-1, 0], [0, 0]].map(I64Vec2::from);
        indices.map(|index| Self { face: 0, level, index }).into()
    }

    pub fn children(self) -> [Self; 4] {
        [[0, 0], [1, 0], [0, 1], [1, 1]].map(|quadrant| Self {
            face: self.face,
            level: self.level - 1,
            index: self.index * 2 + I64Vec2::from(quadrant),
        })
    }

    /// A texel's width, in samples.
    pub fn texel(self) -> f64 {
        2f64.powi(self.level)
    }

    /// In samples.
    pub fn side(self) -> f64 {
        self.texel() * f64::from(TEXELS)
    }

    /// The place of its north-west corner.
    pub fn corner(self) -> DVec2 {
        self.index.as_dvec2() * self.side()
    }
}
