//! The light on every surface that paths end on, in a hash grid that is fixed in the world (after Binder and others,
//! 2019).
//!
//! A cell is lit at some of the points where paths land in it. Each of those sends one ray on, which lands in another
//! cell. Solving those links gives every bounce, for one ray a point. A cache serves one frame.

use std::f32::consts::FRAC_1_PI;

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    cell::{CachePoint, CellSizes},
    sampler::{Sampler, hash},
    scatter::{Query, Scatterer},
    scene::Scene,
    strata::Strata,
};
use crate::base::error::Result;

/// After so many bounces, rays land only on light that is already known.
const MAX_GENERATIONS: usize = 16;

/// The links are solved until a sweep adds less than this share of their light.
const TOLERANCE: f32 = 1e-3;
const MAX_SWEEPS: usize = 100;

/// Threads light so many points at a time. They look up their landings together once there are so many runs.
const RUN: usize = 256;
const RUNS_PER_BATCH: usize = 64;

/// Sums over a cell's points, of the radiance that a white surface would have.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct CellLight {
    /// Straight from suns and lamps.
    direct: Vec3,
    /// From emitters and from other surfaces.
    rest: Vec3,
    points: f32,
}

#[derive(Clone, Copy)]
pub struct CellId(u32);

/// A path's end. A blurred path has an importance of 1.
pub struct Arrival {
    pub point: CachePoint,
    pub importance: u8,
}

/// The cell of each of some arrivals. Most only add to a cell that is known, which any thread can find out.
#[derive(Default)]
pub struct Landings {
    /// `None` for those in `unknown`.
    cells: Vec<Option<CellId>>,
    importances: Vec<u8>,
    /// Those that may open a cell or a stratum.
    unknown: Vec<CachePoint>,
}

struct Unlit {
    cell: CellId,
    position: Vec3,
    normal: Vec3,
    sampler: Sampler,
}

/// What the rays of a run of points have found.
#[derive(Default)]
struct LitRun {
    /// For each point.
    light: Vec<CellLight>,
    lamps: Vec<LampLight>,
    lamp_queries: Vec<Query>,
    /// Their ends are in `landings`.
    links: Vec<Link>,
    landings: Landings,
}

struct LampLight {
    cell: CellId,
    intensity: Vec3,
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
    light: Vec<CellLight>,
    /// Summed over each cell's landings. It decides how many points light the cell.
    importances: Vec<u32>,
    strata: Vec<Strata>,
    unlit: Vec<Unlit>,
}

impl IrradianceCache {
    pub fn new(sizes: CellSizes) -> Self {
        Self {
            sizes,
            ids: FxHashMap::default(),
            light: Vec::new(),
            importances: Vec::new(),
            strata: Vec::new(),
            unlit: Vec::new(),
        }
    }

    /// In short loops, so that the processor waits for many cache misses at once.
    pub(super) fn look_up(&self, arrivals: &[Arrival]) -> Landings {
        let known = arrivals.iter().map(|arrival| self.ids.get(&arrival.point.key).copied());
        let mut cells: Vec<Option<CellId>> = known.collect();
        let mut unknown = Vec::new();
        for (cell, Arrival { point, .. }) in cells.iter_mut().zip(arrivals) {
            *cell = cell.filter(|id| self.strata[id.0 as usize].is_lit(point.place));
            if cell.is_none() {
                unknown.push(*point);
            }
        }
        Landings {
            cells,
            importances: arrivals.iter().map(|arrival| arrival.importance).collect(),
            unknown,
        }
    }

    /// Gives each one's cell, whose light is known after the next `update`.
    pub(super) fn land(&mut self, landings: Landings) -> Vec<CellId> {
        let mut unknown = landings.unknown.iter();
        let land = |(cell, importance): (Option<CellId>, u8)| {
            let point = cell.is_none().then(|| unknown.next()).flatten();
            let id = cell.or_else(|| point.map(|point| self.cell_of(point)));
            let id = id.expect("each landing has a cell or a point");
            let total = &mut self.importances[id.0 as usize];
            let grids_before = Strata::grids_for(*total);
            *total = total.saturating_add(importance.into());
            if Strata::grids_for(*total) > grids_before {
                self.strata[id.0 as usize].open(*total);
            }
            if let Some(point) = point {
                self.claim(id, point);
            }
            id
        };
        landings.cells.into_iter().zip(landings.importances).map(land).collect()
    }

    fn cell_of(&mut self, point: &CachePoint) -> CellId {
        *self.ids.entry(point.key).or_insert_with(|| {
            self.light.push(CellLight::default());
            self.importances.push(0);
            self.strata.push(Strata::default());
            CellId(self.light.len() as u32 - 1)
        })
    }

