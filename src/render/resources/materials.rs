//! Materials on the GPU: their textures, which last, and their uniforms, which may change with each sample.

use std::collections::HashMap;

use glam::{Affine2, Vec2, Vec3, Vec4};
use wgpu::BindingResource::{Sampler, TextureView};

use super::{
    resident_mips::{ResidentMips, TextureKey},
    textures,
    uv_footprints::UvFootprint,
};
use crate::{
    render::gpu::{
        device::{FILTERED_TEXTURE, Gpu, SAMPLER},
        layout::shader_struct,
        pipeline::Override,
        uniforms::UniformBuffer,
    },
    snapshot::material::{Alpha, Layers, Material, Refraction, TextureSampling, TextureSlot},
    trace::Finish,
};

const FINISH_SLOTS: [TextureSlot; 3] = [TextureSlot::MetalRough, TextureSlot::Roughness, TextureSlot::Metallic];

shader_struct! {
    /// `Material` in material.wgsl.
    pub struct MaterialUniforms {
        color: Vec4,
        emission: Vec3,
        lit: f32,
        roughness: f32,
        metallic: f32,
        specular: f32,
        alpha_cutoff: f32,
        normal_scale: f32,
        occlusion_strength: f32,
        shadow_transmittance: f32,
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
        wavelet_slope: f32,
        wavelet_time: f32,
        alpha_layer: f32,
        min_occlusion: f32,
        max_occlusion: f32,
        translucent: f32,
        foam: f32,
        rain: f32,
        far_wave_slope: f32,
        uv_transforms: [UvTransform; TextureSlot::COUNT],
    }
}

shader_struct! {
    struct UvTransform {
        matrix: Vec4,
        offset: Vec2,
        uv_set: f32,
        _padding: f32,
    }
}

impl MaterialUniforms {
    fn new(material: &Material, alpha_layer: u32) -> Self {
        let mut uv_transforms = [UvTransform::default(); TextureSlot::COUNT];
        for (slot, map) in material.maps.all() {
            let transform = Affine2::from_scale(material.uv_scale) * map.transform;
            uv_transforms[slot as usize] = UvTransform {
                matrix: transform.matrix2.to_cols_array().into(),
                offset: transform.translation,
                uv_set: map.is_second.into(),
                _padding: 0.0,
            };
        }
        // With no `..`, so that a new layer cannot be forgotten here.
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
        Self {
            color: material.color,
            emission: material.emission,
            lit: (!material.unlit).into(),
            roughness: material.roughness,
            metallic: material.metallic,
            specular: material.specular,
            alpha_cutoff: alpha_cutoff(material),
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            shadow_transmittance: material.shadow_transmittance(),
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
            wavelet_slope: liquid.map_or(0.0, |liquid| liquid.slope),
            wavelet_time: liquid.map_or(0.0, |liquid| liquid.time),
            alpha_layer: alpha_layer as f32,
            min_occlusion: f32::from(!material.is_shadow_catcher) / 255.0,
            max_occlusion: f32::from(!material.is_shadow_catcher),
            translucent: material.is_translucent.into(),
            foam: liquid.map_or(0.0, |liquid| liquid.foam),
            rain: liquid.map_or(0.0, |liquid| liquid.rain),
            far_wave_slope: liquid.map_or(0.0, |liquid| liquid.far_wave_slope),
            uv_transforms,
        }
    }
}

/// A material's part of a pipeline key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MaterialFeatures {
    /// A bit for each texture slot.
    pub maps: u16,
    pub alpha_tested: bool,
    pub double_sided: bool,
    pub is_transmissive: bool,
    pub is_liquid: bool,
}

impl MaterialFeatures {
    /// Of material.wgsl.
    pub fn overrides(self) -> Vec<Override> {
        vec![
            ("MAPS", self.maps.into()),
            ("ALPHA_TESTED", self.alpha_tested.into()),
            ("IS_TRANSMISSIVE", self.is_transmissive.into()),
            ("IS_LIQUID", self.is_liquid.into()),
        ]
    }
}

/// A material, ready to draw with in one view.
pub struct BoundMaterial {
    pub features: MaterialFeatures,
    pub emits: bool,
    pub is_shadow_catcher: bool,
    pub is_translucent: bool,
    pub has_layers: bool,
    /// Whether it has a lobe that rays follow in every sample: all over, or where its maps may say so.
    pub is_smooth: bool,
    pub may_be_smooth: bool,
    pub refraction: Option<Refraction>,
    /// In the view's uniform buffer. Equal materials share one, so that their instances draw together.
    pub uniforms_offset: u32,
    pub maps: wgpu::BindGroup,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MapKey {
    slot: TextureSlot,
    texture: TextureKey,
    first_level: u32,
    sampling: TextureSampling,
}

/// Materials that agree in this draw alike.
#[derive(PartialEq, Eq, Hash)]
struct MaterialKey {
    uniforms: Vec<u8>,
    maps: Vec<MapKey>,
    features: MaterialFeatures,
}

pub struct Materials {
    pub maps_layout: wgpu::BindGroupLayout,
    white: wgpu::TextureView,
    textures: ResidentMips,
    samplers: HashMap<TextureSampling, wgpu::Sampler>,
    bind_groups: HashMap<Vec<MapKey>, wgpu::BindGroup>,
}

impl Materials {
    pub fn new(gpu: &Gpu) -> Self {
        let bindings = [[FILTERED_TEXTURE, SAMPLER]; TextureSlot::COUNT];
        Self {
            maps_layout: gpu.bind_group_layout("maps", wgpu::ShaderStages::FRAGMENT, bindings.as_flattened()),
            white: textures::placeholder(gpu, [u8::MAX; 4]),
            textures: ResidentMips::default(),
            samplers: HashMap::new(),
            bind_groups: HashMap::new(),
        }
    }

