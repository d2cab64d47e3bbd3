//! A frame's indirect light, as its samples look it up: a small buffer for each view, which indirect.wgsl upsamples.

use std::collections::HashMap;

use glam::{DMat4, Mat4, UVec2, Vec2, Vec3};

use super::{view_uniforms::FootprintUniforms, views::RenderView};
use crate::{
    render::{
        gpu::layout::shader_struct,
        resources::octahedral,
        view::{Rect, View, from_rows},
    },
    snapshot::sampling::Sample,
    trace::{Indirect, Split},
};

/// As in indirect.wgsl: depth is stored as 16 bits of its logarithm, from 2⁻¹⁰ m up.
const DEPTH_OCTAVE_BIAS: f32 = 10.0;
const DEPTH_STEPS_PER_OCTAVE: f32 = 2048.0;
const NO_SURFACE_DEPTH: u32 = 0xffff;

/// A texel that shows the sky.
pub const NO_SURFACE: [u32; 4] = [0, 0, NO_SURFACE_DEPTH, 0];

shader_struct! {
    /// `IndirectBuffer` in indirect.wgsl.
    pub struct IndirectUniforms {
        buffer_from_eye: Mat4,
        footprint: FootprintUniforms,
        last_texel: Vec2,
        jitter: Vec2,
        radiance_scale: f32,
        first_transmissive_row: f32,
        _padding: Vec2,
    }
}

pub struct IndirectBuffer {
    pub texels: wgpu::TextureView,
    /// At the middle of the shutter.
    pub view: View,
    /// Of the whole picture and of the view's own part, at the buffer's resolution.
    pub size: UVec2,
    pub rect: Rect,
    /// Nits for a stored radiance of 1.
    pub radiance_scale: f32,
    /// Transmissive surfaces have rows of their own, after the opaque ones'.
    pub first_transmissive_row: u32,
}

/// What shards reflect: an octahedral map for each broken pane, from the top down.
pub struct ShardProbes {
    pub texels: wgpu::TextureView,
    /// Nits for a stored radiance of 1.
    pub scale: f32,
}

pub struct IndirectLight {
    /// By the path of its view.
    pub buffers: HashMap<Vec<usize>, IndirectBuffer>,
    /// The mean radiance around the camera, which lights fog, rain and the edges of glass.
    pub ambient: Split,
    pub shard_probes: Option<ShardProbes>,
}

impl IndirectLight {
    /// The open sky, and nothing else.
    pub fn unoccluded() -> Self {
        Self {
            buffers: HashMap::new(),
            ambient: Split::OPEN,
            shard_probes: None,
        }
    }

    /// A view that shows only away from the middle of the shutter makes do with its nearest ancestor's.
    pub fn buffer_for(&self, view: &RenderView) -> Option<&IndirectBuffer> {
        if view.lake.is_some() {
            return None;
        }
        (0..=view.depth())
            .rev()
            .find_map(|depth| self.buffers.get(&view.path[..depth]))
    }
}

impl IndirectBuffer {
    pub fn uniforms(&self, view: &View, sample: &Sample) -> IndirectUniforms {
        let [x, y, w] = [0, 1, 3].map(|row| self.view.clip_from_eye.row(row));
        let half_size = self.size.as_dvec2() / 2.0;
        let corner = self.rect.min.as_dvec2();
        let projection = from_rows(
            (w + x) * half_size.x - w * corner.x,
            (w - y) * half_size.y - w * corner.y,
            self.view.forward.extend(0.0),
            w,
        );
        IndirectUniforms {
            buffer_from_eye: (projection * DMat4::from_translation(view.eye - self.view.eye)).as_mat4(),
            footprint: FootprintUniforms::new(&self.view).resampled(self.view.size.y, self.size.y),
            last_texel: self.rect.size().as_vec2() - 0.5,
            jitter: sample.dither.indirect_jitter.as_vec2() - 0.5,
            radiance_scale: self.radiance_scale,
            first_transmissive_row: self.first_transmissive_row as f32,
            _padding: Vec2::ZERO,
        }
    }
}

/// What `indirect_light` in indirect.wgsl unpacks.
pub fn pack_texel(light: Indirect, radiance_scale: f32, depth: f32, face_normal: Vec3) -> [u32; 4] {
    let snorm8 = |value: f32| u32::from((value * 127.0).round() as i8 as u8);
    // The square root gives deep shade more of the twelve bits.
    let sqrt_unorm12 = |share: f32| (share.min(1.0).sqrt() * 4095.0 + 0.5) as u32;
    let normal = octahedral::encode(face_normal);
    let depth = ((depth.log2() + DEPTH_OCTAVE_BIAS) * DEPTH_STEPS_PER_OCTAVE + 0.5) as u32;
    [
        pack_rgb9e5(light.matt.rest / radiance_scale),
        pack_rgb9e5(light.glossy.rest / radiance_scale),
        depth.min(NO_SURFACE_DEPTH - 1) | snorm8(normal.x) << 16 | snorm8(normal.y) << 24,
        sqrt_unorm12(light.matt.sky) | sqrt_unorm12(light.glossy.sky) << 12 | u32::from(light.hidden) << 24,
    ]
}

/// Three 9-bit mantissas with one 5-bit exponent, for values up to 1.
fn pack_rgb9e5(color: Vec3) -> u32 {
    // The 32 exponents are the float exponent fields from this up to 127, which is that of 1.
    const MIN_EXPONENT: u32 = 96;
    // The factor, 1 + 2⁻⁹, keeps the largest mantissa from rounding up past 9 bits.
    let exponent = ((color.max_element() * 1.002).to_bits() >> 23).clamp(MIN_EXPONENT, 127);
    let step = f32::from_bits((exponent - 8) << 23);
    let [r, g, b] = (color / step + 0.5)
        .to_array()
        .map(|mantissa| (mantissa as u32).min(511));
    r | g << 9 | b << 18 | (exponent - MIN_EXPONENT) << 27
}
