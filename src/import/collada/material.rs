//! The common profile's Phong, Blinn, Lambert and constant effects.

use std::{collections::HashMap, path::Path};

use glam::{Vec3, Vec4};
use percent_encoding::percent_decode_str;
use roxmltree::NodeId;

use super::{
    document::Document,
    xml::{Element, descendant, descendants, fault, name_of, number_in, numbers_in, required, text},
};
use crate::{
    base::{color::luminance, escaped_text},
    import::{AssetReader, Result, model::Model, phong, texture::TextureCache},
    snapshot::material::{Alpha, Material, TextureMap, TextureSlot},
};

/// For an effect with no shininess, such as a Lambert one.
const MATT_ROUGHNESS: f32 = 0.8;

/// The longest honest chain of names from a texture to its image has three. The limit also ends a cycle.
const MAX_TEXTURE_CHAIN: usize = 4;

/// Reads each material when it is first used.
pub struct MaterialReader<'a> {
    folder: &'a Path,
    reader: &'a AssetReader,
    textures: TextureCache,
    indices: HashMap<Option<NodeId>, usize>,
}

impl<'a> MaterialReader<'a> {
    pub fn new(folder: &'a Path, reader: &'a AssetReader) -> Self {
        Self {
            folder,
            reader,
            textures: TextureCache::default(),
            indices: HashMap::new(),
        }
    }

    /// The index in the model of a `<material>`. With no element, it is the default material's.
    pub fn index_of(
        &mut self,
        document: &Document<'a>,
        element: Option<Element<'a>>,
        model: &mut Model,
    ) -> Result<usize> {
        let key = element.map(|element| element.id());
        if let Some(&index) = self.indices.get(&key) {
            return Ok(index);
        }
        let material = match element {
            Some(element) => {
                let effect = document.follow(required(element, "instance_effect")?, "url", "effect")?;
                self.read_effect(document, effect)?
            }
            None => Material::default(),
        };
        let index = model.add_material(element.and_then(name_of).unwrap_or("default"), material);
        self.indices.insert(key, index);
        Ok(index)
    }

    fn read_effect(&mut self, document: &Document<'a>, effect: Element<'a>) -> Result<Material> {
        let Some(profile) = descendant(effect, "profile_COMMON") else {
            return Ok(Material::default());
        };
        let mut material = untextured_material(profile)?;
        // A picture replaces its term's colour.
        if let Some(map) = self.texture_map(document, effect, base_color_term(material.unlit), TextureSlot::Color)? {
            material.maps.set(TextureSlot::Color, map);
            material.color = Vec4::ONE;
        }
        if !material.unlit
            && let Some(map) = self.texture_map(document, effect, "emission", TextureSlot::Emission)?
        {
            material.maps.set(TextureSlot::Emission, map);
            material.emission = Vec3::ONE;
        }
        if let Some(map) = self.texture_map(document, effect, "bump", TextureSlot::Normal)? {
            material.maps.set(TextureSlot::Normal, map);
        }
        if let Some(transparent) = descendant(profile, "transparent") {
            material.color.w = opacity(profile, transparent)?;
            let color_map = material.maps.get(TextureSlot::Color);
            if material.color.w < 1.0 || color_map.is_some_and(|map| map.texture.has_alpha) {
                material.alpha = Alpha::Blend;
            }
        }
        Ok(material)
    }

    fn texture_map(
        &mut self,
        document: &Document<'a>,
        effect: Element<'a>,
        term: &'static str,
        slot: TextureSlot,
    ) -> Result<Option<TextureMap>> {
        let Some(texture) = descendant(effect, term).and_then(|term| descendant(term, "texture")) else {
            return Ok(None);
        };
        let image =
            find_image(document, effect, texture).ok_or_else(|| fault(texture, "its image is not in this file"))?;
        let init_from = required(image, "init_from")?;
        // COLLADA 1.5 wraps the address in a <ref>.
        let uri = text(descendant(init_from, "ref").unwrap_or(init_from));
        let path: Vec<u8> = percent_decode_str(uri.trim_start_matches("file://")).collect();
        self.textures
            .get(self.folder, &escaped_text::decode(&path), slot, self.reader)
    }
}

/// A constant effect has only emission, which is then the colour of an unlit material.
fn base_color_term(is_unlit: bool) -> &'static str {
    if is_unlit { "emission" } else { "diffuse" }
}

fn untextured_material(profile: Element<'_>) -> Result<Material> {
    let default = Material::default();
    let unlit = descendant(profile, "constant").is_some();
    let color = color_term(profile, base_color_term(unlit))?.unwrap_or(default.color);
    let emission = color_term(profile, "emission")?.filter(|_| !unlit);
    let specular = color_term(profile, "specular")?;
    Ok(Material {
        unlit,
        color: color.min(Vec4::ONE).with_w(1.0),
        emission: emission.map_or(Vec3::ZERO, Vec4::truncate),
        specular: specular.map_or(1.0, |color| phong::specular_factor(color.truncate())),
        roughness: number_term(profile, "shininess")?.map_or(MATT_ROUGHNESS, phong::roughness),
        ..default
    })
}

fn opacity(profile: Element<'_>, transparent: Element<'_>) -> Result<f32> {
    let color = color_term(profile, "transparent")?;
    let factor = number_term(profile, "transparency")?.unwrap_or(1.0) as f32;
    let Some(color) = color else { return Ok(1.0) };
    let opacity = match transparent.attribute("opaque") {
        Some("RGB_ZERO") => 1.0 - luminance(color.truncate()) * factor,
        Some("RGB_ONE") => luminance(color.truncate()) * factor,
        Some("A_ZERO") => 1.0 - color.w * factor,
        _ => color.w * factor,
    };
    // Some exporters invert the scale, and write 0 for opaque. Nobody means a surface to be invisible.
    Ok(if opacity > 0.0 { opacity.min(1.0) } else { 1.0 })
}

fn color_term(profile: Element<'_>, term: &'static str) -> Result<Option<Vec4>> {
    let Some(term) = descendant(profile, term) else {
        return Ok(None);
    };
    let Some(levels) = numbers_in(term, "color")? else {
        return Ok(None);
    };
    let level = |channel: usize| levels.get(channel).map_or(1.0, |level| level.max(0.0) as f32);
    Ok(Some(Vec4::from_array(std::array::from_fn(level))))
}

fn number_term(profile: Element<'_>, term: &'static str) -> Result<Option<f64>> {
    match descendant(profile, term) {
        Some(term) => number_in(term, "float"),
        None => Ok(None),
    }
}

/// A texture names a sampler, which names a surface, which names an image. Exporters skip any of the steps.
fn find_image<'a>(document: &Document<'a>, effect: Element<'a>, texture: Element<'a>) -> Option<Element<'a>> {
    let chain = std::iter::successors(texture.attribute("texture"), |name| parameter_target(effect, name));
    chain
        .take(MAX_TEXTURE_CHAIN)
        .filter_map(|name| document.find("image", name))
        .last()
}

/// What the effect's sampler or surface of that name refers to.
fn parameter_target<'a>(effect: Element<'a>, name: &str) -> Option<&'a str> {
    let parameter = descendants(effect, "newparam").find(|parameter| parameter.attribute("sid") == Some(name))?;
    match descendant(parameter, "source").or_else(|| descendant(parameter, "init_from")) {
        Some(reference) => Some(text(reference)),
        None => descendant(parameter, "instance_image")?.attribute("url"),
    }
}
