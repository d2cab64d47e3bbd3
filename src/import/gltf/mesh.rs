//! Mesh primitives, as triangles.

use std::collections::HashMap;

use gltf::json::{
    self, Index,
    mesh::{Mode, Primitive},
};
use serde_json::Value;

use super::{
    document::{Document, index_in, items, valid},
    extensions::VARIANTS,
    texture::UvSets,
    vertices::{VertexSource, bytes_per_vertex},
};
use crate::{
    geometry::{mesh::Triangles, wires},
    import::{
        Result,
        model::{Model, MorphTarget, NamedMaterial, Part},
    },
    snapshot::material::Material,
};

/// About how many vertices a point or an end of a line has, once it is made a solid.
const VERTICES_PER_WIRE_INDEX: usize = 8;

/// Reads each mesh once, however many nodes use it.
pub struct MeshReader<'a> {
    document: &'a Document<'a>,
    variant: Option<usize>,
    /// For each of the file's materials, and then for the default one.
    uv_sets: Vec<UvSets>,
    cache: HashMap<usize, Vec<Part>>,
}

impl<'a> MeshReader<'a> {
    pub fn new(document: &'a Document<'a>, variant: Option<usize>, uv_sets: Vec<UvSets>) -> Self {
        Self {
            document,
            variant,
            uv_sets,
            cache: HashMap::new(),
        }
    }

    pub fn parts(&mut self, mesh: Index<json::Mesh>, model: &mut Model) -> Result<Vec<Part>> {
        if let Some(parts) = self.cache.get(&mesh.value()) {
            return Ok(parts.clone());
        }
        let mut parts = Vec::new();
        for (index, primitive) in self.document.get(mesh)?.primitives.iter().enumerate() {
            let json = &self.document.json["meshes"][mesh.value()]["primitives"][index];
            parts.extend(self.read_primitive(primitive, json, model)?);
        }
        self.cache.insert(mesh.value(), parts.clone());
        Ok(parts)
    }

    /// `None` if it has nothing to draw.
    fn read_primitive(&self, primitive: &Primitive, json: &Value, model: &mut Model) -> Result<Option<Part>> {
        let mut material = self.material_of(primitive, json)?;
        let source = VertexSource::new(self.document, json)?;
        let vertices = source.vertices(self.uv_sets[material])?;
        let indices = source.indices(primitive, vertices.vertices.len() as u32)?;
        let mode = match valid(&primitive.mode, "primitive mode")? {
            // Draco always decodes to a list of triangles.
            Mode::TriangleStrip if source.is_draco() => Mode::Triangles,
            mode => mode,
        };
        let has_normals = json["attributes"].get("NORMAL").is_some();
        let bytes_per_index = new_vertices_per_index(mode, has_normals) * bytes_per_vertex(vertices.morphs.len());
        self.document.reader.reserve(indices.len(), bytes_per_index)?;

        let mut triangles = assemble(vertices, &indices, mode);
        if triangles.indices.is_empty() {
            return Ok(None);
        }
        // The specification asks for both of these.
        if !has_normals && is_wire(mode) {
            material = add_unlit_copy(material, model);
        } else if !has_normals {
            triangles = triangles.with_flat_normals();
        } else {
            fill_missing_normals(&mut triangles);
        }
        Ok(Some(Part::new(triangles, material, &model.materials)))
    }

    fn material_of(&self, primitive: &Primitive, json: &Value) -> Result<usize> {
        let Some(index) = self.variant_material(json).or(primitive.material) else {
            let default_material = self.uv_sets.len() - 1;
            return Ok(default_material);
        };
        self.document.get(index)?;
        Ok(index.value())
    }

    fn variant_material(&self, primitive: &Value) -> Option<Index<json::Material>> {
        let variant = self.variant?;
        let mut mappings = items(&primitive["extensions"][VARIANTS]["mappings"]);
        let mapping = mappings.find(|mapping| items(&mapping["variants"]).any(|listed| *listed == variant))?;
        index_in(&mapping["material"])
    }
}

/// A node's own weights override its mesh's.
pub fn morph_targets(document: &Document, index: Index<json::Mesh>, node: &json::Node) -> Result<Vec<MorphTarget>> {
    let mesh = document.get(index)?;
    let target_lists = mesh
        .primitives
        .iter()
        .filter_map(|primitive| primitive.targets.as_ref());
    let count = target_lists.map(Vec::len).max().unwrap_or(0);
    let names = &document.json["meshes"][index.value()]["extras"]["targetNames"];
    let weights = node.weights.as_deref().or(mesh.weights.as_deref()).unwrap_or_default();
    let morph_target = |target: usize| MorphTarget {
        in_between: None,
        name: names[target]
            .as_str()
            .map_or_else(|| format!("morph_{target}"), String::from),
        rest_weight: weights
            .get(target)
            .copied()
            .filter(|weight| weight.is_finite())
            .unwrap_or(0.0),
    };
    Ok((0..count).map(morph_target).collect())
}

fn is_wire(mode: Mode) -> bool {
    matches!(mode, Mode::Points | Mode::Lines | Mode::LineStrip | Mode::LineLoop)
}

/// With flat normals, no two triangles share a vertex.
fn new_vertices_per_index(mode: Mode, has_normals: bool) -> usize {
    match mode {
        _ if is_wire(mode) => VERTICES_PER_WIRE_INDEX,
        _ if has_normals => 0,
        Mode::Triangles => 1,
        _ => 3,
    }
}

fn add_unlit_copy(material: usize, model: &mut Model) -> usize {
    let NamedMaterial { name, material } = model.materials[material].clone();
    model.add_material(
        name,
        Material {
            unlit: true,
            ..material
        },
    )
}

/// Points and lines become small solids.
fn assemble(vertices: Triangles, indices: &[u32], mode: Mode) -> Triangles {
    let segments = || indices.windows(2).map(|ends| [ends[0], ends[1]]);
    let triangle_list = match mode {
        Mode::Triangles => indices.as_chunks::<3>().0.as_flattened().to_vec(),
        Mode::TriangleStrip => {
            // Every other triangle is turned round, so that all wind the same way.
            let triangle = |(i, v): (usize, &[u32])| [v[0], v[1 + i % 2], v[2 - i % 2]];
            indices.windows(3).enumerate().flat_map(triangle).collect()
        }
        Mode::TriangleFan => segments().skip(1).flat_map(|[a, b]| [a, b, indices[0]]).collect(),
        Mode::Points => return wires::beads(&vertices, indices),
        Mode::Lines => return wires::tubes(&vertices, segments().step_by(2)),
        Mode::LineStrip => return wires::tubes(&vertices, segments()),
        Mode::LineLoop => {
            let closing = indices.last().map(|&last| [last, indices[0]]);
            return wires::tubes(&vertices, segments().chain(closing));
        }
    };
    Triangles {
        indices: triangle_list,
        ..vertices
    }
}

/// A vertex whose normal was unusable takes that of one of its triangles.
fn fill_missing_normals(triangles: &mut Triangles) {
    for corners in triangles.indices.as_chunks::<3>().0 {
        let [a, b, c] = corners.map(|index| triangles.vertices[index as usize].position);
        for &index in corners {
            let normal = &mut triangles.vertices[index as usize].normal;
            if *normal == glam::Vec3::ZERO {
                *normal = (b - a).cross(c - a).normalize_or_zero();
            }
        }
    }
}
