//! Turns VTK's cells into what is drawn: of solid ones, only the faces that no two share.
//!
//! The numbers of the types, and the order of their points, are those of vtkCellType.h and each cell's own class.

use rayon::prelude::*;

use crate::{
    anim::noise::mixed,
    geometry::cells::Cells,
    import::{AssetReader, Result, dataset::Dataset},
};

pub const POLY_VERTEX: u32 = 2;
pub const POLY_LINE: u32 = 4;
pub const TRIANGLE_STRIP: u32 = 6;
pub const POLYGON: u32 = 7;
pub const POLYHEDRON: u32 = 42;

struct Solid {
    corners: usize,
    /// Each faces outward.
    faces: &'static [&'static [usize]],
    /// In the order of a quadratic cell's points between them.
    edges: &'static [[usize; 2]],
}

#[rustfmt::skip]
const TETRAHEDRON: Solid = Solid {
    corners: 4,
    faces: &[&[0, 1, 3], &[1, 2, 3], &[2, 0, 3], &[0, 2, 1]],
    edges: &[[0, 1], [1, 2], [2, 0], [0, 3], [1, 3], [2, 3]],
};
#[rustfmt::skip]
const VOXEL: Solid = Solid {
    corners: 8,
    faces: &[&[0, 4, 6, 2], &[1, 3, 7, 5], &[0, 1, 5, 4], &[2, 6, 7, 3], &[0, 2, 3, 1], &[4, 5, 7, 6]],
    edges: &[],
};
#[rustfmt::skip]
const HEXAHEDRON: Solid = Solid {
    corners: 8,
    faces: &[&[0, 4, 7, 3], &[1, 2, 6, 5], &[0, 1, 5, 4], &[3, 7, 6, 2], &[0, 3, 2, 1], &[4, 5, 6, 7]],
    edges: &[[0, 1], [1, 2], [2, 3], [3, 0], [4, 5], [5, 6], [6, 7], [7, 4], [0, 4], [1, 5], [2, 6], [3, 7]],
};
#[rustfmt::skip]
const WEDGE: Solid = Solid {
    corners: 6,
    faces: &[&[0, 1, 2], &[3, 5, 4], &[0, 3, 4, 1], &[1, 4, 5, 2], &[2, 5, 3, 0]],
    edges: &[[0, 1], [1, 2], [2, 0], [3, 4], [4, 5], [5, 3], [0, 3], [1, 4], [2, 5]],
};
#[rustfmt::skip]
const PYRAMID: Solid = Solid {
    corners: 5,
    faces: &[&[0, 3, 2, 1], &[0, 1, 4], &[1, 2, 4], &[2, 3, 4], &[3, 0, 4]],
    edges: &[[0, 1], [1, 2], [2, 3], [3, 0], [0, 4], [1, 4], [2, 4], [3, 4]],
};

