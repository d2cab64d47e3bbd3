//! OBJ's material libraries, with the PBR keys that Blender writes.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use glam::{Affine2, Vec2, Vec3};

use crate::{
    base::{files, picture::Grid},
    import::{AssetReader, Result, model::Model, picture::Textures, polygons::roughness_of_shininess, words},
    snapshot::material::{Alpha, Material, Texture, TextureMap, TextureSlot, Wrap},
};

struct Library<'a> {
    folder: PathBuf,
    reads: &'a AssetReader,
    textures: Textures,
    merged: HashMap<[Option<ChannelSource>; 4], Arc<Texture>>,
}

/// A texture's address, and its channel if that is another than the one it fills.
type ChannelSource = (*const Texture, Option<usize>);

/// One material's lines, by their first word.
type Statements<'a> = HashMap<String, (usize, &'a str)>;

/// OBJ files often travel without their library, so one that is missing is only a warning.
pub fn load_all(
    folder: &Path,
    named: &indexmap::IndexSet<String>,
    reads: &AssetReader,
    model: &mut Model,
) -> Result<HashMap<String, Material>> {
    let mut materials = HashMap::new();
    let mut library = Library {
        folder: folder.into(),
        reads,
        textures: Textures::default(),
        merged: HashMap::new(),
    };
    for line in named {
        // One name with spaces, or several names.
        let whole = files::beside_model(folder, line.trim_matches('"'));
        let is_list = !whole.exists() && line.to_lowercase().matches(".mtl").count() > 1;
        let each = line.split_whitespace().map(|name| files::beside_model(folder, name));
        for path in if is_list { each.collect() } else { vec![whole] } {
            if !path.exists() {
                reads.watch(&path);
                model.warn(format!("{} is missing, so its materials are grey", path.display()));
                continue;
            }
            let in_file = |cause: String| format!("in {}, {cause}", path.display());
            let text = reads.text(&path).map_err(in_file)?;
            library.folder = files::folder_of(&path).into();
            for (name, statements) in split(&text) {
                materials.insert(name.into(), library.material(&statements, model).map_err(in_file)?);
            }
        }
    }
    Ok(materials)
}

