//! The adapter's own acceleration structures, for ray_query.wgsl: a BLAS for each mesh or pose, and a TLAS over the parts.

use std::collections::HashMap;

use indexmap::IndexMap;
use wgpu::{AccelerationStructureFlags as BuildFlags, AccelerationStructureGeometryFlags as GeometryFlags};

use super::{
    accelerator::{Accelerator, BuiltGroup, GroupKind, NO_ROOT, TreePlace, invertible_matrix, mask_of, rows_of},
    meshes::{PlacedPart, RayMeshes},
};
use crate::{
    base::digest::Digest,
    geometry::mesh::Vertex,
    render::gpu::{arena::Stack, commands::Commands, device::Gpu},
    trace::Part,
};

/// wgpu lets only a BLAS say that it is opaque, and not its instances.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct BlasKey {
    mesh: Digest,
    is_opaque: bool,
}

impl BlasKey {
    fn of(part: &Part) -> Self {
        Self {
            mesh: part.mesh.digest,
            is_opaque: part.is_opaque,
        }
    }
}

/// A mesh's BLAS, and those that its poses are built into in turn.
struct MeshStructures {
    at_rest: Option<wgpu::Blas>,
    posed: HashMap<GroupKind, Vec<wgpu::Blas>>,
}

struct BlasBuild<'a> {
    blas: wgpu::Blas,
    placed: PlacedPart<'a>,
}

pub struct Structures {
    gpu: Gpu,
    meshes: IndexMap<BlasKey, MeshStructures>,
    /// It has the still parts, and then the moving ones.
    tlas: wgpu::Tlas,
    /// How many of its instances are in use.
    used: usize,
}

impl Structures {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            meshes: IndexMap::new(),
            tlas: new_tlas(gpu, 1),
            used: 0,
        }
    }

    /// It keeps the instances before `first`, and has room for `count` more.
    fn reset_instances(&mut self, first: usize, count: usize) {
        if first + count > self.tlas.get().len() {
            let mut larger = new_tlas(&self.gpu, (first + count).next_power_of_two());
            larger[0..first].clone_from_slice(&self.tlas[0..first]);
            self.tlas = larger;
        }
        self.tlas[first..self.used.max(first)].fill(None);
        self.used = first + count;
    }

    fn submit(&self, meshes: &RayMeshes, builds: &[BlasBuild<'_>]) {
        let sizes: Vec<_> = builds.iter().map(|build| size_of_part(build.placed.part)).collect();
        let mut entries = Vec::new();
        for (BlasBuild { blas, placed }, size) in builds.iter().zip(&sizes) {
            let triangles = wgpu::BlasTriangleGeometry {
                size,
                vertex_buffer: &meshes.vertices.buffer,
                first_vertex: placed.place.first_vertex,
                vertex_stride: size_of::<Vertex>() as u64,
                index_buffer: Some(&meshes.indices.buffer),
                first_index: Some(placed.place.first_index),
                transform_buffer: None,
                transform_buffer_offset: None,
            };
            let geometry = wgpu::BlasGeometries::TriangleGeometries(vec![triangles]);
            entries.push(wgpu::BlasBuildEntry { blas, geometry });
        }
        let mut commands = Commands::new(&self.gpu, "acceleration structures");
        commands.encoder.build_acceleration_structures(&entries, [&self.tlas]);
        commands.submit();
    }
}

impl Accelerator for Structures {
    fn stacks(&mut self) -> Vec<&mut dyn Stack> {
        vec![&mut self.meshes]
    }

    fn load(&mut self, _: &mut RayMeshes, parts: &[&Part]) {
        for part in parts {
            self.meshes.entry(BlasKey::of(part)).or_insert_with(|| MeshStructures {
                at_rest: None,
                posed: HashMap::new(),
            });
        }
    }

    fn build(&mut self, meshes: &RayMeshes, parts: &[PlacedPart<'_>], first_part: u32, kind: GroupKind) -> BuiltGroup {
        let is_unchanged = kind == GroupKind::Moving && parts.is_empty() && self.used == first_part as usize;
        self.reset_instances(first_part as usize, parts.len());
        let mut builds = Vec::new();
        // For each mesh, its poses so far, by their first vertices.
        let mut poses = HashMap::<BlasKey, IndexMap<u32, wgpu::Blas>>::new();
        for (&placed, number) in parts.iter().zip(first_part..) {
            let part = placed.part;
            let Some(matrix) = invertible_matrix(part) else {
                continue;
            };
            let structures = &mut self.meshes[&BlasKey::of(part)];
            let mut scheduled = |blas: &wgpu::Blas| {
                let blas = blas.clone();
                builds.push(BlasBuild {
                    blas: blas.clone(),
                    placed,
                });
                blas
            };
            let blas = if part.deform.is_some() {
                let known = poses.entry(BlasKey::of(part)).or_default();
                let spares = structures.posed.entry(kind).or_default();
                let next = known.len();
                known.entry(placed.place.first_vertex).or_insert_with(|| {
                    spares.extend((spares.len() == next).then(|| new_blas(&self.gpu, part)));
                    scheduled(&spares[next])
                })
            } else {
                structures
                    .at_rest
                    .get_or_insert_with(|| scheduled(&new_blas(&self.gpu, part)))
            };
            let rows = bytemuck::cast(rows_of(matrix));
            self.tlas[number as usize] = Some(wgpu::TlasInstance::new(blas, rows, number, mask_of(part)));
        }
        if !is_unchanged {
            self.submit(meshes, &builds);
        }
        BuiltGroup {
            trees: vec![TreePlace::default(); parts.len()],
            root: NO_ROOT,
        }
    }

    fn binding_type(&self) -> wgpu::BindingType {
        wgpu::BindingType::AccelerationStructure { vertex_return: false }
    }

    fn binding(&self) -> wgpu::BindingResource<'_> {
        self.tlas.as_binding()
    }
}

fn size_of_part(part: &Part) -> wgpu::BlasTriangleGeometrySizeDescriptor {
    wgpu::BlasTriangleGeometrySizeDescriptor {
        vertex_format: wgpu::VertexFormat::Float32x3,
        vertex_count: part.mesh.triangles.vertices.len() as u32,
        index_format: Some(wgpu::IndexFormat::Uint32),
        index_count: Some(part.mesh.triangles.indices.len() as u32),
        // Glass that was met twice would tint a shadow ray twice.
        flags: if part.is_opaque {
            GeometryFlags::OPAQUE
        } else {
            GeometryFlags::NO_DUPLICATE_ANY_HIT_INVOCATION
        },
    }
}

fn new_blas(gpu: &Gpu, part: &Part) -> wgpu::Blas {
    let descriptor = wgpu::CreateBlasDescriptor {
        label: Some("mesh"),
        flags: match part.deform {
            Some(_) => BuildFlags::PREFER_FAST_BUILD,
            None => BuildFlags::PREFER_FAST_TRACE,
        },
        update_mode: wgpu::AccelerationStructureUpdateMode::Build,
    };
    let descriptors = vec![size_of_part(part)];
    let sizes = wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors };
    gpu.device.create_blas(&descriptor, sizes)
}

fn new_tlas(gpu: &Gpu, instances: usize) -> wgpu::Tlas {
    gpu.device.create_tlas(&wgpu::CreateTlasDescriptor {
        label: Some("parts"),
        max_instances: (instances as u32).min(gpu.device.limits().max_tlas_instance_count),
        flags: BuildFlags::PREFER_FAST_TRACE,
        update_mode: wgpu::AccelerationStructureUpdateMode::Build,
    })
}
