//! The textures that materials use, and their images.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
};

use glam::{Affine2, Vec2};
use gltf::json::{
    self, Index,
    texture::{MagFilter, WrappingMode},
    validation::Checked,
};
use indexmap::IndexSet;
use rayon::prelude::*;
use serde_json::Value;

use super::{
    document::{Document, file_name, index_in, number_or, valid},
    extensions::{TEXTURE_BASISU, TEXTURE_TRANSFORM, TEXTURE_WEBP},
};
use crate::{
    import::{
        Result,
        texture::{self, Floats},
    },
    snapshot::material::{Maps, Texture, TextureMap, TextureSampling, TextureSlot, Wrap},
};

/// The JSON pointer to each slot's `textureInfo` within a material.
#[rustfmt::skip]
const SLOT_POINTERS: [(TextureSlot, &str); 15] = [
    (TextureSlot::Color, "/pbrMetallicRoughness/baseColorTexture"),
    (TextureSlot::Normal, "/normalTexture"),
    (TextureSlot::MetalRough, "/pbrMetallicRoughness/metallicRoughnessTexture"),
    (TextureSlot::Emission, "/emissiveTexture"),
    (TextureSlot::Occlusion, "/occlusionTexture"),
    (TextureSlot::Specular, "/extensions/KHR_materials_specular/specularTexture"),
    (TextureSlot::SpecularColor, "/extensions/KHR_materials_specular/specularColorTexture"),
    (TextureSlot::SpecularColor, "/extensions/KHR_materials_pbrSpecularGlossiness/specularGlossinessTexture"),
    (TextureSlot::Coat, "/extensions/KHR_materials_clearcoat/clearcoatTexture"),
    (TextureSlot::CoatRoughness, "/extensions/KHR_materials_clearcoat/clearcoatRoughnessTexture"),
    (TextureSlot::CoatNormal, "/extensions/KHR_materials_clearcoat/clearcoatNormalTexture"),
    (TextureSlot::Sheen, "/extensions/KHR_materials_sheen/sheenColorTexture"),
    (TextureSlot::SheenRoughness, "/extensions/KHR_materials_sheen/sheenRoughnessTexture"),
    (TextureSlot::Transmission, "/extensions/KHR_materials_transmission/transmissionTexture"),
    (TextureSlot::Thickness, "/extensions/KHR_materials_volume/thicknessTexture"),
];

/// Which `TEXCOORD_n` attributes become a vertex's two sets of coordinates. They are equal if one is enough.
#[derive(Clone, Copy)]
pub struct UvSets {
    pub first: u64,
    pub second: u64,
}

pub struct MaterialTextures {
    pub maps: Maps,
    pub uv_sets: UvSets,
    /// Whether some textures were left out, because a vertex holds only two sets.
    pub has_third_uv_set: bool,
}

/// `None` for one whose file is missing.
pub struct Images(BTreeMap<Index<json::Image>, Option<Arc<Texture>>>);

impl Images {
    /// Those that any of the materials use, each once.
    pub fn decode(document: &Document, materials: &[&Value]) -> Result<Self> {
        let mut used = BTreeSet::new();
        for (_, info) in materials.iter().flat_map(|material| texture_infos(material)) {
            used.insert(image_of(document, info)?);
        }
        // The results are gathered in order, so that the same fault is reported on every run.
        let decoded: Vec<Result<_>> = used
            .into_par_iter()
            .map(|index| Ok((index, read_image(document, index)?)))
            .collect();
        decoded.into_iter().collect::<Result<_>>().map(Self)
    }

