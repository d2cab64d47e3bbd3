//! The common profile's Phong, Blinn, Lambert and constant effects.

use std::{collections::HashMap, path::Path, sync::Arc};

use glam::{Vec3, Vec4};

use super::document::{Document, Element, fault, name_of, number_within, numbers, required, text, within};
use crate::{
    base::color::luminance,
    import::{AssetReader, Result, model::Model, picture::Textures, polygons::roughness_of_shininess},
    snapshot::material::{Alpha, Material, Texture, TextureMap, TextureSlot},
};

pub struct Materials<'a> {
    folder: &'a Path,
    reads: &'a AssetReader,
    textures: Textures,
    numbers: HashMap<Option<roxmltree::NodeId>, usize>,
}

impl<'a> Materials<'a> {
    pub fn new(folder: &'a Path, reads: &'a AssetReader) -> Self {
        Self {
            folder,
            reads,
            textures: Textures::default(),
            numbers: HashMap::new(),
        }
    }

    /// Its place among the model's. With no element, it is plain grey.
    pub fn number(
        &mut self,
        document: &Document<'a>,
        element: Option<Element<'a>>,
        model: &mut Model,
    ) -> Result<usize> {
        let key = element.map(|element| element.id());
        if !self.numbers.contains_key(&key) {
            let effect = element.map(|element| document.follow(required(element, "instance_effect")?, "url", "effect"));
            let material = effect
                .map(|effect| self.read(document, effect?))
                .transpose()?
                .unwrap_or_default();
            self.numbers.insert(key, model.materials.len());
            model.add_material(element.and_then(name_of).unwrap_or("default"), material);
        }
        Ok(self.numbers[&key])
    }

    fn read(&mut self, document: &Document<'a>, effect: Element<'a>) -> Result<Material> {
        let mut material = Material::default();
        let Some(profile) = within(effect, "profile_COMMON") else {
            return Ok(material);
        };
        let color = |name: &str| -> Result<Option<Vec4>> {
            let numbers = within(profile, name)
                .and_then(|term| within(term, "color"))
                .map(numbers)
                .transpose()?;
            Ok(numbers.map(|numbers| {
                [0, 1, 2, 3]
                    .map(|channel| numbers.get(channel).map_or(1.0, |level| level.max(0.0) as f32))
                    .into()
            }))
        };
        let number = |name: &str| within(profile, name).map_or(Ok(None), |term| number_within(term, "float"));
        material.unlit = within(profile, "constant").is_some();
        let base = if material.unlit { "emission" } else { "diffuse" };
        material.color = color(base)?.unwrap_or(material.color).min(Vec4::ONE).with_w(1.0);
        material.emission = color("emission")?
            .filter(|_| !material.unlit)
            .map_or(Vec3::ZERO, Vec4::truncate);
        material.specular = color("specular")?.map_or(1.0, |color| (2.0 * color.truncate().max_element()).min(1.0));
        material.roughness = number("shininess")?.map_or(0.8, roughness_of_shininess);

        for (name, slot) in [
            (base, TextureSlot::Color),
            ("emission", TextureSlot::Emission),
            ("bump", TextureSlot::Normal),
        ] {
            let texture = within(effect, name).and_then(|term| within(term, "texture"));
            if let Some(texture) = texture.filter(|_| !(material.unlit && slot == TextureSlot::Emission)) {
                material
                    .maps
                    .set(slot, TextureMap::plain(self.texture(document, effect, texture)?));
            }
        }
        let color_map = material.maps.get(TextureSlot::Color);
        material.color = color_map.map_or(material.color, |_| Vec4::ONE);
        material.emission = material
            .maps
            .get(TextureSlot::Emission)
            .map_or(material.emission, |_| Vec3::ONE);
        if let Some(transparent) = within(profile, "transparent") {
            let (filter, amount) = (color("transparent")?, number("transparency")?.unwrap_or(1.0) as f32);
            let opacity = filter.map_or(1.0, |filter| match transparent.attribute("opaque") {
                Some("RGB_ZERO") => 1.0 - luminance(filter.truncate()) * amount,
                Some("RGB_ONE") => luminance(filter.truncate()) * amount,
                Some("A_ZERO") => 1.0 - filter.w * amount,
                _ => filter.w * amount,
            });
            // Some exporters turn the scale round, and none means a surface that cannot be seen.
            material.color.w = if opacity > 0.0 { opacity.min(1.0) } else { 1.0 };
            if material.color.w < 1.0 || color_map.is_some_and(|map| map.texture.has_alpha) {
                material.alpha = Alpha::Blend;
            }
        }
        Ok(material)
    }

    /// A texture names a sampler, which names a surface, which names an image. Exporters skip any of the steps.
    fn texture(&mut self, document: &Document<'a>, effect: Element<'a>, texture: Element<'a>) -> Result<Arc<Texture>> {
        let step = |name: &'a str| {
            let parameter = effect
                .descendants()
                .find(|each| each.has_tag_name("newparam") && each.attribute("sid") == Some(name))?;
            let next = ["source", "init_from"]
                .into_iter()
                .find_map(|tag| within(parameter, tag))
                .map(text);
            next.or_else(|| within(parameter, "instance_image")?.attribute("url"))
        };
        let chain = std::iter::successors(texture.attribute("texture"), |name| step(name)).take(4);
        let image = chain.filter_map(|name| document.find("image", name)).last();
        let address = required(
            image.ok_or_else(|| fault(texture, "its image is not in this file"))?,
            "init_from",
        )?;
        let address = text(within(address, "ref").unwrap_or(address)).trim_start_matches("file://");
        self.textures.get(
            self.folder,
            &percent_encoding::percent_decode_str(address).decode_utf8_lossy(),
            self.reads,
        )
    }
}
