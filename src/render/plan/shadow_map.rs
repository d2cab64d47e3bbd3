//! What planning a shadow map needs, and what it leaves for the shadow pass.

use glam::{DMat4, UVec2};

use super::{
    batches::{Batch, Batcher},
    splats::SplatTarget,
    view_uniforms::ViewUniforms,
};
use crate::render::{gpu::uniforms::UniformBuffer, resources::Resources, view::Rect};

/// A sun's cascade, or a face of a lamp's cube.
pub struct ShadowMap {
    /// In its atlas.
    pub rect: Rect,
    /// Of its `ViewUniforms`.
    pub uniforms_offset: u32,
    pub batches: Vec<Batch>,
}

/// A view's draws and uniforms while they are being collected. Its shadow maps add theirs.
pub struct DrawCollector<'a> {
    pub resources: &'a mut Resources,
    pub batcher: Batcher<'a>,
    pub uniforms: UniformBuffer,
    pub view_uniforms: ViewUniforms,
}

impl DrawCollector<'_> {
    pub fn shadow_map(&mut self, rect: Rect, clip_from_eye: DMat4, mut batches: Vec<Batch>) -> ShadowMap {
        let target = SplatTarget {
            clip_from_eye,
            viewport: rect,
            scissor: Rect::at(UVec2::ZERO, rect.size()),
            is_shadow_map: true,
            dither: self.view_uniforms.shadow_dither(),
        };
        self.batcher.splat_clouds(self.resources, &mut batches, target);
        let uniforms_offset = self.uniforms.push(&self.view_uniforms.with_projection(clip_from_eye));
        ShadowMap {
            rect,
            uniforms_offset,
            batches,
        }
    }
}
