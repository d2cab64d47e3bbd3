//! What a surface is made of: glTF's metallic-roughness model.

use std::{collections::BTreeMap, sync::Arc};

use glam::{Affine2, Vec2, Vec3, Vec4};
use serde::Serialize;

pub use super::texture::Texture;
use crate::base::color::luminance;

#[derive(Clone, Debug, Serialize)]
pub struct Material {
    pub color: Vec4,
    /// Nits.
    pub emission: Vec3,
    pub roughness: f32,
    pub metallic: f32,
    pub specular: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub uv_scale: Vec2,
    pub alpha: Alpha,
    pub double_sided: bool,
    pub unlit: bool,
    /// Whether the camera sees only the shadows and reflections on it.
    pub is_shadow_catcher: bool,
    /// Whether it is as thin as a leaf, and glows with the sun behind it.
    pub is_translucent: bool,
    pub layers: Layers,
    pub maps: Maps,
}

/// What glTF's extensions add. A view in which all are at their defaults does not pay for them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Layers {
    pub ior: f32,
    pub specular_color: Vec3,
    pub coat: f32,
    pub coat_roughness: f32,
    pub coat_normal_scale: f32,
    pub sheen: Vec3,
    pub sheen_roughness: f32,
    pub transmission: f32,
    /// In the mesh's units. At 0 it is a thin wall, which bends no light.
    pub thickness: f32,
    /// Per metre.
    pub absorption: Vec3,
    pub liquid: Option<Liquid>,
}

/// The top of a liquid, which reaches down to whatever is behind it, and casts no shadow. The material's colour is that
/// of its depths. Its mesh's second coordinates are x and z in metres.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Liquid {
    /// Of the wavelets on it, and the seconds that they have run for.
    pub slope: f32,
    pub time: f32,
    /// How readily foam forms at its shores. Its mesh's vertices and its normal map have more, as 1 less their alpha.
    pub foam: f32,
    /// From 0 to 1, how thickly rain makes rings on it.
    pub rain: f32,
    /// Of wind waves that are too far away for its mesh to show.
    pub far_wave_slope: f32,
}

impl Default for Layers {
    fn default() -> Self {
        Self {
            ior: 1.5,
            specular_color: Vec3::ONE,
            coat: 0.0,
            coat_roughness: 0.0,
            coat_normal_scale: 1.0,
            sheen: Vec3::ZERO,
            sheen_roughness: 0.0,
            transmission: 0.0,
            thickness: 0.0,
            absorption: Vec3::ZERO,
            liquid: None,
        }
    }
}

impl Material {
    pub fn plain(color: [f32; 3], roughness: f32, metallic: f32) -> Self {
        Self {
            color: Vec3::from(color).extend(1.0),
            roughness,
            metallic,
            ..Self::default()
        }
    }

    pub fn water(color: Vec3, absorption: Vec3, liquid: Liquid) -> Self {
        let layers = Layers {
            ior: 1.333,
            transmission: 1.0,
            absorption,
            liquid: Some(liquid),
            ..Layers::default()
        };
        Self {
            layers,
            ..Self::plain(color.into(), 0.06, 0.0)
        }
    }

    pub fn has_layers(&self) -> bool {
        let Layers {
            ior,
            specular_color,
            coat,
            sheen,
            ..
        } = self.layers;
        let is_tinted = specular_color != Vec3::ONE || self.maps.get(TextureSlot::SpecularColor).is_some();
        !self.unlit && (ior != 1.5 || is_tinted || coat > 0.0 || sheen != Vec3::ZERO || self.is_transmissive())
    }

    /// About the share of a light that passes through it.
    pub fn shadow_transmittance(&self) -> f32 {
        if !self.is_transmissive() {
            return 0.0;
        }
        let transmitted = self.layers.transmission * (1.0 - self.metallic) * luminance(self.color.truncate());
        let faces = if self.layers.thickness > 0.0 { 2 } else { 1 };
        transmitted * self.face_transmittance().powi(faces)
    }

    /// The share of a light that one transmissive face lets pass, which is taken to go on straight.
    pub fn face_transmittance(&self) -> f32 {
        // A thin wall is two faces in one, which reflect 4% each. A solid's two bend more light away, to leave 3/4.
        if self.layers.thickness > 0.0 { 0.866 } else { 0.92 }
    }

