//! Mesh primitives, as triangles.

use glam::{Vec2, Vec3};
use gltf::json::{self, Index, mesh::Mode};
use serde_json::Value;

use super::{
    VARIANTS,
    compression::{DRACO, Draco},
    document::{Document, index_in, valid},
};
use crate::{
    geometry::{
        deform::Influence,
        mesh::{Triangles, Vertex, VertexAttributes},
        wires,
    },
    import::{
        Result,
        model::{Model, MorphTarget, NamedMaterial, Part},
    },
    snapshot::material::Material,
};

const VERTEX_BYTES: usize = size_of::<Vertex>() + size_of::<VertexAttributes>();

/// `uv_sets` has the texture coordinates that each material uses, and ends with the default material's.
pub fn read(
    document: &Document,
    mesh: Index<json::Mesh>,
    variant: Option<usize>,
    uv_sets: &[[u64; 2]],
    model: &mut Model,
) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for (number, primitive) in document.get(mesh)?.primitives.iter().enumerate() {
        let json = &document.json["meshes"][mesh.value()]["primitives"][number];
        let mut mappings = json["extensions"][VARIANTS]["mappings"]
            .as_array()
            .into_iter()
            .flatten();
        let is_chosen = |listed: &Value| variant.is_some_and(|variant| *listed == variant);
        let mapping = mappings.find(|mapping| mapping["variants"].as_array().into_iter().flatten().any(is_chosen));
        let mut material = match mapping
            .and_then(|mapping| index_in(&mapping["material"]))
            .or(primitive.material)
        {
            Some(index) => document.get(index).map(|_| index.value())?,
            None => uv_sets.len() - 1,
        };
        let draco = index_in(&json["extensions"][DRACO]["bufferView"]).map(|view| Draco::decode(document.view(view)?));
        let source = Source {
            document,
            json,
            draco: draco.transpose()?,
        };
        let vertices = source.vertices(uv_sets[material])?;
        let count = vertices.vertices.len() as u32;
        let listed = match (&source.draco, primitive.indices) {
            (Some(draco), _) => draco.indices(),
            (None, Some(accessor)) if count > 0 => document.integers::<1>(accessor)?.into_flattened(),
            _ => (0..count).collect(),
        };
        if let Some(index) = listed.iter().find(|&&index| index >= count) {
            return Err(format!("a triangle uses vertex {index}, and there are {count}"));
        }
        let mode = match valid(&primitive.mode, "primitive mode")? {
            Mode::TriangleStrip if source.draco.is_some() => Mode::Triangles,
            mode => mode,
        };
        let is_wire = !matches!(mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan);
        // A point or a segment becomes a solid, and with flat normals no two triangles share a vertex.
        let copies = match mode {
            _ if is_wire => 8,
            _ if json["attributes"].get("NORMAL").is_some() => 0,
            Mode::Triangles => 1,
            _ => 3,
        };
        document.reads.reserve(
            listed.len(),
            copies * (VERTEX_BYTES + vertices.morphs.len() * size_of::<Vertex>()),
        )?;
        let mut triangles = assemble(vertices, &listed, mode);
        if triangles.indices.is_empty() {
            continue;
        }
        match json["attributes"].get("NORMAL") {
            Some(_) => {}
            // The specification asks that these be drawn with no lighting.
            None if is_wire => {
                let NamedMaterial { name, material: lit } = model.materials[material].clone();
                material = model.add_material(name, Material { unlit: true, ..lit });
            }
            None => triangles = triangles.with_flat_normals(),
        }
        parts.push(Part::new(triangles, material, &model.materials));
    }
    Ok(parts)
}

/// Each target's name, and its weight at rest on this node.
pub fn morphs(document: &Document, index: Index<json::Mesh>, node: &json::Node) -> Result<Vec<MorphTarget>> {
    let mesh = document.get(index)?;
    let count = mesh
        .primitives
        .iter()
        .filter_map(|primitive| primitive.targets.as_ref())
        .map(Vec::len)
        .max();
    let weights = node.weights.as_deref().or(mesh.weights.as_deref()).unwrap_or_default();
    let morph = |target: usize| {
        let name = document.json["meshes"][index.value()]["extras"]["targetNames"][target].as_str();
        let weight = weights.get(target).copied().filter(|weight| weight.is_finite());
        MorphTarget {
            name: name.map_or_else(|| format!("morph_{target}"), String::from),
            rest_weight: weight.unwrap_or(0.0),
        }
    };
    Ok((0..count.unwrap_or(0)).map(morph).collect())
}

fn assemble(vertices: Triangles, listed: &[u32], mode: Mode) -> Triangles {
    let strip = || listed.windows(2).map(|ends| [ends[0], ends[1]]);
    let indices = match mode {
        Mode::Triangles => listed[..listed.len() / 3 * 3].to_vec(),
        Mode::TriangleStrip => listed
            .windows(3)
            .enumerate()
            .flat_map(|(i, v)| [v[0], v[1 + i % 2], v[2 - i % 2]])
            .collect(),
        Mode::TriangleFan => listed
            .windows(2)
            .skip(1)
            .flat_map(|v| [v[0], v[1], listed[0]])
            .collect(),
        Mode::Points => return wires::beads(&vertices, listed),
        Mode::Lines => return wires::tubes(&vertices, strip().step_by(2)),
        Mode::LineStrip => return wires::tubes(&vertices, strip()),
        Mode::LineLoop => return wires::tubes(&vertices, strip().chain(listed.last().map(|last| [*last, listed[0]]))),
    };
    Triangles { indices, ..vertices }
}

