//! Materials, and the pictures that they use.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
};

use glam::{Affine2, Vec2, Vec3, Vec4};
use gltf::json::{
    self, Index,
    texture::{MagFilter, WrappingMode},
};
use rayon::prelude::*;
use serde_json::Value;

use super::document::{Document, index_in, valid};
use crate::{
    import::{Result, model::Model, picture::decode_texture},
    snapshot::material::{Alpha, Layers, Maps, Material, Texture, TextureMap, TextureSampling, TextureSlot, Wrap},
};

/// Where a material names each texture.
const TEXTURES: [(TextureSlot, &str); TextureSlot::COUNT] = [
    (TextureSlot::Color, "/pbrMetallicRoughness/baseColorTexture"),
    (TextureSlot::Normal, "/normalTexture"),
    (
        TextureSlot::MetalRough,
        "/pbrMetallicRoughness/metallicRoughnessTexture",
    ),
    (TextureSlot::Emission, "/emissiveTexture"),
    (TextureSlot::Occlusion, "/occlusionTexture"),
    (
        TextureSlot::Specular,
        "/extensions/KHR_materials_specular/specularTexture",
    ),
    (
        TextureSlot::SpecularColor,
        "/extensions/KHR_materials_specular/specularColorTexture",
    ),
    (
        TextureSlot::Coat,
        "/extensions/KHR_materials_clearcoat/clearcoatTexture",
    ),
    (
        TextureSlot::CoatRoughness,
        "/extensions/KHR_materials_clearcoat/clearcoatRoughnessTexture",
    ),
    (
        TextureSlot::CoatNormal,
        "/extensions/KHR_materials_clearcoat/clearcoatNormalTexture",
    ),
    (TextureSlot::Sheen, "/extensions/KHR_materials_sheen/sheenColorTexture"),
    (
        TextureSlot::SheenRoughness,
        "/extensions/KHR_materials_sheen/sheenRoughnessTexture",
    ),
    (
        TextureSlot::Transmission,
        "/extensions/KHR_materials_transmission/transmissionTexture",
    ),
    (
        TextureSlot::Thickness,
        "/extensions/KHR_materials_volume/thicknessTexture",
    ),
];

/// Adds the file's materials, and then the default one. Returns the two sets of texture coordinates that each uses.
pub fn read_all(document: &Document, model: &mut Model) -> Result<Vec<[u64; 2]>> {
    let materials: Vec<&Value> = document.json["materials"]
        .as_array()
        .into_iter()
        .flatten()
        .chain([&Value::Null])
        .collect();
    let images = materials
        .iter()
        .flat_map(|material| textures_of(material))
        .map(|(_, info)| image_of(document, info));
    let images: BTreeSet<Index<json::Image>> = images.collect::<Result<_>>()?;
    let decode = |index: Index<json::Image>| Ok((index, read_image(document, document.get(index)?, index.value())?));
    let decoded: Vec<Result<_>> = images.into_par_iter().map(decode).collect();
    let images: BTreeMap<Index<json::Image>, Arc<Texture>> = decoded.into_iter().collect::<Result<_>>()?;

    let mut uv_sets = Vec::new();
    for (index, json) in materials.into_iter().enumerate() {
        let name = json["name"]
            .as_str()
            .map_or_else(|| format!("material_{index}"), String::from);
        let (mut maps, mut sets) = (Maps::default(), indexmap::IndexSet::new());
        for (slot, info) in textures_of(json) {
            let placing = &info["extensions"]["KHR_texture_transform"];
            let (set, _) = sets.insert_full(placing["texCoord"].as_u64().or(info["texCoord"].as_u64()).unwrap_or(0));
            if set > 1 {
                model.warn(format!(
                    "`{name}` has textures on a third set of coordinates, which are ignored"
                ));
                continue;
            }
            let sampler = index_in(&texture_of(document, info)?["sampler"]);
            let sampling = sampler
                .map(|sampler| read_sampling(document.get(sampler)?))
                .transpose()?
                .unwrap_or_default();
            let pair = |key: &str, default: f32| Vec2::from([0, 1].map(|axis| number(&placing[key][axis], default)));
            let angle = -number(&placing["rotation"], 0.0);
            let transform = Affine2::from_scale_angle_translation(pair("scale", 1.0), angle, pair("offset", 0.0));
            maps.set(
                slot,
                TextureMap {
                    texture: images[&image_of(document, info)?].clone(),
                    sampling,
                    is_second: set == 1,
                    transform,
                },
            );
        }
        let first = sets.first().copied().unwrap_or(0);
        uv_sets.push([first, sets.get_index(1).copied().unwrap_or(first)]);
        model.add_material(name, read(json, maps)?);
    }
    Ok(uv_sets)
}

fn textures_of(material: &Value) -> impl Iterator<Item = (TextureSlot, &Value)> {
    TEXTURES
        .into_iter()
        .filter_map(|(slot, place)| Some((slot, material.pointer(place)?)))
}

fn texture_of<'a>(document: &'a Document, info: &Value) -> Result<&'a Value> {
    let texture = info["index"]
        .as_u64()
        .and_then(|index| document.json["textures"].get(index as usize));
    texture.ok_or_else(|| format!("it refers to texture {}, which is not in the file", info["index"]))
}