    fn claim(&mut self, cell: CellId, point: &CachePoint) {
        if let Some(stratum) = self.strata[cell.0 as usize].claim(point.place) {
            let seed = hash(point.key as u32 ^ hash((point.key >> 32) as u32));
            self.unlit.push(Unlit {
                cell,
                position: point.position,
                normal: point.normal,
                sampler: Sampler::new(stratum, seed),
            });
        }
    }

    /// The radiance of a white surface there, with only a share of what comes straight from suns and lamps.
    #[inline]
    pub(super) fn light(&self, id: CellId, direct_share: f32) -> Vec3 {
        let cell = &self.light[id.0 as usize];
        (cell.direct * direct_share + cell.rest) * cell.points.max(1.0).recip()
    }

    /// Lights the points that have landed since the last time.
    pub(super) fn update(&mut self, scene: &Scene, scatterer: &mut dyn Scatterer) -> Result<()> {
        if self.unlit.is_empty() {
            return Ok(());
        }
        let mut all = LitRun::default();
        for generation in 1..=MAX_GENERATIONS {
            let mut unlit = std::mem::take(&mut self.unlit);
            // Rays that start near one another walk the same parts of the scene's hierarchy.
            unlit.par_sort_by_cached_key(|point| self.sizes.z_order(point.position));
            for batch in unlit.chunks(RUN * RUNS_PER_BATCH) {
                let light_run = |points: &[Unlit]| self.light_run(scene, points, generation == MAX_GENERATIONS);
                let runs: Vec<LitRun> = batch.par_chunks(RUN).map(light_run).collect();
                for (points, run) in batch.chunks(RUN).zip(runs) {
                    self.add_run(points, run, &mut all);
                }
            }
        }
        self.unlit.clear();
        for (lamp, response) in all.lamps.into_iter().zip(scatterer.scatter(&all.lamp_queries)?) {
            self.light[lamp.cell.0 as usize].direct += lamp.intensity * response.lamp.rgb();
        }
        self.solve(&mut all.links);
        Ok(())
    }

    fn light_run(&self, scene: &Scene, points: &[Unlit], is_last: bool) -> LitRun {
        let mut run = LitRun::default();
        let mut arrivals = Vec::with_capacity(points.len());
        for &Unlit {
            cell,
            position,
            normal,
            sampler,
        } in points
        {
            let sun = scene.lights.sample_sun(normal, sampler).map_or(Vec3::ZERO, |sun| {
                scene.unshadowed(position, &sun) * (sun.direction.dot(normal).max(0.0) * FRAC_1_PI)
            });
            if let Some(lamp) = scene.lights.sample_lamp(position, normal, sampler) {
                let intensity = scene.unshadowed(position, &lamp.light);
                if intensity != Vec3::ZERO {
                    let mut query = Query::matt_white(normal);
                    query.set_lamp(lamp.index, lamp.offset);
                    run.lamp_queries.push(query);
                    run.lamps.push(LampLight { cell, intensity });
                }
            }
            let around = scene.matt_light_at(position, normal, normal, sampler);
            run.light.push(CellLight {
                direct: sun,
                rest: around.emitted,
                points: 1.0,
            });
            let Some(landing) = around.landing else { continue };
            let point = self.sizes.point(&landing);
            if !is_last || self.ids.contains_key(&point.key) {
                arrivals.push(Arrival { point, importance: 1 });
                run.links.push(Link {
                    from: cell,
                    to: cell,
                    weight: landing.weight,
                    direct_share: landing.direct_share,
                    added: Vec3::ZERO,
                });
            }
        }
        run.landings = self.look_up(&arrivals);
        run
    }

    fn add_run(&mut self, points: &[Unlit], mut run: LitRun, all: &mut LitRun) {
        for (point, found) in points.iter().zip(run.light) {
            let cell = &mut self.light[point.cell.0 as usize];
            cell.direct += found.direct;
            cell.rest += found.rest;
            cell.points += found.points;
        }
        let ends = self.land(run.landings);
        all.links
            .extend(run.links.into_iter().zip(ends).map(|(link, to)| Link { to, ..link }));
        all.lamps.append(&mut run.lamps);
        all.lamp_queries.append(&mut run.lamp_queries);
    }

    /// By Gauss and Seidel's method, from the last bounce back.
    fn solve(&mut self, links: &mut [Link]) {
        for _ in 0..MAX_SWEEPS {
            let mut total = Vec3::ZERO;
            let mut change = Vec3::ZERO;
            for link in links.iter_mut().rev() {
                let light = (link.weight * self.light(link.to, link.direct_share)).max(link.added);
                self.light[link.from.0 as usize].rest += light - link.added;
                change += light - link.added;
                total += light;
                link.added = light;
            }
            if change.element_sum() <= TOLERANCE * total.element_sum() {
                break;
            }
        }
    }
}
