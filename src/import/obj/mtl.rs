//! OBJ's material libraries, with the PBR keys that Blender writes.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use glam::Vec3;
use indexmap::IndexSet;

use super::texture_maps::{MapLoader, MapStatement};
use crate::{
    base::files,
    import::channels::ChannelSource,
    import::{
        AssetReader, Result,
        model::Model,
        phong,
        words::{self, Line},
    },
    snapshot::material::{Alpha, Material, TextureMap, TextureSlot},
};

/// Materials by name.
pub type Library = HashMap<String, Material>;

const RED: usize = 0;
const GREEN: usize = 1;
const BLUE: usize = 2;
const ALPHA: usize = 3;

/// `mtllibs` has what follows each `mtllib` in the OBJ file.
pub fn load_all(folder: &Path, mtllibs: &IndexSet<String>, reader: &AssetReader, model: &mut Model) -> Result<Library> {
    let mut library = Library::new();
    let mut loader = MapLoader::new(reader);
    for path in mtllibs.iter().flat_map(|mtllib| paths_in(folder, mtllib)) {
        if !reader.finds(&path, "its materials are grey") {
            continue;
        }
        let in_file = |cause: String| format!("in {}, {cause}", path.display());
        let text = reader.text(&path).map_err(in_file)?;
        let definitions = split_definitions(&text);
        if definitions.is_empty() {
            model.warn(format!("{} defines no materials", path.display()));
        }
        for definition in definitions {
            let material = definition.material(files::folder_of(&path), &mut loader, model);
            library.insert(definition.name.into(), material.map_err(in_file)?);
        }
    }
    Ok(library)
}

/// An `mtllib` has one name, which may hold spaces, or several names.
fn paths_in(folder: &Path, mtllib: &str) -> Vec<PathBuf> {
    let whole = files::beside_model(folder, mtllib.trim_matches('"'));
    let is_list = !whole.exists() && mtllib.to_lowercase().matches(".mtl").count() > 1;
    if !is_list {
        return vec![whole];
    }
    mtllib
        .split_whitespace()
        .map(|name| files::beside_model(folder, name))
        .collect()
}

/// A `newmtl` and the lines under it.
struct Definition<'a> {
    name: &'a str,
    /// By keyword in lower case, each with the rest of its line.
    statements: HashMap<String, Line<'a>>,
}

fn split_definitions(text: &str) -> Vec<Definition<'_>> {
    let mut definitions = Vec::new();
    for line in words::lines(text) {
        let (keyword, rest) = words::split_keyword(line.text);
        if keyword == "newmtl" {
            definitions.push(Definition {
                name: rest,
                statements: HashMap::new(),
            });
        } else if let Some(definition) = definitions.last_mut() {
            definition.statements.insert(keyword, Line { text: rest, ..line });
        }
    }
    definitions
}