fn split(text: &str) -> Vec<(&str, Statements<'_>)> {
    let mut materials: Vec<(&str, Statements<'_>)> = Vec::new();
    for (number, line) in words::lines(text) {
        match (words::keyword(line), materials.last_mut()) {
            ((keyword, name), _) if keyword == "newmtl" => materials.push((name, Statements::new())),
            ((keyword, rest), Some((_, statements))) => _ = statements.insert(keyword, (number, rest)),
            _ => {}
        }
    }
    materials
}

impl Library<'_> {
    fn material(&mut self, statements: &Statements<'_>, model: &mut Model) -> Result<Material> {
        let vector = |key: &str| -> Result<Option<Vec3>> {
            let Some((line, rest)) = statements.get(key) else {
                return Ok(None);
            };
            let numbers =
                words::numbers(rest.trim_start_matches("-halo")).map_err(|cause| format!("on line {line}, {cause}"))?;
            let first = numbers
                .first()
                .ok_or_else(|| format!("on line {line}, `{key}` has no number"))?;
            Ok(Some(Vec3::from(
                [0, 1, 2].map(|index| numbers.get(index).unwrap_or(first).max(0.0) as f32),
            )))
        };
        let share = |key: &str| vector(key).map(|value| value.map(|value| value.x.min(1.0)));
        let mut map = |keys: &[&str]| {
            let found = keys
                .iter()
                .find_map(|key| statements.get(*key))
                .filter(|(_, rest)| !rest.is_empty());
            found
                .map(|(line, rest)| self.map(rest).map_err(|cause| format!("on line {line}, {cause}")))
                .transpose()
        };
        let plain = Material::default();
        let opacity = share("d")?.or(share("tr")?.map(|clear| 1.0 - clear)).unwrap_or(1.0);
        let roughness = share("pr")?.or(vector("ns")?.map(|exponent| roughness_of_shininess(exponent.x.into())));
        let mut material = Material {
            color: vector("kd")?
                .unwrap_or(plain.color.truncate())
                .min(Vec3::ONE)
                .extend(opacity),
            emission: vector("ke")?.unwrap_or_default(),
            roughness: roughness.unwrap_or(plain.roughness),
            metallic: share("pm")?.unwrap_or(0.0),
            specular: vector("ks")?.map_or(1.0, |color| (2.0 * color.max_element()).min(1.0)),
            alpha: if opacity < 1.0 { Alpha::Blend } else { Alpha::Opaque },
            ..plain
        };
        material.layers.coat = share("pc")?.unwrap_or(0.0);
        material.layers.coat_roughness = share("pcr")?.unwrap_or(0.0);

        let (color, cut_out, rough, metal) = (
            map(&["map_kd"])?,
            map(&["map_d"])?,
            map(&["map_pr"])?,
            map(&["map_pm"])?,
        );
        let (glow, bumps) = (map(&["map_ke"])?, map(&["norm", "map_bump", "bump"])?);
        if let Some((color, _)) = &color {
            // As in Blender, the picture replaces the colour.
            material.color = Vec3::ONE.extend(opacity);
            material.maps.set(TextureSlot::Color, color.clone());
        }
        if let Some((cut_out, _)) = cut_out {
            let channel = if cut_out.texture.has_alpha { 3 } else { 1 };
            let color = color.as_ref().map(|(color, _)| (color, None));
            material.maps.set(
                TextureSlot::Color,
                self.merge([color, color, color, Some((&cut_out, Some(channel)))])?,
            );
            material.alpha = Alpha::Blend;
        }
        if rough.is_some() || metal.is_some() {
            material.roughness = if rough.is_some() { 1.0 } else { material.roughness };
            material.metallic = if metal.is_some() { 1.0 } else { material.metallic };
            let [rough, metal] = [&rough, &metal].map(|map| map.as_ref().map(|(map, _)| (map, None)));
            material
                .maps
                .set(TextureSlot::MetalRough, self.merge([None, rough, metal, None])?);
        }
        if let Some((glow, _)) = glow {
            material.emission = if material.emission == Vec3::ZERO {
                Vec3::ONE
            } else {
                material.emission
            };
            material.maps.set(TextureSlot::Emission, glow);
        }
        match bumps {
            Some((bumps, _)) if bumps.texture.texels.pixels.iter().all(|[red, _, blue, _]| red == blue) => {
                model.warn("bump maps of heights are ignored; normal maps are read");
            }
            Some((bumps, strength)) => {
                material.normal_scale = strength;
                material.maps.set(TextureSlot::Normal, bumps);
            }
            None => {}
        }
        Ok(material)
    }

    /// Options, and then a file's name. It also gives the strength of bumps.
    fn map(&mut self, mut rest: &str) -> Result<(TextureMap, f32)> {
        let mut options: HashMap<String, Vec<&str>> = HashMap::new();
        while rest.starts_with('-') && rest.contains(char::is_whitespace) {
            let (option, after) = words::keyword(rest);
            let values = options.entry(option).or_default();
            rest = after;
            while let Some((word, after)) = rest.split_once(char::is_whitespace)
                && (values.is_empty() || word.parse::<f32>().is_ok())
            {
                values.push(word);
                rest = after.trim_start();
            }
        }
        let number = |option: &str, index: usize, default: f32| {
            let word = options.get(option).and_then(|values| values.get(index));
            word.map_or(Ok(default), |word| words::number(word).map(|number| number as f32))
        };
        let mut map = TextureMap::plain(self.textures.get(&self.folder, rest.trim_matches('"'), self.reads)?);
        let scale = Vec2::new(number("-s", 0, 1.0)?, number("-s", 1, 1.0)?);
        // Its v runs up the picture, and ours down.
        let offset = Vec2::new(number("-o", 0, 0.0)?, 1.0 - scale.y - number("-o", 1, 0.0)?);
        map.transform = Affine2::from_scale_angle_translation(scale, 0.0, offset);
        if options
            .get("-clamp")
            .is_some_and(|values| values.iter().any(|word| word.eq_ignore_ascii_case("on")))
        {
            map.sampling.wrap = [Wrap::Clamp; 2];
        }
        Ok((map, number("-bm", 0, 1.0)?))
    }

    /// Each channel from a map's same channel, or the one given, or else full. At least one is given.
    fn merge(&mut self, channels: [Option<(&TextureMap, Option<usize>)>; 4]) -> Result<TextureMap> {
        let maps = channels.iter().flatten().map(|(map, _)| *map);
        let largest = maps
            .max_by_key(|map| map.texture.texels.pixels.len())
            .expect("one is given");
        let size = largest.texture.texels.size;
        let texel = |x: u32, y: u32| {
            std::array::from_fn(|channel| {
                channels[channel].map_or(u8::MAX, |(map, other)| {
                    let texels = &map.texture.texels;
                    texels.at(x * texels.size.x / size.x, y * texels.size.y / size.y)[other.unwrap_or(channel)]
                })
            })
        };
        let key = channels.map(|channel| channel.map(|(map, other)| (Arc::as_ptr(&map.texture), other)));
        if !self.merged.contains_key(&key) {
            self.reads.reserve(size.element_product() as usize, 4)?;
            self.merged.insert(key, Texture::new(Grid::from_fn(size, texel)).into());
        }
        Ok(TextureMap {
            texture: self.merged[&key].clone(),
            ..largest.clone()
        })
    }
}
