//! The quadtree's tiles, and each one's shape: a grid of heights that can be triangulated to any tolerance.

use glam::{DVec2, I64Vec2, IVec2, UVec2, Vec3, Vec4};

use super::land::Land;
use crate::base::picture::Grid;

/// Across a tile. Its texture has one more sample each way, and shares its edges with its neighbours'.
pub const TEXELS: u32 = 128;
const CELLS: i32 = 64;

/// A surround reaches this many times the data's size, and at least this many metres.
const SURROUND_REACH: (f64, f64) = (16.0, 100_000.0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    /// A texel is 2^level samples wide. Below 0 it is finer than the data.
    pub level: i32,
    index: I64Vec2,
}

impl Tile {
    pub fn roots(land: &Land) -> Vec<Self> {
        let extent = f64::from(land.heights.size().max_element() - 1);
        let level_for = |samples: f64| (samples / f64::from(TEXELS)).log2().ceil() as i32;
        if !land.is_endless() {
            return vec![Self {
                level: level_for(extent),
                index: I64Vec2::ZERO,
            }];
        }
        let level = level_for((extent * SURROUND_REACH.0).max(SURROUND_REACH.1 / land.spacing.min_element()));
        [[-1, -1], [0, -1], [-1, 0], [0, 0]]
            .map(|index| Self {
                level,
                index: index.into(),
            })
            .into()
    }

    pub fn children(self) -> [Self; 4] {
        [[0, 0], [1, 0], [0, 1], [1, 1]].map(|part| Self {
            level: self.level - 1,
            index: self.index * 2 + I64Vec2::from(part),
        })
    }

    /// In samples, as are the two below.
    pub fn texel(self) -> f64 {
        2f64.powi(self.level)
    }

    pub fn side(self) -> f64 {
        self.texel() * f64::from(TEXELS)
    }

    pub fn corner(self) -> DVec2 {
        self.index.as_dvec2() * self.side()
    }
}

/// Triangles, as indices of positions.
pub struct TileMesh {
    pub positions: Vec<Vec3>,
    pub surface: Vec<u32>,
    pub skirts: Vec<u32>,
}

/// Heights are metres before exaggeration.
pub struct Shape {
    pub lowest: f32,
    pub highest: f32,
    /// How far even its finest mesh may stray from the height function.
    pub error: f32,
    pub has_holes: bool,
    heights: Grid<f32>,
    /// At each vertex, the error of leaving it out, and with it all that depend on it.
    omissions: Grid<f32>,
    exists: Grid<bool>,
    /// Whether land goes on past its west, east, north and south edges.
    has_neighbour: [bool; 4],
}

impl Shape {
    /// `None` if it holds no ground.
    pub fn new(land: &Land, tile: Tile) -> Option<Self> {
        let (step, last) = (tile.side() / f64::from(CELLS), (land.heights.size() - 1).as_dvec2());
        let (start, end) = (tile.corner(), tile.corner() + tile.side());
        if !land.is_endless() && start.cmpge(last).any() {
            return None;
        }
        let place = |x: u32, y: u32| start + UVec2::new(x, y).as_dvec2() * step;
        let size = UVec2::splat(CELLS as u32 + 1);
        let heights = Grid::from_fn(size, |x, y| land.sampled(place(x, y), step / 2.0));
        let exists = Grid::from_fn(size, |x, y| land.exists_at(place(x, y)));
        let survey = Survey::new(land, start, step);
        if !exists.pixels.contains(&true) && !survey.has_ground {
            return None;
        }
        let shown = heights
            .pixels
            .iter()
            .zip(&exists.pixels)
            .filter(|(_, exists)| **exists)
            .map(|(height, _)| *height);
        let (lowest, highest) = shown.fold(survey.range, |(low, high), height| (low.min(height), high.max(height)));
        let (omissions, finest_omission) = omissions(&heights, &exists);
        // What lies between the vertices is measured where it is data, and otherwise judged by the finest level's error.
        let error = (survey.error + land.detail.unresolved(step * land.spacing.max_element()))
            .max(finest_omission * if step > 1.0 { 0.5 } else { 0.35 });
        let has_neighbour =
            [start.x > 0.0, end.x < last.x, start.y > 0.0, end.y < last.y].map(|inside| inside || land.is_endless());
        let has_holes = !land.is_endless() && (survey.has_holes || exists.pixels.contains(&false));
        Some(Self {
            lowest: lowest - error,
            highest: highest + error,
            error,
            has_holes,
            heights,
            omissions,
            exists,
            has_neighbour,
        })
    }

