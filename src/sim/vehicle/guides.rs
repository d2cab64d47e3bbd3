//! The preview's debug lines for a car.

use glam::{DVec3, Vec3};

use super::{layout::Layout, state::CarState};
use crate::snapshot::{HeightField, overlay::Line};

const CONTACT_COLOR: Vec3 = Vec3::new(1.0, 1.0, 0.2);
const AXLE_COLOR: Vec3 = Vec3::ONE;

/// Of the body's X, Y and Z, in wheel radii.
const AXIS_LENGTHS: [f64; 3] = [5.0, 8.0, 7.0];

/// A cross where each wheel touches, each axle, and the body's axes in red, green and blue.
pub fn lines(state: &CarState, layout: &Layout, ground: &HeightField) -> Vec<Line> {
    let radius = layout.wheel_radius();
    let mut lines = Vec::new();
    for world_from_wheel in state.world_from_wheels(layout, ground) {
        let hub = world_from_wheel.translation;
        let contact = hub.with_y(ground.surface(hub));
        for arm in [DVec3::X * radius, DVec3::Z * radius] {
            lines.push(Line {
                ends: [contact - arm, contact + arm],
                color: CONTACT_COLOR,
            });
        }
        lines.push(Line {
            ends: [contact, hub],
            color: CONTACT_COLOR,
        });
        let half_axle = world_from_wheel.matrix3.x_axis * radius;
        lines.push(Line {
            ends: [hub - half_axle, hub + half_axle],
            color: AXLE_COLOR,
        });
    }
    let world_from_car = state.world_from_car();
    for (axis, length) in AXIS_LENGTHS.into_iter().enumerate() {
        let tip = world_from_car.transform_point3(DVec3::AXES[axis] * length * radius);
        let color = Vec3::AXES[axis].max(Vec3::splat(0.2));
        lines.push(Line {
            ends: [world_from_car.translation, tip],
            color,
        });
    }
    lines
}
