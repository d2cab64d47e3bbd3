//! An object's `color_by`. Its meshes hold the field as a texture coordinate, and the colour map is their texture.
//!
//! So each pixel has one of the map's own colours, and a range with keys only moves the texture.

use std::sync::Arc;

use glam::{Affine2, UVec2, Vec2};

use crate::{
    anim::clock::Now,
    base::{color::srgb8_from_linear, picture::Grid},
    snapshot::material::{Material, Texture, TextureMap, TextureSampling, TextureSlot, Wrap},
    timeline::tables::{ColorScale, FieldColorsTable},
};

const TEXELS: u32 = 256;

pub struct FieldColors {
    pub table: FieldColorsTable,
    /// The values at which the coordinate is 0 and 1.
    reference: [f64; 2],
    texture: Arc<Texture>,
}

impl FieldColors {
    /// `data_range` serves where the table states none.
    pub fn new(table: FieldColorsTable, data_range: Option<[f64; 2]>) -> Option<Self> {
        let stated = table.range.as_ref().map(|range| range.keys()[0].value.into());
        let texel = |x: u32, _: u32| {
            let color = table.map.color(f64::from(x) / f64::from(TEXELS - 1));
            color.extend(1.0).to_array().map(srgb8_from_linear)
        };
        Some(Self {
            reference: stated.or(data_range)?,
            texture: Arc::new(Texture::new(Grid::from_fn(UVec2::new(TEXELS, 1), texel))),
            table,
        })
    }

    pub fn range(&self, now: Now) -> [f64; 2] {
        self.table
            .range
            .as_ref()
            .map_or(self.reference, |range| range.at(now).into())
    }

    pub fn apply(&self, material: &mut Material, now: Now) {
        let scaled = |value: f64| {
            if self.table.scale == ColorScale::Log {
                libm::log10(value)
            } else {
                value
            }
        };
        let [zero, one] = self.reference.map(scaled);
        let [low, high] = self.range(now).map(scaled);
        let of_range = Vec2::new(
            ((one - zero) / (high - low)) as f32,
            ((zero - low) / (high - low)) as f32,
        );
        let [gain, offset] = if of_range.is_finite() {
            of_range.into()
        } else {
            [1.0, 0.0]
        };
        // The range runs from the middle of the first texel to that of the last.
        let span = (TEXELS - 1) as f32 / TEXELS as f32;
        let start = Vec2::new(offset * span + 0.5 / TEXELS as f32, 0.5);
        let map = TextureMap {
            transform: Affine2::from_scale_angle_translation(Vec2::new(gain * span, 1.0), 0.0, start),
            sampling: TextureSampling {
                wrap: [Wrap::Clamp; 2],
                blocky: false,
            },
            ..TextureMap::plain(self.texture.clone())
        };
        if material.emits() {
            material.maps.set(TextureSlot::Emission, map.clone());
        }
        material.maps.set(TextureSlot::Color, map);
    }
}
