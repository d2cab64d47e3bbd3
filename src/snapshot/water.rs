//! Drops and bodies of water at one time, as plain data.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};
use serde::{Serialize, Serializer};

use crate::{base::digest, geometry::bounds::Bounds};

/// A translucent capsule. One that is thinner than a pixel is drawn wider and fainter.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Droplet {
    pub from: Vec3,
    pub radius: f32,
    pub to: Vec3,
    pub opacity: f32,
    pub color: Vec3,
}

#[derive(Debug, Serialize)]
pub struct Droplets {
    /// What their positions count from.
    pub origin: DVec3,
    #[serde(serialize_with = "as_digest")]
    pub all: Vec<Droplet>,
}

fn as_digest<S: Serializer>(all: &[Droplet], serializer: S) -> Result<S::Ok, S::Error> {
    digest::of_parts(&[bytemuck::cast_slice(all)]).serialize(serializer)
}

/// A level surface that mirrors the scene, and the liquid under it. Its mesh is among the instances.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Lake {
    /// With no height.
    pub surface: Bounds,
    /// Per metre.
    pub absorption: Vec3,
    pub color: Vec3,
    pub holds_camera: bool,
    /// The strength of the pattern that its wavelets focus on its bed, and the seconds that they have run for.
    pub caustics: f32,
    pub time: f32,
    /// Metres by which its waves may pass its level.
    pub swell: f32,
}
