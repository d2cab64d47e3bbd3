//! How wind bends a plant: it leans with gusts that travel over the land, and nods at its own pace.

use glam::{DAffine3, DMat3, DVec2, DVec3, Vec3Swizzles};

use super::planting::Plant;
use crate::{anim::noise::smooth, terrain::noise::gradient_noise};

/// Metres across a gust.
const GUST_SIZE: f64 = 14.0;

/// Gusts travel at this many metres a second. It does not follow the wind's keys, which would make them jump.
const GUST_VELOCITY: DVec2 = DVec2::new(3.4, 1.2);

/// Nods a second, for each square root of flexibility: a tree makes one in three seconds, and grass one in one.
const NOD_RATE: f64 = 5.0;

const MAX_LEAN: f64 = 0.8;

/// A shear, so that its foot stays put.
pub fn bent(plant: &Plant, flexibility: f64, wind: DVec2, time: f64) -> DAffine3 {
    let upright = plant.world_from_model;
    if flexibility == 0.0 || wind == DVec2::ZERO {
        return upright;
    }
    let gust = f64::from(gradient_noise(
        0,
        (upright.translation.xz() - GUST_VELOCITY * time) / GUST_SIZE,
    ));
    let phase = time * NOD_RATE * flexibility.sqrt() + 100.0 * plant.phase;
    let push = wind * (1.0 + 2.2 * gust + 0.9 * smooth(1, phase)) + wind.perp() * 0.6 * smooth(2, phase);
    let lean = (push * flexibility).clamp_length_max(MAX_LEAN);
    let up = DVec3::new(lean.x, 1.0, lean.y).normalize();
    DAffine3 {
        matrix3: DMat3::from_cols(DVec3::X, up, DVec3::Z) * upright.matrix3,
        ..upright
    }
}
