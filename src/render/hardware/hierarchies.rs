//! Our own bounding volume hierarchies, for bvh.wgsl to walk. The CPU builds a mesh's once, and the adapter fits it to each pose.

use indexmap::IndexMap;
use rayon::prelude::*;

use super::{
    accelerator::{Accelerator, BuiltGroup, GroupKind, NO_ROOT, TreePlace, invertible_matrix},
    meshes::{PlacedPart, RayMeshes},
};
use crate::{
    base::digest::Digest,
    geometry::mesh::Mesh,
    render::gpu::{
        arena::{Arena, Stack},
        device::{Gpu, STORAGE, WRITABLE_STORAGE},
        kernels::{Dispatches, Kernels, batches_of_rows, compute_layout},
        layout::shader_struct,
    },
    trace::{Aabb, Bvh, BvhNode, Part},
};

/// As in bvh_node.wgsl. A thread tests one triangle at a time, so it wants smaller leaves than the CPU does.
const LEAF_SIZE: usize = 4;

shader_struct! {
    /// `RefitJob` in refit.wgsl.
    pub struct RefitJob {
        node_count: u32,
        first_rest_node: u32,
        first_node: u32,
        first_leaf: u32,
        first_index: u32,
        first_vertex: u32,
    }
}

#[derive(Clone, Copy)]
struct MeshTree {
    place: TreePlace,
    node_count: usize,
    /// Of nodes.
    levels: usize,
}

pub struct Hierarchies {
    gpu: Gpu,
    nodes: Arena<BvhNode>,
    trees: IndexMap<Digest, MeshTree>,
    refit_layout: wgpu::BindGroupLayout,
    refit: Kernels,
}

impl Hierarchies {
    pub fn new(gpu: &Gpu) -> Self {
        let refit_layout = compute_layout(gpu, "refit", &[STORAGE, STORAGE, STORAGE, WRITABLE_STORAGE]);
        Self {
            gpu: gpu.clone(),
            nodes: Arena::new(gpu, "bvh nodes"),
            trees: IndexMap::new(),
            refit: Kernels::new(gpu, "refit", &[&refit_layout]),
            refit_layout,
        }
    }

    fn refit(&mut self, meshes: &RayMeshes, jobs: &[RefitJob], levels: usize) {
        if jobs.is_empty() {
            return;
        }
        let gpu = &self.gpu;
        let job_buffer = gpu.pooled_buffer(wgpu::BufferUsages::STORAGE, jobs);
        let bound = [
            job_buffer.as_entire_binding(),
            meshes.vertices.binding(),
            meshes.indices.binding(),
            self.nodes.binding(),
        ];
        let mut dispatches = Dispatches::default();
        dispatches.start("refit", &[&gpu.bind_group(&self.refit_layout, bound)]);
        let children = |job: &RefitJob| job.node_count as usize * BvhNode::WIDTH;
        let threads: Vec<usize> = jobs.iter().map(children).collect();
        for (batch, workgroups) in batches_of_rows(&threads) {
            dispatches.push(self.refit.get("fit_leaves"), &batch, workgroups);
            for _ in 1..levels {
                dispatches.push(self.refit.get("fit_branches"), &batch, workgroups);
            }
        }
        dispatches.submit(gpu);
    }

    /// Its nodes count from the array's start, and its leaves are the parts' numbers.
    fn add_over_parts(&mut self, parts: &[PlacedPart<'_>], first_part: u32) -> u32 {
        let box_of = |placed: &PlacedPart<'_>| match invertible_matrix(placed.part) {
            Some(_) => placed.part.scene_box(),
            None => Aabb::EMPTY,
        };
        let tree = Bvh::<1>::new(parts.iter().map(box_of));
        if tree.is_empty() {
            return NO_ROOT;
        }
        let first_node = self.nodes.len() as u32;
        let renumbered =
            |node: &BvhNode| node.renumbered(first_node, |leaf| first_part + tree.leaves[leaf as usize][0]);
        let nodes: Vec<BvhNode> = tree.nodes.iter().map(renumbered).collect();
        self.nodes.push(&nodes)
    }
}

impl Accelerator for Hierarchies {
    fn stacks(&mut self) -> Vec<&mut dyn Stack> {
        vec![&mut self.nodes, &mut self.trees]
    }

    fn load(&mut self, meshes: &mut RayMeshes, parts: &[&Part]) {
        let missing = parts.iter().filter(|part| !self.trees.contains_key(&part.mesh.digest));
        let missing: IndexMap<Digest, &Mesh> = missing.map(|part| (part.mesh.digest, &*part.mesh)).collect();
        let missing: Vec<&Mesh> = missing.into_values().collect();
        let built: Vec<Bvh<LEAF_SIZE>> = missing.par_iter().map(|mesh| over_triangles(mesh)).collect();
        for (mesh, tree) in missing.into_iter().zip(built) {
            let place = TreePlace {
                first_node: self.nodes.push(&tree.nodes),
                first_leaf: meshes.indices.push(tree.leaves.as_flattened()),
            };
            let loaded = MeshTree {
                place,
                node_count: tree.nodes.len(),
                levels: tree.levels(),
            };
            self.trees.insert(mesh.digest, loaded);
        }
    }

    fn build(&mut self, meshes: &RayMeshes, parts: &[PlacedPart<'_>], first_part: u32, _: GroupKind) -> BuiltGroup {
        // By their posed vertices.
        let mut jobs = IndexMap::<u32, RefitJob>::new();
        let mut levels = 0;
        let mut trees = Vec::with_capacity(parts.len());
        for PlacedPart { part, place } in parts {
            let mut tree = self.trees[&part.mesh.digest];
            if part.deform.is_some() {
                let job = jobs.entry(place.first_vertex).or_insert_with(|| RefitJob {
                    node_count: tree.node_count as u32,
                    first_rest_node: tree.place.first_node,
                    first_node: self.nodes.allocate(tree.node_count),
                    first_leaf: tree.place.first_leaf,
                    first_index: place.first_index,
                    first_vertex: place.first_vertex,
                });
                tree.place.first_node = job.first_node;
                levels = levels.max(tree.levels);
            }
            trees.push(tree.place);
        }
        let root = self.add_over_parts(parts, first_part);
        let jobs: Vec<RefitJob> = jobs.into_values().collect();
        self.refit(meshes, &jobs, levels);
        BuiltGroup { trees, root }
    }

    fn binding_type(&self) -> wgpu::BindingType {
        STORAGE
    }

    fn binding(&self) -> wgpu::BindingResource<'_> {
        self.nodes.binding()
    }
}

fn over_triangles(mesh: &Mesh) -> Bvh<LEAF_SIZE> {
    let triangles = &mesh.triangles;
    let boxes = triangles.indices.chunks(3);
    Bvh::new(boxes.map(|triangle| Aabb::around(&triangles.corners(triangle))))
}