    /// What a face of this colour does to that light. A solid's two share its colour and its thickness.
    pub fn shadow_tint(&self, color: Vec3) -> Vec3 {
        if self.layers.thickness <= 0.0 {
            return color;
        }
        let unabsorbed = (-self.layers.absorption * self.layers.thickness).exp();
        (color * unabsorbed).map(f32::sqrt)
    }

    /// Whether what lies behind it shows through.
    pub fn is_transmissive(&self) -> bool {
        self.layers.transmission > 0.0 && !self.unlit
    }

    /// Whether it is transmissive all over, so that shadow maps can leave it to rays.
    pub fn is_plain_glass(&self) -> bool {
        let has_opaque_parts = self.metallic > 0.0 || self.maps.get(TextureSlot::Transmission).is_some();
        self.layers.transmission >= 0.5 && self.is_transmissive() && !has_opaque_parts
    }

    pub fn refraction(&self) -> Option<Refraction> {
        self.is_transmissive().then_some(if self.layers.liquid.is_some() {
            Refraction::Liquid
        } else if self.layers.thickness > 0.0 {
            Refraction::Solid
        } else {
            Refraction::ThinWall
        })
    }

    pub fn emits(&self) -> bool {
        self.unlit || self.emission != Vec3::ZERO
    }
}

/// What a transmissive surface is the surface of.
#[derive(Clone, Copy, PartialEq)]
pub enum Refraction {
    ThinWall,
    Solid,
    Liquid,
}

/// The surface of a shape.
impl Default for Material {
    fn default() -> Self {
        Self {
            color: Vec4::new(0.8, 0.8, 0.8, 1.0),
            emission: Vec3::ZERO,
            roughness: 0.5,
            metallic: 0.0,
            specular: 1.0,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            uv_scale: Vec2::ONE,
            alpha: Alpha::Opaque,
            double_sided: true,
            unlit: false,
            is_shadow_catcher: false,
            is_translucent: false,
            layers: Layers::default(),
            maps: Maps::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Alpha {
    Opaque,
    /// Cut out where alpha is below this.
    Mask(f32),
    /// Drawn in the share of the samples that alpha gives.
    Blend,
}

/// What a texture multiplies, with the channels of glTF. The order is that of material.wgsl.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub enum TextureSlot {
    Color,
    Emission,
    MetalRough,
    Normal,
    Occlusion,
    Specular,
    SpecularColor,
    Coat,
    CoatRoughness,
    CoatNormal,
    Sheen,
    SheenRoughness,
    Transmission,
    Thickness,
    /// Each of these two replaces its channel of `MetalRough`.
    Roughness,
    Metallic,
}

impl TextureSlot {
    pub const COUNT: usize = Self::Metallic as usize + 1;

    /// In the shaders' `MAPS`.
    pub fn bit(self) -> u16 {
        1 << self as u16
    }

    pub fn holds_srgb(self) -> bool {
        matches!(self, Self::Color | Self::Emission | Self::SpecularColor | Self::Sheen)
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Maps(BTreeMap<TextureSlot, TextureMap>);

impl Maps {
    pub fn get(&self, slot: TextureSlot) -> Option<&TextureMap> {
        self.0.get(&slot)
    }

    pub fn set(&mut self, slot: TextureSlot, map: TextureMap) {
        self.0.insert(slot, map);
    }

    pub fn set_wrap(&mut self, wrap: Wrap) {
        for map in self.0.values_mut() {
            map.sampling.wrap = [wrap; 2];
        }
    }

    /// `own` if there is such a map, or else `MetalRough`.
    pub fn or_metal_rough(&self, own: TextureSlot) -> TextureSlot {
        if self.0.contains_key(&own) {
            own
        } else {
            TextureSlot::MetalRough
        }
    }

    pub fn all(&self) -> impl Iterator<Item = (TextureSlot, &TextureMap)> {
        self.0.iter().map(|(slot, map)| (*slot, map))
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct TextureMap {
    pub texture: Arc<Texture>,
    pub sampling: TextureSampling,
    /// Whether it lies on the second set of texture coordinates.
    pub is_second: bool,
    pub transform: Affine2,
}

impl TextureMap {
    pub fn plain(texture: Arc<Texture>) -> Self {
        Self {
            texture,
            sampling: TextureSampling::default(),
            is_second: false,
            transform: Affine2::IDENTITY,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct TextureSampling {
    pub wrap: [Wrap; 2],
    /// Whether enlarged texels show as squares.
    pub blocky: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub enum Wrap {
    #[default]
    Repeat,
    Mirror,
    Clamp,
}
