//! The damped wave equation, h_tt + γ h_t = c² ∇²h, by leapfrog on a square grid.
//!
//! No wave passes between a wet cell and a dry one, so shores reflect.

use std::sync::Arc;

use glam::DVec2;
use rayon::prelude::*;

use super::basin::Basin;
use crate::{
    base::picture::Grid,
    sim::{
        Disturbance, Surroundings,
        stepper::{STEP_EPSILON, SimulationState},
    },
};

/// The most cells that a wave crosses in one substep. Leapfrog is stable up to 1/√2.
const COURANT_NUMBER: f64 = 0.5;

/// The fraction of the grid at each side that is a sponge layer. It absorbs ripples as if the water went on past it.
const SPONGE_WIDTH: f32 = 0.06;

/// The damping at the sponge's outer edge, times the time that a wave takes to cross the sponge.
const SPONGE_STRENGTH: f64 = 12.0;

/// In cells. A narrower disturbance would ring.
const MIN_DISTURBANCE_RADIUS: f64 = 3.0;

/// In radii. Beyond this a disturbance is too faint to matter.
const DISTURBANCE_CUTOFF: f64 = 3.5;

/// Smaller heights become 0, as subnormal numbers would slow all arithmetic down.
const FLUSH_TO_ZERO: f32 = 1e-18;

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
    /// Upward, for each cell.
    velocities: Vec<f32>,
    /// See `Basin::shoreline`.
    shoreline: f32,
    /// Until the first disturbance, there is nothing to compute.
    is_calm: bool,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Stored {
    heights: Vec<f32>,
    velocities: Vec<f32>,
    shoreline: f32,
}

impl Ripples {
    /// One step before time 0, so that a drop at 0 has fallen by then.
    pub const START: f64 = -1.0 / Self::RATE;

    pub fn new(basin: Arc<Basin>) -> Self {
        let heights = Grid::filled(basin.bed.size, 0.0);
        Self {
            velocities: heights.pixels.clone(),
            heights,
            basin,
            shoreline: f32::MIN,
            is_calm: true,
        }
    }

    /// Adds a dip with a ring around it, which holds as much water as the dip lacks: the Laplacian of a Gaussian.
    fn disturb(&mut self, disturbance: Disturbance) {
        let basin = &self.basin;
        let size = basin.bed.size;
        let centre = basin.grid_from_world(disturbance.position);
        let radius = (disturbance.radius / basin.cell_size).max(MIN_DISTURBANCE_RADIUS);
        let mut amplitude = disturbance.depth;
        let mut values = &mut self.heights.pixels;
        if disturbance.is_sustained {
            // A pressure p settles the surface at -p, by the force c² ∇²p. For a Gaussian, ∇² brings out 4 / radius².
            amplitude *= 4.0 * (basin.table.wave_speed / (radius * basin.cell_size)).powi(2) / Self::RATE;
            values = &mut self.velocities;
        }

        let first = (centre - DISTURBANCE_CUTOFF * radius).as_uvec2().min(size);
        let end = (centre + DISTURBANCE_CUTOFF * radius + 1.0).as_uvec2().min(size);
        let source = centre.clamp(DVec2::ZERO, size.as_dvec2());
        for y in first.y..end.y {
            for x in first.x..end.x {
                let cell = DVec2::new(x.into(), y.into());
                let r_squared = cell.distance_squared(centre) / (radius * radius);
                let is_in_range = r_squared < DISTURBANCE_CUTOFF * DISTURBANCE_CUTOFF;
                if is_in_range && is_wet_between(&basin.bed, self.shoreline, source, cell) {
                    let dip = amplitude * (1.0 - r_squared) * libm::exp(-r_squared);
                    values[(y * size.x + x) as usize] -= dip as f32;
                    self.is_calm = false;
                }
            }
        }
    }

    /// The table's drops that fall in the step that ends at `time`.
    fn add_scheduled_drops(&mut self, time: f64) {
        let step_of = |time: f64| (time * Self::RATE - STEP_EPSILON).ceil();
        let table = self.basin.table.clone();
        for drop in table.drops.iter().filter(|drop| step_of(drop.t.0) == step_of(time)) {
            self.disturb(Disturbance {
                position: drop.position,
                radius: drop.radius,
                depth: drop.strength,
                is_sustained: false,
            });
        }
    }

    /// One step of the wave equation, in as many substeps as it needs to be stable.
    fn propagate(&mut self) {
        let cells_per_step = self.basin.table.wave_speed / Self::RATE / self.basin.cell_size;
        let substeps = (cells_per_step / COURANT_NUMBER).ceil().max(1.0);
        let dt = 1.0 / Self::RATE / substeps;
        for _ in 0..substeps as u32 {
            self.update_velocities(dt);
            self.update_heights(dt as f32);
        }
    }

    fn update_velocities(&mut self, dt: f64) {
        let basin = &self.basin;
        let stiffness = ((basin.table.wave_speed / basin.cell_size).powi(2) * dt) as f32;
        let decay = libm::exp2(-dt / basin.table.half_life) as f32;
        let size = self.heights.size;
        let column_sponge = sponge_factors(basin, size.x, dt);
        let row_sponge = sponge_factors(basin, size.y, dt);
        let rows = self.velocities.par_chunks_mut(size.x as usize).enumerate();
        rows.with_min_len(32).for_each(|(y, velocities)| {
            for_each_laplacian(&self.heights, &basin.bed, self.shoreline, y, |x, laplacian| {
                velocities[x] = match laplacian {
                    Some(laplacian) => {
                        (velocities[x] * decay + laplacian * stiffness) * column_sponge[x] * row_sponge[y]
                    }
                    None => 0.0,
                };
            });
        });
    }

