//! Where a car and its wheels are at one time.

use std::{array, f64::consts::PI};

use glam::{DAffine3, DQuat, DVec2, DVec3, EulerRot, Vec3Swizzles};

use super::layout::{Layout, WHEEL_COUNT, is_front};
use crate::{anim::transform::rotation_of, snapshot::HeightField};

/// How far the suspension moves each way from rest: in wheel radii of height, and in radians of pitch and of roll.
pub const SUSPENSION_TRAVEL: DVec3 = DVec3::new(0.3, 0.06, 0.09);

/// The ground is sampled under this many points of a tyre on each side of its lowest, this many radians apart.
const TYRE_SAMPLES: i32 = 6;
const TYRE_SAMPLE_ANGLE: f64 = 0.16;

/// The cosine of a tilt is taken to be at least this, so that dividing by it is safe for a car on its side.
pub const MIN_TILT_COSINE: f64 = 0.3;

const STATE_NUMBERS: usize = size_of::<CarState>() / size_of::<f64>();

/// It is hashed for `rushes probe`, so the order of the fields matters.
#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable, serde::Serialize)]
pub struct CarState {
    /// The world's x and z.
    pub xz: DVec2,
    /// Radians clockwise from north.
    pub heading: f64,
    pub speed: f64,
    /// Radians to the right.
    pub steering: f64,
    /// The body's three degrees of freedom, which the suspension moves as one vector. In x is its height in the world,
    /// in y its pitch with the nose down, and in z its roll to the right.
    pub posture: DVec3,
    /// Radians that each wheel has rolled.
    pub wheel_angles: [f64; WHEEL_COUNT],
    /// 1 once there is no ground under it, and otherwise 0.
    pub falling: f64,
    /// Metres of water over the ground there.
    pub water_depth: f64,
}

impl CarState {
    pub fn lerp(self, other: Self, fraction: f64) -> Self {
        let from: [f64; STATE_NUMBERS] = bytemuck::cast(self);
        let to: [f64; STATE_NUMBERS] = bytemuck::cast(other);
        let between: [f64; STATE_NUMBERS] = array::from_fn(|index| from[index] + (to[index] - from[index]) * fraction);
        bytemuck::cast(between)
    }

    /// In the world's x and z.
    pub fn forward(&self) -> DVec2 {
        -DVec2::from_angle(self.heading).perp()
    }

    pub fn position(&self) -> DVec3 {
        DVec3::new(self.xz.x, self.posture.x, self.xz.y)
    }

    pub fn world_from_car(&self) -> DAffine3 {
        let rotation = DQuat::from_euler(EulerRot::YXZ, PI - self.heading, self.posture.y, self.posture.z);
        DAffine3::from_rotation_translation(rotation, self.position())
    }

    pub fn without_pitch_and_roll(self) -> Self {
        Self {
            posture: DVec3::X * self.posture.x,
            ..self
        }
    }

    pub fn world_from_wheels(&self, layout: &Layout, ground: &HeightField) -> [DAffine3; WHEEL_COUNT] {
        let body_rotation = rotation_of(&self.world_from_car());
        let hubs = self.hubs(layout, ground);
        array::from_fn(|wheel| {
            let steering = DQuat::from_rotation_y(-self.wheel_steering(layout, wheel));
            let rolling = DQuat::from_rotation_x(self.wheel_angles[wheel]);
            DAffine3::from_rotation_translation(body_rotation * steering * rolling, hubs[wheel])
        })
    }

    /// Ackermann steering: the axes of both front wheels point at the centre of the turn.
    fn wheel_steering(&self, layout: &Layout, wheel: usize) -> f64 {
        if !is_front(wheel) {
            return 0.0;
        }
        let tangent = libm::tan(self.steering);
        libm::atan2(tangent, 1.0 + tangent * layout.hubs[wheel].x / layout.wheelbase())
    }

    /// Each hub in the world, at the height where its tyre just touches the ground.
    fn hubs(&self, layout: &Layout, ground: &HeightField) -> [DVec3; WHEEL_COUNT] {
        let world_from_car = self.world_from_car();
        let forward = self.forward();
        let forward = DVec3::new(forward.x, 0.0, forward.y);
        let roll_cosine = (1.0 - world_from_car.x_axis.y.powi(2)).sqrt().max(MIN_TILT_COSINE);
        array::from_fn(|wheel| {
            let hub = world_from_car.transform_point3(layout.hubs[wheel]);
            let radius = layout.radii[wheel];
            let mut height = f64::MIN;
            for sample in -TYRE_SAMPLES..=TYRE_SAMPLES {
                // In x is how far below the hub this point of the tyre is, and in y how far ahead.
                let on_tyre = DVec2::from_angle(f64::from(sample) * TYRE_SAMPLE_ANGLE) * radius;
                height = height.max(ground.surface(hub + forward * on_tyre.y) + on_tyre.x / roll_cosine);
            }
            if !ground.covers(hub) {
                // A wheel over the terrain's edge hangs from its spring.
                let travel = radius * SUSPENSION_TRAVEL.x;
                height = height.max(hub.y - travel).min(hub.y + travel);
            }
            hub.with_y(height + (hub.y - height) * self.falling)
        })
    }

    /// The posture in which all four springs would be at rest, as nearly as can be.
    pub fn rest_posture(&self, layout: &Layout, ground: &HeightField) -> DVec3 {
        let [front_left, front_right, rear_left, rear_right] = self.hubs(layout, ground);
        let forward = front_left + front_right - rear_left - rear_right;
        let leftward = front_left + rear_left - front_right - rear_right;
        let pitch = libm::atan2(-forward.y, forward.xz().length());
        let roll = libm::asin((leftward.y / leftward.length() / libm::cos(pitch)).clamp(-1.0, 1.0));
        let hub_height = (front_left + front_right + rear_left + rear_right).y / 4.0;
        let height = hub_height - layout.wheel_radius() * libm::cos(pitch) * libm::cos(roll);
        DVec3::new(height, pitch, roll)
    }
}
