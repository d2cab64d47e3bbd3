//! What a timeline's `material` does to a surface.

use std::{collections::BTreeMap, sync::Arc};

use super::{assets::Assets, names::is_among};
use crate::{
    anim::{clock::Now, keys::Keys},
    base::diagnostic::Diagnostics,
    import::model::NamedMaterial,
    snapshot::material::{Alpha, Layers, Material, Texture, TextureMap, TextureSlot},
    timeline::{Named, Text, tables::MaterialTable},
};

pub struct MaterialOverride {
    pub table: MaterialTable,
    pub texture: Option<Arc<Texture>>,
}

impl MaterialOverride {
    pub fn new(table: MaterialTable, assets: &mut Assets, problems: &mut Diagnostics) -> Self {
        Self {
            texture: table.texture.as_ref().and_then(|file| assets.texture(file, problems)),
            table,
        }
    }

    pub fn apply(&self, mut material: Material, now: Now) -> Material {
        if let Some(texture) = &self.texture {
            material
                .maps
                .set(TextureSlot::Color, TextureMap::plain(texture.clone()));
            material.alpha = if texture.has_alpha {
                Alpha::Mask(0.5)
            } else {
                material.alpha
            };
        }
        restyled(material, &self.table, now)
    }
}

/// `material` with what the timeline says about it, its texture aside.
pub fn restyled(mut material: Material, table: &MaterialTable, now: Now) -> Material {
    let number = |keys: &Option<Keys<f64>>, own: f32| keys.as_ref().map_or(own, |keys| keys.at(now) as f32);
    if let Some(color) = &table.color {
        material.color = color.at(now).0.as_vec3().extend(material.color.w);
    }
    if let Some(emission) = &table.emission {
        material.emission = emission.at(now).0.as_vec3();
    }
    if let Some(sheen) = &table.sheen {
        material.layers.sheen_roughness = if material.layers.sheen == glam::Vec3::ZERO {
            0.5
        } else {
            material.layers.sheen_roughness
        };
        material.layers.sheen = sheen.at(now).0.as_vec3();
    }
    let (opacity, layers) = (number(&table.opacity, material.color.w), material.layers);
    Material {
        color: material.color.with_w(opacity),
        alpha: if table.opacity.is_some() && opacity < 1.0 {
            Alpha::Blend
        } else {
            material.alpha
        },
        emission: material.emission * table.emission_strength.at(now) as f32,
        roughness: number(&table.roughness, material.roughness),
        metallic: number(&table.metallic, material.metallic),
        specular: number(&table.specular, material.specular),
        uv_scale: material.uv_scale * table.texture_repeat.at(now).as_vec2(),
        unlit: table.unlit.as_ref().map_or(material.unlit, |unlit| unlit.is_on(now)),
        layers: Layers {
            transmission: number(&table.transmission, layers.transmission),
            ior: number(&table.ior, layers.ior),
            coat: number(&table.clearcoat, layers.coat),
            coat_roughness: number(&table.clearcoat_roughness, layers.coat_roughness),
            ..layers
        },
        ..material
    }
}

/// Tables for some of a thing's materials, by name.
pub struct MaterialOverrides(BTreeMap<String, MaterialOverride>);

impl MaterialOverrides {
    pub fn new(
        tables: &mut Named<MaterialTable>,
        materials: &[NamedMaterial],
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Self {
        let style = |(name, table): (Text, MaterialTable)| {
            is_among(&name, "material", materials.iter().map(|each| &each.name), problems);
            (name.value, MaterialOverride::new(table, assets, problems))
        };
        Self(tables.take_readable().map(style).collect())
    }

    pub fn apply(&self, name: &str, material: Material, now: Now) -> Material {
        self.0
            .get(name)
            .into_iter()
            .fold(material, |material, style| style.apply(material, now))
    }
}
