//! The light on every surface that paths end on, in a hash grid that is fixed in the world (after Binder and others,
//! 2019).
//!
//! A cell is lit at some of the points where paths land in it. Each of those sends one ray on, which lands in another
//! cell. Solving those links gives every bounce, for one ray a point. A cache serves one frame.

use std::f32::consts::FRAC_1_PI;

use glam::{IVec3, UVec2, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    guiding::DiffuseLobe,
    matt::Landing,
    sampler::{Choice, Sampler, hash, in_disc_around},
    scatter::{Lobes, Query, Scatterer},
    scene::Scene,
    strata::{self, Strata},
    surface::{PackedLayers, PackedSurface},
};
use crate::base::error::Result;

/// A cell is at least this share of the length of the ray that lands in it. From so far, no finer detail shows.
const CELL_PER_DISTANCE: f32 = 0.2;

/// After so many bounces, rays land only on light that is already known.
const MAX_GENERATIONS: usize = 16;

/// The links are solved until a sweep adds less than this share of their light.
const TOLERANCE: f32 = 5e-4;
const MAX_SWEEPS: usize = 100;

/// A cell is bright if it gives this share of the light that all paths find.
const BRIGHT_SHARE: f32 = 0.002;
/// A few such cells light a whole room.
const BRIGHT_IMPORTANCE: u32 = 4;

const MIN_POINTS_PER_TASK: usize = 256;

/// How large cells are, at the least, in metres.
#[derive(Clone, Copy)]
pub struct CellSizes {
    /// In the scene.
    pub eye: Vec3,
    pub at_eye: f32,
    pub per_distance: f32,
}

/// A landing, with the cell that it is in.
#[derive(Clone, Copy)]
pub struct CachePoint {
    key: u64,
    /// On the face of its cell.
    place: UVec2,
    position: Vec3,
    normal: Vec3,
}

impl CellSizes {
    pub fn times(self, factor: f32) -> Self {
        Self {
            at_eye: self.at_eye * factor,
            per_distance: self.per_distance * factor,
            ..self
        }
    }

    pub(super) fn at(&self, position: Vec3) -> f32 {
        self.at_eye + self.per_distance * position.distance(self.eye)
    }

    #[inline]
    pub(super) fn point(&self, landing: &Landing) -> CachePoint {
        let size = self.at(landing.position).max(landing.distance * CELL_PER_DISTANCE);
        CachePoint::new(landing.position, landing.normal, size)
    }
}

impl CachePoint {
    /// For a surface that is seen sharply. Over the samples, the jitter blends each cell into the next.
    pub(super) fn jittered(position: Vec3, normal: Vec3, size: f32, sampler: Sampler) -> CachePoint {
        let size = size * (0.5 + 0.5 * sampler.point(Choice::Branch).y);
        let jitter = in_disc_around(normal, sampler.point(Choice::Jitter));
        Self {
            position,
            normal,
            ..Self::new(position + jitter * (size / 2.0), normal + jitter * 0.2, size)
        }
    }

    #[inline]
    fn new(position: Vec3, normal: Vec3, size: f32) -> Self {
        let fine = grid_place(position, size, strata::SIDE as f32).as_uvec3() % strata::SIDE;
        let axis = normal.abs().max_position();
        Self {
            key: key(position, normal, size),
            place: UVec2::new(fine[(axis + 1) % 3], fine[(axis + 2) % 3]),
            position,
            normal,
        }
    }
}

/// In a grid with so many steps to a cell, whose side is `size` rounded down to a power of two.
#[inline]
fn grid_place(position: Vec3, size: f32, steps: f32) -> IVec3 {
    let side = f32::from_bits(size.to_bits() >> 23 << 23);
    // The offset keeps walls at round coordinates off the cells' own.
    let place = (position / side + 0.371) * steps;
    place.as_ivec3().saturating_sub(IVec3::from(place.cmplt(Vec3::ZERO)))
}

/// Cells are cubes whose sides are powers of two. Each has a part for each of 26 ways that a surface can face.
#[inline]
pub fn key(position: Vec3, normal: Vec3, size: f32) -> u64 {
    let exponent = size.to_bits() >> 23;
    let cell = grid_place(position, size, 1.0);
    let facing = (normal * 1.4 + 1.5).as_uvec3();
    let way = facing.x | facing.y << 2 | facing.z << 4;
    let [x, y, z] = cell.to_array().map(|index| u64::from(index as u16));
    x | y << 16 | z << 32 | u64::from(exponent) << 48 | u64::from(way) << 56
}

/// Sums over its points, of the radiance that a white surface would have.
#[derive(Default)]
struct Cell {
    /// Straight from suns and lamps.
    direct: Vec3,
    /// From emitters and from other surfaces.
    rest: Vec3,
    points: u32,
    landings: u32,
    is_bright: bool,
    strata: Strata,
}

#[derive(Clone, Copy)]
pub struct CellId(u32);

struct Unlit {
    cell: CellId,
    point: CachePoint,
    sampler: Sampler,
}

/// What one point's rays have found.
struct Lit {
    sun: Vec3,
    emitted: Vec3,
    lamp: Option<LampQuery>,
    onward: Option<Onward>,
}

struct LampQuery {
    query: Query,
    intensity: Vec3,
}

struct Onward {
    point: CachePoint,
    weight: Vec3,
    direct_share: f32,
}

struct Link {
    from: CellId,
    to: CellId,
    weight: Vec3,
    direct_share: f32,
    /// What it has added to its cell so far.
    added: Vec3,
}

