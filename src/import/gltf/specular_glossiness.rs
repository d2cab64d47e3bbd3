//! KHR_materials_pbrSpecularGlossiness, as the same surface in today's terms.
//!
//! It is a non-metal whose reflectance is given outright. With an infinite index of refraction, the specular colour of
//! KHR_materials_specular is just that.

use std::{collections::HashMap, sync::Arc};

use serde_json::{Value, json};

use super::{document::number_or, extensions::SPECULAR_GLOSSINESS};
use crate::{
    base::{digest::Digest, picture::Grid},
    import::{AssetReader, Result, texture::BYTES_PER_TEXEL},
    snapshot::material::{Maps, Texture, TextureMap, TextureSlot},
};

/// That of an ordinary non-metal, which needs no index of its own and is quicker to shade.
const USUAL_REFLECTANCE: f32 = 0.04;

/// Rewrites a material that has the extension, in place of any fallback. A glossiness map is left to `RoughnessMaps`.
pub fn convert(material: &mut Value) {
    let source = material["extensions"][SPECULAR_GLOSSINESS].clone();
    if !source.is_object() {
        return;
    }
    let texture = source.get("specularGlossinessTexture");
    let roughness = if texture.is_some() {
        1.0
    } else {
        1.0 - glossiness(material)
    };
    let mut base = json!({ "metallicFactor": 0, "roughnessFactor": roughness });
    for (from, to) in [
        ("diffuseFactor", "baseColorFactor"),
        ("diffuseTexture", "baseColorTexture"),
    ] {
        if let Some(value) = source.get(from) {
            base[to] = value.clone();
        }
    }
    material["pbrMetallicRoughness"] = base;

    let color = [0, 1, 2].map(|channel| number_or(&source["specularFactor"][channel], 1.0).clamp(0.0, 1.0));
    let reflectance = color.into_iter().fold(0.0, f32::max);
    let extensions = &mut material["extensions"];
    if reflectance == 0.0 || (reflectance <= USUAL_REFLECTANCE && texture.is_none()) {
        extensions["KHR_materials_specular"] = json!({ "specularFactor": reflectance / USUAL_REFLECTANCE });
    } else {
        extensions["KHR_materials_ior"] = json!({ "ior": 0 });
        extensions["KHR_materials_specular"] = json!({ "specularColorFactor": color });
    }
}

fn glossiness(material: &Value) -> f32 {
    number_or(&material["extensions"][SPECULAR_GLOSSINESS]["glossinessFactor"], 1.0).clamp(0.0, 1.0)
}

/// By the glossiness map's digest and the bits of its factor, so that materials share them.
#[derive(Default)]
pub struct RoughnessMaps(HashMap<(Digest, u32), Arc<Texture>>);

impl RoughnessMaps {
    /// Glossiness is in the alpha of the specular colour's map.
    pub fn add_to(&mut self, maps: &mut Maps, material: &Value, reader: &AssetReader) -> Result<()> {
        let has_extension = material["extensions"][SPECULAR_GLOSSINESS].is_object();
        let Some(map) = maps.get(TextureSlot::SpecularColor).filter(|_| has_extension) else {
            return Ok(());
        };
        let source = &map.texture;
        let factor = glossiness(material);
        let key = (source.digest, factor.to_bits());
        if !self.0.contains_key(&key) {
            reader.reserve(source.texels().len(), BYTES_PER_TEXEL)?;
        }
        let texture = self.0.entry(key).or_insert_with(|| {
            let roughness = |x, y| u8::MAX - (f32::from(source.at(x, y)[3]) * factor).round() as u8;
            let texels = Grid::from_fn(source.size, |x, y| [0, roughness(x, y), 0, u8::MAX]);
            source.release_pages();
            Arc::new(Texture::imported(texels))
        });
        let texture = texture.clone();
        maps.set(TextureSlot::MetalRough, TextureMap { texture, ..map.clone() });
        Ok(())
    }
}
