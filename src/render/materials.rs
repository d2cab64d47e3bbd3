//! Materials on the GPU: their textures, which last, and their numbers, which may change at any instant.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec3, Vec4};

use super::{
    device::{FILTERED, Gpu, SAMPLER},
    uniforms::Uniforms,
};
use crate::{
    color::{linear_from_srgb8, srgb_from_linear},
    digest::Digest,
    picture::Grid,
    scene::material::{Alpha, Material, Sampling, Texture, Wrap},
};

/// `Material` in mesh.wgsl.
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
    uv_scale: [f32; 2],
    normal_scale: f32,
    occlusion_strength: f32,
}

/// What a pipeline must know of a material.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Traits {
    pub maps: [bool; 5],
    pub cuts_out: bool,
    pub double_sided: bool,
}

/// A material, ready to draw with during one sample.
pub struct Bound {
    pub traits: Traits,
    pub emits: bool,
    /// Of its block among the uniforms. Equal materials share one, so that their instances draw together.
    pub offset: u32,
    pub maps: wgpu::BindGroup,
}

type MapsKey = [Option<(Digest, Sampling)>; 5];

pub struct Materials {
    pub layout: wgpu::BindGroupLayout,
    blank: wgpu::TextureView,
    /// By content, and by whether it holds sRGB colours.
    textures: HashMap<(Digest, bool), wgpu::TextureView>,
    samplers: HashMap<Sampling, wgpu::Sampler>,
    groups: HashMap<MapsKey, wgpu::BindGroup>,
}

impl Materials {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            layout: gpu.layout("maps", &[[FILTERED, SAMPLER]; 5].concat()),
            blank: gpu.texture("blank", UVec2::ONE, wgpu::TextureFormat::Rgba8Unorm, 1, &[u8::MAX; 4]),
            textures: HashMap::new(),
            samplers: HashMap::new(),
            groups: HashMap::new(),
        }
    }

    pub fn bind(&mut self, gpu: &Gpu, materials: &[Material], uniforms: &mut Uniforms) -> Vec<Bound> {
        let mut offsets = HashMap::new();
        let bind = |material: &Material| {
            let key: MapsKey = material.maps.all().map(|map| map.map(|map| (map.texture.digest, map.sampling)));
            let traits = Traits {
                maps: key.map(|map| map.is_some()),
                cuts_out: material.alpha != Alpha::Opaque,
                double_sided: material.double_sided,
            };
            let block = block_of(material);
            let bits: [u32; 16] = bytemuck::cast(block);
            if !self.groups.contains_key(&key) {
                let group = self.bind_maps(gpu, material);
                self.groups.insert(key, group);
            }
            Bound {
                traits,
                emits: material.unlit || material.emission != Vec3::ZERO,
                offset: *offsets.entry((bits, key, traits)).or_insert_with(|| uniforms.push(&block)),
                maps: self.groups[&key].clone(),
            }
        };
        materials.iter().map(bind).collect()
    }

    fn bind_maps(&mut self, gpu: &Gpu, material: &Material) -> wgpu::BindGroup {
        let mut pairs = Vec::new();
        for (slot, map) in material.maps.all().into_iter().enumerate() {
            let (srgb, sampling) = (slot < 2, map.map(|map| map.sampling).unwrap_or_default());
            let view = map.map_or(&self.blank, |map| {
                self.textures.entry((map.texture.digest, srgb)).or_insert_with(|| upload(gpu, &map.texture, srgb))
            });
            pairs.push((view.clone(), self.samplers.entry(sampling).or_insert_with(|| sampler(gpu, sampling)).clone()));
        }
        let resources = pairs.iter().flat_map(|(view, sampler)| {
            [wgpu::BindingResource::TextureView(view), wgpu::BindingResource::Sampler(sampler)]
        });
        gpu.bind(&self.layout, resources)
    }
}

fn block_of(material: &Material) -> Block {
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
        uv_scale: material.uv_scale.into(),
        normal_scale: material.normal_scale,
        occlusion_strength: material.occlusion_strength,
    }
}

/// With every mip level, each averaged in linear light. Levels too large for the device are left out.
pub fn upload(gpu: &Gpu, texture: &Texture, srgb: bool) -> wgpu::TextureView {
    let decode = |texel: [u8; 4]| {
        let plain = Vec4::from(texel.map(f32::from)) / 255.0;
        if srgb { Vec4::from(texel.map(linear_from_srgb8)).with_w(plain.w) } else { plain }
    };
    let encode = |value: Vec4| {
        let encoded = if srgb { value.map(srgb_from_linear).with_w(value.w) } else { value };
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
    let format = if srgb { wgpu::TextureFormat::Rgba8UnormSrgb } else { wgpu::TextureFormat::Rgba8Unorm };
    gpu.texture("map", levels[0].size, format, levels.len() as u32, &texels)
}

/// It reads one mip level, and no more. The samples' jitter and their varied mip bias do the rest.
pub fn sampler(gpu: &Gpu, sampling: Sampling) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = sampling.wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });
    let filter = if sampling.blocky { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear };
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: filter,
        min_filter: filter,
        ..Default::default()
    })
}
