//! The foam of wakes. It is what hulls have churned in the last few seconds, so it needs no state of its own.

use glam::{DVec2, UVec2};

use super::basin::Basin;
use crate::{base::picture::Grid, sim::Disturbance};

/// Seconds, and the times in each at which hulls are looked for.
const LIFETIME: f64 = 5.0;
const RATE: f64 = 20.0;

/// A hull that presses this many metres into the water covers its wake in a second.
const CHURNING_DEPTH: f64 = 0.09;

/// In the hull's radii, each second.
const SPREADING: f64 = 0.45;

/// For each of the basin's cells, from 0 to 1. `hulls_at` gives what presses on the water at a scene time.
pub fn wakes(basin: &Basin, size: UVec2, time: f64, hulls_at: impl Fn(f64) -> Vec<Disturbance>) -> Grid<f32> {
    let mut foam = Grid::filled(size, 0.0);
    for tick in ((time - LIFETIME) * RATE).ceil().max(0.0) as i64..=(time * RATE).floor() as i64 {
        let age = time - tick as f64 / RATE;
        let fade = (age * RATE).min(1.0) * (1.0 - age / LIFETIME).powi(2);
        for hull in hulls_at(tick as f64 / RATE)
            .into_iter()
            .filter(|each| each.is_sustained)
        {
            let growth = 1.3 + SPREADING * age;
            let radius = (hull.radius * growth / basin.cell_size).max(1.5);
            let amount = hull.depth / CHURNING_DEPTH / RATE * fade / growth;
            let centre = basin.grid_from_world(hull.position);
            let first = (centre - radius).max(DVec2::ONE).as_uvec2();
            let last = (centre + radius).as_uvec2().min(size.saturating_sub(UVec2::splat(2)));
            for y in first.y..=last.y {
                for x in first.x..=last.x {
                    let cell = UVec2::new(x, y);
                    let inside = 1.0 - cell.as_dvec2().distance_squared(centre) / (radius * radius);
                    foam[cell] = (foam[cell] + (amount * inside.max(0.0)) as f32).min(1.0);
                }
            }
        }
    }
    foam
}
