//! Materials, from ufbx's one model of all that exporters write.

use std::{collections::HashMap, path::Path, sync::Arc};

use glam::{Affine2, Vec2, Vec3};
use ufbx::{MaterialMap, ShaderType, WrapMode};

use crate::{
    import::{
        AssetReader, Result,
        channels::{ChannelPacker, ChannelSource},
        model::{Light, Model},
        texture::{self, Floats, TextureCache, upside_down},
    },
    snapshot::material::{Alpha, Material, Texture, TextureMap, TextureSlot, Wrap},
};

pub struct Materials<'a> {
    folder: &'a Path,
    reader: &'a AssetReader,
    /// In the model, by ufbx's number. `None` is for faces that have no material.
    indices: HashMap<Option<u32>, usize>,
    files: TextureCache,
    /// By the picture's number in the file.
    embedded: HashMap<(u32, Floats), Option<Arc<Texture>>>,
    packer: ChannelPacker,
}

fn number(map: &MaterialMap, default: f32) -> f32 {
    let value = map.value_vec4.x as f32;
    if map.has_value && value.is_finite() {
        value
    } else {
        default
    }
}

fn share(map: &MaterialMap, default: f32) -> f32 {
    number(map, default).clamp(0.0, 1.0)
}

fn color(map: &MaterialMap, default: Vec3) -> Vec3 {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    match map.value_components {
        _ if !map.has_value => default,
        1 => Light::sane(Vec3::splat(x as f32)),
        _ => Light::sane(glam::dvec3(x, y, z).as_vec3()),
    }
}

impl<'a> Materials<'a> {
    pub fn new(folder: &'a Path, reader: &'a AssetReader) -> Self {
        Self {
            folder,
            reader,
            indices: HashMap::new(),
            files: TextureCache::default(),
            embedded: HashMap::new(),
            packer: ChannelPacker::default(),
        }
    }

    /// `mesh` names the sets of texture coordinates.
    pub fn index(&mut self, source: Option<&ufbx::Material>, mesh: &ufbx::Mesh, model: &mut Model) -> Result<usize> {
        let key = source.map(|source| source.element.typed_id);
        if let Some(&index) = self.indices.get(&key) {
            return Ok(index);
        }
        let index = match source {
            Some(source) => model.add_material(&*source.element.name, self.read(source, mesh)?),
            None => model.add_material("", Material::default()),
        };
        self.indices.insert(key, index);
        Ok(index)
    }

    fn read(&mut self, source: &ufbx::Material, mesh: &ufbx::Mesh) -> Result<Material> {
        let pbr = &source.pbr;
        let mut material = factors(source);
        let slots = [
            (TextureSlot::Color, &pbr.base_color),
            (TextureSlot::Emission, &pbr.emission_color),
            (TextureSlot::Normal, &pbr.normal_map),
            (TextureSlot::Occlusion, &pbr.ambient_occlusion),
            (TextureSlot::Metallic, &pbr.metalness),
            (TextureSlot::Roughness, &pbr.roughness),
        ];
        for (slot, input) in slots {
            let Some(map) = self.map(input, slot, mesh)? else {
                continue;
            };
            // A texture replaces its value.
            match slot {
                TextureSlot::Color => material.color = Vec3::ONE.extend(material.color.w),
                TextureSlot::Emission => material.emission = Vec3::splat(number(&pbr.emission_factor, 1.0).max(0.0)),
                TextureSlot::Metallic => material.metallic = 1.0,
                // Phong's is an exponent, in no agreed unit.
                TextureSlot::Roughness if source.shader_type == ShaderType::FbxPhong => continue,
                TextureSlot::Roughness => material.roughness = 1.0,
                _ => {}
            }
            material.maps.set(slot, map);
        }
        if let Some(map) = self.map(&pbr.glossiness, TextureSlot::Roughness, mesh)? {
            let reversed = ChannelSource {
                map: &map,
                channel: 1,
                range: Vec2::X,
            };
            material.maps.set(
                TextureSlot::Roughness,
                self.packer.in_channel(reversed, 1, self.reader)?,
            );
            material.roughness = 1.0;
        }
        for input in [
            &pbr.opacity,
            &source.fbx.transparency_color,
            &source.fbx.transparency_factor,
        ] {
            let Some(map) = self.map(input, TextureSlot::Transmission, mesh)? else {
                continue;
            };
            let color = material.maps.get(TextureSlot::Color);
            let is_colors_own = color.is_some_and(|color| color.texture.digest == map.texture.digest);
            if map.texture.has_alpha || !is_colors_own {
                let channel = if map.texture.has_alpha { 3 } else { 0 };
                let alpha = ChannelSource {
                    map: &map,
                    channel,
                    range: Vec2::Y,
                };
                let packed = self.packer.with_alpha(color, alpha, self.reader)?;
                material.maps.set(TextureSlot::Color, packed);
                material.alpha = Alpha::Blend;
            }
            material.color.w = 1.0;
            break;
        }
        Ok(material)
    }

