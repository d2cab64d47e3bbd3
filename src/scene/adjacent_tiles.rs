//! Warns of adjacent tiles of a map that are separate terrains, which leaves a crack one sample wide between them.

use glam::DVec2;

use super::graph::Graph;
use crate::{
    base::diagnostic::{Diagnostic, Diagnostics},
    geo::map_grid::MapGrid,
};

/// In samples.
const TOLERANCE: f64 = 0.25;

struct Tile<'a> {
    entity: usize,
    grid: &'a MapGrid,
}

pub fn check(graph: &Graph, problems: &mut Diagnostics) {
    let tile_of = |entity: usize| {
        let grid = graph.terrain(entity)?.map_grid()?;
        Some(Tile { entity, grid })
    };
    let tiles: Vec<Tile<'_>> = graph.indices().filter_map(tile_of).collect();
    for (index, tile) in tiles.iter().enumerate() {
        let is_adjacent = |other: &&Tile<'_>| follows(tile.grid, other.grid) || follows(other.grid, tile.grid);
        if let Some(other) = tiles[..index].iter().find(is_adjacent) {
            let [name, other_name] = [tile, other].map(|tile| graph.names.name(tile.entity));
            let message = format!("`{other_name}` and `{name}` are adjacent tiles, and two terrains do not join");
            let help = "list both files in the `heights` of one terrain";
            problems.push(Diagnostic::warning(graph.names.span(tile.entity), message).help(help));
        }
    }
}

/// Whether `next` starts just east or just south of `first`.
fn follows(next: &MapGrid, first: &MapGrid) -> bool {
    let start = first.pixel_of(next.point_of(DVec2::ZERO));
    let starts_after = |axis: DVec2| start.distance(first.size.as_dvec2() * axis) < TOLERANCE;
    next.map == first.map && DVec2::AXES.into_iter().any(starts_after)
}