    fn update_heights(&mut self, dt: f32) {
        let cells = self.heights.pixels.iter_mut().zip(&self.velocities);
        for ((height, velocity), bed) in cells.zip(&self.basin.bed.pixels) {
            let moved = *height + velocity * dt;
            let is_wet = *bed < self.shoreline;
            *height = if is_wet && moved.abs() > FLUSH_TO_ZERO {
                moved
            } else {
                0.0
            };
        }
    }

    /// See `Surface::energy`.
    fn energy(&self) -> f64 {
        if self.is_calm {
            return 0.0;
        }
        let basin = &self.basin;
        let width = self.heights.size.x as usize;
        let mut sum = 0.0;
        for y in 0..self.heights.size.y as usize {
            for_each_laplacian(&self.heights, &basin.bed, self.shoreline, y, |x, laplacian| {
                let height = f64::from(self.heights.pixels[y * width + x]);
                let velocity = f64::from(self.velocities[y * width + x]);
                let laplacian = f64::from(laplacian.unwrap_or(0.0));
                // Summed by parts, |∇h|² is -h ∇²h.
                sum += (velocity * basin.cell_size).powi(2) - basin.table.wave_speed.powi(2) * height * laplacian;
            });
        }
        f64::max(sum, 0.0) / 2.0
    }
}

/// Whether every cell on a straight line is wet, so that a splash does not reach over a wall.
fn is_wet_between(bed: &Grid<f32>, shoreline: f32, from: DVec2, to: DVec2) -> bool {
    let steps = to.distance(from).ceil().max(1.0);
    (0..=steps as u32).all(|step| {
        let point = from.lerp(to, f64::from(step) / steps);
        bed.clamped(point.x.round() as i32, point.y.round() as i32) < shoreline
    })
}

/// For each of `count` cells along one axis, the fraction of its velocity that the sponge leaves it after `dt`. The
/// damping grows as the square of the depth into the sponge, since a sudden rise would reflect.
fn sponge_factors(basin: &Basin, count: u32, dt: f64) -> Vec<f32> {
    let width = SPONGE_WIDTH * count as f32;
    let max_damping = (SPONGE_STRENGTH * basin.table.wave_speed / basin.cell_size * dt) as f32 / width;
    let factor = |index: u32| {
        let from_edge = index.min(count - 1 - index) as f32;
        let depth = (1.0 - from_edge / width).max(0.0);
        1.0 / (1.0 + max_damping * depth.powi(2))
    };
    (0..count).map(factor).collect()
}

#[derive(Clone, Copy)]
struct Row<'a> {
    heights: &'a [f32],
    bed: &'a [f32],
}

/// Calls `visit` with each x of a row and the five-point Laplacian there: the sum of how much higher its wet neighbours
/// are. That is `None` for a dry cell.
#[inline]
fn for_each_laplacian(
    heights: &Grid<f32>,
    bed: &Grid<f32>,
    shoreline: f32,
    y: usize,
    mut visit: impl FnMut(usize, Option<f32>),
) {
    let width = heights.size.x as usize;
    let last_row = heights.size.y as usize - 1;
    let row = |y: usize| Row {
        heights: &heights.pixels[y * width..][..width],
        bed: &bed.pixels[y * width..][..width],
    };
    let above = row(y.saturating_sub(1));
    let here = row(y);
    let below = row((y + 1).min(last_row));
    for x in 0..width {
        let rise = |row: Row<'_>, column: usize| {
            if row.bed[column] < shoreline {
                row.heights[column] - here.heights[x]
            } else {
                0.0
            }
        };
        let left = x.saturating_sub(1);
        let right = (x + 1).min(width - 1);
        let is_wet = here.bed[x] < shoreline;
        visit(
            x,
            is_wet.then(|| rise(above, x) + rise(below, x) + rise(here, left) + rise(here, right)),
        );
    }
}

impl SimulationState for Ripples {
    type Snapshot = Surface;
    const RATE: f64 = 60.0;

    fn advance(&mut self, time: f64, surroundings: &dyn Surroundings) {
        self.shoreline = self.basin.shoreline(time, surroundings);
        if !self.is_calm {
            self.propagate();
        }
        self.add_scheduled_drops(time);
        for disturbance in surroundings.disturbances(self.basin.terrain, time - 1.0 / Self::RATE, time) {
            self.disturb(disturbance);
        }
    }

    fn snapshot(&self) -> Surface {
        Surface {
            heights: self.heights.clone(),
            energy: self.energy(),
        }
    }

    fn to_bytes(&self) -> Option<Vec<u8>> {
        if self.is_calm {
            return None;
        }
        let stored = Stored {
            heights: self.heights.pixels.clone(),
            velocities: self.velocities.clone(),
            shoreline: self.shoreline,
        };
        postcard::to_stdvec(&stored).ok()
    }

    fn with_bytes(&self, bytes: &[u8]) -> Option<Self> {
        let stored: Stored = postcard::from_bytes(bytes).ok()?;
        Some(Self {
            basin: self.basin.clone(),
            heights: Grid {
                size: self.heights.size,
                pixels: stored.heights,
            },
            velocities: stored.velocities,
            shoreline: stored.shoreline,
            is_calm: false,
        })
    }

    fn snapshot_bytes(&self) -> usize {
        size_of_val(&self.heights.pixels[..])
    }
}
