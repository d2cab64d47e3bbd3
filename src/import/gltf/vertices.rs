//! One primitive's vertex attributes and indices, from accessors or from Draco.

use glam::{Vec2, Vec3};
use gltf::json::mesh::Primitive;
use serde_json::Value;

use super::{
    document::{Document, index_in, items},
    draco::DracoMesh,
    extensions::DRACO,
    texture::UvSets,
};
use crate::{
    geometry::{
        deform::Influence,
        mesh::{Triangles, Vertex, VertexAttributes},
    },
    import::Result,
};

pub fn bytes_per_vertex(morph_targets: usize) -> usize {
    size_of::<Vertex>() + size_of::<VertexAttributes>() + morph_targets * size_of::<Vertex>()
}

pub struct VertexSource<'a> {
    document: &'a Document<'a>,
    primitive: &'a Value,
    draco: Option<DracoMesh>,
}

/// `JOINTS_n` and `WEIGHTS_n`: four influences for each vertex.
struct InfluenceSet {
    joints: Vec<[f32; 4]>,
    weights: Vec<[f32; 4]>,
}

impl<'a> VertexSource<'a> {
    pub fn new(document: &'a Document<'a>, primitive: &'a Value) -> Result<Self> {
        let draco = match index_in(&primitive["extensions"][DRACO]["bufferView"]) {
            Some(view) => Some(DracoMesh::decode(document.view(view)?)?),
            None => None,
        };
        Ok(Self {
            document,
            primitive,
            draco,
        })
    }

    pub fn is_draco(&self) -> bool {
        self.draco.is_some()
    }

    pub fn indices(&self, primitive: &Primitive, vertex_count: u32) -> Result<Vec<u32>> {
        let indices = match (&self.draco, primitive.indices) {
            (Some(draco), _) => draco.indices(),
            (None, Some(accessor)) if vertex_count > 0 => self.document.integers::<1>(accessor)?.into_flattened(),
            _ => (0..vertex_count).collect(),
        };
        if let Some(index) = indices.iter().find(|&&index| index >= vertex_count) {
            return Err(format!("a triangle uses vertex {index}, and there are {vertex_count}"));
        }
        Ok(indices)
    }

    /// Everything but the indices.
    pub fn vertices(&self, uv_sets: UvSets) -> Result<Triangles> {
        let Some(positions) = self.attribute("POSITION")? else {
            return Ok(Triangles::default());
        };
        let count = positions.len();
        let targets = items(&self.primitive["targets"]);
        self.document.reader.reserve(count, bytes_per_vertex(targets.len()))?;
        Ok(Triangles {
            vertices: self.with_normals_and_tangents(positions)?,
            attributes: self.uvs_and_colors(count, uv_sets)?,
            morphs: targets
                .map(|target| self.morph_deltas(target, count))
                .collect::<Result<_>>()?,
            influences: self.influences(count)?,
            indices: Vec::new(),
        })
    }

    fn attribute<const N: usize>(&self, name: &str) -> Result<Option<Vec<[f32; N]>>> {
        let Some(accessor) = index_in(&self.primitive["attributes"][name]) else {
            return Ok(None);
        };
        let draco_id = self.primitive["extensions"][DRACO]["attributes"][name].as_u64();
        let Some((draco, id)) = self.draco.as_ref().zip(draco_id) else {
            let only_shades = matches!(name, "NORMAL" | "TANGENT") || name.starts_with("TEXCOORD");
            if !only_shades {
                return self.document.floats(accessor).map(Some);
            }
            let mut elements = self.document.unchecked_floats(accessor)?;
            for element in elements
                .iter_mut()
                .filter(|element| element.iter().any(|number| !number.is_finite()))
            {
                self.document
                    .reader
                    .warn(format!("values of {name} that are not numbers are ignored"));
                *element = [0.0; N];
            }
            return Ok(Some(elements));
        };
        let numbers = draco.attribute(id as u32, N)?;
        let divisor = self.document.normalizing_divisor(accessor)?;
        if !numbers.iter().all(|number| number.is_finite()) {
            return Err(format!("the Draco data for {name} holds a number that is not finite"));
        }
        let (elements, _) = numbers.as_chunks::<N>();
        let normalized = elements.iter().map(|element| element.map(|number| number / divisor));
        Ok(Some(normalized.collect()))
    }

