//! The colours of a cloud's points: their own, times what the first row of the material's texture has at their values.

use glam::{Vec2, Vec3};

use super::material::{Material, TextureSlot};
use crate::{base::color::linear_from_srgb8, geometry::point_cloud::PointCloud};

pub struct PointColors<'a> {
    cloud: &'a PointCloud,
    row: Vec<Vec3>,
    /// A value's texel is the first times that, plus the second.
    texel_from_value: Vec2,
}

fn linear([red, green, blue, _]: [u8; 4]) -> Vec3 {
    Vec3::from([red, green, blue].map(linear_from_srgb8))
}

impl<'a> PointColors<'a> {
    pub fn new(cloud: &'a PointCloud, material: &Material) -> Self {
        let Some(map) = material
            .maps
            .get(TextureSlot::Color)
            .filter(|_| !cloud.points.values.is_empty())
        else {
            return Self {
                cloud,
                row: Vec::new(),
                texel_from_value: Vec2::ZERO,
            };
        };
        let width = map.texture.size.x;
        Self {
            cloud,
            row: (0..width).map(|x| linear(map.texture.at(x, 0))).collect(),
            texel_from_value: Vec2::new(map.transform.matrix2.x_axis.x, map.transform.translation.x) * width as f32,
        }
    }

    #[inline]
    pub fn at(&self, point: usize) -> Vec3 {
        let points = &self.cloud.points;
        if self.row.is_empty() {
            return points.colors.get(point).copied().map_or(Vec3::ONE, linear);
        }
        let texel = self.texel_from_value.x * points.values[point] + self.texel_from_value.y;
        self.row[(texel as usize).min(self.row.len() - 1)]
    }
}
