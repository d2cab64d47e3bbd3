//! What a ray learns of the material that it hits.

use std::{collections::HashMap, sync::Arc};

use glam::{UVec2, Vec2, Vec3, Vec4};

use crate::{
    color::linear_from_srgb8,
    digest::Digest,
    picture::Grid,
    scene::material::{Alpha, Map, Material},
};

/// Bounce light and rough reflections cannot show more of a texture than this.
const THUMBNAIL_SIDE: u32 = 128;

/// About the share of even light that a non-metal's coat reflects.
const COAT_ALBEDO: f32 = 0.04;

/// Small linear copies of textures.
#[derive(Default)]
pub struct Thumbnails(HashMap<Digest, Arc<Grid<Vec4>>>);

impl Thumbnails {
    fn of(&mut self, map: &Option<Map>) -> Option<Arc<Grid<Vec4>>> {
        let texture = &map.as_ref()?.texture;
        let decode = |texel: [u8; 4]| Vec4::from(texel.map(linear_from_srgb8)).with_w(f32::from(texel[3]) / 255.0);
        let size = texture.texels.size.min(UVec2::splat(THUMBNAIL_SIDE));
        let shrink = || Arc::new(texture.texels.shrunk(size, decode, |mean| mean));
        Some(self.0.entry(texture.digest).or_insert_with(shrink).clone())
    }
}

/// Every surface bounces light as if it were matt.
pub struct Finish {
    color: Vec4,
    coat: f32,
    /// Before its texture.
    pub emission: Vec3,
    unlit: bool,
    alpha: Alpha,
    uv_scale: Vec2,
    color_map: Option<Arc<Grid<Vec4>>>,
    emission_map: Option<Arc<Grid<Vec4>>>,
}

impl Finish {
    pub fn new(material: &Material, thumbnails: &mut Thumbnails) -> Self {
        Self {
            color: material.color,
            coat: COAT_ALBEDO * material.specular * (1.0 - material.metallic),
            emission: material.emission,
            unlit: material.unlit,
            alpha: material.alpha,
            uv_scale: material.uv_scale,
            color_map: thumbnails.of(&material.maps.color),
            emission_map: thumbnails.of(&material.maps.emission),
        }
    }

    pub fn is_textured(&self) -> bool {
        self.color_map.is_some() || self.emission_map.is_some()
    }

    pub fn is_opaque(&self) -> bool {
        self.alpha == Alpha::Opaque
    }

    fn read(&self, map: &Option<Arc<Grid<Vec4>>>, uv: Vec2) -> Vec4 {
        map.as_ref().map_or(Vec4::ONE, |map| {
            let texel = (uv * self.uv_scale + 1024.0) * map.size.as_vec2();
            map.at(texel.x as u32 % map.size.x, texel.y as u32 % map.size.y)
        })
    }

    /// `chance` lies in [0, 1), and decides for a surface that is partly there.
    pub fn is_hole(&self, uv: Vec2, chance: f32) -> bool {
        let alpha = self.color.w * self.read(&self.color_map, uv).w;
        if let Alpha::Mask(cutoff) = self.alpha { alpha < cutoff } else { alpha <= chance }
    }

    /// Its albedo and its own radiance, under a vertex colour.
    pub fn at(&self, uv: Vec2, paint: Vec3) -> (Vec3, Vec3) {
        let color = (self.color * self.read(&self.color_map, uv)).truncate() * paint;
        let emission = self.emission * self.read(&self.emission_map, uv).truncate();
        if self.unlit { (Vec3::ZERO, emission + color) } else { (color.lerp(Vec3::ONE, self.coat), emission) }
    }
}
