//! Solid letters: an outline, filled and extruded.

use std::collections::BTreeSet;

use glam::{Vec2, Vec3};
use lyon_tessellation::{
    BuffersBuilder, FillOptions, FillTessellator, FillVertex, Orientation, VertexBuffers, math::point, path::Path,
};
use rustc_hash::FxHashMap;
use zeno::Command;

use super::mesh::Triangles;

/// How far the flattened outline may stray from the curves, in ems.
const TOLERANCE: f32 = 0.0004;
/// Two walls that meet at more than about 32° make a crease.
const CREASE_COSINE: f32 = 0.85;
/// In ems. A longer edge is a straight stroke, and is shaded flat right up to the curve that it joins.
const MAX_CURVED_EDGE: f32 = 0.1;

const FRONT_Z: f32 = 0.5;
const BACK_Z: f32 = -0.5;

/// A filled outline, with Y up.
struct Face {
    points: Vec<Vec2>,
    /// Counter-clockwise.
    triangles: Vec<[u32; 3]>,
}

/// One unit deep, centred in Z and facing +Z. Each line's outline has Y down. `None` if they enclose nothing.
pub fn extrude<'a>(lines: impl Iterator<Item = &'a [Command]>) -> Option<Triangles> {
    let mut solid = Triangles::default();
    for outline in lines {
        let face = Face::tessellate(&upright_path(outline))?;
        face.add_caps(&mut solid);
        face.add_walls(&mut solid);
    }
    (!solid.indices.is_empty()).then_some(solid)
}

fn upright_path(outline: &[Command]) -> Path {
    let flip = |at: &zeno::Point| point(at.x, -at.y);
    let mut path = Path::svg_builder();
    for command in outline {
        match command {
            Command::MoveTo(to) => _ = path.move_to(flip(to)),
            Command::LineTo(to) => _ = path.line_to(flip(to)),
            Command::QuadTo(control, to) => _ = path.quadratic_bezier_to(flip(control), flip(to)),
            Command::CurveTo(first, second, to) => _ = path.cubic_bezier_to(flip(first), flip(second), flip(to)),
            Command::Close => path.close(),
        }
    }
    path.build()
}

impl Face {
    fn tessellate(path: &Path) -> Option<Self> {
        let mut buffers: VertexBuffers<Vec2, u32> = VertexBuffers::new();
        let position = |vertex: FillVertex<'_>| Vec2::from(vertex.position().to_array());
        let mut builder = BuffersBuilder::new(&mut buffers, position);
        // Sweeping along the line crosses a few edges at a time, where sweeping down it would cross every letter's.
        let options = FillOptions::non_zero()
            .with_tolerance(TOLERANCE)
            .with_sweep_orientation(Orientation::Horizontal);
        FillTessellator::new()
            .tessellate_path(path, &options, &mut builder)
            .ok()?;

        let mut face = Self {
            points: buffers.vertices,
            triangles: buffers.indices.as_chunks().0.to_vec(),
        };
        let signed_area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| face.point(index));
            (b - a).perp_dot(c - a)
        };
        let is_clockwise = face.triangles.iter().map(signed_area).sum::<f32>() < 0.0;
        if is_clockwise {
            for triangle in &mut face.triangles {
                triangle.swap(1, 2);
            }
        }
        Some(face)
    }

    fn point(&self, index: u32) -> Vec2 {
        self.points[index as usize]
    }

    fn add_caps(&self, solid: &mut Triangles) {
        for (z, normal, winding) in [(FRONT_Z, Vec3::Z, [0, 1, 2]), (BACK_Z, Vec3::NEG_Z, [0, 2, 1])] {
            let first = solid.vertices.len() as u32;
            for &point in &self.points {
                add_vertex(solid, point, z, normal);
            }
            for triangle in &self.triangles {
                solid.indices.extend(winding.map(|corner| first + triangle[corner]));
            }
        }
    }

    /// The directed edges that have a triangle on one side only.
    fn boundary(&self) -> BTreeSet<[u32; 2]> {
        let edges: BTreeSet<[u32; 2]> = self
            .triangles
            .iter()
            .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]])
            .collect();
        edges
            .iter()
            .copied()
            .filter(|&[from, to]| !edges.contains(&[to, from]))
            .collect()
    }

    /// The walls follow the filled face's boundary, so strokes and accents that overlap have none between them.
    fn add_walls(&self, solid: &mut Triangles) {
        let boundary = self.boundary();
        let reversed: BTreeSet<[u32; 2]> = boundary.iter().map(|&[from, to]| [to, from]).collect();
        let outward = |from: u32, to: u32| (self.point(from) - self.point(to)).perp().normalize_or_zero();
        // Walls that meet smoothly share their vertices. The back one follows the front one.
        let mut front_vertices = FxHashMap::default();
        let mut front_vertex = |solid: &mut Triangles, point: u32, normal: Vec3| {
            *front_vertices
                .entry((point, normal.to_array().map(f32::to_bits)))
                .or_insert_with(|| {
                    let index = solid.vertices.len() as u32;
                    add_vertex(solid, self.point(point), FRONT_Z, normal);
                    add_vertex(solid, self.point(point), BACK_Z, normal);
                    index
                })
        };
        for &[from, to] in &boundary {
            let start = self.point(from);
            let end = self.point(to);
            let flat = outward(from, to);
            let smoothed = |neighbour: Option<Vec2>| {
                let is_smooth = |other: &Vec2| other.dot(flat) > CREASE_COSINE && start.distance(end) < MAX_CURVED_EDGE;
                let other = neighbour.filter(is_smooth).unwrap_or(flat);
                (flat + other).normalize_or_zero().extend(0.0)
            };
            let start_normal = smoothed(successor(&reversed, from).map(|previous| outward(previous, from)));
            let end_normal = smoothed(successor(&boundary, to).map(|next| outward(to, next)));

            let first = front_vertex(solid, from, start_normal);
            let second = front_vertex(solid, to, end_normal);
            solid
                .indices
                .extend([first, first + 1, second + 1, first, second + 1, second]);
        }
    }
}

/// Where the first edge that leaves `from` leads.
fn successor(edges: &BTreeSet<[u32; 2]>, from: u32) -> Option<u32> {
    let &[_, to] = edges.range([from, 0]..=[from, u32::MAX]).next()?;
    Some(to)
}

fn add_vertex(solid: &mut Triangles, point: Vec2, z: f32, normal: Vec3) {
    solid.push_vertex(point.extend(z), normal, Vec2::new(point.x, -point.y));
}
