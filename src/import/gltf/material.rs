//! Materials, and the pictures that they use.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use glam::{Vec2, Vec3, Vec4};
use gltf::json::{
    self, Index,
    material::AlphaMode,
    texture::{MagFilter, WrappingMode},
};
use rayon::prelude::*;

use super::document::{Document, valid};
use crate::{
    import::{Result, picture::decode_texture},
    scene::material::{Alpha, Map, Maps, Material, Sampling, Texture, Wrap},
};

/// A texture, and the set of coordinates that places it.
type Slot = Option<(Index<json::Texture>, u32)>;

/// The file's materials, and then the default one.
pub fn read_all(document: &Document, warnings: &mut Vec<String>) -> Result<Vec<Material>> {
    let default = json::Material::default();
    let materials: Vec<&json::Material> = document.root.materials.iter().chain([&default]).collect();
    let mut images = BTreeMap::new();
    for (texture, coordinates) in materials.iter().flat_map(|material| slots(material)).flatten() {
        match coordinates {
            0 => {
                let source = document.get(texture)?.source;
                images.insert(source.value(), document.get(source)?);
            }
            _ => warnings.push("textures on a second set of coordinates are ignored".into()),
        }
    }
    let decoded: Vec<_> =
        images.into_par_iter().map(|(index, image)| Ok((index, read_image(document, image, index)?))).collect();
    let textures: BTreeMap<usize, Arc<Texture>> = decoded.into_iter().collect::<Result<_>>()?;
    materials.into_iter().map(|material| read(document, material, &textures)).collect()
}

fn slots(material: &json::Material) -> [Slot; 5] {
    let slot = |info: &Option<json::texture::Info>| info.as_ref().map(|info| (info.index, info.tex_coord));
    [
        slot(&material.pbr_metallic_roughness.base_color_texture),
        slot(&material.emissive_texture),
        slot(&material.pbr_metallic_roughness.metallic_roughness_texture),
        material.normal_texture.as_ref().map(|info| (info.index, info.tex_coord)),
        material.occlusion_texture.as_ref().map(|info| (info.index, info.tex_coord)),
    ]
}

fn read_image(document: &Document, image: &json::Image, index: usize) -> Result<Arc<Texture>> {
    let name = image.uri.clone().filter(|uri| !uri.starts_with("data:")).unwrap_or_else(|| format!("image {index}"));
    let texture = match (&image.uri, image.buffer_view) {
        (Some(uri), _) => decode_texture(&document.fetch(uri)?, Path::new(&name)),
        (None, Some(view)) => decode_texture(document.view(view)?, Path::new(&name)),
        (None, None) => Err("it has no data".into()),
    };
    texture.map(Arc::new).map_err(|cause| format!("cannot read {name}: {cause}"))
}

fn read(document: &Document, material: &json::Material, textures: &BTreeMap<usize, Arc<Texture>>) -> Result<Material> {
    let [color, emission, metal_rough, normal, occlusion] = slots(material).map(|slot| -> Result<Option<Map>> {
        let Some((index, 0)) = slot else { return Ok(None) };
        let texture = document.get(index)?;
        let sampling = texture.sampler.map(|sampler| read_sampling(document.get(sampler)?)).transpose()?;
        Ok(Some(Map { texture: textures[&texture.source.value()].clone(), sampling: sampling.unwrap_or_default() }))
    });
    let extension = |name: &str| material.extensions.as_ref().and_then(|all| all.others.get(name));
    let strength = extension("KHR_materials_emissive_strength").and_then(|values| values["emissiveStrength"].as_f64());
    let pbr = &material.pbr_metallic_roughness;
    Ok(Material {
        color: Vec4::from(pbr.base_color_factor.0).clamp(Vec4::ZERO, Vec4::ONE),
        emission: Vec3::from(material.emissive_factor.0).clamp(Vec3::ZERO, Vec3::ONE)
            * strength.unwrap_or(1.0).clamp(0.0, 1e9) as f32,
        roughness: pbr.roughness_factor.0,
        metallic: pbr.metallic_factor.0,
        specular: 1.0,
        normal_scale: material.normal_texture.as_ref().map_or(1.0, |map| map.scale),
        occlusion_strength: material.occlusion_texture.as_ref().map_or(1.0, |map| map.strength.0),
        uv_scale: Vec2::ONE,
        alpha: match valid(&material.alpha_mode, "alpha mode")? {
            AlphaMode::Opaque => Alpha::Opaque,
            AlphaMode::Mask => Alpha::Mask(material.alpha_cutoff.unwrap_or_default().0),
            AlphaMode::Blend => Alpha::Blend,
        },
        double_sided: material.double_sided,
        unlit: extension("KHR_materials_unlit").is_some(),
        maps: Maps {
            color: color?,
            emission: emission?,
            metal_rough: metal_rough?,
            normal: normal?,
            occlusion: occlusion?,
        },
    })
}

fn read_sampling(sampler: &json::texture::Sampler) -> Result<Sampling> {
    let wrap = |mode| {
        valid(mode, "wrapping mode").map(|mode| match mode {
            WrappingMode::ClampToEdge => Wrap::Clamp,
            WrappingMode::MirroredRepeat => Wrap::Mirror,
            WrappingMode::Repeat => Wrap::Repeat,
        })
    };
    let filter = sampler.mag_filter.as_ref().map(|filter| valid(filter, "filter")).transpose()?;
    Ok(Sampling { wrap: [wrap(&sampler.wrap_s)?, wrap(&sampler.wrap_t)?], blocky: filter == Some(MagFilter::Nearest) })
}
