//! The damped wave equation, h_tt + γ h_t = c² ∇²h, by leapfrog on a square grid. No wave passes between a wet cell and a dry one.

use std::sync::Arc;

use glam::{DVec2, DVec3, IVec2, UVec2};
use rayon::prelude::*;

use super::table::WaterTable;
use crate::{
    anim::clock::Now,
    base::picture::Grid,
    sim::{Disturbance, Surroundings, stepper::SimulationState},
    snapshot::HeightField,
};

/// Cells that a wave crosses in one part of a step, at most. Leapfrog is stable up to 0.707.
const COURANT: f64 = 0.5;
/// Where water goes on past the region, this share of it at each side soaks the ripples up.
const SPONGE: f32 = 0.06;
/// A narrower bump than this many cells would ring.
const NARROWEST: f64 = 3.0;

pub struct Basin {
    pub table: Arc<WaterTable>,
    pub terrain: usize,
    /// The world's x and z at the first cell's middle.
    pub corner: DVec2,
    pub cell: f64,
    /// The highest of the terrain's stored heights in each cell, so that no ripple crosses a thin wall.
    bed: Grid<f32>,
}

impl Basin {
    pub fn new(table: Arc<WaterTable>, terrain: usize, field: &HeightField) -> Self {
        let (extent, land) = (table.size.unwrap_or(field.size()), &field.land);
        let cell = extent.max_element() / f64::from(table.resolution);
        let size = (extent / cell).round().as_uvec2().max(UVec2::splat(2));
        let origin = DVec2::new(field.position.x, field.position.z);
        let corner = table.center.unwrap_or(origin) - (size - 1).as_dvec2() * cell / 2.0;
        let reach = (cell / land.spacing.min_element() / 2.0).min(3.0) as i32;
        let bed = Grid::from_fn(size, |x, y| {
            let place = land.place_of(corner + DVec2::new(x.into(), y.into()) * cell - origin);
            let taps = (-reach..=reach).flat_map(|down| (-reach..=reach).map(move |across| IVec2::new(across, down)));
            let near = taps.filter(|_| reach > 0).map(|tap| {
                land.broad(
                    (place + tap.as_dvec2() * cell / land.spacing / f64::from(2 * reach)).round(),
                    1.0,
                    0,
                )
                .height
            });
            if land.exists_at(place) {
                near.fold(land.sampled(place, cell / land.spacing.x), f32::max)
            } else {
                f32::INFINITY
            }
        });
        Self {
            table,
            terrain,
            corner,
            cell,
            bed,
        }
    }

    pub fn parts_a_step(&self) -> f64 {
        (self.table.wave_speed / Ripples::RATE / self.cell / COURANT)
            .ceil()
            .max(1.0)
    }

    pub fn size(&self) -> UVec2 {
        self.bed.size
    }

    /// The stored height below which a cell is wet.
    fn shoreline(&self, time: f64, around: &dyn Surroundings) -> f32 {
        let field = around.terrain(self.terrain, time);
        let lowest = f64::from(field.land.heights.lowest);
        (lowest + (self.table.level.at(Now::both(time)) - field.position.y - lowest) / field.exaggeration.max(1e-9))
            as f32
    }

    /// In cells, from the first one's middle.
    pub fn place_of(&self, point: DVec3) -> DVec2 {
        (DVec2::new(point.x, point.z) - self.corner) / self.cell
    }
}

pub struct Surface {
    /// Metres above the level. A dry cell's is 0.
    pub heights: Grid<f32>,
    /// Per unit of density and depth: the sum of (h_t² + c² |∇h|²) / 2 over the area.
    pub energy: f64,
}

#[derive(Clone)]
pub struct Ripples {
    basin: Arc<Basin>,
    heights: Grid<f32>,
    speeds: Vec<f32>,
    shoreline: f32,
    is_calm: bool,
}

impl Ripples {
    /// One step before time 0, so that a drop at 0 has fallen by then.
    pub const START: f64 = -1.0 / Self::RATE;

    pub fn new(basin: Arc<Basin>) -> Self {
        let heights = Grid::filled(basin.size(), 0.0);
        Self {
            speeds: heights.pixels.clone(),
            heights,
            basin,
            shoreline: f32::MIN,
            is_calm: true,
        }
    }