    fn map(&mut self, input: &MaterialMap, slot: TextureSlot, mesh: &ufbx::Mesh) -> Result<Option<TextureMap>> {
        let outer = input.texture.as_ref().filter(|_| input.texture_enabled);
        // Of a layered texture, the lowest picture.
        let Some(source) = outer.and_then(|outer| outer.file_textures.first()) else {
            return Ok(None);
        };
        let Some(mut map) = self.picture(source, slot)? else {
            return Ok(None);
        };
        let m = &source.uv_to_texture;
        let transform = glam::DAffine2::from_cols_array(&[m.m00, m.m10, m.m01, m.m11, m.m03, m.m13]);
        let transform = Affine2::from_cols_array(&transform.to_cols_array().map(|part| part as f32));
        if source.has_uv_transform && transform.is_finite() {
            map.transform *= upside_down(transform.inverse());
        }
        map.sampling.wrap = [source.wrap_u, source.wrap_v].map(|wrap| match wrap {
            WrapMode::Repeat => Wrap::Repeat,
            WrapMode::Clamp => Wrap::Clamp,
        });
        map.is_second = mesh.uv_sets.iter().position(|set| *set.name == *source.uv_set) == Some(1);
        Ok(Some(map))
    }

    fn picture(&mut self, source: &ufbx::Texture, slot: TextureSlot) -> Result<Option<TextureMap>> {
        let names = [&source.relative_filename, &source.absolute_filename, &source.filename];
        let written = names.into_iter().find(|name| !name.is_empty()).map_or("", |name| name);
        if source.content.is_empty() {
            let file = (!written.is_empty()).then(|| self.files.get(self.folder, written, slot, self.reader));
            return Ok(file.transpose()?.flatten());
        }
        let floats = Floats::of(written.as_ref(), slot);
        let decode = || match texture::decode(&source.content, written.as_ref(), floats, self.reader) {
            Ok(texels) => Some(Arc::new(Texture::imported(texels))),
            Err(cause) => {
                self.reader.warn(format!(
                    "the embedded {written} cannot be read, so {}: {cause}",
                    texture::LEFT_OUT
                ));
                None
            }
        };
        let texture = self.embedded.entry((source.file_index, floats)).or_insert_with(decode);
        Ok(texture.clone().map(TextureMap::plain))
    }
}

fn factors(source: &ufbx::Material) -> Material {
    let pbr = &source.pbr;
    let plain = Material::default();
    let is_physical = !matches!(
        source.shader_type,
        ShaderType::FbxLambert | ShaderType::FbxPhong | ShaderType::Unknown
    );
    let base = color(&pbr.base_color, plain.color.truncate()) * share(&pbr.base_factor, 1.0);
    let mut material = Material {
        color: base.min(Vec3::ONE).extend(opacity(source)),
        emission: color(&pbr.emission_color, Vec3::ZERO) * number(&pbr.emission_factor, 1.0).max(0.0),
        roughness: share(&pbr.roughness, if is_physical { plain.roughness } else { 1.0 }),
        metallic: share(&pbr.metalness, 0.0),
        ..plain
    };
    if material.color.w < 1.0 {
        material.alpha = Alpha::Blend;
    }
    if !is_physical {
        let highlight = color(&pbr.specular_color, Vec3::ZERO) * share(&pbr.specular_factor, 1.0);
        material.specular = crate::import::phong::specular_factor(highlight);
    } else if source.shader_type != ShaderType::BlenderPhong {
        let layers = &mut material.layers;
        layers.ior = number(&pbr.specular_ior, layers.ior).clamp(1.0, 100.0);
        layers.transmission = share(&pbr.transmission_factor, 0.0);
        layers.thickness = f32::from(layers.transmission > 0.0 && !source.features.thin_walled.enabled);
        layers.coat = share(&pbr.coat_factor, 0.0);
        layers.coat_roughness = share(&pbr.coat_roughness, 0.0);
        layers.sheen = (color(&pbr.sheen_color, Vec3::ONE) * share(&pbr.sheen_factor, 0.0)).min(Vec3::ONE);
        layers.sheen_roughness = share(&pbr.sheen_roughness, 0.5);
    }
    material
}

/// Exporters disagree about the transparency's colour and factor, and some write a factor of 1 for what is opaque.
fn opacity(source: &ufbx::Material) -> f32 {
    if source.pbr.opacity.has_value {
        return color(&source.pbr.opacity, Vec3::ONE).max_element().min(1.0);
    }
    let transparency = color(&source.fbx.transparency_color, Vec3::ZERO) * share(&source.fbx.transparency_factor, 0.0);
    let by_product = Some(1.0 - transparency.min_element()).filter(|opacity| *opacity > 0.0);
    let stated = super::property(&source.element, "Opacity").filter(|stated| (0.0..=1.0).contains(stated));
    stated.map(|stated| stated as f32).or(by_product).unwrap_or(1.0)
}