/// The plain source is only a fallback for the others.
fn image_of(document: &Document, info: &Value) -> Result<Index<json::Image>> {
    let texture = texture_of(document, info)?;
    let sources = [
        &texture["extensions"]["EXT_texture_webp"],
        &texture["extensions"]["KHR_texture_basisu"],
        texture,
    ];
    let image = sources.into_iter().find_map(|owner| index_in(&owner["source"]));
    image.ok_or_else(|| format!("texture {} has no picture in a format that rushes reads", info["index"]))
}

fn number(value: &Value, default: f32) -> f32 {
    value.as_f64().map_or(default, |number| number.clamp(-1e9, 1e9) as f32)
}

fn read_image(document: &Document, image: &json::Image, index: usize) -> Result<Arc<Texture>> {
    let name = image
        .uri
        .clone()
        .filter(|uri| !uri.starts_with("data:"))
        .unwrap_or_else(|| format!("image {index}"));
    let texture = match (&image.uri, image.buffer_view) {
        (Some(uri), _) => decode_texture(&document.fetch(uri)?, Path::new(&name), document.reads),
        (None, Some(view)) => decode_texture(document.view(view)?, Path::new(&name), document.reads),
        (None, None) => Err("it has no data".into()),
    };
    texture
        .map(Arc::new)
        .map_err(|cause| format!("cannot read {name}: {cause}"))
}

fn read(json: &Value, maps: Maps) -> Result<Material> {
    let extension = |name: &str| &json["extensions"][format!("KHR_materials_{name}")];
    let [specular, coat, sheen, volume] = ["specular", "clearcoat", "sheen", "volume"].map(extension);
    let share = |value: &Value, default: f32| number(value, default).clamp(0.0, 1.0);
    let color =
        |value: &Value, default: f32| Vec3::from([0, 1, 2].map(|channel| number(&value[channel], default).max(0.0)));
    let pbr = &json["pbrMetallicRoughness"];
    let after_distance = color(&volume["attenuationColor"], 1.0).clamp(Vec3::splat(1e-6), Vec3::ONE);
    Ok(Material {
        color: Vec4::from([0, 1, 2, 3].map(|channel| share(&pbr["baseColorFactor"][channel], 1.0))),
        emission: color(&json["emissiveFactor"], 0.0).min(Vec3::ONE)
            * number(&extension("emissive_strength")["emissiveStrength"], 1.0).max(0.0),
        roughness: share(&pbr["roughnessFactor"], 1.0),
        metallic: share(&pbr["metallicFactor"], 1.0),
        specular: share(&specular["specularFactor"], 1.0),
        normal_scale: number(&json["normalTexture"]["scale"], 1.0),
        occlusion_strength: share(&json["occlusionTexture"]["strength"], 1.0),
        uv_scale: Vec2::ONE,
        alpha: match json["alphaMode"].as_str() {
            None | Some("OPAQUE") => Alpha::Opaque,
            Some("MASK") => Alpha::Mask(number(&json["alphaCutoff"], 0.5)),
            Some("BLEND") => Alpha::Blend,
            Some(_) => return Err("it has an unknown alpha mode".into()),
        },
        double_sided: json["doubleSided"] == true,
        unlit: !extension("unlit").is_null(),
        layers: Layers {
            liquid: None,
            // Zero stands for an infinite index.
            ior: Some(number(&extension("ior")["ior"], 1.5))
                .filter(|ior| *ior != 0.0)
                .map_or(1e4, |ior| ior.max(1.0)),
            specular_color: color(&specular["specularColorFactor"], 1.0),
            coat: share(&coat["clearcoatFactor"], 0.0),
            coat_roughness: share(&coat["clearcoatRoughnessFactor"], 0.0),
            coat_normal_scale: number(&coat["clearcoatNormalTexture"]["scale"], 1.0),
            sheen: color(&sheen["sheenColorFactor"], 0.0).min(Vec3::ONE),
            sheen_roughness: share(&sheen["sheenRoughnessFactor"], 0.0),
            transmission: share(&extension("transmission")["transmissionFactor"], 0.0),
            thickness: number(&volume["thicknessFactor"], 0.0).max(0.0),
            absorption: -after_distance.map(libm::logf)
                / number(&volume["attenuationDistance"], f32::INFINITY).max(1e-9),
        },
        maps,
    })
}

fn read_sampling(sampler: &json::texture::Sampler) -> Result<TextureSampling> {
    let wrap = |mode| {
        valid(mode, "wrapping mode").map(|mode| match mode {
            WrappingMode::ClampToEdge => Wrap::Clamp,
            WrappingMode::MirroredRepeat => Wrap::Mirror,
            WrappingMode::Repeat => Wrap::Repeat,
        })
    };
    let filter = sampler
        .mag_filter
        .as_ref()
        .map(|filter| valid(filter, "filter"))
        .transpose()?;
    Ok(TextureSampling {
        wrap: [wrap(&sampler.wrap_s)?, wrap(&sampler.wrap_t)?],
        blocky: filter == Some(MagFilter::Nearest),
    })
}
