//! The grid of square cells on which water ripples, and the terrain's height under each.

use std::sync::Arc;

use glam::{DVec2, UVec2, Vec3Swizzles};

use super::table::WaterTable;
use crate::{anim::clock::Now, base::picture::Grid, sim::Surroundings, snapshot::HeightField};

pub struct Basin {
    pub table: Arc<WaterTable>,
    pub terrain: usize,
    /// The world's x and z at the first cell's middle.
    pub corner: DVec2,
    /// Metres.
    pub cell_size: f64,
    /// The terrain's height in each cell, before it is moved or exaggerated. It is infinite where there is no terrain.
    pub bed: Grid<f32>,
}

impl Basin {
    /// `field` is `terrain` at time 0.
    pub fn new(table: Arc<WaterTable>, terrain: usize, field: &HeightField) -> Self {
        let extent = table.size.unwrap_or(field.size());
        let cell_size = extent.max_element() / f64::from(table.resolution);
        let size = (extent / cell_size).round().as_uvec2().max(UVec2::splat(2));
        let terrain_middle = field.position.xz();
        let corner = table.center.unwrap_or(terrain_middle) - (size - 1).as_dvec2() * cell_size / 2.0;
        let bed = Grid::from_fn(size, |x, y| {
            let middle = corner + DVec2::new(x.into(), y.into()) * cell_size;
            // The highest, and not the mean, so that no ripple crosses a thin wall.
            field
                .land
                .highest_in_cell(middle - terrain_middle, cell_size)
                .unwrap_or(f32::INFINITY)
        });
        Self {
            table,
            terrain,
            corner,
            cell_size,
            bed,
        }
    }

    /// The water's level in the terms of `bed`. A cell whose bed is lower is wet.
    pub fn shoreline(&self, time: f64, surroundings: &dyn Surroundings) -> f32 {
        let field = surroundings.terrain(self.terrain, time);
        let lowest = f64::from(field.land.lowest());
        let above_lowest = self.table.level.at(Now::both(time)) - field.position.y - lowest;
        (lowest + above_lowest / field.exaggeration.max(1e-9)) as f32
    }

    /// From the world's x and z to cells, counted from the first one's middle.
    pub fn grid_from_world(&self, position: DVec2) -> DVec2 {
        (position - self.corner) / self.cell_size
    }
}
