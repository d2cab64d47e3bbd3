//! Terrain at one time, as plain data.

use std::sync::Arc;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use serde::Serialize;

use super::material::Material;
use crate::{geometry::bounds::Bounds, terrain::land::Land};

#[derive(Clone, Debug, Serialize)]
pub struct HeightField {
    pub label: Arc<str>,
    pub land: Arc<Land>,
    /// Of the land's middle, at height 0.
    pub position: DVec3,
    /// A grid's. A mosaic's is part of its land.
    pub exaggeration: f64,
    pub palette: Palette,
    /// Its colour multiplies the palette's.
    pub material: Material,
    /// Whether it is the dust of an airless planet, which brightens toward the sun's back.
    pub is_regolith: bool,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub enum Palette {
    /// The land's pictures as they are, and this colour where it has none.
    Plain(Vec3),
    Mars {
        dust: Vec3,
        rock: Vec3,
        slope_weight: f32,
    },
    Altitude,
}

impl HeightField {
    /// Whether there is ground above or below a point of the world.
    pub fn covers(&self, point: DVec3) -> bool {
        self.land.exists_at((point - self.position).xz())
    }

    /// The world's y on the surface there.
    pub fn surface(&self, point: DVec3) -> f64 {
        self.position.y + self.land.height((point - self.position).xz(), self.exaggeration)
    }

    /// Of a point of the world, along the local vertical.
    pub fn height_above(&self, point: DVec3) -> f64 {
        self.land
            .height_above(point, 0.0)
            .unwrap_or_else(|| point.y - self.surface(point))
    }

    /// Metres along X and Z, any surround aside.
    pub fn size(&self) -> DVec2 {
        self.land.size()
    }

    /// Below all of it, with room for its added detail.
    pub fn floor(&self) -> f64 {
        let far_side = self.land.globe().map_or(0.0, |globe| 2.0 * globe.ellipsoid.radius);
        self.bounds().min.y - far_side
    }

    /// On a planet, they hold only the land around the origin.
    pub fn bounds(&self) -> Bounds {
        let half = self.size() / 2.0;
        let margin = self.land.margin();
        let lowest = self.position.y + f64::from(self.land.lowest()) - margin * self.exaggeration;
        let min = DVec3::new(self.position.x - half.x, lowest, self.position.z - half.y);
        let relief = (f64::from(self.land.highest() - self.land.lowest()) + 2.0 * margin) * self.exaggeration;
        Bounds {
            min,
            max: min + DVec3::new(2.0 * half.x, relief, 2.0 * half.y),
        }
    }
}