    /// Adds a dip with a ring around it, which holds as much water as the dip lacks: the Laplacian of a Gaussian.
    fn stir(
        &mut self,
        Disturbance {
            place,
            radius,
            depth,
            presses,
        }: Disturbance,
    ) {
        let Basin { table, cell, bed, .. } = &*self.basin;
        let (centre, width) = (
            self.basin.place_of(DVec3::new(place.x, 0.0, place.y)),
            (radius / cell).max(NARROWEST),
        );
        let [low, high] =
            [centre - 3.5 * width, centre + 3.5 * width + 1.0].map(|corner| corner.as_uvec2().min(bed.size));
        // A pressure p settles the surface at -p, by the force c² ∇²p.
        let scale = if presses {
            4.0 * (table.wave_speed / (width * cell)).powi(2) / Self::RATE
        } else {
            1.0
        };
        let is_wet = |at: DVec2| bed.clamped(at.x.round() as i32, at.y.round() as i32) < self.shoreline;
        let start = centre.clamp(DVec2::ZERO, bed.size.as_dvec2());
        for (x, y) in (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| (x, y))) {
            let at = DVec2::new(x.into(), y.into());
            let (squared, steps) = (
                at.distance_squared(centre) / (width * width),
                at.distance(start).ceil().max(1.0),
            );
            if squared < 12.25 && (0..=steps as u32).all(|step| is_wet(start.lerp(at, f64::from(step) / steps))) {
                let values = if presses {
                    &mut self.speeds
                } else {
                    &mut self.heights.pixels
                };
                values[(y * bed.size.x + x) as usize] -= (depth * scale * (1.0 - squared) * libm::exp(-squared)) as f32;
                self.is_calm = false;
            }
        }
    }

    /// Calls `visit` with each cell of a row, and the sum of how much higher its wet neighbours are; `None` for a dry cell.
    #[inline]
    fn along_row(
        heights: &Grid<f32>,
        bed: &Grid<f32>,
        shoreline: f32,
        y: usize,
        mut visit: impl FnMut(usize, Option<f32>),
    ) {
        let [width, rows] = heights.size.to_array().map(|side| side as usize);
        let [above, here, below] = [y.saturating_sub(1), y, (y + 1).min(rows - 1)]
            .map(|y| (&heights.pixels[y * width..][..width], &bed.pixels[y * width..][..width]));
        for x in 0..width {
            let rise = |(heights, bed): (&[f32], &[f32]), at: usize| {
                if bed[at] < shoreline {
                    heights[at] - here.0[x]
                } else {
                    0.0
                }
            };
            let sum = || {
                rise(above, x) + rise(below, x) + rise(here, x.saturating_sub(1)) + rise(here, (x + 1).min(width - 1))
            };
            visit(x, (here.1[x] < shoreline).then(sum));
        }
    }

    fn leap(&mut self, step: f64) {
        let (Basin { table, cell, bed, .. }, size) = (&*self.basin, self.heights.size);
        let stiffness = ((table.wave_speed / cell).powi(2) * step) as f32;
        let kept = libm::exp2(-step / table.half_life) as f32;
        let sponge = |count: u32| {
            let width = SPONGE * count as f32;
            let rate = (12.0 * table.wave_speed / cell * step) as f32 / width;
            (0..count)
                .map(move |index| {
                    1.0 / (1.0 + rate * (1.0 - index.min(count - 1 - index) as f32 / width).max(0.0).powi(2))
                })
                .collect::<Vec<f32>>()
        };
        let (columns, rows, heights, shoreline) = (sponge(size.x), sponge(size.y), &self.heights, self.shoreline);
        self.speeds
            .par_chunks_mut(size.x as usize)
            .enumerate()
            .with_min_len(32)
            .for_each(|(y, speeds)| {
                Self::along_row(heights, bed, shoreline, y, |x, rise| {
                    speeds[x] = rise.map_or(0.0, |rise| (speeds[x] * kept + rise * stiffness) * columns[x] * rows[y]);
                });
            });
        for ((height, speed), bed) in self.heights.pixels.iter_mut().zip(&self.speeds).zip(&bed.pixels) {
            // Numbers too small to be normal would slow all arithmetic down.
            let moved = *height + speed * step as f32;
            *height = if *bed < shoreline && moved.abs() > 1e-18 {
                moved
            } else {
                0.0
            };
        }
    }
}

impl SimulationState for Ripples {
    type Snapshot = Surface;
    const RATE: f64 = 60.0;

    fn advance(&mut self, time: f64, around: &dyn Surroundings) {
        let (basin, span) = (self.basin.clone(), [time - 1.0 / Self::RATE, time]);
        self.shoreline = basin.shoreline(time, around);
        for _ in 0..if self.is_calm { 0 } else { basin.parts_a_step() as u32 } {
            self.leap(1.0 / Self::RATE / basin.parts_a_step());
        }
        let step_of = |time: f64| (time * Self::RATE - 1e-6).ceil();
        for drop in basin
            .table
            .drops
            .iter()
            .filter(|drop| step_of(drop.t.0) == step_of(time))
        {
            self.stir(Disturbance {
                place: drop.position,
                radius: drop.radius,
                depth: drop.strength,
                presses: false,
            });
        }
        around
            .disturbances(basin.terrain, span)
            .into_iter()
            .for_each(|stir| self.stir(stir));
    }

    fn snapshot(&self) -> Surface {
        let (Basin { table, cell, bed, .. }, width) = (&*self.basin, self.heights.size.x as usize);
        let mut energy = 0.0;
        for y in 0..if self.is_calm { 0 } else { self.heights.size.y as usize } {
            // Summed by parts, |∇h|² is -h ∇²h.
            Self::along_row(&self.heights, bed, self.shoreline, y, |x, rise| {
                let (height, speed) = (
                    f64::from(self.heights.pixels[y * width + x]),
                    f64::from(self.speeds[y * width + x]),
                );
                energy += (speed * cell).powi(2) - table.wave_speed.powi(2) * height * f64::from(rise.unwrap_or(0.0));
            });
        }
        Surface {
            heights: self.heights.clone(),
            energy: energy.max(0.0) / 2.0,
        }
    }

    fn snapshot_bytes(&self) -> usize {
        4 * self.speeds.len()
    }
}