/// One primitive's attributes, in accessors or in Draco.
struct Source<'a> {
    document: &'a Document<'a>,
    json: &'a Value,
    draco: Option<Draco>,
}

impl Source<'_> {
    fn attribute<const N: usize>(&self, name: &str) -> Result<Option<Vec<[f32; N]>>> {
        let Some(accessor) = index_in(&self.json["attributes"][name]) else {
            return Ok(None);
        };
        let Some((draco, id)) = self
            .draco
            .as_ref()
            .zip(self.json["extensions"][DRACO]["attributes"][name].as_u64())
        else {
            return self.document.floats(accessor).map(Some);
        };
        let (numbers, scale) = (draco.numbers(id as u32, N)?, self.document.full_scale(accessor)?);
        match numbers.iter().all(|number| number.is_finite()) {
            true => Ok(Some(
                numbers
                    .as_chunks()
                    .0
                    .iter()
                    .map(|element| element.map(|each| each / scale))
                    .collect(),
            )),
            false => Err(format!("the Draco data for {name} holds a number that is not finite")),
        }
    }

    fn vertices(&self, uv_sets: [u64; 2]) -> Result<Triangles> {
        let Some(positions) = self.attribute("POSITION")? else {
            return Ok(Triangles::default());
        };
        let targets = self.json["targets"].as_array().map_or(0, Vec::len);
        self.document
            .reads
            .reserve(positions.len(), VERTEX_BYTES + targets * size_of::<Vertex>())?;
        let point = |position: [f32; 3]| Vertex {
            position: position.into(),
            ..Vertex::default()
        };
        let mut points: Vec<Vertex> = positions.into_iter().map(point).collect();
        if let Some(normals) = self.attribute("NORMAL")? {
            fill(&mut points, Some(normals), |point, normal| {
                point.normal = Vec3::from(normal).normalize_or_zero()
            })?;
            fill(&mut points, self.attribute("TANGENT")?, |point, tangent| {
                point.tangent = tangent
            })?;
        }

        let mut paint = vec![VertexAttributes::white(Vec2::ZERO); points.len()];
        let [first, second] = uv_sets.map(|set| self.attribute::<2>(&format!("TEXCOORD_{set}")));
        fill(&mut paint, first?, |paint, uv| paint.uv = uv.into())?;
        fill(&mut paint, second?.filter(|_| uv_sets[0] != uv_sets[1]), |paint, uv| {
            paint.second_uv = uv.into()
        })?;
        match index_in(&self.json["attributes"]["COLOR_0"]) {
            Some(rgb) if self.document.numbers_per_element(rgb)? == 3 => {
                fill(&mut paint, self.attribute("COLOR_0")?, |paint, [r, g, b]| {
                    paint.color = [r, g, b, 1.0]
                })?;
            }
            _ => fill(&mut paint, self.attribute("COLOR_0")?, |paint, color| {
                paint.color = color
            })?,
        }

        let targets = self.json["targets"].as_array().into_iter().flatten();
        let morphs = targets
            .map(|target| self.morph(target, points.len()))
            .collect::<Result<_>>()?;
        Ok(Triangles {
            influences: self.influences(points.len())?,
            vertices: points,
            attributes: paint,
            morphs,
            indices: Vec::new(),
        })
    }

    fn influences(&self, vertices: usize) -> Result<Vec<Influence>> {
        let mut sets: Vec<[Vec<[f32; 4]>; 2]> = Vec::new();
        while let Some(joints) = self.attribute(&format!("JOINTS_{}", sets.len()))?
            && let Some(weights) = self.attribute(&format!("WEIGHTS_{}", sets.len()))?
        {
            [joints.len(), weights.len()]
                .into_iter()
                .try_for_each(|values| check_count(values, vertices))?;
            sets.push([joints, weights]);
        }
        let influence = |vertex: usize| {
            let pairs = sets
                .iter()
                .flat_map(|[joints, weights]| joints[vertex].into_iter().zip(weights[vertex]));
            Influence::new(pairs.map(|(joint, weight)| (u32::from(joint as u16), weight)))
        };
        Ok((0..if sets.is_empty() { 0 } else { vertices }).map(influence).collect())
    }

    fn morph(&self, target: &Value, vertices: usize) -> Result<Vec<Vertex>> {
        let steps = |name: &str| {
            index_in(&target[name])
                .map(|accessor| self.document.floats::<3>(accessor))
                .transpose()
        };
        let mut morph = vec![Vertex::default(); vertices];
        fill(&mut morph, steps("POSITION")?, |point, step| {
            point.position = step.into()
        })?;
        fill(&mut morph, steps("NORMAL")?, |point, step| point.normal = step.into())?;
        fill(&mut morph, steps("TANGENT")?, |point, [x, y, z]| {
            point.tangent = [x, y, z, 0.0]
        })?;
        Ok(morph)
    }
}

fn check_count(values: usize, vertices: usize) -> Result<()> {
    if values == vertices {
        Ok(())
    } else {
        Err(format!("an attribute has {values} values for {vertices} vertices"))
    }
}

fn fill<Vertex, T>(vertices: &mut [Vertex], values: Option<Vec<T>>, set: impl Fn(&mut Vertex, T)) -> Result<()> {
    let Some(values) = values else { return Ok(()) };
    check_count(values.len(), vertices.len())?;
    vertices
        .iter_mut()
        .zip(values)
        .for_each(|(vertex, value)| set(vertex, value));
    Ok(())
}
