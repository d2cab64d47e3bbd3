//! The `map_` statements of an MTL file.

use std::{collections::HashMap, path::Path};

use glam::{Affine2, Vec2};

use crate::{
    import::{
        AssetReader, Result,
        channels::{ChannelPacker, ChannelSource},
        texture::TextureCache,
        words,
    },
    snapshot::material::{TextureMap, TextureSlot, Wrap},
};

pub struct MapStatement {
    pub map: TextureMap,
    pub bump_strength: f32,
}

/// Materials that use the same pictures share their textures.
pub struct MapLoader<'a> {
    reader: &'a AssetReader,
    textures: TextureCache,
    packer: ChannelPacker,
}

impl<'a> MapLoader<'a> {
    pub fn new(reader: &'a AssetReader) -> Self {
        Self {
            reader,
            textures: TextureCache::default(),
            packer: ChannelPacker::default(),
        }
    }

    /// `text` has options, and then the name of a file in `folder`. It gives `None` if that file is missing.
    pub fn load(&mut self, folder: &Path, text: &str, slot: TextureSlot) -> Result<Option<MapStatement>> {
        let (options, file) = Options::split_from(text);
        let Some(mut map) = self.textures.get(folder, file.trim_matches('"'), slot, self.reader)? else {
            return Ok(None);
        };
        let scale = options.vector("-s", 1.0)?;
        let offset = options.vector("-o", 0.0)?;
        // Its v runs up the picture, and ours down.
        let flipped_offset = Vec2::new(offset.x, 1.0 - scale.y - offset.y);
        map.transform *= Affine2::from_scale_angle_translation(scale, 0.0, flipped_offset);
        if options.is_on("-clamp") {
            map.sampling.wrap = [Wrap::Clamp; 2];
        }
        let bump_strength = options.number("-bm", 0, 1.0)?;
        Ok(Some(MapStatement { map, bump_strength }))
    }

    pub fn pack(&mut self, sources: [Option<ChannelSource<'_>>; 4]) -> Result<TextureMap> {
        self.packer.pack(sources, self.reader)
    }
}

/// Each option's values, such as the two of `-s 2 2`.
struct Options<'a>(HashMap<String, Vec<&'a str>>);

impl<'a> Options<'a> {
    /// The options at the start of `text`, and the rest of it. Each takes one word, and any numbers after that.
    fn split_from(mut text: &'a str) -> (Self, &'a str) {
        let mut options: HashMap<String, Vec<&str>> = HashMap::new();
        while text.starts_with('-') && text.contains(char::is_whitespace) {
            let (option, rest) = words::split_keyword(text);
            text = rest;
            let values = options.entry(option).or_default();
            while let Some((word, rest)) = text.split_once(char::is_whitespace)
                && (values.is_empty() || word.parse::<f32>().is_ok())
            {
                values.push(word);
                text = rest.trim_start();
            }
        }
        (Self(options), text)
    }

    fn values(&self, option: &str) -> &[&'a str] {
        self.0.get(option).map_or(&[], Vec::as_slice)
    }

    fn number(&self, option: &str, index: usize, default: f32) -> Result<f32> {
        match self.values(option).get(index) {
            Some(word) => Ok(words::number(word)? as f32),
            None => Ok(default),
        }
    }

    fn vector(&self, option: &str, default: f32) -> Result<Vec2> {
        Ok(Vec2::new(
            self.number(option, 0, default)?,
            self.number(option, 1, default)?,
        ))
    }

    fn is_on(&self, option: &str) -> bool {
        self.values(option).iter().any(|word| word.eq_ignore_ascii_case("on"))
    }
}