    fn with_normals_and_tangents(&self, positions: Vec<[f32; 3]>) -> Result<Vec<Vertex>> {
        let vertex = |position: [f32; 3]| Vertex {
            position: position.into(),
            ..Vertex::default()
        };
        let mut vertices: Vec<Vertex> = positions.into_iter().map(vertex).collect();
        // The specification has tangents ignored where there are no normals.
        let Some(normals) = self.attribute("NORMAL")? else {
            return Ok(vertices);
        };
        for (vertex, normal) in pair_up(&mut vertices, Some(normals))? {
            vertex.normal = Vec3::from(normal).normalize_or_zero();
        }
        // If any is unusable, they are all made again.
        let tangents = self
            .attribute("TANGENT")?
            .filter(|tangents| !tangents.contains(&[0.0; 4]));
        for (vertex, tangent) in pair_up(&mut vertices, tangents)? {
            vertex.tangent = tangent;
        }
        Ok(vertices)
    }

    fn uvs_and_colors(&self, count: usize, uv_sets: UvSets) -> Result<Vec<VertexAttributes>> {
        let uv_set = |set: u64| self.attribute::<2>(&format!("TEXCOORD_{set}"));
        let mut vertices = vec![VertexAttributes::white(Vec2::ZERO); count];
        for (vertex, uv) in pair_up(&mut vertices, uv_set(uv_sets.first)?)? {
            vertex.uv = uv.into();
        }
        if uv_sets.second != uv_sets.first {
            for (vertex, uv) in pair_up(&mut vertices, uv_set(uv_sets.second)?)? {
                vertex.second_uv = uv.into();
            }
        }
        for (vertex, color) in pair_up(&mut vertices, self.colors()?)? {
            vertex.color = color;
        }
        Ok(vertices)
    }

    /// The file may leave out alpha.
    fn colors(&self) -> Result<Option<Vec<[f32; 4]>>> {
        if let Some(accessor) = index_in(&self.primitive["attributes"]["COLOR_0"])
            && self.document.components_per_element(accessor)? == 3
        {
            let colors = self.attribute("COLOR_0")?;
            return Ok(colors.map(|colors| colors.into_iter().map(|[r, g, b]| [r, g, b, 1.0]).collect()));
        }
        self.attribute("COLOR_0")
    }

    fn influences(&self, count: usize) -> Result<Vec<Influence>> {
        let mut sets: Vec<InfluenceSet> = Vec::new();
        while let Some(joints) = self.attribute(&format!("JOINTS_{}", sets.len()))?
            && let Some(weights) = self.attribute(&format!("WEIGHTS_{}", sets.len()))?
        {
            check_count(joints.len(), count)?;
            check_count(weights.len(), count)?;
            sets.push(InfluenceSet { joints, weights });
        }
        if sets.is_empty() {
            return Ok(Vec::new());
        }
        let influence = |vertex: usize| {
            let pairs = sets
                .iter()
                .flat_map(|set| std::iter::zip(set.joints[vertex], set.weights[vertex]));
            Influence::new(pairs.map(|(joint, weight)| (u32::from(joint as u16), weight)))
        };
        Ok((0..count).map(influence).collect())
    }

    /// What a morph target adds to each vertex at a weight of 1.
    fn morph_deltas(&self, target: &Value, count: usize) -> Result<Vec<Vertex>> {
        let read = |name: &str| match index_in(&target[name]) {
            Some(accessor) => self.document.floats::<3>(accessor).map(Some),
            None => Ok(None),
        };
        let mut deltas = vec![Vertex::default(); count];
        for (delta, position) in pair_up(&mut deltas, read("POSITION")?)? {
            delta.position = position.into();
        }
        for (delta, normal) in pair_up(&mut deltas, read("NORMAL")?)? {
            delta.normal = normal.into();
        }
        for (delta, [x, y, z]) in pair_up(&mut deltas, read("TANGENT")?)? {
            delta.tangent = [x, y, z, 0.0];
        }
        Ok(deltas)
    }
}

fn check_count(values: usize, vertices: usize) -> Result<()> {
    if values != vertices {
        return Err(format!("an attribute has {values} values for {vertices} vertices"));
    }
    Ok(())
}

/// Each vertex with its value of an attribute, or nothing if the attribute is absent.
fn pair_up<V, T>(vertices: &mut [V], values: Option<Vec<T>>) -> Result<impl Iterator<Item = (&mut V, T)>> {
    if let Some(values) = &values {
        check_count(values.len(), vertices.len())?;
    }
    Ok(vertices.iter_mut().zip(values.unwrap_or_default()))
}
