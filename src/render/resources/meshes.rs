//! Meshes on the GPU, each with its chain of LODs (levels of detail).

use std::{ops::Range, sync::Arc};

use wgpu::BufferUsages;

use crate::{
    base::{derived_cache::DerivedCache, digest::Digest},
    geometry::{
        lod::{self, Lod, LodChain},
        mesh::{Mesh, Triangles},
    },
    render::gpu::device::Gpu,
    terrain::tile::TileMesh,
};

/// Which parts of a vertex a draw reads, and so which its LODs must preserve. Draws are sorted in this order.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum VertexFormat {
    /// For shadow maps.
    PositionOnly,
    Untextured,
    /// Also whatever is alpha-tested or coloured by vertex.
    Textured,
    /// A terrain tile, which has only positions and is never simplified.
    Terrain,
}

pub struct GpuMesh {
    /// Its triangles are kept only if they must be skinned.
    pub lods: LodChain,
    pub vertices: wgpu::Buffer,
    pub attributes: wgpu::Buffer,
    pub indices: wgpu::Buffer,
}

impl GpuMesh {
    fn new(gpu: &Gpu, mesh: &Mesh, format: VertexFormat) -> Self {
        let is_textured = format == VertexFormat::Textured;
        let mut lods = if mesh.is_transient {
            lod::whole(mesh)
        } else if format == VertexFormat::PositionOnly {
            lod::for_shadow(mesh)
        } else {
            lod::for_view(mesh, is_textured)
        };
        let triangles = &lods.triangles;
        let attributes = if is_textured { &triangles.attributes[..] } else { &[] };
        let attributes = gpu.buffer("vertex attributes", BufferUsages::VERTEX, attributes);
        let vertices = gpu.buffer("vertices", BufferUsages::VERTEX, &triangles.vertices);
        let indices = gpu.buffer("indices", BufferUsages::INDEX, &triangles.indices);
        if triangles.is_rigid() {
            lods.triangles = Triangles::default();
        }
        Self {
            lods,
            vertices,
            attributes,
            indices,
        }
    }

    /// Its first LOD is all of it, and its second leaves out the skirts.
    pub fn of_tile(
        gpu: &Gpu,
        TileMesh {
            positions,
            surface,
            skirts,
        }: &TileMesh,
    ) -> Self {
        let lod = |index_count: usize| Lod {
            indices: 0..index_count as u32,
            vertices: positions.len(),
            error: 0.0,
        };
        let vertices = gpu.buffer("vertices", BufferUsages::VERTEX, positions);
        Self {
            lods: LodChain {
                triangles: Triangles::default(),
                levels: vec![lod(surface.len() + skirts.len()), lod(surface.len())],
                is_solid: false,
            },
            // Never bound.
            attributes: vertices.clone(),
            vertices,
            indices: gpu.buffer("indices", BufferUsages::INDEX, &[&surface[..], skirts].concat()),
        }
    }

    pub fn tile_with_skirts(&self) -> Range<u32> {
        self.lods.levels[0].indices.clone()
    }

    pub fn tile_without_skirts(&self) -> Range<u32> {
        self.lods.levels[1].indices.clone()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MeshKey {
    pub digest: Digest,
    pub format: VertexFormat,
}

#[derive(Default)]
pub struct Meshes(DerivedCache<MeshKey, Mesh, Arc<GpuMesh>>);

impl Meshes {
    /// Simplifies and uploads those that are missing, in parallel.
    pub fn load<'a>(&mut self, gpu: &Gpu, wanted: impl Iterator<Item = (MeshKey, &'a Arc<Mesh>)>) {
        self.0
            .make_all(wanted, |key, mesh| Arc::new(GpuMesh::new(gpu, mesh, key.format)));
    }

    /// One that has been loaded.
    pub fn get(&self, key: MeshKey) -> &Arc<GpuMesh> {
        &self.0[&key]
    }

    pub fn end_frame(&mut self) {
        self.0.sweep();
    }
}
