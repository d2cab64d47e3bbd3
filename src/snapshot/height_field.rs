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
    pub exaggeration: f64,
    pub palette: Palette,
    /// Its colour multiplies the palette's.
    pub material: Material,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub enum Palette {
    /// The land's picture as it is, or white.
    Plain,
    Mars {
        dust: Vec3,
        rock: Vec3,
        slope_weight: f32,
    },
    Altitude,
}

impl HeightField {
    fn place_of(&self, point: DVec3) -> DVec2 {
        self.land.place_of((point - self.position).xz())
    }

    /// Whether there is ground above or below a point of the world.
    pub fn covers(&self, point: DVec3) -> bool {
        self.land.exists_at(self.place_of(point))
    }

    /// The world's y on the surface there.
    pub fn surface(&self, point: DVec3) -> f64 {
        let height = self.land.height(self.place_of(point));
        self.position.y + self.land.exaggerated(height, self.exaggeration)
    }

    /// Metres along X and Z, any surround aside.
    pub fn size(&self) -> DVec2 {
        2.0 * self.land.middle() * self.land.spacing
    }

    /// Below all of it, with room for its added detail.
    pub fn floor(&self) -> f64 {
        self.position.y + f64::from(self.land.heights.lowest) - self.land.spacing.max_element() * self.exaggeration
    }

    pub fn bounds(&self) -> Bounds {
        let half = self.size() / 2.0;
        let heights = &self.land.heights;
        let min = DVec3::new(self.position.x - half.x, self.floor(), self.position.z - half.y);
        let margin = self.land.spacing.max_element();
        let relief = (f64::from(heights.highest - heights.lowest) + 2.0 * margin) * self.exaggeration;
        Bounds {
            min,
            max: min + DVec3::new(2.0 * half.x, relief, 2.0 * half.y),
        }
    }
}
