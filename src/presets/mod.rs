//! Procedural materials. Each is drawn once into textures that repeat, which shapes take by their size in metres.

mod masonry;
mod metals;
mod pattern;
mod textiles;
mod wood;

use std::sync::Arc;

use glam::{Affine2, UVec2, Vec2, Vec3};
use pattern::Pattern;

use crate::{
    base::{color::srgb_from_linear, picture::Grid},
    snapshot::material::{Material, Texture, TextureMap, TextureSlot},
};

const SIDE: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Preset {
    Concrete,
    Plaster,
    Wood,
    Brick,
    Tile,
    Carpet,
    Asphalt,
    BrushedMetal,
    PaintedMetal,
}

/// A surface at one point.
#[derive(Clone, Copy)]
struct Finish {
    /// Multiplies the material's colour. It is about 1.
    shade: Vec3,
    /// Metres.
    height: f32,
    roughness: f32,
    metallic: f32,
}

struct Recipe {
    /// Metres after which it repeats.
    period: f32,
    color: Vec3,
    /// The greatest `Finish::shade`.
    peak: f32,
    finish: fn(&Pattern) -> Finish,
}

/// A preset's textures, for one amount of wear.
#[derive(Clone)]
pub struct PresetMaterial {
    /// Its `color` is the preset's own.
    pub material: Material,
    /// What must multiply any colour for it, as its texture holds the shade over this.
    pub gain: f32,
}

impl Preset {
    fn recipe(self) -> Recipe {
        match self {
            Self::Concrete => masonry::CONCRETE,
            Self::Plaster => masonry::PLASTER,
            Self::Brick => masonry::BRICK,
            Self::Tile => masonry::TILE,
            Self::Asphalt => masonry::ASPHALT,
            Self::Wood => wood::PLANKS,
            Self::Carpet => textiles::CARPET,
            Self::BrushedMetal => metals::BRUSHED,
            Self::PaintedMetal => metals::PAINTED,
        }
    }

    /// For a mesh whose texture coordinates are in metres. `wear` is from 0 to 1.
    pub fn material(self, wear: f32) -> PresetMaterial {
        let recipe = self.recipe();
        let finishes = Grid::from_fn(UVec2::splat(SIDE), |x, y| {
            let uv = (UVec2::new(x, y).as_vec2() + 0.5) / SIDE as f32;
            (recipe.finish)(&Pattern { uv, wear })
        });
        let byte = |share: f32| (share * 255.0).round() as u8;
        let normal = |x: u32, y: u32| {
            let height = |right: u32, down: u32| finishes.at((x + right) % SIDE, (y + down) % SIDE).height;
            let rise = Vec2::new(height(SIDE - 1, 0) - height(1, 0), height(0, 1) - height(0, SIDE - 1));
            (rise * SIDE as f32 / (2.0 * recipe.period)).extend(1.0).normalize() / 2.0 + 0.5
        };
        let color = |x: u32, y: u32| {
            (finishes.at(x, y).shade / recipe.peak).map(|share| srgb_from_linear(share.clamp(0.0, 1.0)))
        };
        let metal_rough = |x: u32, y: u32| Vec3::new(1.0, finishes.at(x, y).roughness, finishes.at(x, y).metallic);

        let mut material = Material::plain(recipe.color.into(), 1.0, 1.0);
        let mut add = |slot: TextureSlot, texel: &(dyn Fn(u32, u32) -> Vec3 + Sync)| {
            let texels = Grid::from_fn(finishes.size, |x, y| texel(x, y).extend(1.0).to_array().map(byte));
            let map = TextureMap {
                transform: Affine2::from_scale(Vec2::splat(recipe.period.recip())),
                ..TextureMap::plain(Arc::new(Texture::new(texels)))
            };
            material.maps.set(slot, map);
        };
        add(TextureSlot::Color, &color);
        add(TextureSlot::Normal, &normal);
        add(TextureSlot::MetalRough, &metal_rough);
        PresetMaterial {
            material,
            gain: recipe.peak,
        }
    }
}
