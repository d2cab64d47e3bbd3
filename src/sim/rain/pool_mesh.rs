//! A surface over the drops that lie on the ground. It is a height field on a sparse grid, so it cannot fold over.
//!
//! Depths here are in layers: drops over each square of one drop's size. Their constants are tuned by eye.

use std::f32::consts::PI;

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::ground::Ground;
use crate::{
    anim::keys::smoothstep,
    geometry::mesh::{Triangles, Vertex, VertexAttributes},
};

/// Between vertices, in drop sizes.
const GRID_SPACING: f32 = 0.8;

/// How far a drop spreads, in drop sizes.
const KERNEL_RADIUS: f32 = 2.2;

/// Below this depth there is no vertex.
const MIN_LAYERS: f32 = 1e-4;

/// A film's height over the ground, in drop sizes, is this for each layer, less an offset that sinks its rim out of
/// sight.
const FILM_HEIGHT_PER_LAYER: f32 = 0.85;
const FILM_OFFSET: f32 = 0.08;

/// About the depth at which a film rises out of the ground: `FILM_OFFSET / FILM_HEIGHT_PER_LAYER`.
const WET_LAYERS: f32 = 0.09;

/// A pool's top over its drops' mean height, in drop sizes for each layer. It is under half, as layers nest.
const POOL_HEIGHT_PER_LAYER: f32 = 0.35;

const SMOOTHING_PASSES: usize = 3;

pub struct PooledDrop {
    pub position: Vec3,
    /// How fully it counts, from 0 to 1.
    pub weight: f32,
}

/// The drops over one point of the grid.
#[derive(Clone, Copy, Default)]
struct Column {
    layers: f32,
    /// The sum of their heights, weighted as `layers` is.
    height_moment: f32,
}

#[derive(Clone, Copy)]
struct Node {
    /// Along X and Z.
    cell: IVec2,
    height: f32,
    is_wet: bool,
}

struct Neighbours<T> {
    east: T,
    west: T,
    south: T,
    north: T,
}

struct SparseGrid {
    nodes: Vec<Node>,
    /// For each node, indices into `nodes`.
    neighbours: Vec<Neighbours<Option<u32>>>,
}

/// `ground_under` gives the ground under some x and z.
pub fn triangles(
    drops: &[PooledDrop],
    drop_size: f32,
    ground_under: impl FnOnce(&mut dyn Iterator<Item = Vec2>) -> Ground,
) -> Triangles {
    let spacing = GRID_SPACING * drop_size;
    let columns = splat(drops, spacing);
    let ground = ground_under(&mut columns.iter().map(|(cell, _)| cell.as_vec2() * spacing));
    let node = |&(cell, column): &(IVec2, Column)| {
        let ground_height = ground.under(cell.as_vec2() * spacing)?.height;
        Some(Node {
            cell,
            height: column.surface_height(ground_height, drop_size),
            is_wet: column.layers > WET_LAYERS,
        })
    };
    let mut grid = SparseGrid::new(columns.par_iter().filter_map(node).collect());
    for _ in 0..SMOOTHING_PASSES {
        grid.smooth();
    }
    grid.triangulate(spacing)
}

/// Spreads each drop over the grid points near it. The result is sorted by row.
fn splat(drops: &[PooledDrop], spacing: f32) -> Vec<(IVec2, Column)> {
    let radius = KERNEL_RADIUS / GRID_SPACING;
    let mut columns: FxHashMap<IVec2, Column> = FxHashMap::default();
    for drop in drops {
        let centre = drop.position.xz() / spacing;
        let first = (centre - radius).ceil().as_ivec2();
        let last = (centre + radius).floor().as_ivec2();
        for z in first.y..=last.y {
            for x in first.x..=last.x {
                let cell = IVec2::new(x, z);
                let falloff = 1.0 - cell.as_vec2().distance_squared(centre) / (radius * radius);
                if falloff > 0.0 {
                    // Over a disc, (1 - r²/R²)² integrates to πR²/3, so this adds up to one drop.
                    let layers = drop.weight * falloff * falloff * 3.0 / (PI * KERNEL_RADIUS * KERNEL_RADIUS);
                    let column = columns.entry(cell).or_default();
                    column.layers += layers;
                    column.height_moment += layers * drop.position.y;
                }
            }
        }
    }
    let mut columns: Vec<_> = columns
        .into_iter()
        .filter(|(_, column)| column.layers > MIN_LAYERS)
        .collect();
    columns.par_sort_unstable_by_key(|(cell, _)| [cell.y, cell.x]);
    columns
}

