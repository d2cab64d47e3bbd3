//! What a timeline's `material` does to a surface.

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec3;

use super::{assets::Assets, names::check_in_model, sequence::TextureSequence};
use crate::{
    anim::{clock::Now, keys::Keys},
    base::diagnostic::Diagnostics,
    import::{model::NamedMaterial, sequence::is_sequence},
    presets::PresetMaterial,
    snapshot::material::{Alpha, Material, Texture, TextureMap, TextureSlot},
    timeline::{Named, Text, tables::MaterialTable},
};

/// A texture is cut out where its alpha is below this.
const ALPHA_CUTOFF: f32 = 0.5;

/// A table has no key for it, so this is used where the material had no sheen of its own.
const DEFAULT_SHEEN_ROUGHNESS: f32 = 0.5;

pub const TEXTURE_KEYS: &[&str] = &[
    "texture",
    "normal_texture",
    "roughness_texture",
    "metallic_texture",
    "emission_texture",
];

pub struct MaterialOverride {
    pub table: MaterialTable,
    textures: BTreeMap<TextureSlot, Arc<Texture>>,
    pub sequences: BTreeMap<TextureSlot, TextureSequence>,
    preset: Option<PresetMaterial>,
}

impl MaterialOverride {
    pub fn new(table: MaterialTable, assets: &mut Assets, problems: &mut Diagnostics) -> Self {
        let files = [
            (TextureSlot::Color, &table.texture),
            (TextureSlot::Normal, &table.normal_texture),
            (TextureSlot::Roughness, &table.roughness_texture),
            (TextureSlot::Metallic, &table.metallic_texture),
            (TextureSlot::Emission, &table.emission_texture),
        ];
        let mut textures = BTreeMap::new();
        let mut sequences = BTreeMap::new();
        for (slot, file) in files
            .into_iter()
            .filter_map(|(slot, file)| Some((slot, file.as_ref()?)))
        {
            if is_sequence(&file.path) {
                let sequence = TextureSequence::new(file, slot, table.sequence.as_ref(), assets, problems);
                sequences.extend(sequence.map(|sequence| (slot, sequence)));
            } else {
                textures.extend(assets.texture(file, slot, problems).map(|texture| (slot, texture)));
            }
        }
        let has_sequence = files
            .iter()
            .flat_map(|(_, file)| file.iter())
            .any(|file| is_sequence(&file.path));
        check_sequence_keys(&table, has_sequence, problems);
        table.place.require(&["wear"], &["preset"], problems);
        let preset = table.preset.map(|preset| {
            assets.get_or_make(format!("{preset:?} {}", table.wear), |_| {
                preset.material(table.wear as f32)
            })
        });
        Self {
            table,
            textures,
            sequences,
            preset,
        }
    }

    pub fn apply(&self, mut material: Material, now: Now) -> Material {
        if let Some(preset) = &self.preset {
            material = Material {
                layers: material.layers,
                ..preset.material.clone()
            };
        }
        let fixed = self.textures.iter().map(|(&slot, texture)| (slot, texture.clone()));
        let playing = self
            .sequences
            .iter()
            .map(|(&slot, sequence)| (slot, sequence.at(now.scene)));
        for (slot, texture) in fixed.chain(playing) {
            material.maps.set(slot, TextureMap::plain(texture.clone()));
            match slot {
                TextureSlot::Color if texture.has_alpha => material.alpha = Alpha::Mask(ALPHA_CUTOFF),
                TextureSlot::Roughness => material.roughness = 1.0,
                TextureSlot::Metallic => material.metallic = 1.0,
                TextureSlot::Emission => material.emission = Vec3::ONE,
                _ => {}
            }
        }
        if let Some(wrap) = self.table.wrap {
            material.maps.set_wrap(wrap);
        }
        let mut material = apply_keys(material, &self.table, now);
        if let Some(preset) = self.preset.as_ref().filter(|_| self.table.texture.is_none()) {
            material.color *= Vec3::splat(preset.gain).extend(1.0);
        }
        material
    }
}

