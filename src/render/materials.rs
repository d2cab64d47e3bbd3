//! Materials on the GPU: their textures, which last, and their numbers, which may change at any instant.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec3, Vec4};

use super::{
    device::{FILTERED, Gpu, SAMPLER},
    uniforms::Uniforms,
};
use crate::{
    base::{
        color::{linear_from_srgb8, srgb_from_linear},
        derived_cache::DerivedCache,
        digest::Digest,
        picture::Grid,
    },
    snapshot::material::{Alpha, Layers, Material, Texture, TextureSampling, TextureSlot, Wrap},
};

/// `Material` in material.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Block {
    color: [f32; 4],
    emission: Vec3,
    lit: f32,
    roughness: f32,
    metallic: f32,
    specular: f32,
    cutoff: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    clearness: f32,
    ior: f32,
    specular_color: Vec3,
    coat: f32,
    sheen: Vec3,
    sheen_roughness: f32,
    absorption: Vec3,
    thickness: f32,
    coat_roughness: f32,
    coat_normal_scale: f32,
    transmission: f32,
    padding: f32,
    wavelets: [f32; 4],
    placings: [[[f32; 4]; 2]; TextureSlot::COUNT],
}

/// What a pipeline must know of a material.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Traits {
    /// A bit for each slot.
    pub maps: u16,
    pub cuts_out: bool,
    pub double_sided: bool,
    pub is_clear: bool,
    pub is_liquid: bool,
}

/// A material, ready to draw with during one sample.
pub struct Bound {
    pub traits: Traits,
    pub emits: bool,
    pub has_layers: bool,
    /// Of its block among the uniforms. Equal materials share one, so that their instances draw together.
    pub offset: u32,
    pub maps: wgpu::BindGroup,
}

type MapsKey = Vec<(TextureSlot, Digest, TextureSampling)>;

pub struct Materials {
    pub layout: wgpu::BindGroupLayout,
    blank: wgpu::TextureView,
    /// By content, and by whether it holds sRGB colours.
    textures: DerivedCache<(Digest, bool), Texture, wgpu::TextureView>,
    samplers: HashMap<TextureSampling, wgpu::Sampler>,
    groups: HashMap<MapsKey, wgpu::BindGroup>,
}

impl Materials {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            layout: gpu.layout("maps", &[[FILTERED, SAMPLER]; TextureSlot::COUNT].concat()),
            blank: gpu.texture("blank", UVec2::ONE, wgpu::TextureFormat::Rgba8Unorm, 1, &[u8::MAX; 4]),
            textures: DerivedCache::default(),
            samplers: HashMap::new(),
            groups: HashMap::new(),
        }
    }

    pub fn bind(&mut self, gpu: &Gpu, materials: &[Material], uniforms: &mut Uniforms) -> Vec<Bound> {
        let mut offsets = HashMap::new();
        let bind = |material: &Material| {
            let key: MapsKey = material
                .maps
                .all()
                .map(|(slot, map)| (slot, map.texture.digest, map.sampling))
                .collect();
            let traits = Traits {
                maps: key.iter().map(|(slot, ..)| 1 << *slot as u16).sum(),
                is_clear: material.is_clear(),
                is_liquid: material.layers.liquid.is_some(),
                cuts_out: material.alpha != Alpha::Opaque,
                double_sided: material.double_sided,
            };
            let block = block_of(material);
            let bits = bytemuck::bytes_of(&block).to_vec();
            if !self.groups.contains_key(&key) {
                let group = self.bind_maps(gpu, material);
                self.groups.insert(key.clone(), group);
            }
            Bound {
                traits,
                emits: material.unlit || material.emission != Vec3::ZERO,
                has_layers: material.has_layers(),
                maps: self.groups[&key].clone(),
                offset: *offsets
                    .entry((bits, key, traits))
                    .or_insert_with(|| uniforms.push(&block)),
            }
        };
        materials.iter().map(bind).collect()
    }

    pub fn end_frame(&mut self) {
        self.textures.sweep();
        self.groups.retain(|key, _| {
            key.iter()
                .all(|(slot, digest, _)| self.textures.contains(&(*digest, slot.holds_srgb())))
        });
    }

    fn bind_maps(&mut self, gpu: &Gpu, material: &Material) -> wgpu::BindGroup {
        let mut pairs = Vec::new();
        for index in 0..TextureSlot::COUNT {
            let (srgb, map) = material
                .maps
                .all()
                .find(|(slot, _)| *slot as usize == index)
                .map(|(slot, map)| (slot.holds_srgb(), map))
                .unzip();
            let (srgb, sampling) = (srgb == Some(true), map.map(|map| map.sampling).unwrap_or_default());
            let view = map.map_or(&self.blank, |map| {
                self.textures.get_or_make((map.texture.digest, srgb), &map.texture, || {
                    upload(gpu, &map.texture, srgb)
                })
            });
            pairs.push((
                view.clone(),
                self.samplers
                    .entry(sampling)
                    .or_insert_with(|| sampler(gpu, sampling))
                    .clone(),
            ));
        }
        let resources = pairs.iter().flat_map(|(view, sampler)| {
            [
                wgpu::BindingResource::TextureView(view),
                wgpu::BindingResource::Sampler(sampler),
            ]
        });
        gpu.bind(&self.layout, resources)
    }
}

