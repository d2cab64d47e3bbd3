//! How many copies a `grid` makes, and how many poses they share.

use crate::timeline::tables::GridTable;

/// A grid's copies share this many poses at most, so posing and skinning cost the same for any count.
const MAX_PROTOTYPES: usize = 32;

pub fn copy_count(grid: &GridTable) -> usize {
    let [columns, rows] = grid.count;
    columns as usize * rows as usize
}

/// A prototype is the grid's subtree, posed at one offset in time.
pub fn prototype_count(grid: &GridTable) -> usize {
    if grid.phase > 0.0 {
        MAX_PROTOTYPES.min(copy_count(grid))
    } else {
        1
    }
}

/// At its widest spacing. Copies within a millimetre count as in one place.
pub fn copies_in_one_place(grid: &GridTable) -> usize {
    const SAME_PLACE: f64 = 1e-3;
    let spacing = grid
        .spacing
        .keys()
        .iter()
        .fold(glam::DVec2::ZERO, |widest, key| widest.max(key.value));
    let along = |axis: usize| {
        let count = f64::from(grid.count[axis]);
        let extent = count * spacing[axis] + 2.0 * grid.scatter;
        (count * SAME_PLACE / extent).clamp(1.0, count)
    };
    (along(0) * along(1)) as usize
}
