//! Morphs and skins meshes on the adapter, many in one dispatch.

use std::collections::HashMap;

use bytemuck::cast_slice;

use super::meshes::MeshKey;
use crate::{
    base::digest::Digest,
    geometry::{
        deform::Deform,
        mesh::{Triangles, Vertex},
    },
    render::gpu::{
        arena::{Arena, Stack},
        device::{Gpu, STORAGE, WRITABLE_STORAGE},
        kernels::{Dispatches, Kernels, batches_of_rows, compute_layout},
        layout::shader_struct,
    },
};

/// Bytes. Past this, the sources are loaded anew once half of them are no longer in use.
const MIN_EVICTED_SIZE: usize = 64 << 20;

shader_struct! {
    /// `SkinJob` in skin.wgsl.
    pub struct SkinJob {
        vertex_count: u32,
        first_posed: u32,
        vertices: u32,
        influence_starts: u32,
        joints: u32,
        joint_count: u32,
        morphs: u32,
        morph_count: u32,
    }
}

/// Each chain of LODs has the vertices in an order of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum SourceKey {
    Whole(Digest),
    Lods(MeshKey),
}

pub struct Pose<'a> {
    pub key: SourceKey,
    pub triangles: &'a Triangles,
    pub deform: &'a Deform,
    /// From the first on.
    pub vertex_count: usize,
    /// Where they go, in vertices.
    pub first_posed: u32,
}

/// Where a mesh's words are.
struct Source {
    vertices: u32,
    influence_starts: u32,
    morphs: Vec<u32>,
    bytes: usize,
    is_in_use: bool,
}

pub struct Skinner {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    kernels: Kernels,
    words: Arena<u32>,
    sources: HashMap<SourceKey, Source>,
}

impl Skinner {
    pub fn new(gpu: &Gpu) -> Self {
        let layout = compute_layout(gpu, "skin", &[STORAGE, STORAGE, STORAGE, WRITABLE_STORAGE]);
        Self {
            gpu: gpu.clone(),
            kernels: Kernels::new(gpu, "skin", &[&layout]),
            layout,
            words: Arena::new(gpu, "skin sources"),
            sources: HashMap::new(),
        }
    }

    /// Whether both what they are made from and what they make can be bound.
    pub fn has_room_for(&self, poses: &[Pose<'_>]) -> bool {
        let posed: usize = poses.iter().map(|pose| pose.vertex_count * size_of::<Vertex>()).sum();
        posed.max(source_bytes(poses)) <= self.gpu.max_storage_size()
    }

    /// Submits the work.
    pub fn skin(&mut self, poses: &[Pose<'_>], posed: &wgpu::Buffer) {
        if poses.is_empty() {
            return;
        }
        if self.words.bytes() + source_bytes(poses) > self.gpu.max_storage_size() {
            self.clear();
        }
        let mut pose_words = Vec::new();
        let jobs: Vec<SkinJob> = poses.iter().map(|pose| self.job(pose, &mut pose_words)).collect();
        let gpu = &self.gpu;
        let jobs = gpu.pooled_buffer(wgpu::BufferUsages::STORAGE, &jobs);
        let pose_words = gpu.pooled_buffer(wgpu::BufferUsages::STORAGE, &pose_words);
        let buffers = [&jobs, &self.words.buffer, &pose_words, posed];
        let group = gpu.bind_group(&self.layout, buffers.map(wgpu::Buffer::as_entire_binding));

        let mut dispatches = Dispatches::default();
        dispatches.start("skin", &[&group]);
        let threads: Vec<usize> = poses.iter().map(|pose| pose.vertex_count).collect();
        for (batch, workgroups) in batches_of_rows(&threads) {
            dispatches.push(self.kernels.get("skin"), &batch, workgroups);
        }
        dispatches.submit(gpu);
    }

    pub fn end_frame(&mut self) {
        let in_use = self.sources.values().filter(|source| source.is_in_use);
        let used: usize = in_use.map(|source| source.bytes).sum();
        if self.words.bytes() > MIN_EVICTED_SIZE.max(2 * used) {
            self.clear();
        }
        for source in self.sources.values_mut() {
            source.is_in_use = false;
        }
    }

    fn clear(&mut self) {
        self.words.truncate(0);
        self.sources.clear();
    }

    fn job(&mut self, pose: &Pose<'_>, pose_words: &mut Vec<u32>) -> SkinJob {
        let load = || Source::load(&mut self.words, pose.triangles);
        let source = self.sources.entry(pose.key).or_insert_with(load);
        source.is_in_use = true;
        let is_skinned = !pose.triangles.influences.is_empty();
        let joints = if is_skinned { &pose.deform.joints[..] } else { &[] };
        let first_joint = pose_words.len() as u32;
        pose_words.extend(cast_slice::<_, u32>(joints));
        let first_morph = pose_words.len() as u32;
        for (&morph, &weight) in source.morphs.iter().zip(&pose.deform.weights) {
            if weight != 0.0 {
                pose_words.extend([weight.to_bits(), morph]);
            }
        }
        SkinJob {
            vertex_count: pose.vertex_count as u32,
            first_posed: pose.first_posed,
            vertices: source.vertices,
            influence_starts: source.influence_starts,
            joints: first_joint,
            joint_count: joints.len() as u32,
            morphs: first_morph,
            morph_count: (pose_words.len() as u32 - first_morph) / 2,
        }
    }
}

impl Source {
    fn load(words: &mut Arena<u32>, triangles: &Triangles) -> Self {
        let bytes_before = words.bytes();
        let first_entry = words.len();
        let mut entries: Vec<u32> = Vec::new();
        let mut starts = vec![first_entry as u32];
        for influence in &triangles.influences {
            entries.push(influence.dual_quaternion_share.to_bits());
            entries.extend(cast_slice::<_, u32>(influence.bytes()));
            starts.push((first_entry + entries.len()) as u32);
        }
        words.push(&entries);
        Self {
            influence_starts: words.push(&starts),
            vertices: words.push(cast_slice(&triangles.vertices)),
            morphs: triangles
                .morphs
                .iter()
                .map(|morph| words.push(cast_slice(morph)))
                .collect(),
            bytes: words.bytes() - bytes_before,
            is_in_use: true,
        }
    }
}

/// With room for eight joints a vertex.
pub fn source_size(triangles: &Triangles) -> usize {
    const INFLUENCE_BYTES: usize = 8 + 8 * 8;
    let vertex_bytes = size_of::<Vertex>() * (1 + triangles.morphs.len());
    triangles.vertices.len() * vertex_bytes + triangles.influences.len() * INFLUENCE_BYTES
}

fn source_bytes(poses: &[Pose<'_>]) -> usize {
    let distinct: HashMap<SourceKey, &Triangles> = poses.iter().map(|pose| (pose.key, pose.triangles)).collect();
    distinct.into_values().map(source_size).sum()
}