fn block_of(material: &Material) -> Block {
    let mut placings = [[[0.0; 4]; 2]; TextureSlot::COUNT];
    for (slot, map) in material.maps.all() {
        let [a, b, c, d, x, y] = (glam::Affine2::from_scale(material.uv_scale) * map.transform).to_cols_array();
        placings[slot as usize] = [[a, b, c, d], [x, y, map.is_second.into(), 0.0]];
    }
    let Layers {
        ior,
        specular_color,
        coat,
        coat_roughness,
        coat_normal_scale,
        sheen,
        sheen_roughness,
        transmission,
        thickness,
        absorption,
        liquid,
    } = material.layers;
    Block {
        color: material.color.into(),
        emission: material.emission,
        lit: if material.unlit { 0.0 } else { 1.0 },
        roughness: material.roughness,
        metallic: material.metallic,
        specular: material.specular,
        cutoff: match material.alpha {
            Alpha::Opaque => 0.0,
            Alpha::Mask(cutoff) => cutoff.max(0.0),
            Alpha::Blend => -1.0,
        },
        clearness: material.clearness(),
        ior,
        specular_color,
        coat,
        sheen,
        sheen_roughness,
        absorption,
        thickness,
        coat_roughness,
        coat_normal_scale,
        transmission,
        padding: 0.0,
        wavelets: liquid.map_or([0.0; 4], |liquid| [liquid.slope, liquid.time, 0.0, 0.0]),
        placings,
        normal_scale: material.normal_scale,
        occlusion_strength: material.occlusion_strength,
    }
}

/// With every mip level, each averaged in linear light. Levels too large for the device are left out.
pub fn upload(gpu: &Gpu, texture: &Texture, srgb: bool) -> wgpu::TextureView {
    let decode = |texel: [u8; 4]| {
        let plain = Vec4::from(texel.map(f32::from)) / 255.0;
        if srgb {
            Vec4::from(texel.map(linear_from_srgb8)).with_w(plain.w)
        } else {
            plain
        }
    };
    let encode = |value: Vec4| {
        let encoded = if srgb {
            value.map(srgb_from_linear).with_w(value.w)
        } else {
            value
        };
        encoded.to_array().map(|channel| (channel * 255.0 + 0.5) as u8)
    };
    let halve = |level: &Grid<[u8; 4]>| {
        (level.size != UVec2::ONE).then(|| level.shrunk((level.size / 2).max(UVec2::ONE), decode, encode))
    };
    let smaller: Vec<_> = std::iter::successors(halve(&texture.texels), halve).collect();
    let levels: Vec<_> = [&texture.texels]
        .into_iter()
        .chain(&smaller)
        .filter(|level| level.size.max_element() <= gpu.longest_side())
        .collect();
    let texels: Vec<[u8; 4]> = levels.iter().flat_map(|level| &level.pixels).copied().collect();
    let format = if srgb {
        wgpu::TextureFormat::Rgba8UnormSrgb
    } else {
        wgpu::TextureFormat::Rgba8Unorm
    };
    gpu.texture("map", levels[0].size, format, levels.len() as u32, &texels)
}

/// It reads one mip level, and no more. The samples' jitter and their varied mip bias do the rest.
pub fn sampler(gpu: &Gpu, sampling: TextureSampling) -> wgpu::Sampler {
    sampler_to_level(gpu, sampling, 32.0)
}

/// For textures with no mip levels, which spares lavapipe finding one for each pixel.
pub fn flat_sampler(gpu: &Gpu) -> wgpu::Sampler {
    sampler_to_level(
        gpu,
        TextureSampling {
            wrap: [Wrap::Clamp; 2],
            blocky: false,
        },
        0.0,
    )
}

fn sampler_to_level(gpu: &Gpu, sampling: TextureSampling, lod_max_clamp: f32) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = sampling.wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });
    let filter = if sampling.blocky {
        wgpu::FilterMode::Nearest
    } else {
        wgpu::FilterMode::Linear
    };
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: filter,
        min_filter: filter,
        lod_max_clamp,
        ..Default::default()
    })
}