    /// From near 0 at the land's edge, where a full skirt would show as a hanging tab, to 1 well within it.
    fn inland(&self, vertex: IVec2) -> f32 {
        const REACH: i32 = 12;
        let has_ground = |at: IVec2| {
            let beyond = [at.x < 0, at.x > CELLS, at.y < 0, at.y > CELLS];
            self.exists.clamped(at.x, at.y)
                && beyond
                    .iter()
                    .zip(self.has_neighbour)
                    .all(|(is_beyond, goes_on)| !is_beyond || goes_on)
        };
        let is_clear = |cells: &i32| {
            [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y]
                .iter()
                .all(|step| has_ground(vertex + *step * *cells))
        };
        (1 + (1..REACH).take_while(is_clear).count()) as f32 / REACH as f32
    }

    /// X and Z run from 0 to 1, and Y is metres above `lowest`. Right triangles split only where they would stray by
    /// more than `tolerance` (Evans, Kirkpatrick and Townsend, 2001), which leaves no crack within the tile.
    /// A skirt hangs `skirt` metres from its edges, to close the gaps to neighbours that split differently.
    pub fn triangulate(&self, tolerance: f32, skirt: f32) -> TileMesh {
        let (mut positions, mut surface, mut skirts) = (Vec::new(), Vec::new(), Vec::new());
        let mut numbers = vec![u32::MAX; 2 * self.heights.pixels.len()];
        let mut add = |vertex: IVec2, lowered: bool| {
            let number = &mut numbers[2 * (vertex.y * (CELLS + 1) + vertex.x) as usize + usize::from(lowered)];
            if *number == u32::MAX {
                *number = positions.len() as u32;
                let height = self.heights.clamped(vertex.x, vertex.y)
                    - self.lowest
                    - if lowered { skirt * self.inland(vertex) } else { 0.0 };
                positions.push(Vec3::new(
                    vertex.x as f32 / CELLS as f32,
                    height,
                    vertex.y as f32 / CELLS as f32,
                ));
            }
            *number
        };
        let mut open = vec![
            [IVec2::ZERO, IVec2::splat(CELLS), IVec2::X * CELLS],
            [IVec2::splat(CELLS), IVec2::ZERO, IVec2::Y * CELLS],
        ];
        while let Some([a, b, apex]) = open.pop() {
            let middle = (a + b) / 2;
            if (a - apex).abs().element_sum() > 1 && self.omissions.clamped(middle.x, middle.y) > tolerance {
                open.extend([[apex, a, middle], [b, apex, middle]]);
                continue;
            }
            surface.extend([a, b, apex].map(|vertex| add(vertex, false)));
            for (from, to) in [(a, b), (b, apex), (apex, a)] {
                let sides = [
                    from.x + to.x == 0,
                    from.x + to.x == 2 * CELLS,
                    from.y + to.y == 0,
                    from.y + to.y == 2 * CELLS,
                ];
                if sides
                    .iter()
                    .zip(self.has_neighbour)
                    .any(|(on_side, has_neighbour)| *on_side && has_neighbour)
                {
                    let corners = [
                        (to, false),
                        (from, false),
                        (from, true),
                        (to, false),
                        (from, true),
                        (to, true),
                    ];
                    skirts.extend(corners.map(|(vertex, lowered)| add(vertex, lowered)));
                }
            }
        }
        TileMesh {
            positions,
            surface,
            skirts,
        }
    }
}

