//! Panoramas on the GPU, as backdrops and as lights.

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec2, Vec3};
use half::f16;

use super::{device::Gpu, prefilter};
use crate::{
    base::{digest::Digest, picture::Grid, profile},
    snapshot::{Environment, Sky, panorama::Panorama},
};

/// `Sky` in sky.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SkyBlock {
    light_tint: Vec3,
    mirror_size: f32,
    backdrop_tint: Vec3,
    choice: f32,
    turn: Vec2,
    levels_texel: Vec2,
}

/// Half floats, scaled so that the brightest fits.
pub struct SkyTexture {
    source: Option<Digest>,
    pub view: wgpu::TextureView,
    size: UVec2,
    scale: f32,
}

impl SkyTexture {
    fn new(gpu: &Gpu, source: Option<Digest>, radiance: &Grid<Vec3>) -> Self {
        let scale = radiance
            .pixels
            .iter()
            .map(|rgb| rgb.max_element())
            .fold(1e-20, f32::max)
            / 32_768.0;
        let texels: Vec<[f16; 4]> = radiance
            .pixels
            .iter()
            .map(|rgb| (*rgb / scale).extend(0.0).to_array().map(f16::from_f32))
            .collect();
        Self {
            source,
            view: gpu.texture("sky", radiance.size, wgpu::TextureFormat::Rgba16Float, 1, &texels),
            size: radiance.size,
            scale,
        }
    }

    /// Makes the texture from the dome's panorama if it has changed, and returns what to multiply it by.
    fn follow(&mut self, dome: &Environment, make: impl FnOnce(&Panorama) -> Self) -> Vec3 {
        let Some(panorama) = &dome.panorama else {
            return dome.tint;
        };
        if self.source != Some(panorama.digest) {
            *self = make(panorama);
        }
        dome.tint * self.scale
    }
}

pub struct Skies {
    pub light: SkyTexture,
    pub backdrop: SkyTexture,
}

impl Skies {
    pub fn new(gpu: &Gpu) -> Self {
        let blank = || SkyTexture::new(gpu, None, &Grid::filled(UVec2::ONE, Vec3::ZERO));
        Self {
            light: blank(),
            backdrop: blank(),
        }
    }

    pub fn prepare(&mut self, gpu: &Gpu, sky: &Sky, choice: f64) -> SkyBlock {
        let light_tint = self.light.follow(&sky.light, |panorama| {
            SkyTexture::new(
                gpu,
                Some(panorama.digest),
                &profile::stage("sky", || prefilter::atlas(panorama)),
            )
        });
        let backdrop_tint = self.backdrop.follow(&sky.backdrop, |Panorama { digest, radiance }| {
            match radiance.size.min(UVec2::splat(gpu.longest_side())) {
                size if size == radiance.size => SkyTexture::new(gpu, Some(*digest), radiance),
                size => SkyTexture::new(
                    gpu,
                    Some(*digest),
                    &radiance.shrunk(size, |rgb| rgb.extend(0.0), glam::Vec4::truncate),
                ),
            }
        });
        SkyBlock {
            light_tint,
            mirror_size: self.light.size.y as f32,
            backdrop_tint,
            choice: choice as f32,
            turn: Vec2::from_angle(sky.rotation),
            levels_texel: self.light.size.as_vec2().recip(),
        }
    }
}
