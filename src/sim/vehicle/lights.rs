//! The headlights and the tail lights: four spot lamps, and the glow of their lenses.

use std::f64::consts::PI;

use glam::{DAffine3, DQuat, DVec3, Vec3};

use super::{built_in, dynamics::CarConfig, layout::Layout};
use crate::{
    anim::{clock::Now, transform::rotation_of},
    snapshot::{Cone, Lamp, material::Material},
};

pub const LAMP_COUNT: usize = 4;

const WARM_WHITE: Vec3 = Vec3::new(1.0, 0.9, 0.75);
const RED: Vec3 = Vec3::new(1.0, 0.03, 0.015);

/// The emission of each kind of lens at full brightness.
const HEADLIGHT_EMISSION: f32 = 12.0;
const TAIL_LIGHT_EMISSION: f32 = 8.0;

/// How many times brighter a headlight is than a brake light.
const HEADLIGHT_OVER_BRAKE_LIGHT: f32 = 40.0;

/// The tail lights' brightness with the headlights on and the brake off.
const RUNNING_BRIGHTNESS: f32 = 0.12;

/// The brake lights are fully on at a tenth of the pedal's travel.
const BRAKE_LIGHT_GAIN: f32 = 10.0;

/// Where the lamps are: up the body, as a fraction of its height, and to each side, as a fraction of the track width.
const MOUNT_HEIGHT: f64 = 0.36;
const MOUNT_OFFSET: f64 = 0.3;

/// How far they stand off the body, in wheel radii, so that it does not shadow them.
const STANDOFF: f64 = 0.1;

pub struct Lights {
    /// From 0 to 1.
    head_brightness: f32,
    tail_brightness: f32,
    /// Of a headlight at full brightness.
    candela: f32,
}

/// The two lamps at one end of the car. Angles are in radians.
struct LampPair {
    z: f64,
    yaw: f64,
    /// Below the horizontal.
    dip: f64,
    color: Vec3,
    inner_angle: f32,
    outer_angle: f32,
}

impl Lights {
    pub fn at(config: &CarConfig, now: Now) -> Self {
        let head_brightness = f32::from(config.table.headlights.is_on(now));
        let braking = (BRAKE_LIGHT_GAIN * config.controls().brake.at(now) as f32).min(1.0);
        Self {
            head_brightness,
            tail_brightness: braking.max(RUNNING_BRIGHTNESS * head_brightness),
            candela: config.table.headlight_intensity.at(now) as f32,
        }
    }

    /// Makes a material glow, if its name is that of a lens.
    pub fn add_emission(&self, name: &str, material: &mut Material) {
        match name {
            built_in::HEADLIGHTS => material.emission += WARM_WHITE * HEADLIGHT_EMISSION * self.head_brightness,
            built_in::TAIL_LIGHTS => material.emission += RED * TAIL_LIGHT_EMISSION * self.tail_brightness,
            _ => {}
        }
    }

    /// Those that are lit. `deform` moves a point of the car as the body is bent.
    pub fn lamps(&self, layout: &Layout, world_from_car: &DAffine3, deform: impl Fn(DVec3) -> DVec3) -> Vec<Lamp> {
        let body = layout.body;
        let height = body.min.y + MOUNT_HEIGHT * body.size().y;
        let standoff = STANDOFF * layout.wheel_radius();
        let headlights = LampPair {
            z: body.max.z + standoff,
            yaw: PI,
            dip: 0.11,
            color: WARM_WHITE * self.head_brightness,
            inner_angle: 0.14,
            outer_angle: 0.55,
        };
        let tail_lights = LampPair {
            z: body.min.z - standoff,
            yaw: 0.0,
            dip: 0.5,
            color: RED * self.tail_brightness / HEADLIGHT_OVER_BRAKE_LIGHT,
            inner_angle: 0.3,
            outer_angle: 1.0,
        };

        let mut lamps = Vec::new();
        for pair in [headlights, tail_lights] {
            if pair.color == Vec3::ZERO {
                continue;
            }
            let rotation =
                rotation_of(world_from_car) * DQuat::from_rotation_y(pair.yaw) * DQuat::from_rotation_x(-pair.dip);
            for side in [-1.0, 1.0] {
                let mount = DVec3::new(MOUNT_OFFSET * side * layout.track_width(), height, pair.z);
                lamps.push(Lamp {
                    position: world_from_car.transform_point3(deform(mount)),
                    rotation,
                    intensity: pair.color * self.candela,
                    radius: standoff / 2.0,
                    cone: Some(Cone {
                        inner: pair.inner_angle,
                        outer: pair.outer_angle,
                    }),
                    range: f32::INFINITY,
                    profile: None,
                });
            }
        }
        lamps
    }
}
