//! Solid letters: an outline, filled and extruded.

use std::collections::BTreeSet;

use glam::{Vec2, Vec3};
use lyon_tessellation::{
    BuffersBuilder, FillOptions, FillTessellator, FillVertex, VertexBuffers, math::point, path::Path,
};
use zeno::Command;

use super::mesh::{Triangles, Vertex, VertexAttributes};

/// In ems.
const TOLERANCE: f32 = 0.0004;
/// The cosine of the angle past which two sides meet in a crease.
const SMOOTH: f32 = 0.85;

/// One unit deep, centred in Z and facing +Z. The outline's Y runs down. `None` if it encloses nothing.
pub fn extrude(outline: &[Command]) -> Option<Triangles> {
    let (mut path, upright) = (Path::svg_builder(), |at: &zeno::Point| point(at.x, -at.y));
    for command in outline {
        match command {
            Command::MoveTo(to) => _ = path.move_to(upright(to)),
            Command::LineTo(to) => _ = path.line_to(upright(to)),
            Command::QuadTo(control, to) => _ = path.quadratic_bezier_to(upright(control), upright(to)),
            Command::CurveTo(first, second, to) => {
                _ = path.cubic_bezier_to(upright(first), upright(second), upright(to))
            }
            Command::Close => path.close(),
        }
    }
    let mut face: VertexBuffers<Vec2, u32> = VertexBuffers::new();
    let mut builder = BuffersBuilder::new(&mut face, |vertex: FillVertex<'_>| {
        Vec2::from(vertex.position().to_array())
    });
    FillTessellator::new()
        .tessellate_path(
            &path.build(),
            &FillOptions::non_zero().with_tolerance(TOLERANCE),
            &mut builder,
        )
        .ok()?;
    let at = |vertex: u32| face.vertices[vertex as usize];
    let area: f32 = face
        .indices
        .chunks(3)
        .map(|t| (at(t[1]) - at(t[0])).perp_dot(at(t[2]) - at(t[0])))
        .sum();
    let faces: Vec<[u32; 3]> = face
        .indices
        .as_chunks()
        .0
        .iter()
        .map(|&[a, b, c]| if area < 0.0 { [a, c, b] } else { [a, b, c] })
        .collect();

    let mut solid = Triangles::default();
    let mut add = |flat: Vec2, z: f32, normal: Vec3| {
        solid.indices.push(solid.vertices.len() as u32);
        solid.vertices.push(Vertex {
            position: flat.extend(z),
            normal,
            ..Vertex::default()
        });
        solid
            .attributes
            .push(VertexAttributes::white(Vec2::new(flat.x, -flat.y)));
    };
    for &[a, b, c] in &faces {
        [a, b, c].into_iter().for_each(|vertex| add(at(vertex), 0.5, Vec3::Z));
        [a, c, b]
            .into_iter()
            .for_each(|vertex| add(at(vertex), -0.5, Vec3::NEG_Z));
    }
    // The walls follow the filled face's rim, so strokes and accents that overlap have none between them.
    let sides: BTreeSet<(u32, u32)> = faces.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
    let rim: BTreeSet<(u32, u32)> = sides
        .iter()
        .copied()
        .filter(|&(from, to)| !sides.contains(&(to, from)))
        .collect();
    let backward: BTreeSet<(u32, u32)> = rim.iter().map(|&(from, to)| (to, from)).collect();
    let outward = |from: u32, to: u32| (at(from) - at(to)).perp().normalize_or_zero();
    for &(from, to) in &rim {
        let before = backward
            .range((from, 0)..=(from, u32::MAX))
            .map(|&(_, earlier)| outward(earlier, from))
            .next();
        let after = rim
            .range((to, 0)..=(to, u32::MAX))
            .map(|&(_, later)| outward(to, later))
            .next();
        let (own, length) = (outward(from, to), at(from).distance(at(to)));
        // A long straight stroke stays flat up to the curve that it joins.
        let normal = |beside: Option<Vec2>| {
            (own + beside
                .filter(|other| other.dot(own) > SMOOTH && length < 0.1)
                .unwrap_or(own))
            .normalize_or_zero()
        };
        let [start, end] = [(at(from), normal(before)), (at(to), normal(after))];
        for ((flat, normal), z) in [
            (start, 0.5),
            (start, -0.5),
            (end, -0.5),
            (start, 0.5),
            (end, -0.5),
            (end, 0.5),
        ] {
            add(flat, z, normal.extend(0.0));
        }
    }
    (!faces.is_empty()).then(|| solid.welded())
}
