//! Materials as rays' hits read them. A shader cannot choose among textures, so their texels share one buffer.

use std::{collections::HashMap, sync::Arc};

use glam::{Affine2, UVec2, Vec2, Vec3, Vec4};
use indexmap::IndexMap;

use crate::{
    base::digest::Digest,
    render::{
        gpu::{
            arena::{Arena, Stack},
            device::Gpu,
            layout::shader_struct,
        },
        resources::{materials::alpha_cutoff, textures},
    },
    snapshot::material::{Material, Texture, TextureMap, TextureSlot},
    trace::Part,
};

/// A texture is read from its first mip level with no longer side. That is halved until a frame's textures fit in so
/// many bytes, or in half of a binding.
const MAX_SIDE: u32 = 2048;
const MAX_BYTES: usize = 512 << 20;

shader_struct! {
    /// `HitMaterial` in hit_material.wgsl.
    pub struct HitMaterial {
        color: Vec4,
        emission: Vec3,
        alpha_cutoff: f32,
        specular_color: Vec3,
        specular: f32,
        sheen: Vec3,
        sheen_roughness: f32,
        absorption: Vec3,
        thickness: f32,
        roughness: f32,
        metallic: f32,
        normal_scale: f32,
        ior: f32,
        coat: f32,
        coat_roughness: f32,
        coat_normal_scale: f32,
        transmission: f32,
        face_transmittance: f32,
        flags: u32,
        slots: u32,
        first_map: u32,
    }
}

shader_struct! {
    /// `HitMap` in hit_material.wgsl.
    pub struct HitMap {
        matrix: Vec4,
        offset: Vec2,
        size: UVec2,
        wrap: UVec2,
        first_texel: u32,
        flags: u32,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TextureKey {
    digest: Digest,
    is_srgb: bool,
    level: u32,
}

impl TextureKey {
    fn new(slot: TextureSlot, texture: &Texture, max_side: u32) -> Self {
        Self {
            digest: texture.digest,
            is_srgb: slot.holds_srgb(),
            level: texture
                .size
                .max_element()
                .div_ceil(max_side)
                .next_power_of_two()
                .ilog2(),
        }
    }
}

pub struct RayMaterials {
    pub materials: Arena<HitMaterial>,
    pub maps: Arena<HitMap>,
    pub texels: Arena<[u8; 4]>,
    first_texels: IndexMap<TextureKey, u32>,
    max_bytes: usize,
    max_side: u32,
}

impl RayMaterials {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            materials: Arena::new(gpu, "ray materials"),
            maps: Arena::new(gpu, "ray maps"),
            texels: Arena::new(gpu, "ray texels"),
            first_texels: IndexMap::new(),
            max_bytes: MAX_BYTES.min(gpu.max_storage_size() / 2),
            max_side: MAX_SIDE,
        }
    }

    pub fn stacks(&mut self) -> Vec<&mut dyn Stack> {
        vec![
            &mut self.materials,
            &mut self.maps,
            &mut self.texels,
            &mut self.first_texels,
        ]
    }

    /// Chooses how finely a frame reads their textures. Returns the bytes that those then take.
    pub fn choose_resolution(&mut self, materials: &[&Material]) -> usize {
        let bytes_at = |max_side: u32| -> usize {
            let entry = |(slot, map): (TextureSlot, &TextureMap)| {
                let key = TextureKey::new(slot, &map.texture, max_side);
                (key, textures::mip_size(map.texture.size, key.level))
            };
            let maps = materials.iter().flat_map(|material| material.maps.all());
            let sizes: HashMap<TextureKey, UVec2> = maps.map(entry).collect();
            sizes.values().map(|size| 4 * size.element_product() as usize).sum()
        };
        self.max_side = MAX_SIDE;
        while self.max_side > 1 && bytes_at(self.max_side) > self.max_bytes {
            self.max_side /= 2;
        }
        bytes_at(self.max_side)
    }

    pub fn load_textures(&mut self, materials: &[&Material]) {
        for (slot, map) in materials.iter().flat_map(|material| material.maps.all()) {
            self.load_texture(slot, &map.texture);
        }
    }

    /// Returns the number of each part's material.
    pub fn add(&mut self, parts: &[Part]) -> Vec<u32> {
        let mut numbers = HashMap::new();
        let mut materials = Vec::new();
        let mut maps = Vec::new();
        let mut number_of = |part: &Part| {
            *numbers.entry(Arc::as_ptr(&part.material)).or_insert_with(|| {
                materials.push(HitMaterial::new(&part.material, self.maps.len() + maps.len()));
                for (slot, map) in part.material.maps.all() {
                    maps.push(self.hit_map(&part.material, slot, map));
                }
                (self.materials.len() + materials.len() - 1) as u32
            })
        };
        let of_parts = parts.iter().map(&mut number_of).collect();
        self.materials.push(&materials);
        self.maps.push(&maps);
        of_parts
    }

    /// Returns its first texel.
    fn load_texture(&mut self, slot: TextureSlot, texture: &Texture) -> u32 {
        let key = TextureKey::new(slot, texture, self.max_side);
        let upload = || self.texels.push(&textures::mip_level(texture, key.is_srgb, key.level));
        *self.first_texels.entry(key).or_insert_with(upload)
    }

    fn hit_map(&mut self, material: &Material, slot: TextureSlot, map: &TextureMap) -> HitMap {
        let transform = Affine2::from_scale(material.uv_scale) * map.transform;
        let level = TextureKey::new(slot, &map.texture, self.max_side).level;
        HitMap {
            matrix: transform.matrix2.to_cols_array().into(),
            offset: transform.translation,
            size: textures::mip_size(map.texture.size, level),
            wrap: map.sampling.wrap.map(|wrap| wrap as u32).into(),
            first_texel: self.load_texture(slot, &map.texture),
            flags: bits_of([map.is_second, map.sampling.blocky, slot.holds_srgb()]),
        }
    }
}

impl HitMaterial {
    fn new(material: &Material, first_map: usize) -> Self {
        let layers = &material.layers;
        Self {
            color: material.color,
            emission: material.emission,
            alpha_cutoff: alpha_cutoff(material),
            specular_color: layers.specular_color,
            specular: material.specular,
            sheen: layers.sheen,
            sheen_roughness: layers.sheen_roughness,
            absorption: layers.absorption,
            thickness: layers.thickness,
            roughness: material.roughness,
            metallic: material.metallic,
            normal_scale: material.normal_scale,
            ior: layers.ior,
            coat: layers.coat,
            coat_roughness: layers.coat_roughness,
            coat_normal_scale: layers.coat_normal_scale,
            transmission: layers.transmission * f32::from(material.is_transmissive()),
            face_transmittance: material.face_transmittance(),
            flags: bits_of([
                material.unlit,
                material.double_sided,
                material.is_shadow_catcher,
                material.has_layers(),
            ]),
            slots: material.maps.all().map(|(slot, _)| u32::from(slot.bit())).sum(),
            first_map: first_map as u32,
        }
    }
}

/// The first is the lowest bit.
pub fn bits_of<const COUNT: usize>(flags: [bool; COUNT]) -> u32 {
    (0..COUNT).map(|bit| u32::from(flags[bit]) << bit).sum()
}
