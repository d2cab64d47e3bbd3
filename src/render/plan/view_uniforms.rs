//! The uniforms of every pass that draws meshes.

use glam::{DMat4, DVec3, Mat4, Vec2, Vec4};

use crate::{
    render::{gpu::layout::shader_struct, view::View},
    snapshot::sampling::Sample,
};

/// Mip levels. Sharper than this, textures would alias however many samples there were.
const MAX_MIP_SHARPENING: f64 = 3.0;

/// With N samples, an even opacity is rounded to an Nth.
const MIN_SAMPLES_WITHOUT_GRAIN: u32 = 8;

/// Scales depth, so that a wireframe wins the depth test against its own faces.
const WIREFRAME_DEPTH_SCALE: f64 = 1.002;

shader_struct! {
    /// `View` in mesh.wgsl.
    pub struct ViewUniforms {
        clip_from_eye: Mat4,
        next_clip_from_eye: Mat4,
        clip_plane: Vec4,
        alpha_dithers: Vec4,
        mip_bias: f32,
        handedness: f32,
        alpha_grain: f32,
        _padding: f32,
    }
}

impl ViewUniforms {
    pub fn new(view: &View, sample: &Sample) -> Self {
        // N jittered samples resolve detail √N times finer than one. Varying the bias blends the levels.
        let sharpening = (f64::from(sample.count).log2() / 2.0).min(MAX_MIP_SHARPENING);
        Self {
            clip_from_eye: view.clip_from_eye.as_mat4(),
            next_clip_from_eye: Mat4::ZERO,
            clip_plane: view.clip_plane.unwrap_or_default().as_vec4(),
            mip_bias: (sample.dither.mip_bias - 0.5 - sharpening) as f32,
            alpha_dithers: sample.dither.alpha.as_vec4(),
            handedness: if view.is_flipped { -1.0 } else { 1.0 },
            alpha_grain: (sample.count < MIN_SAMPLES_WITHOUT_GRAIN).into(),
            _padding: 0.0,
        }
    }

    /// Not the camera's, with which a point and its shadow would come and go together.
    pub fn shadow_dither(&self) -> f32 {
        self.alpha_dithers.w
    }

    pub fn for_wireframe(self, view: &View) -> Self {
        self.with_projection(DMat4::from_scale(DVec3::new(1.0, 1.0, WIREFRAME_DEPTH_SCALE)) * view.clip_from_eye)
    }

    pub fn with_projection(self, clip_from_eye: DMat4) -> Self {
        Self {
            clip_from_eye: clip_from_eye.as_mat4(),
            ..self
        }
    }

    /// For motion vectors.
    pub fn with_next_frame(self, view: &View) -> Self {
        Self {
            next_clip_from_eye: view.clip_from_eye.as_mat4(),
            ..self
        }
    }
}

shader_struct! {
    /// `PixelFootprint` in common.wgsl.
    pub struct FootprintUniforms {
        constant: f32,
        per_depth: f32,
        _padding: Vec2,
    }
}

impl FootprintUniforms {
    pub fn new(view: &View) -> Self {
        Self {
            constant: view.footprint.constant as f32,
            per_depth: view.footprint.per_depth as f32,
            _padding: Vec2::ZERO,
        }
    }

    /// Of the pixels of a picture with `rows` rows, where the view has `view_rows`.
    pub fn resampled(self, view_rows: u32, rows: u32) -> Self {
        let scale = |side: f32| side * view_rows as f32 / rows as f32;
        Self {
            constant: scale(self.constant),
            per_depth: scale(self.per_depth),
            ..self
        }
    }
}
