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