/// Each vertex's error, from the finest level up, and the largest among the finest.
fn omissions(heights: &Grid<f32>, exists: &Grid<bool>) -> (Grid<f32>, f32) {
    let mut errors = Grid::filled(heights.size, 0.0_f32);
    let mut finest = 0.0_f32;
    for half in std::iter::successors(Some(1), |half| (*half < CELLS / 2).then_some(half * 2)) {
        // First the middles of the squares' sides, then their centres.
        for centres in [false, true] {
            let grid = (0..=CELLS / half).flat_map(|y| (0..=CELLS / half).map(move |x| IVec2::new(x, y)));
            for cell in grid.filter(|cell| (cell & 1).element_sum() == if centres { 2 } else { 1 }) {
                let (vertex, corners) = (cell * half, [[1, 1], [1, -1], [-1, 1], [-1, -1]].map(IVec2::from));
                let (reach, dependents) = match centres {
                    // The squares' diagonals alternate.
                    true => (
                        IVec2::new(1, if (cell.x / 2 + cell.y / 2) % 2 == 0 { 1 } else { -1 }),
                        [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y].map(|step| step * half),
                    ),
                    false => (cell & 1, corners.map(|step| step * half / 2)),
                };
                let trio = [vertex, vertex - reach * half, vertex + reach * half];
                let [own, before, after] = trio.map(|at| heights.clamped(at.x, at.y));
                let error = if trio.iter().any(|at| exists.clamped(at.x, at.y)) {
                    (own - (before + after) / 2.0).abs()
                } else {
                    0.0
                };
                let inside = dependents
                    .map(|step| vertex + step)
                    .into_iter()
                    .filter(|at| at.as_uvec2().cmplt(heights.size).all());
                let inherited = inside.map(|at| errors.clamped(at.x, at.y)).fold(0.0, f32::max);
                // Errors of successive levels add up, though seldom wholly.
                errors.pixels[(vertex.y * (CELLS + 1) + vertex.x) as usize] = inherited.max(error + inherited / 2.0);
                finest = if half == 1 { finest.max(error) } else { finest };
            }
        }
    }
    (errors, finest)
}

/// What every data sample under a tile says of it. No peak between its vertices is missed.
struct Survey {
    error: f32,
    range: (f32, f32),
    has_holes: bool,
    has_ground: bool,
}

impl Survey {
    fn new(land: &Land, start: DVec2, step: f64) -> Self {
        let mut survey = Self {
            error: 0.0,
            range: (f32::INFINITY, f32::NEG_INFINITY),
            has_holes: false,
            has_ground: false,
        };
        let (mut error, mut lowest, mut highest) = (Vec4::ZERO, Vec4::INFINITY, Vec4::NEG_INFINITY);
        let (data, valid) = (&land.heights.levels[0], &land.heights.valid[0]);
        for cell in (0..CELLS * CELLS)
            .filter(|_| step > 1.0)
            .map(|index| start + IVec2::new(index % CELLS, index / CELLS).as_dvec2() * step)
        {
            let (low, high) = (cell.as_uvec2().min(data.size), (cell + step).as_uvec2().min(data.size));
            let [a, b, c, d] =
                [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|corner| land.heights.at(cell + corner * step, 0));
            for y in (low.y..high.y).filter(|_| low.x < high.x) {
                let down = ((f64::from(y) - cell.y) / step) as f32;
                let (left, right) = (a + (c - a) * down, b + (d - b) * down);
                let (row, rise) = (
                    (y * data.size.x + low.x) as usize..(y * data.size.x + high.x) as usize,
                    (right - left) / step as f32,
                );
                let (heights, real) = (&data.pixels[row.clone()], &valid.pixels[row]);
                let count = real.iter().filter(|&&is_real| is_real).count();
                (survey.has_ground, survey.has_holes) =
                    (survey.has_ground || count > 0, survey.has_holes || count < real.len());
                // Four at a time where the row allows, as the top tiles each read the whole product.
                let quick = if count == real.len() { count / 4 * 4 } else { 0 };
                let mut expected = Vec4::new(0.0, 1.0, 2.0, 3.0) * rise + left;
                for four in heights[..quick].chunks_exact(4).map(Vec4::from_slice) {
                    (error, lowest, highest) =
                        (error.max((four - expected).abs()), lowest.min(four), highest.max(four));
                    expected += 4.0 * rise;
                }
                for x in (quick..if count > 0 { real.len() } else { 0 }).filter(|&x| real[x]) {
                    let one = Vec4::splat(heights[x]);
                    (error, lowest, highest) = (
                        error.max((one - left - rise * x as f32).abs()),
                        lowest.min(one),
                        highest.max(one),
                    );
                }
            }
        }
        Self {
            error: error.max_element(),
            range: (lowest.min_element(), highest.max_element()),
            ..survey
        }
    }
}
