//! The lamps' IES profiles, from the top down in one texture.

use std::sync::Arc;

use glam::UVec2;
use half::f16;

use crate::{
    base::digest::Digest,
    render::gpu::device::Gpu,
    snapshot::{Lamp, Profile},
};

pub struct ProfileAtlas {
    pub view: wgpu::TextureView,
    digests: Vec<Digest>,
}

/// Each one once, in the order of their rows.
pub fn distinct_profiles(lamps: &[Lamp]) -> Vec<&Arc<Profile>> {
    let mut profiles: Vec<&Arc<Profile>> = lamps.iter().flat_map(|lamp| &lamp.profile).collect();
    profiles.sort_by_key(|profile| profile.digest.as_bytes());
    profiles.dedup_by_key(|profile| profile.digest);
    profiles
}

impl ProfileAtlas {
    pub fn new(gpu: &Gpu, profiles: &[&Arc<Profile>]) -> Self {
        let shares = profiles.iter().flat_map(|profile| &profile.shares.pixels);
        let mut texels: Vec<f16> = shares.copied().map(f16::from_f32).collect();
        // A texture cannot be empty.
        texels.resize(texels.len() + Profile::SIZE.x as usize, f16::ZERO);
        let size = UVec2::new(Profile::SIZE.x, texels.len() as u32 / Profile::SIZE.x);
        Self {
            view: gpu.texture("profiles", size, wgpu::TextureFormat::R16Float, 1, &texels),
            digests: profiles.iter().map(|profile| profile.digest).collect(),
        }
    }

    pub fn update(&mut self, gpu: &Gpu, lamps: &[Lamp]) {
        let profiles = distinct_profiles(lamps);
        if !profiles.iter().map(|profile| &profile.digest).eq(&self.digests) {
            *self = Self::new(gpu, &profiles);
        }
    }
}
