//! Indirect light, as samples look it up: a buffer for each view, which indirect.wgsl reads.

use std::collections::HashMap;

use glam::{DMat4, Mat4, UVec2, Vec2, Vec3};

use super::{view_uniforms::FootprintUniforms, views::RenderView};
use crate::{
    geometry::octahedral,
    render::{
        gpu::layout::shader_struct,
        view::{Rect, View, from_rows},
    },
    snapshot::{RenderSettings, Snapshot, sampling::Sample},
    trace::Gathered,
};

/// As in indirect.wgsl.
const SHARE_STEPS: f32 = 16_384.0;

/// As in indirect.wgsl: depth is stored as 16 bits of its logarithm, from 2⁻¹⁰ m up.
const DEPTH_OCTAVE_BIAS: f32 = 10.0;
const DEPTH_STEPS_PER_OCTAVE: f32 = 1536.0;

shader_struct! {
    /// `IndirectBuffer` in indirect.wgsl.
    pub struct IndirectUniforms {
        buffer_from_eye: Mat4,
        footprint: FootprintUniforms,
        last_texel: Vec2,
        dither: Vec2,
        radiance_scale: f32,
        first_transmissive_row: f32,
        jitter_width: f32,
        pub sun_bit: u32,
        pub first_lamp_bit: u32,
        first_shares_row: f32,
        _padding: Vec2,
    }
}

pub struct IndirectBuffer {
    pub texels: wgpu::TextureView,
    /// At the time that it was gathered for.
    pub view: View,
    /// Of the whole picture and of the view's own part, at the buffer's resolution.
    pub size: UVec2,
    pub rect: Rect,
    /// Nits for a stored radiance of 1.
    pub radiance_scale: f32,
    /// With a refraction background, transmissive surfaces have rows of their own, after the opaque ones'.
    pub first_transmissive_row: u32,
    /// If there are shadows of glass, or shadow catchers, each texel has a second one so many rows below.
    pub first_shares_row: Option<u32>,
    /// Whether it lacks the light of smooth lobes, which samples must then trace.
    pub skips_smooth_lobes: bool,
}

/// The light around points in the air. From the top down: an octahedral map for each broken pane, which its shards
/// reflect, and then a row that starts with the mean radiance around the camera.
pub struct Probes {
    pub texels: wgpu::TextureView,
    /// Nits for a stored radiance of 1.
    pub scale: f32,
    /// Whether the last row has been found. It lights fog, rain and the edges of glass.
    pub has_ambient: bool,
}

impl Probes {
    /// Of a pane's map.
    pub const SIDE: u32 = 96;
    pub const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

    pub fn size(panes: usize) -> UVec2 {
        UVec2::new(Self::SIDE, panes as u32 * Self::SIDE + 1)
    }

    pub fn wants_ambient(settings: &RenderSettings, snapshot: &Snapshot) -> bool {
        // Rain over terrain is in the open.
        let has_enclosed_droplets = snapshot.has_droplets() && snapshot.fields.is_empty();
        settings.bounce && (snapshot.fog.is_some() || !snapshot.panes.is_empty() || has_enclosed_droplets)
    }
}

/// By default, the open sky and nothing else.
#[derive(Default)]
pub struct IndirectLight {
    /// By the path of its view.
    pub buffers: HashMap<Vec<usize>, IndirectBuffer>,
    pub probes: Option<Probes>,
}

impl IndirectLight {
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
            dither: sample.dither.indirect_jitter.as_vec2(),
            jitter_width: (self.size != self.view.size).into(),
            radiance_scale: self.radiance_scale,
            first_transmissive_row: self.first_transmissive_row as f32,
            first_shares_row: self.first_shares_row.unwrap_or(0) as f32,
            ..IndirectUniforms::default()
        }
    }
}

/// What `indirect_light` in indirect.wgsl unpacks. The sky's depth is infinite.
pub fn pack_texel(light: Gathered, radiance_scale: f32, depth: f32, face_normal: Vec3) -> [u32; 4] {
    let depth = ((depth.log2() + DEPTH_OCTAVE_BIAS) * DEPTH_STEPS_PER_OCTAVE + 0.5) as u16;
    [
        pack_rgb9e5(light.diffuse / radiance_scale),
        pack_rgb9e5(light.specular / radiance_scale),
        u32::from(depth) | octahedral::to_snorm8(face_normal) << 16,
        light.hidden_lights,
    ]
}

/// In 16 bits each, up to 4.
pub fn pack_shares(tint: Vec3, caught: Vec3) -> [u32; 4] {
    bytemuck::cast([tint, caught].map(|share| {
        (share * SHARE_STEPS + 0.5)
            .extend(0.0)
            .to_array()
            .map(|steps| steps as u16)
    }))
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
