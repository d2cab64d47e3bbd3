//! How a single drop is drawn, in each of the two looks.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::{particle::Particle, table::RainTable};
use crate::snapshot::water::Droplet;

const SPHERE_OPACITY: f32 = 0.7;

/// A sphere is blue at rest, nearly white at `MIDDLE_SPEED` of the terminal speed, and red at all of it.
const SLOW_COLOR: Vec3 = Vec3::new(0.03, 0.16, 0.8);
const MIDDLE_COLOR: Vec3 = Vec3::new(0.75, 0.85, 0.9);
const FAST_COLOR: Vec3 = Vec3::new(0.9, 0.1, 0.03);
const MIDDLE_SPEED: f32 = 0.4;
/// From `MIDDLE_SPEED` to 1.
const FAST_RANGE: f32 = 0.6;

const STREAK_OPACITY: f32 = 0.35;

/// A particle stands for far more water than a raindrop holds, so its streak is this many times thinner.
const SIZE_OVER_STREAK_RADIUS: f32 = 30.0;

/// Per second. A streak fades in, so that the emitter's disc does not show.
const FADE_IN_RATE: f32 = 4.0;

/// A splash has so many, which fly so many of the drop's sizes.
const SPLASH_DROPLETS: u32 = 4;
const SPLASH_REACH: f32 = 0.7;

pub fn sphere(particle: &Particle, position: Vec3, table: &RainTable) -> Droplet {
    Droplet {
        from: position,
        radius: table.size as f32 / 2.0,
        to: position,
        opacity: SPHERE_OPACITY,
        color: color_of_speed(particle.velocity.length() / table.terminal_speed as f32),
    }
}

fn color_of_speed(fraction: f32) -> Vec3 {
    if fraction < MIDDLE_SPEED {
        SLOW_COLOR.lerp(MIDDLE_COLOR, fraction / MIDDLE_SPEED)
    } else {
        MIDDLE_COLOR.lerp(FAST_COLOR, ((fraction - MIDDLE_SPEED) / FAST_RANGE).min(1.0))
    }
}

/// It shows `duration` seconds of the fall, and fades out as the drop joins a pool.
pub fn streak(particle: &Particle, position: Vec3, table: &RainTable, duration: f32) -> Option<Droplet> {
    (particle.wetness < Particle::POOLED).then(|| {
        let fade_out = 1.0 - particle.wetness / Particle::POOLED;
        let fade_in = (FADE_IN_RATE * particle.age).min(1.0);
        Droplet {
            from: position,
            radius: table.size as f32 / SIZE_OVER_STREAK_RADIUS,
            to: position - particle.velocity * duration,
            opacity: STREAK_OPACITY * fade_out * fade_in,
            color: Vec3::ONE,
        }
    })
}

/// The spray of a drop that has just landed, which rises and falls as it joins the liquid. It is empty for any other.
pub fn splash(particle: &Particle, position: Vec3, table: &RainTable) -> impl Iterator<Item = Droplet> {
    let progress = particle.wetness;
    let count = if progress > 0.0 && progress < 1.0 {
        SPLASH_DROPLETS
    } else {
        0
    };
    let size = table.size as f32;
    (0..count).map(move |index| {
        // Any angle will do that differs from drop to drop, and changes little as one slides.
        let angle = (position.x + position.z) / size + index as f32 * TAU / SPLASH_DROPLETS as f32;
        let outward = Vec2::from_angle(angle);
        let point =
            |share: f32| position + Vec3::new(outward.x, 2.4 * (1.0 - share), outward.y) * share * size * SPLASH_REACH;
        Droplet {
            from: point(progress),
            radius: size / SIZE_OVER_STREAK_RADIUS,
            to: point(progress * 0.75),
            opacity: STREAK_OPACITY * (1.0 - progress * progress),
            color: Vec3::ONE,
        }
    })
}