pub struct IrradianceCache {
    pub(super) sizes: CellSizes,
    ids: FxHashMap<u64, CellId>,
    cells: Vec<Cell>,
    unlit: Vec<Unlit>,
}

impl IrradianceCache {
    pub fn new(sizes: CellSizes) -> Self {
        Self {
            sizes,
            ids: FxHashMap::default(),
            cells: Vec::new(),
            unlit: Vec::new(),
        }
    }

    /// Its light is known after the next `update`. A blurred path has an `importance` of 1.
    #[inline]
    pub(super) fn land(&mut self, point: &CachePoint, importance: u32) -> CellId {
        let id = *self.ids.entry(point.key).or_insert_with(|| {
            self.cells.push(Cell::default());
            CellId(self.cells.len() as u32 - 1)
        });
        let cell = &mut self.cells[id.0 as usize];
        cell.landings += 1;
        let importance = importance * if cell.is_bright { BRIGHT_IMPORTANCE } else { 1 };
        if let Some(stratum) = cell.strata.claim(point.place, importance) {
            let seed = hash(point.key as u32 ^ hash((point.key >> 32) as u32));
            self.unlit.push(Unlit {
                cell: id,
                point: *point,
                sampler: Sampler::new(stratum, seed),
            });
            cell.points += 1;
        }
        id
    }

    /// The radiance of a white surface there, with only a share of what comes straight from suns and lamps.
    #[inline]
    pub(super) fn light(&self, id: CellId, direct_share: f32) -> Vec3 {
        let cell = &self.cells[id.0 as usize];
        (cell.direct * direct_share + cell.rest) / cell.points.max(1) as f32
    }

    /// Lights the points that have landed since the last time.
    pub(super) fn update(&mut self, scene: &Scene, scatterer: &mut dyn Scatterer) -> Result<()> {
        let mut links = Vec::new();
        let mut queries = Vec::new();
        let mut lamp_lit = Vec::new();
        for generation in 1..=MAX_GENERATIONS {
            let unlit = std::mem::take(&mut self.unlit);
            let points = unlit.par_iter().with_min_len(MIN_POINTS_PER_TASK);
            let found: Vec<Lit> = points.map(|unlit| light_point(scene, &self.sizes, unlit)).collect();
            for (&Unlit { cell, .. }, lit) in unlit.iter().zip(found) {
                self.cells[cell.0 as usize].direct += lit.sun;
                self.cells[cell.0 as usize].rest += lit.emitted;
                if let Some(lamp) = lit.lamp {
                    queries.push(lamp.query);
                    lamp_lit.push((cell, lamp.intensity));
                }
                links.extend(lit.onward.and_then(|onward| self.link(cell, &onward, generation)));
            }
        }
        for ((cell, intensity), response) in lamp_lit.into_iter().zip(scatterer.scatter(&queries)?) {
            self.cells[cell.0 as usize].direct += intensity * response.lamp.rgb();
        }
        self.solve(&mut links);
        self.mark_bright_cells();
        Ok(())
    }

    fn mark_bright_cells(&mut self) {
        let light = |cell: &Cell| (cell.direct + cell.rest).element_sum() / cell.points.max(1) as f32;
        let total: f32 = self.cells.iter().map(|cell| light(cell) * cell.landings as f32).sum();
        for cell in &mut self.cells {
            cell.is_bright = light(cell) * cell.landings as f32 > BRIGHT_SHARE * total;
        }
    }

    fn link(&mut self, from: CellId, onward: &Onward, generation: usize) -> Option<Link> {
        let to = if generation < MAX_GENERATIONS {
            self.land(&onward.point, 1)
        } else {
            *self.ids.get(&onward.point.key)?
        };
        Some(Link {
            from,
            to,
            weight: onward.weight,
            direct_share: onward.direct_share,
            added: Vec3::ZERO,
        })
    }

    /// By Gauss and Seidel's method, from the last bounce back.
    fn solve(&mut self, links: &mut [Link]) {
        for _ in 0..MAX_SWEEPS {
            let mut total = 0.0;
            let mut change = 0.0;
            for link in links.iter_mut().rev() {
                let light = (link.weight * self.light(link.to, link.direct_share)).max(link.added);
                self.cells[link.from.0 as usize].rest += light - link.added;
                change += (light - link.added).element_sum();
                total += light.element_sum();
                link.added = light;
            }
            if change <= TOLERANCE * total {
                break;
            }
        }
    }
}

fn light_point(scene: &Scene, sizes: &CellSizes, unlit: &Unlit) -> Lit {
    let CachePoint { position, normal, .. } = unlit.point;
    let sun = scene
        .lights
        .sample_sun(normal, unlit.sampler)
        .map_or(Vec3::ZERO, |sun| {
            scene.unshadowed(position, &sun) * (sun.direction.dot(normal).max(0.0) * FRAC_1_PI)
        });
    let lamp = scene.lights.sample_lamp(position, normal, unlit.sampler).map(|lamp| {
        let mut query = Query::new(
            PackedSurface::matt_white(normal),
            PackedLayers::NONE,
            normal,
            Lobes::default(),
        );
        query.set_lamp(lamp.index, lamp.offset);
        LampQuery {
            query,
            intensity: scene.unshadowed(position, &lamp.light),
        }
    });
    let around = scene.matt_light_at(position, DiffuseLobe { normal, region: None }, normal, unlit.sampler);
    Lit {
        sun,
        emitted: around.emitted,
        lamp: lamp.filter(|lamp| lamp.intensity != Vec3::ZERO),
        onward: around.landing.map(|landing| Onward {
            point: sizes.point(&landing),
            weight: landing.weight,
            direct_share: landing.direct_share,
        }),
    }
}