    /// Each material has a footprint.
    pub fn bind(
        &mut self,
        gpu: &Gpu,
        materials: &[Material],
        footprints: &[UvFootprint],
        buffer: &mut UniformBuffer,
    ) -> Vec<BoundMaterial> {
        let mut offsets = HashMap::new();
        let mut bound = Vec::with_capacity(materials.len());
        let mut blended = 0;
        let max_side = gpu.max_texture_side();
        for (material, &footprint) in materials.iter().zip(footprints) {
            let map_keys = map_keys(material, footprint, max_side);
            let features = MaterialFeatures {
                maps: map_keys.iter().map(|map| map.slot.bit()).sum(),
                alpha_tested: material.alpha != Alpha::Opaque,
                double_sided: material.double_sided,
                is_transmissive: material.is_transmissive(),
                is_liquid: material.layers.liquid.is_some(),
            };
            for (key, (_, map)) in map_keys.iter().zip(material.maps.all()) {
                if self.textures.require(gpu, key.texture, &map.texture, key.first_level) {
                    self.bind_groups
                        .retain(|maps, _| maps.iter().all(|map| map.texture != key.texture));
                }
            }
            if !self.bind_groups.contains_key(&map_keys) {
                let bind_group = self.bind_maps(gpu, &map_keys);
                self.bind_groups.insert(map_keys.clone(), bind_group);
            }
            let maps = self.bind_groups[&map_keys].clone();
            let is_blended = material.alpha == Alpha::Blend;
            let uniforms = MaterialUniforms::new(material, if is_blended { blended } else { 0 });
            blended += u32::from(is_blended);
            let key = MaterialKey {
                uniforms: bytemuck::bytes_of(&uniforms).to_vec(),
                maps: map_keys,
                features,
            };
            bound.push(BoundMaterial {
                features,
                emits: material.emits(),
                is_shadow_catcher: material.is_shadow_catcher,
                is_translucent: material.is_translucent,
                has_layers: material.has_layers(),
                is_smooth: is_smooth(material),
                may_be_smooth: may_be_smooth(material),
                refraction: material.refraction(),
                uniforms_offset: *offsets.entry(key).or_insert_with(|| buffer.push(&uniforms)),
                maps,
            });
        }
        bound
    }

    pub fn end_frame(&mut self) {
        self.textures.end_frame();
        self.bind_groups
            .retain(|maps, _| maps.iter().all(|map| self.textures.contains(map.texture)));
    }

    fn bind_maps(&mut self, gpu: &Gpu, maps: &[MapKey]) -> wgpu::BindGroup {
        let mut views = vec![self.white.clone(); TextureSlot::COUNT];
        let mut samplers = vec![self.sampler(gpu, TextureSampling::default()); TextureSlot::COUNT];
        for map in maps {
            views[map.slot as usize] = self.textures.view(map.texture, map.first_level);
            samplers[map.slot as usize] = self.sampler(gpu, map.sampling);
        }
        let resources = views
            .iter()
            .zip(&samplers)
            .flat_map(|(view, sampler)| [TextureView(view), Sampler(sampler)]);
        gpu.bind_group(&self.maps_layout, resources)
    }

    fn sampler(&mut self, gpu: &Gpu, sampling: TextureSampling) -> wgpu::Sampler {
        self.samplers
            .entry(sampling)
            .or_insert_with(|| textures::sampler(gpu, sampling))
            .clone()
    }
}

fn map_keys(material: &Material, footprint: UvFootprint, max_side: u32) -> Vec<MapKey> {
    let maps = material.maps.all();
    maps.map(|(slot, map)| MapKey {
        slot,
        texture: TextureKey {
            digest: map.texture.digest,
            is_srgb: slot.holds_srgb(),
        },
        first_level: footprint.level(material, map, max_side),
        sampling: map.sampling,
    })
    .collect()
}

/// As the shaders take it: the alpha below which there is a hole, or negative to blend.
pub fn alpha_cutoff(material: &Material) -> f32 {
    match material.alpha {
        Alpha::Opaque => 0.0,
        Alpha::Mask(cutoff) => cutoff.max(0.0),
        Alpha::Blend => -1.0,
    }
}

pub fn may_be_smooth(material: &Material) -> bool {
    is_smooth(material) || FINISH_SLOTS.iter().any(|&slot| material.maps.get(slot).is_some())
}

fn is_smooth(material: &Material) -> bool {
    // A map may take the metal away. The G-buffer rounds to 8 bits.
    let has_metallic_map = material
        .maps
        .get(material.maps.or_metal_rough(TextureSlot::Metallic))
        .is_some();
    let finish = Finish {
        roughness: material.roughness - 0.004,
        metallic: if has_metallic_map { 0.0 } else { material.metallic },
        specular: material.specular,
    };
    !material.unlit && (finish.is_smooth() || material.layers.coat > 0.0 || material.is_transmissive())
}