impl Definition<'_> {
    fn material(&self, folder: &Path, loader: &mut MapLoader<'_>, model: &mut Model) -> Result<Material> {
        let mut material = self.untextured_material()?;
        let mut load = |keywords: &[&str], slot| self.map(keywords, slot, folder, loader);
        let color = load(&["map_kd"], TextureSlot::Color)?.map(|statement| statement.map);
        // Opacity has no slot of its own, and is data as occlusion is.
        let opacity = load(&["map_d"], TextureSlot::Occlusion)?.map(|statement| statement.map);
        let roughness = load(&["map_pr"], TextureSlot::Roughness)?.map(|statement| statement.map);
        let metallic = load(&["map_pm"], TextureSlot::Metallic)?.map(|statement| statement.map);
        let emission = load(&["map_ke"], TextureSlot::Emission)?.map(|statement| statement.map);
        let bump = load(&["norm", "map_bump", "bump"], TextureSlot::Normal)?;

        set_color_map(&mut material, color.as_ref(), opacity.as_ref(), loader)?;
        set_metal_rough_map(&mut material, roughness.as_ref(), metallic.as_ref(), loader)?;
        if let Some(emission) = emission {
            if material.emission == Vec3::ZERO {
                material.emission = Vec3::ONE;
            }
            material.maps.set(TextureSlot::Emission, emission);
        }
        if let Some(bump) = bump {
            set_normal_map(&mut material, bump, model);
        }
        Ok(material)
    }

    fn untextured_material(&self) -> Result<Material> {
        let default = Material::default();
        let dissolve = self.fraction("d")?;
        // Scanners write `Tr 1` for opaque. Nobody means a surface to be invisible.
        let transparency = self.fraction("tr")?.filter(|&share| share < 1.0);
        let opacity = dissolve.or(transparency.map(|share| 1.0 - share)).unwrap_or(1.0);
        let pbr_roughness = self.fraction("pr")?;
        let phong_roughness = self.rgb("ns")?.map(|exponent| phong::roughness(exponent.x.into()));
        let diffuse = self.rgb("kd")?.unwrap_or(default.color.truncate());
        let mut material = Material {
            color: diffuse.min(Vec3::ONE).extend(opacity),
            emission: self.rgb("ke")?.unwrap_or_default(),
            roughness: pbr_roughness.or(phong_roughness).unwrap_or(default.roughness),
            metallic: self.fraction("pm")?.unwrap_or(0.0),
            specular: self.rgb("ks")?.map_or(1.0, phong::specular_factor),
            alpha: if opacity < 1.0 { Alpha::Blend } else { Alpha::Opaque },
            ..default
        };
        material.layers.coat = self.fraction("pc")?.unwrap_or(0.0);
        material.layers.coat_roughness = self.fraction("pcr")?.unwrap_or(0.0);
        Ok(material)
    }

    /// The first number stands in for any that are missing. None is below 0.
    fn rgb(&self, keyword: &str) -> Result<Option<Vec3>> {
        let Some(line) = self.statements.get(keyword) else {
            return Ok(None);
        };
        // `d` may have this option, which is ignored.
        let numbers = words::numbers(line.text.trim_start_matches("-halo")).map_err(|cause| line.fault(cause))?;
        let Some(first) = numbers.first() else {
            return Err(line.fault(format_args!("`{keyword}` has no number")));
        };
        let channel = |index: usize| numbers.get(index).unwrap_or(first).max(0.0) as f32;
        Ok(Some(Vec3::from_array(std::array::from_fn(channel))))
    }

    /// From 0 to 1.
    fn fraction(&self, keyword: &str) -> Result<Option<f32>> {
        Ok(self.rgb(keyword)?.map(|rgb| rgb.x.min(1.0)))
    }

    /// Under the first of `keywords` that it has.
    fn map(
        &self,
        keywords: &[&str],
        slot: TextureSlot,
        folder: &Path,
        loader: &mut MapLoader<'_>,
    ) -> Result<Option<MapStatement>> {
        match keywords.iter().find_map(|keyword| self.statements.get(*keyword)) {
            Some(line) if !line.text.is_empty() => {
                loader.load(folder, line.text, slot).map_err(|cause| line.fault(cause))
            }
            _ => Ok(None),
        }
    }
}

fn set_color_map(
    material: &mut Material,
    color: Option<&TextureMap>,
    opacity: Option<&TextureMap>,
    loader: &mut MapLoader<'_>,
) -> Result<()> {
    if let Some(color) = color {
        // As in Blender, the picture replaces the colour.
        material.color = Vec3::ONE.extend(material.color.w);
        material.maps.set(TextureSlot::Color, color.clone());
    }
    if let Some(opacity) = opacity {
        let opacity_channel = if opacity.texture.has_alpha { ALPHA } else { GREEN };
        let packed = loader.pack([
            ChannelSource::of(color, RED),
            ChannelSource::of(color, GREEN),
            ChannelSource::of(color, BLUE),
            ChannelSource::of(Some(opacity), opacity_channel),
        ])?;
        material.maps.set(TextureSlot::Color, packed);
        material.alpha = Alpha::Blend;
    }
    Ok(())
}

/// Packs them as glTF does. A map multiplies its factor, so the factor becomes 1.
fn set_metal_rough_map(
    material: &mut Material,
    roughness: Option<&TextureMap>,
    metallic: Option<&TextureMap>,
    loader: &mut MapLoader<'_>,
) -> Result<()> {
    if roughness.is_some() {
        material.roughness = 1.0;
    }
    if metallic.is_some() {
        material.metallic = 1.0;
    }
    if roughness.is_some() || metallic.is_some() {
        let channels = [
            None,
            ChannelSource::of(roughness, GREEN),
            ChannelSource::of(metallic, BLUE),
            None,
        ];
        material.maps.set(TextureSlot::MetalRough, loader.pack(channels)?);
    }
    Ok(())
}

/// The same keywords name height maps and normal maps. Only the first kind is grey.
fn set_normal_map(material: &mut Material, bump: MapStatement, model: &mut Model) {
    let is_grey = bump.map.texture.texels().iter().all(|texel| texel[RED] == texel[BLUE]);
    bump.map.texture.release_pages();
    if is_grey {
        model.warn("bump maps of heights are ignored; normal maps are read");
    } else {
        material.normal_scale = bump.bump_strength;
        material.maps.set(TextureSlot::Normal, bump.map);
    }
}