    pub fn textures_of(&self, document: &Document, material: &Value) -> Result<MaterialTextures> {
        let mut maps = Maps::default();
        let mut uv_sets = IndexSet::new();
        for (slot, info) in texture_infos(material) {
            let Some(texture) = self.0[&image_of(document, info)?].clone() else {
                continue;
            };
            let transform = &info["extensions"][TEXTURE_TRANSFORM];
            let uv_set = transform["texCoord"].as_u64().or(info["texCoord"].as_u64());
            let (place, _) = uv_sets.insert_full(uv_set.unwrap_or(0));
            if place > 1 {
                continue;
            }
            let map = TextureMap {
                sampling: read_sampling(document, info)?,
                texture,
                is_second: place == 1,
                transform: read_transform(transform),
            };
            maps.set(slot, map);
        }
        let first = uv_sets.first().copied().unwrap_or(0);
        let second = uv_sets.get_index(1).copied().unwrap_or(first);
        Ok(MaterialTextures {
            maps,
            uv_sets: UvSets { first, second },
            has_third_uv_set: uv_sets.len() > 2,
        })
    }
}

fn texture_infos(material: &Value) -> impl Iterator<Item = (TextureSlot, &Value)> {
    SLOT_POINTERS
        .into_iter()
        .filter_map(|(slot, pointer)| Some((slot, material.pointer(pointer)?)))
}

fn texture_of<'a>(document: &'a Document, info: &Value) -> Result<&'a Value> {
    let index = &info["index"];
    let texture = index
        .as_u64()
        .and_then(|index| document.json["textures"].get(index as usize));
    texture.ok_or_else(|| format!("it refers to texture {index}, which is not in the file"))
}

/// The texture's own source is only a fallback for those of its extensions.
fn image_of(document: &Document, info: &Value) -> Result<Index<json::Image>> {
    let texture = texture_of(document, info)?;
    let extensions = &texture["extensions"];
    let owners = [&extensions[TEXTURE_WEBP], &extensions[TEXTURE_BASISU], texture];
    let image = owners.into_iter().find_map(|owner| index_in(&owner["source"]));
    image.ok_or_else(|| format!("texture {} has no picture in a format that rushes reads", info["index"]))
}

fn read_image(document: &Document, index: Index<json::Image>) -> Result<Option<Arc<Texture>>> {
    let image = document.get(index)?;
    if let Some(uri) = file_name(image.uri.as_deref())
        && !document.reader.finds(&document.path_of(uri), texture::LEFT_OUT)
    {
        return Ok(None);
    }
    let name = file_name(image.uri.as_deref()).map_or_else(|| format!("image {index}"), String::from);
    let decode = |bytes: &[u8]| texture::decode(bytes, Path::new(&name), Floats::Color, document.reader);
    let texels = match (&image.uri, image.buffer_view) {
        (Some(uri), _) => decode(&document.fetch(uri)?),
        (None, Some(view)) => decode(document.view(view)?),
        (None, None) => Err("it has no data".into()),
    };
    texels
        .map(|texels| Some(Arc::new(Texture::imported(texels))))
        .map_err(|cause| format!("cannot read {name}: {cause}"))
}

fn read_transform(transform: &Value) -> Affine2 {
    let vector = |key: &str, default: f32| {
        Vec2::new(
            number_or(&transform[key][0], default),
            number_or(&transform[key][1], default),
        )
    };
    // Its angle is anticlockwise as the picture is seen, where v runs down.
    let angle = -number_or(&transform["rotation"], 0.0);
    Affine2::from_scale_angle_translation(vector("scale", 1.0), angle, vector("offset", 0.0))
}

fn read_sampling(document: &Document, info: &Value) -> Result<TextureSampling> {
    let Some(index) = index_in::<json::texture::Sampler>(&texture_of(document, info)?["sampler"]) else {
        return Ok(TextureSampling::default());
    };
    let sampler = document.get(index)?;
    let is_nearest = match &sampler.mag_filter {
        Some(filter) => valid(filter, "filter")? == MagFilter::Nearest,
        None => false,
    };
    Ok(TextureSampling {
        wrap: [read_wrap(&sampler.wrap_s)?, read_wrap(&sampler.wrap_t)?],
        blocky: is_nearest,
    })
}

fn read_wrap(mode: &Checked<WrappingMode>) -> Result<Wrap> {
    Ok(match valid(mode, "wrapping mode")? {
        WrappingMode::ClampToEdge => Wrap::Clamp,
        WrappingMode::MirroredRepeat => Wrap::Mirror,
        WrappingMode::Repeat => Wrap::Repeat,
    })
}
