//! The posed vertices of one view's meshes. They are skinned once, for all of its passes.

use rayon::prelude::*;
use wgpu::BufferUsages;

use crate::{
    geometry::mesh::Vertex,
    render::resources::{Resources, skinning::Pose},
};

/// Where each pose's vertices start.
pub struct SkinnedVertices(Vec<Start>);

struct Start {
    buffer: wgpu::Buffer,
    /// Bytes.
    offset: u64,
}

impl SkinnedVertices {
    /// It chooses where each pose goes.
    pub fn new(Resources { gpu, skinner, .. }: &mut Resources, mut poses: Vec<Pose<'_>>) -> Self {
        let Some(skinner) = skinner
            .as_mut()
            .filter(|skinner| !poses.is_empty() && skinner.has_room_for(&poses))
        else {
            // Lavapipe would load each joint's matrix a lane at a time.
            let skin = |pose: &Pose<'_>| {
                let vertex = |index: usize| pose.deform.apply(pose.triangles, index);
                let posed: Vec<Vertex> = (0..pose.vertex_count).map(vertex).collect();
                let buffer = gpu.pooled_buffer(BufferUsages::VERTEX, &posed);
                Start { buffer, offset: 0 }
            };
            return Self(poses.par_iter().map(skin).collect());
        };
        let mut count = 0;
        for pose in &mut poses {
            pose.first_posed = count as u32;
            count += pose.vertex_count;
        }
        let buffer = gpu.pooled_space(
            BufferUsages::VERTEX | BufferUsages::STORAGE,
            count * size_of::<Vertex>(),
        );
        skinner.skin(&poses, &buffer);
        let start = |pose: &Pose<'_>| Start {
            buffer: buffer.clone(),
            offset: u64::from(pose.first_posed) * size_of::<Vertex>() as u64,
        };
        Self(poses.iter().map(start).collect())
    }

    pub fn slice(&self, pose: usize) -> wgpu::BufferSlice<'_> {
        let Start { buffer, offset } = &self.0[pose];
        buffer.slice(*offset..)
    }
}
