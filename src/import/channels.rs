//! Packs channels of several pictures into one texture, where a material's slot expects them.

use std::{collections::HashMap, sync::Arc};

use glam::{UVec2, Vec2};

use super::{AssetReader, Result, texture::BYTES_PER_TEXEL};
use crate::{
    base::picture::Grid,
    snapshot::material::{Texture, TextureMap},
};

/// Where one channel of a packed texture comes from.
#[derive(Clone, Copy)]
pub struct ChannelSource<'a> {
    pub map: &'a TextureMap,
    pub channel: usize,
    /// What its lowest value and its highest become.
    pub range: Vec2,
}

/// Tells equal sources apart from others.
#[derive(PartialEq, Eq, Hash)]
struct ChannelKey {
    texture: [u8; 32],
    channel: usize,
    range: [u32; 2],
}

impl<'a> ChannelSource<'a> {
    pub fn of(map: Option<&'a TextureMap>, channel: usize) -> Option<Self> {
        map.map(|map| Self {
            map,
            channel,
            range: Vec2::Y,
        })
    }

    fn key(self) -> ChannelKey {
        ChannelKey {
            texture: self.map.texture.digest.into(),
            channel: self.channel,
            range: self.range.to_array().map(f32::to_bits),
        }
    }

    /// The nearest texel, as if its texture were stretched to `size`.
    fn sample(self, x: u32, y: u32, size: UVec2) -> u8 {
        let texture = &self.map.texture;
        let value = texture.at(x * texture.size.x / size.x, y * texture.size.y / size.y)[self.channel];
        (self.range.x * 255.0 + (self.range.y - self.range.x) * f32::from(value) + 0.5) as u8
    }
}

/// Materials that use the same pictures share their textures.
#[derive(Default)]
pub struct ChannelPacker(HashMap<[Option<ChannelKey>; 4], Arc<Texture>>);

impl ChannelPacker {
    /// Takes its size and placement from the largest source. A channel with no source is full.
    pub fn pack(&mut self, sources: [Option<ChannelSource<'_>>; 4], reader: &AssetReader) -> Result<TextureMap> {
        let maps = sources.iter().flatten().map(|source| source.map);
        let largest = maps.max_by_key(|map| map.texture.texels().len());
        let largest = largest.expect("at least one channel has a source");
        let key = sources.map(|source| source.map(ChannelSource::key));
        let texture = match self.0.get(&key) {
            Some(texture) => texture.clone(),
            None => {
                let size = largest.texture.size;
                reader.reserve(size.element_product() as usize, BYTES_PER_TEXEL)?;
                let texel = |x, y| sources.map(|source| source.map_or(u8::MAX, |source| source.sample(x, y, size)));
                let texture = Arc::new(Texture::imported(Grid::from_fn(size, texel)));
                for source in sources.iter().flatten() {
                    source.map.texture.release_pages();
                }
                self.0.insert(key, texture.clone());
                texture
            }
        };
        Ok(TextureMap {
            texture,
            ..largest.clone()
        })
    }

    /// A map that has `source` in its `channel`. That is the source's own, if it has.
    #[cfg(any(feature = "fbx", feature = "usd"))]
    pub fn in_channel(
        &mut self,
        source: ChannelSource<'_>,
        channel: usize,
        reader: &AssetReader,
    ) -> Result<TextureMap> {
        if source.channel == channel && source.range == Vec2::Y {
            return Ok(source.map.clone());
        }
        self.pack([0, 1, 2, 3].map(|each| (each == channel).then_some(source)), reader)
    }

    /// A colour map, or white, with `alpha`.
    #[cfg(any(feature = "fbx", feature = "usd"))]
    pub fn with_alpha(
        &mut self,
        color: Option<&TextureMap>,
        alpha: ChannelSource<'_>,
        reader: &AssetReader,
    ) -> Result<TextureMap> {
        if color.is_some_and(|color| color.texture.digest == alpha.map.texture.digest) && alpha.channel == 3 {
            return self.in_channel(alpha, 3, reader);
        }
        let [red, green, blue] = [0, 1, 2].map(|channel| ChannelSource::of(color, channel));
        self.pack([red, green, blue, Some(alpha)], reader)
    }
}