enum Shape {
    Empty,
    Vertices,
    Line,
    /// Its ends come first.
    CurvedLine,
    Strip,
    Polygon,
    Pixel,
    /// With so many corners, and then as many points between them, and maybe one in its middle.
    QuadraticFace(usize),
    /// Only so many corners are drawn.
    HigherOrderFace(usize),
    Solid(&'static Solid),
    QuadraticSolid(&'static Solid),
    Polyhedron,
}

impl Shape {
    fn of(cell_type: u32) -> Option<Self> {
        Some(match cell_type {
            0 => Self::Empty,
            1 | POLY_VERTEX => Self::Vertices,
            3 | POLY_LINE => Self::Line,
            21 | 35 | 68 => Self::CurvedLine,
            TRIANGLE_STRIP => Self::Strip,
            5 | POLYGON | 9 => Self::Polygon,
            8 => Self::Pixel,
            22 | 34 => Self::QuadraticFace(3),
            23 | 28 => Self::QuadraticFace(4),
            69 | 76 => Self::HigherOrderFace(3),
            30 | 70 | 77 => Self::HigherOrderFace(4),
            10 | 71 | 78 => Self::Solid(&TETRAHEDRON),
            11 => Self::Solid(&VOXEL),
            12 | 72 | 79 => Self::Solid(&HEXAHEDRON),
            13 | 31 | 73 | 80 => Self::Solid(&WEDGE),
            14 => Self::Solid(&PYRAMID),
            24 => Self::QuadraticSolid(&TETRAHEDRON),
            25 | 29 | 33 => Self::QuadraticSolid(&HEXAHEDRON),
            26 | 32 => Self::QuadraticSolid(&WEDGE),
            27 | 37 => Self::QuadraticSolid(&PYRAMID),
            POLYHEDRON => Self::Polyhedron,
            _ => return None,
        })
    }

    fn min_points(&self) -> usize {
        match self {
            Self::CurvedLine => 2,
            Self::Pixel => 4,
            Self::QuadraticFace(corners) => 2 * corners,
            Self::HigherOrderFace(corners) => *corners,
            Self::Solid(solid) => solid.corners,
            Self::QuadraticSolid(solid) => solid.corners + solid.edges.len(),
            _ => 0,
        }
    }
}

/// Of a solid cell.
struct Face {
    /// The same in whichever order its corners come.
    key: u64,
    cell: u32,
    number: u32,
}

/// A polyhedron's points are a count of faces, and then each face's count and corners.
pub fn add(dataset: &mut Dataset, cells: &Cells, type_of: impl Fn(usize) -> u32, reader: &AssetReader) -> Result<()> {
    let first = dataset.cell_count;
    let mut faces = Vec::new();
    for (cell, points) in cells.iter().enumerate() {
        let Some(shape) = Shape::of(type_of(cell)) else {
            reader.warn(format!("cells of type {} are left out", type_of(cell)));
            continue;
        };
        if points.len() < shape.min_points() {
            return Err(format!("cell {} has too few points for its type", first + cell));
        }
        add_flat(dataset, first + cell, &shape, points);
        for_each_face(&shape, points, |number, corners| {
            let key = corners
                .iter()
                .fold(0, |sum: u64, &point| sum.wrapping_add(mixed(u64::from(point) + 1)));
            let cell = cell as u32;
            faces.push(Face { key, cell, number });
        });
    }
    faces.par_sort_unstable_by_key(|face| face.key);
    let unshared = faces.chunk_by(|a, b| a.key == b.key).filter(|same| same.len() == 1);
    let mut outer: Vec<&Face> = unshared.flatten().collect();
    outer.sort_by_key(|face| [face.cell, face.number]);
    for of_cell in outer.chunk_by(|a, b| a.cell == b.cell) {
        let cell = of_cell[0].cell as usize;
        let shape = Shape::of(type_of(cell)).expect("it has faces");
        for_each_face(&shape, cells.points(cell), |number, corners| {
            if of_cell.binary_search_by_key(&number, |face| face.number).is_err() {
                return;
            }
            match shape {
                Shape::QuadraticSolid(solid) => {
                    let points = with_middles(solid, solid.faces[number as usize], cells.points(cell));
                    add_flat(dataset, first + cell, &Shape::QuadraticFace(corners.len()), &points);
                }
                _ => add_flat(dataset, first + cell, &Shape::Polygon, corners),
            }
        });
    }
    dataset.cell_count += cells.len();
    Ok(())
}

fn for_each_face(shape: &Shape, points: &[u32], mut visit: impl FnMut(u32, &[u32])) {
    match shape {
        Shape::Solid(solid) | Shape::QuadraticSolid(solid) => {
            for (face, number) in solid.faces.iter().zip(0..) {
                let corners: arrayvec::ArrayVec<u32, 4> = face.iter().map(|&corner| points[corner]).collect();
                visit(number, &corners);
            }
        }
        Shape::Polyhedron => {
            let mut rest = points.get(1..).unwrap_or_default();
            let mut number = 0;
            while let Some((corners, after)) = rest
                .split_first()
                .and_then(|(&count, tail)| tail.split_at_checked(count as usize))
            {
                visit(number, corners);
                rest = after;
                number += 1;
            }
        }
        _ => {}
    }
}

/// A quadratic solid's face, as a quadratic face has its points.
fn with_middles(solid: &Solid, face: &[usize], points: &[u32]) -> Vec<u32> {
    let middle = |side: usize| {
        let [from, to] = [face[side], face[(side + 1) % face.len()]];
        let edge = solid
            .edges
            .iter()
            .position(|&edge| edge == [from, to] || edge == [to, from]);
        points[solid.corners + edge.expect("each side is an edge")]
    };
    let corners = face.iter().map(|&corner| points[corner]);
    corners.chain((0..face.len()).map(middle)).collect()
}

/// Adds nothing for a solid.
fn add_flat(dataset: &mut Dataset, cell: usize, shape: &Shape, points: &[u32]) {
    let all = points.iter().copied();
    let faces = &mut dataset.faces;
    match *shape {
        Shape::Vertices => dataset.vertices.push(cell, all),
        Shape::Line => dataset.lines.push(cell, all),
        Shape::CurvedLine => dataset
            .lines
            .push(cell, [&points[..1], &points[2..], &points[1..2]].concat()),
        Shape::Polygon if points.len() >= 3 => faces.push(cell, all),
        Shape::HigherOrderFace(corners) => faces.push(cell, all.take(corners)),
        Shape::Pixel => faces.push(cell, [0, 1, 3, 2].map(|corner| points[corner])),
        Shape::Strip => {
            for (index, corners) in points.windows(3).enumerate() {
                let order = if index % 2 == 0 { [0, 1, 2] } else { [1, 0, 2] };
                faces.push(cell, order.map(|corner| corners[corner]));
            }
        }
        Shape::QuadraticFace(count) => {
            let middles = &points[count..2 * count];
            let centre = points.get(2 * count).copied();
            for corner in 0..count {
                let behind = middles[(corner + count - 1) % count];
                faces.push(
                    cell,
                    [points[corner], middles[corner]]
                        .into_iter()
                        .chain(centre)
                        .chain([behind]),
                );
            }
            if centre.is_none() {
                faces.push(cell, middles.iter().copied());
            }
        }
        _ => {}
    }
}
