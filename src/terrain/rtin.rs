//! A right-triangulated irregular network (Evans, Kirkpatrick and Townsend, 2001): a square grid, triangulated to any
//! tolerance and without cracks by bisecting right triangles at their hypotenuse.

use glam::IVec2;

use crate::base::picture::Grid;

/// Across the grid, which has one more vertex each way.
pub const CELLS: i32 = 64;

pub const AXIAL_STEPS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];
const DIAGONAL_STEPS: [IVec2; 4] = [
    IVec2::new(1, 1),
    IVec2::new(1, -1),
    IVec2::new(-1, 1),
    IVec2::new(-1, -1),
];

pub fn vertex_index(vertex: IVec2) -> usize {
    (vertex.y * (CELLS + 1) + vertex.x) as usize
}

pub struct Rtin {
    /// At each vertex, the error of leaving it out, and with it all that depend on it.
    errors: Grid<f32>,
    /// The largest error among the vertices of the finest level.
    pub finest_error: f32,
}

/// A vertex, as the midpoint of the hypotenuse that it splits.
struct Split {
    vertex: IVec2,
    /// From the vertex to one end of the hypotenuse.
    to_end: IVec2,
    /// From the vertex to those that split the resulting triangles in turn.
    to_children: [IVec2; 4],
}

impl Rtin {
    pub fn new(heights: &Grid<f32>, has_ground: &Grid<bool>) -> Self {
        let mut rtin = Self {
            errors: Grid::filled(heights.size, 0.0),
            finest_error: 0.0,
        };
        // A vertex's children are measured before it: finer levels first, and squares' sides before their centres.
        for level in 0..CELLS.ilog2() {
            let step = 1 << level;
            for split in edge_splits(step).chain(centre_splits(step)) {
                let error = split.error(heights, has_ground);
                rtin.accumulate(&split, error);
                if level == 0 {
                    rtin.finest_error = rtin.finest_error.max(error);
                }
            }
        }
        rtin
    }

    fn accumulate(&mut self, split: &Split, own_error: f32) {
        let mut inherited = 0.0_f32;
        for to_child in split.to_children {
            let child = split.vertex + to_child;
            if child.as_uvec2().cmplt(self.errors.size).all() {
                inherited = inherited.max(self.errors.pixels[vertex_index(child)]);
            }
        }
        // Errors of successive levels add up, though seldom wholly.
        self.errors.pixels[vertex_index(split.vertex)] = inherited.max(own_error + inherited / 2.0);
    }

    /// Visits the triangles of the coarsest mesh that strays by no more than `tolerance`, or else those of the finest.
    pub fn triangulate(&self, tolerance: f32, mut visit: impl FnMut([IVec2; 3])) {
        let mut pending = vec![
            [IVec2::ZERO, IVec2::splat(CELLS), IVec2::X * CELLS],
            [IVec2::splat(CELLS), IVec2::ZERO, IVec2::Y * CELLS],
        ];
        while let Some([a, b, apex]) = pending.pop() {
            let middle = (a + b) / 2;
            let can_split = (a - apex).abs().element_sum() > 1;
            if can_split && self.errors.pixels[vertex_index(middle)] > tolerance {
                pending.extend([[apex, a, middle], [b, apex, middle]]);
            } else {
                visit([a, b, apex]);
            }
        }
    }
}

impl Split {
    /// How far the vertex is from the unsplit hypotenuse; 0 if none of that is drawn.
    fn error(&self, heights: &Grid<f32>, has_ground: &Grid<bool>) -> f32 {
        let indices = [self.vertex, self.vertex - self.to_end, self.vertex + self.to_end].map(vertex_index);
        if !indices.iter().any(|&index| has_ground.pixels[index]) {
            return 0.0;
        }
        let [middle, one_end, other_end] = indices.map(|index| heights.pixels[index]);
        (middle - (one_end + other_end) / 2.0).abs()
    }
}

/// The vertices that are `step` cells apart, in units of `step`.
fn lattice(step: i32) -> impl Iterator<Item = IVec2> {
    let last = CELLS / step;
    (0..=last).flat_map(move |y| (0..=last).map(move |x| IVec2::new(x, y)))
}

/// At the middles of the sides of the squares that are `2 * step` cells wide.
fn edge_splits(step: i32) -> impl Iterator<Item = Split> {
    let with_one_odd_coordinate = lattice(step).filter(|point| (point & 1).element_sum() == 1);
    with_one_odd_coordinate.map(move |point| Split {
        vertex: point * step,
        to_end: (point & 1) * step,
        // At the finest level these round to the vertex itself, whose error is still 0.
        to_children: DIAGONAL_STEPS.map(|direction| direction * step / 2),
    })
}

/// At the centres of the squares that are `2 * step` cells wide.
fn centre_splits(step: i32) -> impl Iterator<Item = Split> {
    let with_two_odd_coordinates = lattice(step).filter(|point| point & 1 == IVec2::ONE);
    with_two_odd_coordinates.map(move |point| {
        // The squares' diagonals alternate, as a chessboard's colours do.
        let diagonal = if (point / 2).element_sum() % 2 == 0 {
            IVec2::ONE
        } else {
            IVec2::new(1, -1)
        };
        Split {
            vertex: point * step,
            to_end: diagonal * step,
            to_children: AXIAL_STEPS.map(|direction| direction * step),
        }
    })
}
