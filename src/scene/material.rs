//! What a surface is made of: glTF's metallic-roughness model.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};
use serde::Serialize;

use crate::{
    digest::{self, Digest},
    picture::Grid,
};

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
    pub maps: Maps,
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

#[derive(Clone, Debug, Default, Serialize)]
pub struct Maps {
    pub color: Option<Map>,
    pub emission: Option<Map>,
    /// Roughness in green and metalness in blue.
    pub metal_rough: Option<Map>,
    pub normal: Option<Map>,
    pub occlusion: Option<Map>,
}

impl Maps {
    /// The first two hold sRGB colours, and the rest plain numbers.
    pub fn all(&self) -> [Option<&Map>; 5] {
        [&self.color, &self.emission, &self.metal_rough, &self.normal, &self.occlusion].map(Option::as_ref)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Map {
    pub texture: Arc<Texture>,
    pub sampling: Sampling,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Sampling {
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

/// Eight-bit RGBA, with straight alpha. The digest stands for the texels.
#[derive(Debug, Serialize)]
pub struct Texture {
    pub digest: Digest,
    #[serde(skip)]
    pub texels: Grid<[u8; 4]>,
    pub has_alpha: bool,
}

impl Texture {
    pub fn new(texels: Grid<[u8; 4]>) -> Self {
        let digest = digest::of_parts(&[bytemuck::bytes_of(&texels.size), texels.pixels.as_flattened()]);
        Self { digest, has_alpha: texels.pixels.iter().any(|texel| texel[3] < u8::MAX), texels }
    }
}
