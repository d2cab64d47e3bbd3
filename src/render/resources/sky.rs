//! The sky on the GPU: its panorama as a backdrop, and prefiltered for image-based lighting.

use glam::{UVec2, Vec2, Vec3, Vec4};
use half::f16;

use super::{air::AirAtlas, prefilter};
use crate::{
    base::{digest::Digest, picture::Grid, profile},
    render::gpu::{device::Gpu, layout::shader_struct},
    snapshot::{Environment, Sky, panorama::Panorama, sampling::Sample},
};

/// What a texture's brightest value is scaled to: the largest power of two that a half float holds.
pub const HALF_FLOAT_PEAK: f32 = 32_768.0;

shader_struct! {
    /// `Sky` in sky.wgsl.
    pub struct SkyUniforms {
        light_tint: Vec3,
        sharp_level_side: f32,
        backdrop_tint: Vec3,
        blur_dither: f32,
        rotation: Vec2,
        atlas_texel: Vec2,
    }
}

pub struct SkyTexture {
    pub view: wgpu::TextureView,
    /// Of the panorama that it was made from.
    source: Option<Digest>,
    size: UVec2,
    /// Nits for a texel of 1.
    scale: f32,
}

impl SkyTexture {
    fn new(gpu: &Gpu, source: Option<Digest>, radiance: &Grid<Vec3>) -> Self {
        let brightest = radiance
            .pixels
            .iter()
            .map(|rgb| rgb.max_element())
            .fold(1e-20, f32::max);
        let scale = brightest / HALF_FLOAT_PEAK;
        let encode = |rgb: &Vec3| (*rgb / scale).extend(0.0).to_array().map(f16::from_f32);
        let texels: Vec<[f16; 4]> = radiance.pixels.iter().map(encode).collect();
        let view = gpu.texture("sky", radiance.size, wgpu::TextureFormat::Rgba16Float, 1, &texels);
        Self {
            view,
            source,
            size: radiance.size,
            scale,
        }
    }

    fn prefiltered(gpu: &Gpu, panorama: &Panorama) -> Self {
        let atlas = profile::stage("sky prefilter", || prefilter::atlas(panorama));
        Self::new(gpu, Some(panorama.digest), &atlas)
    }

    fn backdrop(gpu: &Gpu, Panorama { digest, radiance }: &Panorama) -> Self {
        let size = radiance.size.min(UVec2::splat(gpu.max_texture_side()));
        if size == radiance.size {
            return Self::new(gpu, Some(*digest), radiance);
        }
        Self::new(
            gpu,
            Some(*digest),
            &radiance.shrunk(size, |rgb| rgb.extend(0.0), Vec4::truncate),
        )
    }

    /// Makes the texture again if the panorama has changed, and returns what to multiply it by.
    fn update(&mut self, gpu: &Gpu, environment: &Environment, make: fn(&Gpu, &Panorama) -> Self) -> Vec3 {
        let Some(panorama) = &environment.panorama else {
            return environment.tint;
        };
        if self.source != Some(panorama.digest) {
            *self = make(gpu, panorama);
        }
        environment.tint * self.scale
    }
}

pub struct SkyTextures {
    pub light: SkyTexture,
    pub backdrop: SkyTexture,
    pub air: AirAtlas,
}

impl SkyTextures {
    pub fn new(gpu: &Gpu) -> Self {
        let black = || SkyTexture::new(gpu, None, &Grid::filled(UVec2::ONE, Vec3::ZERO));
        Self {
            light: black(),
            backdrop: black(),
            air: AirAtlas::new(gpu),
        }
    }

    pub fn prepare(&mut self, gpu: &Gpu, sky: &Sky, sample: &Sample) -> SkyUniforms {
        let light_tint = self.light.update(gpu, &sky.light, SkyTexture::prefiltered);
        let backdrop_tint = self.backdrop.update(gpu, &sky.backdrop, SkyTexture::backdrop);
        self.air.update(gpu, sky.planet.as_ref());
        SkyUniforms {
            light_tint,
            sharp_level_side: self.light.size.y as f32,
            backdrop_tint,
            blur_dither: sample.dither.blur as f32,
            rotation: Vec2::from_angle(sky.rotation),
            atlas_texel: self.light.size.as_vec2().recip(),
        }
    }
}
