//! A terrain's heights, cached in tiles wherever drops come. The terrain's own height function is too slow to call for
//! every drop at every step.

use std::sync::{Arc, Mutex, MutexGuard};

use glam::{DVec2, DVec3, IVec2, UVec2, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{base::picture::Grid, snapshot::HeightField, terrain::land::Land};

/// Cells along a tile's side. A power of two.
const TILE_CELLS: i32 = 32;

/// About 70 MB.
const MAX_TILES: usize = 16_384;

/// The most samples along the emitter's radius, so that the ground under it fits in the cache.
const MAX_SAMPLES_PER_RADIUS: f64 = 1500.0;

/// Heights above the terrain's lowest, before any exaggeration. NaN means no ground.
type Tile = Arc<Grid<f32>>;
type Tiles = FxHashMap<IVec2, Tile>;

/// It is fixed to the terrain, and so stays valid while that moves or its exaggeration changes.
pub struct HeightCache {
    /// Metres between samples.
    spacing: f64,
    /// Where the first sample lies, relative to the terrain's middle.
    anchor: DVec2,
    tiles: Mutex<Tiles>,
}

/// Part of the terrain at one time, in the particles' space.
pub struct Ground {
    tiles: Tiles,
    /// From a particle's x and z to samples.
    scale: f32,
    offset: Vec2,
    /// The y of the terrain's lowest point.
    pub lowest: f32,
    exaggeration: f32,
}

pub struct GroundPoint {
    pub height: f32,
    pub normal: Vec3,
}

struct TileLocation {
    tile: IVec2,
    cell: UVec2,
    within_cell: Vec2,
}

impl HeightCache {
    /// As fine as a drop, unless the emitter is too wide for that.
    pub fn new(drop_size: f64, emitter_radius: f64, anchor: DVec2) -> Self {
        Self {
            spacing: drop_size.max(emitter_radius / MAX_SAMPLES_PER_RADIUS),
            anchor,
            tiles: Mutex::default(),
        }
    }

    /// The ground under `points`, which are x and z relative to `origin`.
    pub fn ground(&self, terrain: &HeightField, origin: DVec3, points: impl Iterator<Item = Vec2>) -> Ground {
        let mut ground = Ground {
            tiles: Tiles::default(),
            scale: self.spacing.recip() as f32,
            offset: (((origin - terrain.position).xz() - self.anchor) / self.spacing).as_vec2(),
            lowest: (terrain.position.y + f64::from(terrain.land.lowest()) - origin.y) as f32,
            exaggeration: terrain.exaggeration as f32,
        };
        ground.tiles = self.fetch(&terrain.land, ground.tiles_under(points));
        ground
    }

    fn fetch(&self, land: &Land, keys: FxHashSet<IVec2>) -> Tiles {
        let mut tiles = Tiles::default();
        let mut missing = Vec::new();
        let cached = self.lock();
        for key in keys {
            if let Some(tile) = cached.get(&key) {
                tiles.insert(key, tile.clone());
            } else {
                missing.push(key);
            }
        }
        // Sampling uses every thread, so it must not hold the lock.
        drop(cached);
        let sampled: Tiles = missing
            .into_par_iter()
            .map(|key| (key, self.sample(land, key)))
            .collect();
        tiles.extend(sampled.clone());

        let mut cached = self.lock();
        cached.extend(sampled);
        if cached.len() > MAX_TILES {
            cached.clone_from(&tiles);
        }
        tiles
    }

    fn sample(&self, land: &Land, tile: IVec2) -> Tile {
        let height = |x: u32, y: u32| {
            let sample = tile * TILE_CELLS + UVec2::new(x, y).as_ivec2();
            let height = land.sampled(self.anchor + sample.as_dvec2() * self.spacing, self.spacing);
            height.map_or(f32::NAN, |height| height - land.lowest())
        };
        Arc::new(Grid::from_fn(UVec2::splat(TILE_CELLS as u32 + 1), height))
    }

    fn lock(&self) -> MutexGuard<'_, Tiles> {
        self.tiles.lock().expect("nothing panics under the lock")
    }
}

impl Ground {
    fn locate(&self, point: Vec2) -> TileLocation {
        let position = point * self.scale + self.offset;
        let cell = position.floor().as_ivec2();
        TileLocation {
            tile: cell >> TILE_CELLS.ilog2(),
            cell: (cell & (TILE_CELLS - 1)).as_uvec2(),
            within_cell: position - cell.as_vec2(),
        }
    }

    fn tiles_under(&self, points: impl Iterator<Item = Vec2>) -> FxHashSet<IVec2> {
        let mut tiles = FxHashSet::default();
        let mut previous = None;
        for point in points {
            let tile = self.locate(point).tile;
            // Runs of points share a tile, and comparing is quicker than hashing.
            if previous != Some(tile) {
                tiles.insert(tile);
                previous = Some(tile);
            }
        }
        tiles
    }

    /// By bilinear interpolation. `None` where there is no ground.
    pub fn under(&self, point: Vec2) -> Option<GroundPoint> {
        let TileLocation {
            tile,
            cell,
            within_cell,
        } = self.locate(point);
        let tile = self.tiles.get(&tile)?;
        let north_west = tile.at(cell.x, cell.y);
        let north_east = tile.at(cell.x + 1, cell.y);
        let south_west = tile.at(cell.x, cell.y + 1);
        let south_east = tile.at(cell.x + 1, cell.y + 1);
        let north = north_west + (north_east - north_west) * within_cell.x;
        let south = south_west + (south_east - south_west) * within_cell.x;
        let height = self.lowest + (north + (south - north) * within_cell.y) * self.exaggeration;
        if !height.is_finite() {
            return None;
        }
        let twist = south_east - south_west - north_east + north_west;
        let gradient = Vec2::new(north_east - north_west + twist * within_cell.y, south - north);
        let slope = gradient * self.scale * self.exaggeration;
        let normal = Vec3::new(-slope.x, 1.0, -slope.y).normalize();
        Some(GroundPoint { height, normal })
    }
}
