//! What a ray learns of the material that it hits.

use std::sync::Arc;

use glam::{Affine2, UVec2, Vec2, Vec3, Vec4};

use crate::{
    base::{color::linear_from_srgb8, derived_cache::DerivedCache, digest::Digest, picture::Grid},
    snapshot::material::{Alpha, Material, Texture, TextureMap, TextureSlot},
};

/// Bounce light and rough reflections cannot show more of a texture than this.
const THUMBNAIL_SIDE: u32 = 128;

/// About the share of even light that a non-metal's coat reflects.
const COAT_ALBEDO: f32 = 0.04;

type Thumbnail = (Arc<Grid<Vec4>>, Affine2);

/// Small linear copies of textures.
#[derive(Default)]
pub struct Thumbnails(DerivedCache<Digest, Texture, Arc<Grid<Vec4>>>);

impl Thumbnails {
    pub fn sweep(&mut self) {
        self.0.sweep();
    }

    fn of(&mut self, material: &Material, slot: TextureSlot) -> Option<Thumbnail> {
        let TextureMap {
            texture,
            transform,
            is_second,
            ..
        } = material.maps.get(slot)?;
        let decode = |texel: [u8; 4]| Vec4::from(texel.map(linear_from_srgb8)).with_w(f32::from(texel[3]) / 255.0);
        let size = texture.texels.size.min(UVec2::splat(THUMBNAIL_SIDE));
        let shrink = || Arc::new(texture.texels.shrunk(size, decode, |mean| mean));
        let texels = self.0.get_or_make(texture.digest, texture, shrink).clone();
        // Rays know only the first set of coordinates, so a texture on the second counts as its mean.
        let texels = if *is_second {
            Arc::new(texels.shrunk(UVec2::ONE, |texel| texel, |mean| mean))
        } else {
            texels
        };
        Some((texels, Affine2::from_scale(material.uv_scale) * *transform))
    }
}

/// Every surface bounces light as if it were matt.
pub struct Finish {
    color: Vec4,
    coat: f32,
    /// Before its texture.
    pub emission: Vec3,
    /// Square metres of the largest mesh that has it.
    pub area: f32,
    unlit: bool,
    alpha: Alpha,
    /// The share of rays that pass through it.
    clear: f32,
    color_map: Option<Thumbnail>,
    emission_map: Option<Thumbnail>,
}

impl Finish {
    pub fn new(material: &Material, thumbnails: &mut Thumbnails) -> Self {
        Self {
            color: material.color,
            coat: COAT_ALBEDO * material.specular * (1.0 - material.metallic),
            emission: material.emission,
            area: 0.0,
            unlit: material.unlit,
            alpha: material.alpha,
            clear: material.shadow_transmittance(),
            color_map: thumbnails.of(material, TextureSlot::Color),
            emission_map: thumbnails.of(material, TextureSlot::Emission),
        }
    }

    pub fn is_textured(&self) -> bool {
        self.color_map.is_some() || self.emission_map.is_some()
    }

    pub fn is_opaque(&self) -> bool {
        self.alpha == Alpha::Opaque && self.clear == 0.0
    }

    fn read(&self, map: &Option<Thumbnail>, uv: Vec2) -> Vec4 {
        map.as_ref().map_or(Vec4::ONE, |(map, transform)| {
            let texel = (transform.transform_point2(uv) + 1024.0) * map.size.as_vec2();
            map.at(texel.x as u32 % map.size.x, texel.y as u32 % map.size.y)
        })
    }

    /// `chance` lies in [0, 1), and decides for a surface that is partly there.
    pub fn is_hole(&self, uv: Vec2, chance: f32) -> bool {
        let alpha = self.color.w * self.read(&self.color_map, uv).w;
        let there = match self.alpha {
            Alpha::Opaque => 1.0,
            Alpha::Mask(cutoff) => f32::from(alpha >= cutoff),
            Alpha::Blend => alpha,
        };
        there * (1.0 - self.clear) <= chance
    }

    /// Its albedo and its own radiance, under a vertex colour.
    pub fn at(&self, uv: Vec2, paint: Vec3) -> (Vec3, Vec3) {
        let color = (self.color * self.read(&self.color_map, uv)).truncate() * paint;
        let emission = self.emission * self.read(&self.emission_map, uv).truncate();
        if self.unlit {
            (Vec3::ZERO, emission + color)
        } else {
            (color.lerp(Vec3::ONE, self.coat), emission)
        }
    }
}
