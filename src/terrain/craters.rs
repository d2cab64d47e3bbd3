//! Invented impact craters. Each cell of a grid in space may hold a ball, and where that cuts the ground is a crater.
//!
//! The numbers that shape them are tuned by eye.

use glam::{DVec3, Vec3};

use super::{
    detail::Relief,
    noise::{smoothstep, solid_cell_of, solid_hash},
};

/// In a crater's radii, how far its ejecta reach.
const EJECTA_REACH: f32 = 1.9;
/// In its radii, for a fresh bowl (Pike, 1977).
const DEPTH: f32 = 0.36;
const RIM_HEIGHT: f32 = 0.08;
/// Metres. Craters of a larger radius slump, and are shallower for their width.
const SLUMP_RADIUS: f32 = 5000.0;

/// `point` is in cells that are `cell_size` metres wide. `density` is the share of them that hold a ball.
pub fn crater(seed: u32, point: DVec3, up: Vec3, cell_size: f32, density: f32) -> Relief {
    let (cell, within_cell) = solid_cell_of(point);
    let [chance, size, age, _] = solid_hash(seed, cell).to_be_bytes().map(|byte| f32::from(byte) / 255.0);
    if chance >= density {
        return Relief::default();
    }
    // The whole ball stays inside its cell, so no other cell need be asked.
    let ball_radius = 0.22 + 0.27 * size * size;
    let [x, y, z, _] = solid_hash(!seed, cell)
        .to_be_bytes()
        .map(|byte| f32::from(byte) / 255.0);
    let offset = within_cell - 0.5 - (Vec3::new(x, y, z) - 0.5) * (1.0 - 2.0 * ball_radius);
    if offset.length_squared() >= ball_radius * ball_radius {
        return Relief::default();
    }
    let rise = offset.dot(up);
    let radius = (ball_radius * ball_radius - rise * rise).sqrt() / EJECTA_REACH;
    let distance = (offset.length_squared() - rise * rise).max(0.0).sqrt() / radius;

    // Most are old, and worn shallow and round.
    let freshness = 0.15 + 0.85 * age * age * age;
    let bowl = (distance * distance - 1.0) * DEPTH + RIM_HEIGHT;
    let ejecta = RIM_HEIGHT * ((EJECTA_REACH - distance) / (EJECTA_REACH - 1.0)).powi(2);
    let rounding = 0.14 - 0.11 * freshness;
    let overlap = (rounding - (bowl - ejecta).abs()).max(0.0);
    let profile = bowl.min(ejecta) - overlap * overlap / (4.0 * rounding);
    let metres = radius * cell_size;
    Relief {
        height: profile * freshness * metres / (1.0 + metres / SLUMP_RADIUS),
        // Fresh ejecta are bright.
        grain: 0.3 * freshness * freshness * smoothstep(EJECTA_REACH, 0.7, distance),
        crags: 0.0,
    }
}
