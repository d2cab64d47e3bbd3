//! Meshes on the GPU, each with its levels of detail.

use std::sync::Arc;

use super::device::Gpu;
use crate::{
    base::{derived_cache::DerivedCache, digest::Digest},
    geometry::{
        lod::{self, LodChain},
        mesh::{Mesh, Triangles},
    },
    snapshot::Instance,
    terrain::tile::TileMesh,
};

/// What a mesh's simpler levels must preserve.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Look {
    Outline,
    Shaded,
    /// Textured, cut out or coloured by vertex.
    Painted,
    /// A terrain tile, which has only positions and is never simplified.
    Ground,
}

pub struct GpuMesh {
    /// Its triangles are kept only if they must be skinned.
    pub detail: LodChain,
    pub points: wgpu::Buffer,
    pub paint: wgpu::Buffer,
    pub indices: wgpu::Buffer,
}

impl GpuMesh {
    /// Its two levels are all of it, and its surface alone.
    pub fn of_tile(
        gpu: &Gpu,
        TileMesh {
            positions,
            surface,
            skirts,
        }: &TileMesh,
    ) -> Self {
        let level = |count: usize| lod::Lod {
            indices: 0..count as u32,
            vertices: positions.len(),
            error: 0.0,
        };
        let (levels, indices) = (
            vec![level(surface.len() + skirts.len()), level(surface.len())],
            &[&surface[..], skirts].concat(),
        );
        let points = gpu.buffer("points", wgpu::BufferUsages::VERTEX, positions);
        Self {
            detail: LodChain {
                triangles: Triangles::default(),
                levels,
                is_solid: false,
            },
            paint: points.clone(),
            points,
            indices: gpu.buffer("indices", wgpu::BufferUsages::INDEX, indices),
        }
    }
}

#[derive(Default)]
pub struct Meshes(DerivedCache<(Digest, Look), Mesh, Arc<GpuMesh>>);

impl Meshes {
    /// One that has been loaded.
    pub fn get(&self, instance: &Instance, look: Look) -> &Arc<GpuMesh> {
        &self.0[&(instance.mesh.digest, look)]
    }

    pub fn end_frame(&mut self) {
        self.0.sweep();
    }

    pub fn load(&mut self, gpu: &Gpu, wanted: &[(&Instance, Look)]) {
        let keyed = wanted
            .iter()
            .map(|(instance, look)| ((instance.mesh.digest, *look), &instance.mesh));
        self.0.make_all(keyed, |&(_, look), mesh| {
            let mut detail = if mesh.is_transient {
                lod::whole(mesh)
            } else if look == Look::Outline {
                lod::for_shadow(mesh)
            } else {
                lod::for_view(mesh, look == Look::Painted)
            };
            let triangles = &detail.triangles;
            let points = gpu.buffer("points", wgpu::BufferUsages::VERTEX, &triangles.vertices);
            let paint = gpu.buffer(
                "paint",
                wgpu::BufferUsages::VERTEX,
                if look == Look::Painted {
                    &triangles.attributes
                } else {
                    &[]
                },
            );
            let indices = gpu.buffer("indices", wgpu::BufferUsages::INDEX, &triangles.indices);
            if triangles.is_rigid() {
                detail.triangles = Triangles::default();
            }
            Arc::new(GpuMesh {
                detail,
                points,
                paint,
                indices,
            })
        });
    }
}
