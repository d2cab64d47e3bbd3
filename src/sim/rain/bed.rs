//! A terrain's heights, sampled once, in tiles, wherever drops come. The height function itself is too slow to ask for each.

use std::sync::{Arc, Mutex};

use glam::{DVec2, DVec3, IVec2, UVec2, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{base::picture::Grid, snapshot::HeightField};

const SIDE: i32 = 32;
/// About 70 MB.
const MOST_TILES: usize = 16_384;
const MOST_SAMPLES_IN_RADIUS: f64 = 1500.0;

/// Heights above the terrain's lowest, before any exaggeration. NaN is no ground.
type Tiles = FxHashMap<IVec2, Arc<Grid<f32>>>;

pub struct Bed {
    /// Metres between samples.
    pub spacing: f64,
    tiles: Mutex<Tiles>,
}

/// The bed at one time, for positions that count from an origin.
pub struct Floor {
    tiles: Tiles,
    /// From such an x and z, to samples.
    scale: f32,
    shift: Vec2,
    lowest: f32,
    exaggeration: f32,
}

impl Bed {
    /// As fine as a drop, unless the storm is so wide that its ground would not fit.
    pub fn new(drop_size: f64, storm_radius: f64) -> Self {
        Self {
            spacing: drop_size.max(storm_radius / MOST_SAMPLES_IN_RADIUS),
            tiles: Mutex::default(),
        }
    }

    /// With the tiles under `points`. `anchor` is where the first sample lies, from the terrain's middle.
    pub fn floor(
        &self,
        field: &HeightField,
        origin: DVec3,
        anchor: DVec2,
        points: impl Iterator<Item = Vec2>,
    ) -> Floor {
        let (land, lowest) = (&field.land, field.land.heights.lowest);
        let mut floor = Floor {
            tiles: Tiles::default(),
            scale: self.spacing.recip() as f32,
            shift: (((origin - field.position).xz() - anchor) / self.spacing).as_vec2(),
            lowest: (field.position.y + f64::from(lowest) - origin.y) as f32,
            exaggeration: field.exaggeration as f32,
        };
        let (mut wanted, mut last) = (FxHashSet::default(), None);
        for tile in points.map(|point| floor.locate(point).0) {
            if last.replace(tile) != Some(tile) {
                wanted.insert(tile);
            }
        }
        let kept = || self.tiles.lock().expect("nothing panics under the lock");
        floor.tiles = {
            let kept = kept();
            wanted
                .iter()
                .filter_map(|tile| Some((*tile, kept.get(tile)?.clone())))
                .collect()
        };
        let sample = |tile: IVec2| {
            let height = |x: u32, y: u32| {
                let place =
                    land.place_of(anchor + (tile * SIDE + UVec2::new(x, y).as_ivec2()).as_dvec2() * self.spacing);
                if land.exists_at(place) {
                    land.sampled(place, self.spacing / land.spacing.x) - lowest
                } else {
                    f32::NAN
                }
            };
            (tile, Arc::new(Grid::from_fn(UVec2::splat(SIDE as u32 + 1), height)))
        };
        let made: Vec<_> = wanted
            .into_par_iter()
            .filter(|tile| !floor.tiles.contains_key(tile))
            .map(sample)
            .collect();
        floor.tiles.extend(made.iter().cloned());
        let mut kept = kept();
        kept.extend(made);
        if kept.len() > MOST_TILES {
            kept.clone_from(&floor.tiles);
        }
        floor
    }
}

impl Floor {
    /// A tile, a cell in it, and the place in that cell.
    fn locate(&self, point: Vec2) -> (IVec2, UVec2, Vec2) {
        let place = point * self.scale + self.shift;
        let cell = place.floor().as_ivec2();
        (
            cell >> SIDE.ilog2(),
            (cell & (SIDE - 1)).as_uvec2(),
            place - cell.as_vec2(),
        )
    }

    /// The ground's y and its normal.
    pub fn under(&self, point: Vec2) -> Option<(f32, Vec3)> {
        let (tile, UVec2 { x, y }, within) = self.locate(point);
        let tile = self.tiles.get(&tile)?;
        let [a, b, c, d] = [
            tile.at(x, y),
            tile.at(x + 1, y),
            tile.at(x, y + 1),
            tile.at(x + 1, y + 1),
        ];
        let (north, south) = (a + (b - a) * within.x, c + (d - c) * within.x);
        let slope = Vec2::new(b - a + (d - c - b + a) * within.y, south - north) * self.scale * self.exaggeration;
        let height = self.lowest + (north + (south - north) * within.y) * self.exaggeration;
        height
            .is_finite()
            .then(|| (height, Vec3::new(-slope.x, 1.0, -slope.y).normalize()))
    }

    pub fn lowest(&self) -> f32 {
        self.lowest
    }
}
