//! Spray. Each drop flies freely from where the car was when it was thrown, so it needs no state of its own.

use glam::{DVec3, Vec3};

use super::{motion::State, shell::Layout};
use crate::{anim::noise::random, snapshot::water::Droplet};

/// Throws a second, the most drops in each, and the seconds that they last.
const RATE: f64 = 120.0;
const DROPS: f64 = 56.0;
const LIFE: f64 = 1.4;

/// `thrown_at` gives the car at a time, and whether its spray is switched on. Positions count from `origin`.
pub fn droplets(
    layout: &Layout,
    time: f64,
    gravity: f64,
    origin: DVec3,
    thrown_at: impl Fn(f64) -> (State, bool),
) -> Vec<Droplet> {
    let (mut all, size) = (Vec::new(), layout.radius());
    for throw in ((time - LIFE) * RATE).max(0.0) as i64..(time * RATE).ceil() as i64 {
        let (state, is_on) = thrown_at(throw as f64 / RATE);
        let depth = (state.wading / size).min(1.0) * (3.0 - 3.0 * state.wading / layout.body.max.y).clamp(0.0, 1.0);
        let (strength, speed) = if is_on {
            (1.0, state.speed + 3.0f64.copysign(state.speed))
        } else {
            (depth.sqrt() * (state.speed.abs() / 5.0).min(1.0), state.speed)
        };
        let (world_from_car, waterline) = (state.world_from_car(), state.posture.x + state.wading);
        for drop in 0..(DROPS * strength) as i64 {
            let chance = |draw: i64| random(throw as u64, 8 * drop + draw);
            let (share, hub) = (
                |draw: i64| 0.5 + 0.5 * chance(draw),
                layout.hubs[(drop % 2) as usize + if (speed < 0.0) == (drop % 8 < 6) { 2 } else { 0 }],
            );
            let age = time - (throw as f64 + share(0)) / RATE;
            let start = world_from_car
                .transform_point3(hub + DVec3::new(0.4 * chance(1) * size, 0.0, (size * share(2)).copysign(speed)));
            let push = DVec3::new(
                hub.x.signum() * (0.5 * share(3).powi(2) + 0.08 * chance(1)) * speed.abs(),
                0.0,
                speed * (0.55 + 0.75 * share(4)),
            );
            let velocity = world_from_car
                .transform_vector3(push)
                .with_y((0.1 + 0.55 * share(5) * share(3).sqrt()) * speed.abs().min(9.0));
            let at = |age: f64| {
                start.with_y(waterline) + velocity * age / (1.0 + 0.5 * age) - DVec3::Y * gravity * age * age / 2.0
            };
            if age > 0.0 && at(age).y > waterline - size {
                let is_mist = drop % 7 == 0;
                let radius = if is_mist {
                    size * (0.2 + 0.8 * age)
                } else {
                    size * (0.012 + 0.035 * share(6).powi(3))
                };
                let opacity = if is_mist { 0.07 } else { 0.8 } * (1.0 - age / LIFE).max(0.0);
                let [from, to] = [age, (age - 0.008).max(0.0)].map(|age| (at(age) - origin).as_vec3());
                all.push(Droplet {
                    from,
                    radius: radius as f32,
                    to,
                    opacity: opacity as f32,
                    color: Vec3::splat(0.9),
                });
            }
        }
    }
    all
}
