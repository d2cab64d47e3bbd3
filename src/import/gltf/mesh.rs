//! Mesh primitives, as triangles.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use gltf::json::{
    self,
    mesh::{Mode, Semantic},
    validation::Checked,
};

use super::document::{Document, valid};
use crate::{
    geometry::{
        mesh::{Influence, Mesh, Paint, Point, Triangles},
        tangents::with_tangents,
    },
    import::{Result, model::Part},
    scene::material::Material,
};

/// `materials` ends with the default one.
pub fn read(
    document: &Document,
    mesh: &json::Mesh,
    materials: &[Material],
    warnings: &mut Vec<String>,
) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for primitive in &mesh.primitives {
        let material = match primitive.material {
            Some(index) => document.get(index).map(|_| index.value())?,
            None => materials.len() - 1,
        };
        let attribute = |semantic| primitive.attributes.get(&Checked::Valid(semantic)).copied();
        if primitive.targets.as_ref().is_some_and(|targets| !targets.is_empty()) {
            warnings.push("morph targets are ignored".into());
        }
        if attribute(Semantic::Joints(1)).is_some() {
            warnings.push("only four joints move each vertex".into());
        }
        let mut triangles = read_vertices(document, attribute)?;
        let count = triangles.points.len() as u32;
        let listed = match primitive.indices {
            Some(accessor) if count > 0 => document.integers::<1>(accessor)?.into_flattened(),
            _ => (0..count).collect(),
        };
        if let Some(index) = listed.iter().find(|&&index| index >= count) {
            return Err(format!("a triangle uses vertex {index}, and there are {count}"));
        }
        triangles.indices = match valid(&primitive.mode, "primitive mode")? {
            Mode::Triangles => listed[..listed.len() / 3 * 3].to_vec(),
            Mode::TriangleStrip => {
                listed.windows(3).enumerate().flat_map(|(i, v)| [v[0], v[1 + i % 2], v[2 - i % 2]]).collect()
            }
            Mode::TriangleFan => listed.windows(2).skip(1).flat_map(|v| [v[0], v[1], listed[0]]).collect(),
            Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => {
                warnings.push("points and lines are not drawn".into());
                Vec::new()
            }
        };
        if triangles.indices.is_empty() {
            continue;
        }
        let has_normals = attribute(Semantic::Normals).is_some();
        if !has_normals {
            triangles = triangles.with_flat_normals();
        }
        if materials[material].maps.normal.is_some() && !(has_normals && attribute(Semantic::Tangents).is_some()) {
            triangles = with_tangents(&triangles);
        }
        parts.push(Part { mesh: Arc::new(Mesh::new(triangles)), material });
    }
    Ok(parts)
}

fn read_vertices(
    document: &Document,
    attribute: impl Fn(Semantic) -> Option<json::Index<json::Accessor>>,
) -> Result<Triangles> {
    let Some(positions) = attribute(Semantic::Positions) else { return Ok(Triangles::default()) };
    let point = |position: [f32; 3]| Point { position: position.into(), ..Point::default() };
    let mut points: Vec<Point> = document.floats(positions)?.into_iter().map(point).collect();
    let mut paint = vec![Paint::white(Vec2::ZERO); points.len()];
    let mut influences = Vec::new();

    if let Some(normals) = attribute(Semantic::Normals) {
        fill(&mut points, document.floats(normals)?, |point, normal| {
            point.normal = Vec3::from(normal).normalize_or_zero()
        })?;
    }
    if let Some(tangents) = attribute(Semantic::Tangents) {
        fill(&mut points, document.floats(tangents)?, |point, tangent| point.tangent = tangent)?;
    }
    if let Some(uvs) = attribute(Semantic::TexCoords(0)) {
        fill(&mut paint, document.floats::<2>(uvs)?, |paint, uv| paint.uv = uv.into())?;
    }
    match attribute(Semantic::Colors(0)) {
        Some(rgb) if document.numbers_per_element(rgb)? == 3 => {
            fill(&mut paint, document.floats(rgb)?, |paint, [r, g, b]| paint.color = [r, g, b, 1.0])?;
        }
        Some(rgba) => fill(&mut paint, document.floats(rgba)?, |paint, color| paint.color = color)?,
        None => {}
    }
    if let (Some(joints), Some(weights)) = (attribute(Semantic::Joints(0)), attribute(Semantic::Weights(0))) {
        influences = vec![Influence::default(); points.len()];
        fill(&mut influences, document.integers::<4>(joints)?, |each, joints| {
            each.joints = joints.map(|joint| joint as u16)
        })?;
        fill(&mut influences, document.floats::<4>(weights)?, |each, weights| {
            let weights = weights.map(|weight| weight.max(0.0));
            let total: f32 = weights.iter().sum();
            each.weights = if total.is_normal() { weights.map(|weight| weight / total) } else { [1.0, 0.0, 0.0, 0.0] };
        })?;
    }
    Ok(Triangles { points, paint, influences, indices: Vec::new() })
}

fn fill<Vertex, Value>(vertices: &mut [Vertex], values: Vec<Value>, set: impl Fn(&mut Vertex, Value)) -> Result<()> {
    if values.len() != vertices.len() {
        return Err(format!("an attribute has {} values for {} vertices", values.len(), vertices.len()));
    }
    vertices.iter_mut().zip(values).for_each(|(vertex, value)| set(vertex, value));
    Ok(())
}
