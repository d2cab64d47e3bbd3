//! Materials, with the KHR_materials extensions.

use glam::{Vec2, Vec3, Vec4};
use serde_json::Value;

use super::{
    document::{Document, items, number_or},
    specular_glossiness::RoughnessMaps,
    texture::{Images, UvSets},
};
use crate::{
    import::{Result, model::Model},
    snapshot::material::{Alpha, Layers, Maps, Material},
};

/// Stands for an infinite index of refraction, which a file writes as 0.
const INFINITE_IOR: f32 = 1e4;

/// These keep the absorption finite for a black medium, and for a distance of 0.
const MIN_ATTENUATION_COLOR: f32 = 1e-6;
const MIN_ATTENUATION_DISTANCE: f32 = 1e-9;

/// Adds the file's materials, and then the default one. Returns the texture coordinates that each of those uses.
pub fn read_all(document: &Document, model: &mut Model) -> Result<Vec<UvSets>> {
    // A material with no keys takes every default.
    let materials: Vec<&Value> = items(&document.json["materials"]).chain([&Value::Null]).collect();
    let images = Images::decode(document, &materials)?;
    let mut roughness_maps = RoughnessMaps::default();
    let mut uv_sets = Vec::new();
    for (index, json) in materials.into_iter().enumerate() {
        let name = match json["name"].as_str() {
            Some(name) => name.into(),
            None => format!("material_{index}"),
        };
        let mut textures = images.textures_of(document, json)?;
        roughness_maps.add_to(&mut textures.maps, json, document.reader)?;
        if textures.has_third_uv_set {
            model.warn(format!(
                "`{name}` has textures on a third set of coordinates, which are ignored"
            ));
        }
        uv_sets.push(textures.uv_sets);
        model.add_material(name, read(json, textures.maps)?);
    }
    Ok(uv_sets)
}

fn read(json: &Value, maps: Maps) -> Result<Material> {
    let pbr = &json["pbrMetallicRoughness"];
    let base_color = std::array::from_fn(|channel| fraction(&pbr["baseColorFactor"][channel], 1.0));
    let emissive_strength = number_or(&extension(json, "emissive_strength")["emissiveStrength"], 1.0).max(0.0);
    Ok(Material {
        color: Vec4::from_array(base_color),
        emission: rgb(&json["emissiveFactor"], 0.0).min(Vec3::ONE) * emissive_strength,
        roughness: fraction(&pbr["roughnessFactor"], 1.0),
        metallic: fraction(&pbr["metallicFactor"], 1.0),
        specular: fraction(&extension(json, "specular")["specularFactor"], 1.0),
        normal_scale: number_or(&json["normalTexture"]["scale"], 1.0),
        occlusion_strength: fraction(&json["occlusionTexture"]["strength"], 1.0),
        uv_scale: Vec2::ONE,
        alpha: read_alpha(json)?,
        double_sided: json["doubleSided"] == true,
        unlit: !extension(json, "unlit").is_null(),
        is_shadow_catcher: false,
        is_translucent: false,
        layers: read_layers(json),
        maps,
    })
}

fn read_alpha(json: &Value) -> Result<Alpha> {
    match json["alphaMode"].as_str() {
        None | Some("OPAQUE") => Ok(Alpha::Opaque),
        Some("MASK") => Ok(Alpha::Mask(number_or(&json["alphaCutoff"], 0.5))),
        Some("BLEND") => Ok(Alpha::Blend),
        Some(_) => Err("it has an unknown alpha mode".into()),
    }
}

fn read_layers(json: &Value) -> Layers {
    let coat = extension(json, "clearcoat");
    let sheen = extension(json, "sheen");
    let volume = extension(json, "volume");
    let ior = number_or(&extension(json, "ior")["ior"], 1.5);
    Layers {
        liquid: None,
        ior: if ior == 0.0 { INFINITE_IOR } else { ior.max(1.0) },
        specular_color: rgb(&extension(json, "specular")["specularColorFactor"], 1.0),
        coat: fraction(&coat["clearcoatFactor"], 0.0),
        coat_roughness: fraction(&coat["clearcoatRoughnessFactor"], 0.0),
        coat_normal_scale: number_or(&coat["clearcoatNormalTexture"]["scale"], 1.0),
        sheen: rgb(&sheen["sheenColorFactor"], 0.0).min(Vec3::ONE),
        sheen_roughness: fraction(&sheen["sheenRoughnessFactor"], 0.0),
        transmission: fraction(&extension(json, "transmission")["transmissionFactor"], 0.0),
        thickness: number_or(&volume["thicknessFactor"], 0.0).max(0.0),
        absorption: absorption(volume),
    }
}

/// By the Beer-Lambert law, color = exp(-absorption × distance).
fn absorption(volume: &Value) -> Vec3 {
    let color = rgb(&volume["attenuationColor"], 1.0).clamp(Vec3::splat(MIN_ATTENUATION_COLOR), Vec3::ONE);
    let distance = number_or(&volume["attenuationDistance"], f32::INFINITY).max(MIN_ATTENUATION_DISTANCE);
    -color.map(libm::logf) / distance
}

/// `Null` if the material lacks it.
fn extension<'a>(material: &'a Value, name: &str) -> &'a Value {
    &material["extensions"][format!("KHR_materials_{name}")]
}

fn fraction(value: &Value, default: f32) -> f32 {
    number_or(value, default).clamp(0.0, 1.0)
}

fn rgb(value: &Value, default: f32) -> Vec3 {
    Vec3::from_array(std::array::from_fn(|channel| {
        number_or(&value[channel], default).max(0.0)
    }))
}