fn check_sequence_keys(table: &MaterialTable, has_sequence: bool, problems: &mut Diagnostics) {
    let Some(sequence) = &table.sequence else { return };
    if !has_sequence {
        let message = "`sequence` means nothing, as no texture has `#` in its name";
        problems.error(table.place.near("sequence"), message);
    }
    for key in ["interpolate", "id"] {
        if let Some(span) = sequence.place.key(key) {
            problems.error(span, format!("`{key}` means nothing for pictures"));
        }
    }
}

/// Applies all that a table says, except its textures.
pub fn apply_keys(mut material: Material, table: &MaterialTable, now: Now) -> Material {
    let set = |property: &mut f32, keys: &Option<Keys<f64>>| {
        if let Some(keys) = keys {
            *property = keys.at(now) as f32;
        }
    };
    set(&mut material.roughness, &table.roughness);
    set(&mut material.metallic, &table.metallic);
    set(&mut material.specular, &table.specular);
    set(&mut material.layers.transmission, &table.transmission);
    set(&mut material.layers.ior, &table.ior);
    set(&mut material.layers.coat, &table.clearcoat);
    set(&mut material.layers.coat_roughness, &table.clearcoat_roughness);

    if let Some(color) = &table.color {
        material.color = color.at(now).0.as_vec3().extend(material.color.w);
    }
    if let Some(opacity) = &table.opacity {
        material.color.w = opacity.at(now) as f32;
        if material.color.w < 1.0 {
            material.alpha = Alpha::Blend;
        }
    }
    if let Some(emission) = &table.emission {
        material.emission = emission.at(now).0.as_vec3();
    }
    if let Some(sheen) = &table.sheen {
        if material.layers.sheen == Vec3::ZERO {
            material.layers.sheen_roughness = DEFAULT_SHEEN_ROUGHNESS;
        }
        material.layers.sheen = sheen.at(now).0.as_vec3();
    }
    if let Some(unlit) = &table.unlit {
        material.unlit = unlit.is_on(now);
    }
    material.is_translucent = table.translucent.unwrap_or(material.is_translucent);
    material.emission *= table.emission_strength.at(now) as f32;
    material.uv_scale *= table.texture_repeat.at(now).as_vec2();
    material
}

/// For a model or a terrain.
pub fn reject_preset(table: &MaterialTable, problems: &mut Diagnostics) {
    for span in ["preset", "wear"].into_iter().filter_map(|key| table.place.key(key)) {
        problems.error(span, "only shapes and solid text take a preset");
    }
}

/// Overrides for some of a model's materials, by name.
#[derive(Default)]
pub struct MaterialOverrides(Vec<(Text, MaterialOverride)>);

impl MaterialOverrides {
    /// Empties `tables`. `materials` are the model's.
    pub fn new(
        tables: &mut Named<MaterialTable>,
        materials: &[NamedMaterial],
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Self {
        let overrides = Self::unchecked(tables, assets, problems);
        overrides.check_names(materials, problems);
        overrides
    }

    /// For a model that is not yet read.
    pub fn unchecked(tables: &mut Named<MaterialTable>, assets: &mut Assets, problems: &mut Diagnostics) -> Self {
        let mut named = Vec::new();
        for (name, table) in tables.take_readable() {
            reject_preset(&table, problems);
            named.push((name, MaterialOverride::new(table, assets, problems)));
        }
        Self(named)
    }

    pub fn check_names(&self, materials: &[NamedMaterial], problems: &mut Diagnostics) {
        for (name, _) in &self.0 {
            check_in_model(
                name,
                "material",
                materials.iter().map(|material| &material.name),
                problems,
            );
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &MaterialOverride> {
        self.0.iter().map(|(_, material_override)| material_override)
    }

    pub fn apply(&self, name: &str, material: Material, now: Now) -> Material {
        match self.0.iter().find(|(known, _)| known.value == name) {
            Some((_, material_override)) => material_override.apply(material, now),
            None => material,
        }
    }
}
