//! One car of the train. Lengths are in gauges, from between the rails, with +Z ahead.

use glam::{DAffine3, DVec3, vec3};

use super::parts::{Part, RAILS, SEATS, TRAIN};
use crate::geometry::mesh::Triangles;

/// From one car to the next.
pub const CAR_SPACING: f64 = 2.1;

/// Of a rider.
pub const EYE: DVec3 = DVec3::new(0.0, 1.3, 0.1);

pub fn parts(gauge: f64) -> Vec<Part> {
    let mut body = Triangles::default();
    let mut seats = Triangles::default();
    let mut steel = Triangles::default();
    // The floor, the nose and the back.
    body.add_box([-0.6, 0.12, -0.88], [0.6, 0.34, 0.88], 0.1);
    body.add_box([-0.6, 0.14, 0.42], [0.6, 0.66, 0.96], 0.22);
    body.add_box([-0.6, 0.14, -0.9], [0.6, 0.8, -0.62], 0.12);
    // The lap bar and the coupling.
    steel.add_rod(vec3(-0.45, 0.78, 0.32), vec3(0.45, 0.78, 0.32), 0.025, 10);
    steel.add_rod(vec3(0.0, 0.2, -1.25), vec3(0.0, 0.2, -0.8), 0.05, 8);
    for side in [-1.0, 1.0] {
        // A side wall, a seat, and an arm of the lap bar.
        body.add_box([0.5 * side, 0.16, -0.8], [0.62 * side, 0.54, 0.7], 0.05);
        seats.add_box([0.03 * side, 0.32, -0.55], [0.48 * side, 0.46, 0.0], 0.06);
        seats.add_box([0.05 * side, 0.4, -0.66], [0.46 * side, 1.12, -0.5], 0.07);
        steel.add_rod(vec3(0.45 * side, 0.78, 0.32), vec3(0.45 * side, 0.55, 0.55), 0.025, 10);
        // Wheels above and below the rail, which are as dark as the seats, and their brackets.
        for y in [0.14f32, -0.14] {
            let bracket_top = 0.2 + y.max(0.0);
            for z in [0.6, -0.6] {
                seats.add_rod(vec3(0.47 * side, y, z), vec3(0.6 * side, y, z), 0.08, 12);
                steel.add_rod(vec3(0.62 * side, y, z), vec3(0.62 * side, bracket_top, z), 0.035, 6);
            }
        }
    }
    let car_from_mesh = DAffine3::from_scale(DVec3::splat(gauge));
    let parts = [
        Part::new(body, TRAIN, car_from_mesh),
        Part::new(seats, SEATS, car_from_mesh),
        Part::new(steel, RAILS, car_from_mesh),
    ];
    parts.into_iter().flatten().collect()
}
