//! UsdPreviewSurface, and the textures and primvars that feed it.

use std::{collections::HashMap, path::Path, sync::Arc};

use glam::{Affine2, DVec2, DVec4, Vec2, Vec3, Vec4};
use openusd::{
    ar::{DefaultResolver, ResolvedPath, Resolver},
    schemas::shade::MaterialBindingAPI,
    sdf::Value,
};

use super::{
    attributes::{Interpolation, Primvar, Sampled, numbers_of},
    explain,
    geometry::original_path,
    resolver::{Files, is_packaged},
};
use crate::{
    import::{
        Result,
        channels::{ChannelPacker, ChannelSource},
        model::{Light, Model},
        texture::{self, Floats, TextureCache, upside_down},
    },
    snapshot::material::{Alpha, Material, Texture, TextureMap, TextureSlot, Wrap},
};

const MAX_CONNECTIONS: usize = 32;
const DISPLAY_COLOR: &str = "displayColor";

/// A material, with the primvars that it reads.
#[derive(Clone, Default)]
pub struct Bound {
    /// In the model.
    pub index: usize,
    pub uv_name: Option<String>,
    color_name: Option<String>,
}

impl Bound {
    pub fn colors(&self, source: &Sampled) -> Result<Option<Primvar>> {
        let read = |name: &String| Primvar::read(source, &format!("primvars:{name}"), 3, Interpolation::Constant);
        Ok(self.color_name.as_ref().map(read).transpose()?.flatten())
    }
}

/// What a shader's input comes to, once its connections are followed.
enum Input {
    /// The attribute that holds it, if any does.
    Value(Option<(Sampled, String)>),
    Output {
        shader: Sampled,
        name: String,
    },
}

impl Input {
    /// An input that is connected to one with no value keeps its own.
    fn of(shader: &Sampled, name: &str) -> Result<Self> {
        let mut holder = None;
        let mut at = (shader.clone(), name.to_owned());
        for _ in 0..MAX_CONNECTIONS {
            let connections = at.0.prim.attribute(at.1.as_str()).connections().map_err(explain)?;
            let next = connections
                .first()
                .and_then(|path| Some((shader.other(path), path.split_property()?.1.to_owned())));
            if at.0.value(&at.1)?.is_some() {
                holder = Some(at);
            }
            at = match next {
                Some((shader, name)) if name.starts_with("outputs:") && shader.kind()? == "Shader" => {
                    return Ok(Self::Output { shader, name });
                }
                Some(next) => next,
                None => return Ok(Self::Value(holder)),
            };
        }
        Err(format!("the connections of {}.{name} run in a circle", shader.path()))
    }

    fn value(&self) -> Result<Option<Value>> {
        match self {
            Self::Value(Some((holder, name))) => holder.value(name),
            _ => Ok(None),
        }
    }
}

fn input(shader: &Sampled, name: &str) -> Result<Input> {
    Input::of(shader, &format!("inputs:{name}"))
}

/// Those that it has, and then `default`'s.
fn numbers(shader: &Sampled, name: &str, default: DVec4) -> Result<Vec4> {
    let own = input(shader, name)?
        .value()?
        .as_ref()
        .map(numbers_of)
        .unwrap_or_default();
    let part = |index: usize| {
        own.get(index)
            .copied()
            .filter(|&part| (part as f32).is_finite())
            .unwrap_or(default[index])
    };
    Ok(DVec4::from([0, 1, 2, 3].map(part)).as_vec4())
}

fn word(shader: &Sampled, name: &str) -> Result<Option<String>> {
    Ok(input(shader, name)?
        .value()?
        .as_ref()
        .and_then(Value::as_str)
        .map(String::from))
}

/// MaterialX has the same nodes, under longer names.
fn is_a(shader: &Sampled, id: &str) -> Result<bool> {
    Ok(shader.word("info:id")?.contains(id))
}

/// A UsdUVTexture, as one input uses it.
struct Textured {
    map: TextureMap,
    channel: usize,
    scale: Vec4,
    bias: Vec4,
}

impl Textured {
    fn source(&self) -> ChannelSource<'_> {
        let channel = self.channel;
        let range = self.bias[channel] + Vec2::Y * self.scale[channel];
        ChannelSource {
            map: &self.map,
            channel,
            range,
        }
    }
}

pub struct Materials<'a> {
    files: &'a Files,
    /// By path. Prims with no material have one of two, by whether they have a colour.
    bound: HashMap<String, Bound>,
    loose: TextureCache,
    packaged: HashMap<(String, Floats), TextureMap>,
    packer: ChannelPacker,
}

impl<'a> Materials<'a> {
    pub fn new(files: &'a Files) -> Self {
        Self {
            files,
            bound: HashMap::new(),
            loose: TextureCache::default(),
            packaged: HashMap::new(),
            packer: ChannelPacker::default(),
        }
    }

