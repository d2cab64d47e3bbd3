//! Keeps on the adapter only those mip levels of a large texture that the frame can see.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use super::textures;
use crate::{base::digest::Digest, render::gpu::device::Gpu, snapshot::material::Texture};

/// Levels are dropped once there are more than so many that a frame has not used. Making them again is slow.
const MAX_SPARE_LEVELS: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TextureKey {
    pub digest: Digest,
    pub is_srgb: bool,
}

struct Resident {
    texture: wgpu::Texture,
    /// The source's level that it starts at.
    first_level: u32,
    /// The finest that this frame has asked for.
    wanted_level: Option<u32>,
    source: Weak<Texture>,
}

#[derive(Default)]
pub struct ResidentMips(HashMap<TextureKey, Resident>);

impl ResidentMips {
    /// Makes sure of the levels from `level` on. Returns whether that has replaced an earlier texture.
    pub fn require(&mut self, gpu: &Gpu, key: TextureKey, source: &Arc<Texture>, level: u32) -> bool {
        if let Some(resident) = self.0.get_mut(&key).filter(|resident| resident.first_level <= level) {
            resident.wanted_level = Some(resident.wanted_level.map_or(level, |wanted| wanted.min(level)));
            resident.source = Arc::downgrade(source);
            return false;
        }
        let resident = Resident {
            texture: textures::upload(gpu, source, key.is_srgb, level).texture().clone(),
            first_level: level,
            wanted_level: Some(level),
            source: Arc::downgrade(source),
        };
        if source.is_large() {
            gpu.finish_uploads();
        }
        self.0.insert(key, resident).is_some()
    }

    /// It starts at exactly that level, so what earlier frames have left here changes no pixel.
    pub fn view(&self, key: TextureKey, level: u32) -> wgpu::TextureView {
        let resident = &self.0[&key];
        resident.texture.create_view(&wgpu::TextureViewDescriptor {
            base_mip_level: level - resident.first_level,
            ..Default::default()
        })
    }

    pub fn contains(&self, key: TextureKey) -> bool {
        self.0.contains_key(&key)
    }

    pub fn end_frame(&mut self) {
        self.0.retain(|_, resident| {
            let wanted = resident.wanted_level.take();
            let is_too_fine = wanted.is_some_and(|wanted| wanted > resident.first_level + MAX_SPARE_LEVELS);
            // Sharp reflections have read some of its finest texels.
            let source = resident.source.upgrade().inspect(|source| source.release_pages());
            source.is_some() && !is_too_fine
        });
    }
}