impl Column {
    /// Shallow liquid is a film that follows the ground, and deep liquid a pool that follows its drops.
    fn surface_height(self, ground_height: f32, drop_size: f32) -> f32 {
        let film = ground_height + drop_size * (FILM_HEIGHT_PER_LAYER * self.layers - FILM_OFFSET);
        let pool = self.height_moment / self.layers + POOL_HEIGHT_PER_LAYER * drop_size * self.layers;
        // From all film at about a third of a layer, to all pool at about one.
        let blend = smoothstep(f64::from(self.layers) * 1.4 - 0.5) as f32;
        film + (pool - film) * blend
    }
}

impl SparseGrid {
    fn new(nodes: Vec<Node>) -> Self {
        let indices: FxHashMap<IVec2, u32> = nodes.iter().map(|node| node.cell).zip(0..).collect();
        let neighbours_of = |node: &Node| {
            let toward = |direction: IVec2| indices.get(&(node.cell + direction)).copied();
            Neighbours {
                east: toward(IVec2::X),
                west: toward(IVec2::NEG_X),
                south: toward(IVec2::Y),
                north: toward(IVec2::NEG_Y),
            }
        };
        let neighbours = nodes.par_iter().map(neighbours_of).collect();
        Self { nodes, neighbours }
    }

    /// A missing neighbour has the node's own height.
    fn heights_around(&self, index: usize) -> Neighbours<f32> {
        let height = |neighbour: Option<u32>| self.nodes[neighbour.map_or(index, |other| other as usize)].height;
        let neighbours = &self.neighbours[index];
        Neighbours {
            east: height(neighbours.east),
            west: height(neighbours.west),
            south: height(neighbours.south),
            north: height(neighbours.north),
        }
    }

    /// One pass of Laplacian smoothing. The rim stays put, so that it stays under the ground.
    fn smooth(&mut self) {
        let smoothed = |index: usize| {
            let mut node = self.nodes[index];
            let Neighbours {
                east,
                west,
                south,
                north,
            } = self.neighbours[index];
            if node.is_wet && ![east, west, south, north].contains(&None) {
                let around = self.heights_around(index);
                let sum = around.east + around.west + around.south + around.north;
                node.height = (node.height + sum) / 5.0;
            }
            node
        };
        self.nodes = (0..self.nodes.len()).into_par_iter().map(smoothed).collect();
    }

    fn triangulate(&self, spacing: f32) -> Triangles {
        let mut triangles = Triangles::default();
        for (index, node) in self.nodes.iter().enumerate() {
            let xz = node.cell.as_vec2() * spacing;
            let around = self.heights_around(index);
            triangles.vertices.push(Vertex {
                position: Vec3::new(xz.x, node.height, xz.y),
                normal: Vec3::new(around.west - around.east, 2.0 * spacing, around.north - around.south).normalize(),
                ..Vertex::default()
            });
            triangles.attributes.push(VertexAttributes {
                second_uv: xz,
                ..VertexAttributes::white(Vec2::ZERO)
            });
            if let Some(quad) = self.quad_from(index) {
                triangles.indices.extend(quad);
            }
        }
        triangles
    }

    /// The two triangles south-east of a node, if all four corners exist and any is wet.
    fn quad_from(&self, index: usize) -> Option<[u32; 6]> {
        let here = index as u32;
        let east = self.neighbours[index].east?;
        let south = self.neighbours[index].south?;
        let south_east = self.neighbours[east as usize].south?;
        let corners = [here, east, south, south_east];
        let is_wet = corners.iter().any(|&corner| self.nodes[corner as usize].is_wet);
        is_wet.then_some([here, south, east, east, south, south_east])
    }
}