    pub fn bound_to(&mut self, source: &Sampled, model: &mut Model) -> Result<Bound> {
        let material = material_of(source)?;
        let has_color = || Ok::<bool, String>(source.value("primvars:displayColor")?.is_some());
        let key = match &material {
            Some(material) => original_path(material)?,
            None => has_color()?.to_string(),
        };
        if let Some(bound) = self.bound.get(&key) {
            return Ok(bound.clone());
        }
        let mut bound = Bound::default();
        let surface = material.as_ref().map(preview_surface).transpose()?.flatten();
        let read = match &surface {
            Some(shader) => self.read(shader, &mut bound)?,
            None => {
                if let Some(material) = &material {
                    model.warn(format!(
                        "{} has no UsdPreviewSurface, so its prims show their own colours",
                        material.path()
                    ));
                }
                bound.color_name = Some(DISPLAY_COLOR.into());
                if has_color()? {
                    Material::plain([1.0; 3], 0.5, 0.0)
                } else {
                    Material::default()
                }
            }
        };
        bound.index = model.add_material(material.as_ref().map_or("", Sampled::name), read);
        self.bound.insert(key, bound.clone());
        Ok(bound)
    }

    fn read(&mut self, shader: &Sampled, bound: &mut Bound) -> Result<Material> {
        let reader = &self.files.reader;
        let mut material = factors(shader)?;
        if let Input::Output { shader: source, .. } = input(shader, "diffuseColor")?
            && is_a(&source, "UsdPrimvarReader")?
        {
            bound.color_name = word(&source, "varname")?;
            material.color = Vec3::ONE.extend(material.color.w);
        }
        for (name, slot) in [
            ("diffuseColor", TextureSlot::Color),
            ("emissiveColor", TextureSlot::Emission),
            ("normal", TextureSlot::Normal),
        ] {
            let Some(found) = self.texture(shader, name, slot, bound)? else {
                continue;
            };
            let scale = Light::sane(found.scale.truncate());
            match slot {
                TextureSlot::Color => material.color = scale.min(Vec3::ONE).extend(material.color.w),
                TextureSlot::Emission => material.emission = scale,
                _ => {}
            }
            material.maps.set(slot, found.map);
        }
        let layers = &mut material.layers;
        let greys = [
            ("roughness", TextureSlot::Roughness, 1, &mut material.roughness),
            ("metallic", TextureSlot::Metallic, 2, &mut material.metallic),
            ("occlusion", TextureSlot::Occlusion, 0, &mut material.occlusion_strength),
            ("clearcoat", TextureSlot::Coat, 0, &mut layers.coat),
            (
                "clearcoatRoughness",
                TextureSlot::CoatRoughness,
                1,
                &mut layers.coat_roughness,
            ),
        ];
        for (name, slot, channel, factor) in greys {
            if let Some(found) = self.texture(shader, name, slot, bound)? {
                material
                    .maps
                    .set(slot, self.packer.in_channel(found.source(), channel, reader)?);
                *factor = 1.0;
            }
        }
        let opacity = self.texture(shader, "opacity", TextureSlot::Transmission, bound)?;
        if let Some(found) = opacity.filter(|found| found.channel < 3 || found.map.texture.has_alpha) {
            let map = self
                .packer
                .with_alpha(material.maps.get(TextureSlot::Color), found.source(), reader)?;
            material.maps.set(TextureSlot::Color, map);
            material.alpha = Alpha::Blend;
        }
        let threshold = numbers(shader, "opacityThreshold", DVec4::ZERO)?.x;
        if threshold > 0.0 && material.alpha == Alpha::Blend {
            material.alpha = Alpha::Mask(threshold);
        }
        Ok(material)
    }

    fn texture(
        &mut self,
        surface: &Sampled,
        name: &str,
        slot: TextureSlot,
        bound: &mut Bound,
    ) -> Result<Option<Textured>> {
        let Input::Output { shader, name: output } = input(surface, name)? else {
            return Ok(None);
        };
        if !is_a(&shader, "UsdUVTexture")? {
            if name != "diffuseColor" || bound.color_name.is_none() {
                self.files
                    .reader
                    .warn(format!("the shader {} is left out", shader.path()));
            }
            return Ok(None);
        }
        let Some(mut map) = self.picture(&input(&shader, "file")?, slot)? else {
            return Ok(None);
        };
        for (wrap, name) in map.sampling.wrap.iter_mut().zip(["wrapS", "wrapT"]) {
            *wrap = match word(&shader, name)?.as_deref() {
                Some("clamp" | "black") => Wrap::Clamp,
                Some("mirror") => Wrap::Mirror,
                _ => Wrap::Repeat,
            };
        }
        let mut coordinates = input(&shader, "st")?;
        if let Input::Output { shader, .. } = &coordinates
            && is_a(shader, "UsdTransform2d")?
        {
            let pair = |name: &str, default: DVec2| {
                numbers(shader, name, DVec4::from((default, default))).map(|all| Vec2::new(all.x, all.y))
            };
            let angle = pair("rotation", DVec2::ZERO)?.x.to_radians();
            map.transform *= upside_down(Affine2::from_scale_angle_translation(
                pair("scale", DVec2::ONE)?,
                angle,
                pair("translation", DVec2::ZERO)?,
            ));
            coordinates = input(shader, "in")?;
        }
        if let Input::Output { shader, .. } = coordinates {
            bound.uv_name = bound.uv_name.take().or(word(&shader, "varname")?);
        }
        Ok(Some(Textured {
            map,
            channel: [":r", ":g", ":b", ":a"]
                .iter()
                .position(|end| output.ends_with(end))
                .unwrap_or(0),
            scale: numbers(&shader, "scale", DVec4::ONE)?,
            bias: numbers(&shader, "bias", DVec4::ZERO)?,
        }))
    }

