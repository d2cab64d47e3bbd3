//! Mirrors and glass at one time, as plain data.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec2, DVec3, Vec3, Vec4};
use serde::Serialize;

use crate::geometry::fracture::Fracture;

/// A shard has a reflection of its own once it has moved this many metres.
pub const LOOSE_DISTANCE: f64 = 0.15;

/// A rectangle in its own XY plane, which reflects the scene.
#[derive(Clone, Debug, Serialize)]
pub struct Pane {
    pub position: DVec3,
    pub rotation: DQuat,
    pub size: DVec2,
    pub tint: Vec3,
    /// A mirror has none.
    pub glass: Option<Glass>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Glass {
    pub thickness: f64,
    pub broken: Option<Broken>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Broken {
    pub fracture: Arc<Fracture>,
    /// One for each of the fracture's cells.
    pub shards: Vec<Shard>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Shard {
    /// Of its cell's centroid.
    pub position: DVec3,
    pub rotation: DQuat,
    /// From 0 to 1 as the cracks around it open.
    pub cracked: f32,
    /// 0 while it lies in the pane and shares its reflection, and 1 once it is well away and has its own.
    pub loose: f32,
}

/// A pane as a filter for light.
#[derive(Clone, Copy, Serialize)]
pub struct Tint {
    /// Each of these three takes a point to one coordinate. The pane's edges are at ±1 across and up.
    pub across: Vec4,
    pub up: Vec4,
    pub plane: Vec4,
    pub color: Vec3,
}

impl Pane {
    pub fn world_from_pane(&self) -> DAffine3 {
        DAffine3::from_rotation_translation(self.rotation, self.position)
    }

    pub fn broken(&self) -> Option<&Broken> {
        self.glass.as_ref()?.broken.as_ref()
    }

    /// The share of its area that still lies in its plane.
    pub fn intact_share(&self) -> f32 {
        let Some(Broken { fracture, shards }) = self.broken() else {
            return 1.0;
        };
        let areas = fracture
            .cells
            .iter()
            .zip(shards)
            .map(|(cell, shard)| cell.area * f64::from(1.0 - shard.loose));
        (areas.sum::<f64>() / self.size.element_product()) as f32
    }

    /// For points counted from `origin`. `None` unless it is coloured glass.
    pub fn tint_on_light(&self, origin: DVec3) -> Option<Tint> {
        let color = Vec3::ONE.lerp(self.tint, self.intact_share());
        if self.glass.is_none() || self.tint == Vec3::ONE || color == Vec3::ONE {
            return None;
        }
        let coordinate = |local: DVec3| {
            let axis = self.rotation * local;
            axis.extend(axis.dot(origin - self.position)).as_vec4()
        };
        Some(Tint {
            across: coordinate(DVec3::X * 2.0 / self.size.x),
            up: coordinate(DVec3::Y * 2.0 / self.size.y),
            plane: coordinate(DVec3::Z),
            color,
        })
    }
}
