//! Dust, smoke, sparks, snow and glowing points at one time, as plain data.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec3, Vec3};
use serde::Serialize;

use crate::base::digest::{self, Digest};

/// A ball that is densest in its middle.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Particle {
    pub position: Vec3,
    pub radius: f32,
    pub velocity: Vec3,
    /// Through its middle.
    pub opacity: f32,
    pub color: Vec3,
    /// Nits, where it is opaque.
    pub emission: Vec3,
    /// It keeps this all its life.
    pub number: u32,
}

/// One emitter's, at a frame's own time. The digest stands for `all`.
#[derive(Debug, Serialize)]
pub struct ParticleSet {
    pub digest: Digest,
    /// What their positions count from.
    pub origin: DVec3,
    /// Whether they are a volume, which casts shadows.
    pub is_soft: bool,
    #[serde(skip)]
    pub all: Vec<Particle>,
}

impl ParticleSet {
    pub fn new(origin: DVec3, all: Vec<Particle>, is_soft: bool) -> Self {
        Self {
            digest: digest::of_parts(&[bytemuck::cast_slice(&all)]),
            origin,
            is_soft,
            all,
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Particles {
    pub set: Arc<ParticleSet>,
    pub world_from_set: DAffine3,
    /// Since the frame's own time, in the unit of their velocities. An emitter's is the scene second.
    pub elapsed: f32,
    /// How much of its flight one that glows shows, likewise.
    pub streak: f32,
    /// Multiplies their emission.
    pub brightness: Vec3,
}
