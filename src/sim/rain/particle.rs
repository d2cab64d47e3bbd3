//! One drop.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// Seconds that a drop takes to join the liquid on the ground, and to leave it.
const WETTING_TIME: f32 = 0.1;
const UNWETTING_TIME: f32 = 0.3;

/// Its bytes are hashed for `rushes probe`, so the order of the fields matters.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable, serde::Serialize, serde::Deserialize)]
pub struct Particle {
    /// Relative to `Emitter::origin`.
    pub position: Vec3,
    /// Seconds.
    pub age: f32,
    pub velocity: Vec3,
    /// From 0 in the air to 1 in a pool. It rises while the drop touches the ground or a pooled drop.
    pub wetness: f32,
    /// A step ago.
    pub previous_position: Vec3,
}

impl Particle {
    /// The wetness above which a drop is part of a pool.
    pub const POOLED: f32 = 0.5;

    pub fn update_wetness(&mut self, is_touching: bool, dt: f32) {
        let change = if is_touching {
            dt / WETTING_TIME
        } else {
            -dt / UNWETTING_TIME
        };
        self.wetness = (self.wetness + change).clamp(0.0, 1.0);
    }
}