    /// A path counts from the layer that holds it.
    fn picture(&mut self, file: &Input, slot: TextureSlot) -> Result<Option<TextureMap>> {
        let (Input::Value(Some((holder, name))), Some(Value::AssetPath(asset))) = (file, file.value()?) else {
            return Ok(None);
        };
        if asset.is_empty() {
            return Ok(None);
        }
        let layers = holder.prim.attribute(name.as_str()).property_stack().map_err(explain)?;
        let anchor = layers.first().map(|(layer, _)| ResolvedPath::new(layer));
        let unresolved =
            || DefaultResolver::new().create_identifier(&asset.as_str().replace('\\', "/"), anchor.as_ref());
        let path = asset.resolved_path().map_or_else(unresolved, String::from);
        let reader = &self.files.reader;
        if !is_packaged(&path) {
            return self.loose.get(
                self.files.folder(),
                &self.files.relative(&path).to_string_lossy(),
                slot,
                reader,
            );
        }
        let inner = Path::new(path.trim_end_matches(']'));
        let key = (path.clone(), Floats::of(inner, slot));
        if !self.packaged.contains_key(&key) {
            let Ok(bytes) = self.files.read(&path) else {
                reader.warn(format!(
                    "{} is not in its package, so {}",
                    asset.as_str(),
                    texture::LEFT_OUT
                ));
                return Ok(None);
            };
            let texels = texture::decode(&bytes, inner, key.1, reader);
            let texels = texels.map_err(|cause| format!("cannot read {}: {cause}", asset.as_str()))?;
            self.packaged
                .insert(key.clone(), TextureMap::plain(Arc::new(Texture::imported(texels))));
        }
        Ok(self.packaged.get(&key).cloned())
    }
}

/// Older files bind a material without saying that they use the schema for it.
fn material_of(source: &Sampled) -> Result<Option<Sampled>> {
    let stage = source.prim.stage();
    for path in source.prim.path().ancestors_below_root() {
        let direct = source.other(&path).targets("material:binding")?.into_iter().next();
        let mut found = None;
        if let Some(binding) = MaterialBindingAPI::get(stage, path).map_err(explain)? {
            for purpose in ["full", "preview"] {
                found = found.or(binding.compute_bound_material(purpose).map_err(explain)?);
            }
        }
        if let Some(material) = found.map(|path| source.other(&path)).or(direct) {
            return Ok((material.kind()? == "Material").then_some(material));
        }
    }
    Ok(None)
}

fn preview_surface(material: &Sampled) -> Result<Option<Sampled>> {
    for output in ["outputs:surface", "outputs:mtlx:surface"] {
        if let Input::Output { shader, .. } = Input::of(material, output)?
            && is_a(&shader, "UsdPreviewSurface")?
        {
            return Ok(Some(shader));
        }
    }
    Ok(None)
}

/// With the specification's defaults.
fn factors(shader: &Sampled) -> Result<Material> {
    let color = |name: &str, default: f64| {
        Ok::<Vec3, String>(Light::sane(numbers(shader, name, DVec4::splat(default))?.truncate()))
    };
    let share = |name: &str, default: f64| Ok::<f32, String>(color(name, default)?.x.min(1.0));
    let mut material = Material {
        color: color("diffuseColor", 0.18)?
            .min(Vec3::ONE)
            .extend(share("opacity", 1.0)?),
        emission: color("emissiveColor", 0.0)?,
        roughness: share("roughness", 0.5)?,
        metallic: share("metallic", 0.0)?,
        ..Material::default()
    };
    material.layers.ior = color("ior", 1.5)?.x.clamp(1.0, 100.0);
    material.layers.coat = share("clearcoat", 0.0)?;
    material.layers.coat_roughness = share("clearcoatRoughness", 0.01)?;
    if share("useSpecularWorkflow", 0.0)? > 0.0 {
        const DIELECTRIC_F0: f32 = 0.04;
        material.metallic = 0.0;
        material.layers.ior = 1.5;
        material.layers.specular_color = color("specularColor", 0.0)?.min(Vec3::ONE) / DIELECTRIC_F0;
    }
    if material.color.w < 1.0 {
        material.alpha = Alpha::Blend;
    }
    Ok(material)
}
