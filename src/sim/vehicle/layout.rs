//! A car's dimensions.
//!
//! The car's space is in metres, with +Z ahead, +X to its left, and its origin on the ground between the wheels.

use glam::DVec3;

use crate::geometry::bounds::Bounds;

/// Wherever there is one of something for each wheel, the order is front left, front right, rear left, rear right.
pub const WHEEL_COUNT: usize = 4;

pub fn is_front(wheel: usize) -> bool {
    wheel < 2
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub hubs: [DVec3; WHEEL_COUNT],
    pub radii: [f64; WHEEL_COUNT],
    pub body: Bounds,
}

impl Layout {
    /// From the rear axle to the front one.
    pub fn wheelbase(&self) -> f64 {
        let [front_left, front_right, rear_left, rear_right] = self.hubs;
        (front_left.z + front_right.z - rear_left.z - rear_right.z) / 2.0
    }

    /// From the right wheels to the left ones.
    pub fn track_width(&self) -> f64 {
        let [front_left, front_right, rear_left, rear_right] = self.hubs;
        (front_left.x - front_right.x + rear_left.x - rear_right.x) / 2.0
    }

    /// The mean of the four.
    pub fn wheel_radius(&self) -> f64 {
        self.radii.iter().sum::<f64>() / 4.0
    }

    pub fn roof_height(&self) -> f64 {
        self.body.max.y
    }

    /// An even grid of points on the underside of the body's box.
    pub fn underside(&self, across: u32, along: u32) -> impl Iterator<Item = DVec3> {
        (0..across * along).map(move |index| {
            let x = f64::from(index % across) / f64::from(across - 1);
            let z = f64::from(index / across) / f64::from(along - 1);
            self.body.min + self.body.size() * DVec3::new(x, 0.0, z)
        })
    }
}
