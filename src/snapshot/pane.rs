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
    /// Each takes a point to one coordinate: across and up, where the edges are at ±1, and off the plane.
    pub axes: [Vec4; 3],
    pub color: Vec3,
}

impl Tint {
    pub fn is_crossed(&self, from: Vec3, direction: Vec3, reach: f32) -> bool {
        let distance = -self.axes[2].dot(from.extend(1.0)) / self.axes[2].truncate().dot(direction);
        let within = |axis: &Vec4| axis.dot((from + direction * distance).extend(1.0)).abs() < 1.0;
        distance > 0.0 && distance < reach && self.axes[..2].iter().all(within)
    }
}

impl Pane {
    pub fn world_from_pane(&self) -> DAffine3 {
        DAffine3::from_rotation_translation(self.rotation, self.position)
    }

    pub fn broken(&self) -> Option<&Broken> {
        self.glass.as_ref()?.broken.as_ref()
    }

    /// The share of its area that still lies in its plane.
    pub fn wholeness(&self) -> f32 {
        self.broken().map_or(1.0, |Broken { fracture, shards }| {
            let left = fracture
                .cells
                .iter()
                .zip(shards)
                .map(|(cell, shard)| cell.area * f64::from(1.0 - shard.loose));
            (left.sum::<f64>() / self.size.element_product()) as f32
        })
    }

    pub fn tint_on_light(&self, origin: DVec3) -> Option<Tint> {
        let axis = |local: DVec3| (self.rotation * local).extend((self.rotation * local).dot(origin - self.position));
        let color = Vec3::ONE.lerp(self.tint, self.wholeness());
        let axes =
            [DVec3::X * 2.0 / self.size.x, DVec3::Y * 2.0 / self.size.y, DVec3::Z].map(|local| axis(local).as_vec4());
        (self.glass.is_some() && self.tint != Vec3::ONE && color != Vec3::ONE).then_some(Tint { axes, color })
    }
}
