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
    /// A point cloud, which has no vertices.
    Splat,
}

pub struct GpuMesh {
    /// Its triangles are kept only if they must be skinned.
    pub lods: LodChain,
    pub vertices: wgpu::Buffer,
    pub attributes: wgpu::Buffer,
    pub indices: wgpu::Buffer,
}

impl GpuMesh {
    fn new(gpu: &Gpu, mesh: &Mesh, &MeshKey { format, is_distant, .. }: &MeshKey) -> Self {
        let is_textured = format == VertexFormat::Textured;
        let mut lods = if mesh.is_transient {
            lod::whole(mesh)
        } else if format == VertexFormat::PositionOnly {
            lod::for_shadow(mesh)
        } else {
            lod::for_view(mesh, is_textured, is_distant)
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

    /// `unlit` are those of its triangles that may face away from the sun.
    pub fn of_tile(
        gpu: &Gpu,
        TileMesh {
            vertices,
            surface,
            skirts,
        }: &TileMesh,
        unlit: &[u32],
    ) -> Self {
        let indices = [&surface[..], skirts, unlit].concat();
        let whole = surface.len() + skirts.len();
        let lod = |indices: Range<usize>| Lod {
            indices: indices.start as u32..indices.end as u32,
            vertices: vertices.len(),
            error: 0.0,
        };
        let buffer = gpu.buffer("vertices", BufferUsages::VERTEX, vertices);
        Self {
            lods: LodChain {
                triangles: Triangles::default(),
                levels: vec![lod(0..whole), lod(0..surface.len()), lod(whole..indices.len())],
                is_solid: false,
            },
            // Never bound.
            attributes: buffer.clone(),
            vertices: buffer,
            indices: gpu.buffer("indices", BufferUsages::INDEX, &indices),
        }
    }

    pub fn tile_with_skirts(&self) -> Range<u32> {
        self.lods.levels[0].indices.clone()
    }

    pub fn tile_without_skirts(&self) -> Range<u32> {
        self.lods.levels[1].indices.clone()
    }

    pub fn unlit_part_of_tile(&self) -> Range<u32> {
        self.lods.levels[2].indices.clone()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MeshKey {
    pub digest: Digest,
    pub format: VertexFormat,
    /// Whether it spans only a few pixels.
    pub is_distant: bool,
}

#[derive(Default)]
pub struct Meshes(DerivedCache<MeshKey, Mesh, Arc<GpuMesh>>);

impl Meshes {
    /// Simplifies and uploads those that are missing, in parallel.
    pub fn load<'a>(&mut self, gpu: &Gpu, wanted: impl Iterator<Item = (MeshKey, &'a Arc<Mesh>)>) {
        self.0
            .make_all(wanted, |key, mesh| Arc::new(GpuMesh::new(gpu, mesh, key)));
    }

    /// One that has been loaded.
    pub fn get(&self, key: MeshKey) -> &Arc<GpuMesh> {
        &self.0[&key]
    }

    pub fn end_frame(&mut self) {
        self.0.sweep();
    }
}
