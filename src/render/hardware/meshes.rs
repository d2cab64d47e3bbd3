//! The meshes that rays can hit, whole and in three shared arrays.

use indexmap::IndexMap;

use crate::{
    base::digest::Digest,
    geometry::mesh::{Mesh, Vertex, VertexAttributes},
    render::{
        gpu::{
            arena::{Arena, Stack},
            device::Gpu,
        },
        resources::skinning::{Pose, Skinner, SourceKey},
    },
    trace::Part,
};

#[derive(Clone, Copy)]
pub struct MeshPlace {
    pub first_vertex: u32,
    pub first_attribute: u32,
    pub first_index: u32,
}

/// A part, with where its mesh is.
#[derive(Clone, Copy)]
pub struct PlacedPart<'a> {
    pub part: &'a Part,
    /// With its posed vertices.
    pub place: MeshPlace,
}

pub struct RayMeshes {
    pub vertices: Arena<Vertex>,
    pub attributes: Arena<VertexAttributes>,
    /// The leaves of our own hierarchies are here too.
    pub indices: Arena<u32>,
    places: IndexMap<Digest, MeshPlace>,
}

impl RayMeshes {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            vertices: Arena::new(gpu, "ray vertices"),
            attributes: Arena::new(gpu, "ray vertex attributes"),
            indices: Arena::new(gpu, "ray indices"),
            places: IndexMap::new(),
        }
    }

    pub fn stacks(&mut self) -> Vec<&mut dyn Stack> {
        vec![
            &mut self.vertices,
            &mut self.attributes,
            &mut self.indices,
            &mut self.places,
        ]
    }

    /// Returns where it is at rest.
    pub fn load(&mut self, mesh: &Mesh) -> MeshPlace {
        *self.places.entry(mesh.digest).or_insert_with(|| MeshPlace {
            first_vertex: self.vertices.push(&mesh.triangles.vertices),
            first_attribute: self.attributes.push(&mesh.triangles.attributes),
            first_index: self.indices.push(&mesh.triangles.indices),
        })
    }

    /// Copies in one pose share their vertices.
    pub fn pose<'a>(&mut self, skinner: &mut Skinner, parts: &'a [Part]) -> Vec<PlacedPart<'a>> {
        let mut poses = IndexMap::<[Digest; 2], Pose<'_>>::new();
        let mut placed = Vec::with_capacity(parts.len());
        for part in parts {
            let mut place = self.load(&part.mesh);
            if let Some(deform) = &part.deform {
                let triangles = &part.mesh.triangles;
                let pose = poses.entry([part.mesh.digest, deform.digest]).or_insert_with(|| Pose {
                    key: SourceKey::Whole(part.mesh.digest),
                    triangles,
                    deform,
                    vertex_count: triangles.vertices.len(),
                    first_posed: self.vertices.allocate(triangles.vertices.len()),
                });
                place.first_vertex = pose.first_posed;
            }
            placed.push(PlacedPart { part, place });
        }
        let poses: Vec<Pose<'_>> = poses.into_values().collect();
        skinner.skin(&poses, &self.vertices.buffer);
        placed
    }
}
