//! Spray. Each drop flies freely from where the car was when it was thrown, so it needs no state of its own.
//!
//! Lengths are in wheel radii unless they say otherwise. All the numbers are tuned by eye.

use glam::{DAffine3, DVec3, Vec3};

use super::{layout::Layout, state::CarState};
use crate::{
    anim::noise::random,
    snapshot::water::{Droplet, Droplets},
};

const BURSTS_PER_SECOND: f64 = 120.0;
const MAX_DROPS_PER_BURST: f64 = 56.0;

/// Seconds.
const LIFETIME: f64 = 1.4;

/// Metres a second added to the car's speed while the spray is switched on, so that it sprays even at rest.
const SWITCHED_ON_SPEED: f64 = 3.0;

/// Metres a second: at the first, wading throws every drop; above the second, it throws them no higher.
const FULL_SPRAY_SPEED: f64 = 5.0;
const MAX_LIFT_SPEED: f64 = 9.0;

/// Per second.
const AIR_DRAG: f64 = 0.5;

/// One drop in this many is a puff of mist, which is large and faint.
const MIST_EVERY: i64 = 7;

/// Seconds of its flight that a drop's streak shows.
const STREAK_DURATION: f64 = 0.008;

/// The car at one time, as far as its spray goes.
pub struct Source {
    pub state: CarState,
    pub is_switched_on: bool,
}

/// The drops that leave within one short interval.
struct Burst {
    /// From time 0. It is also the seed.
    index: i64,
    drop_count: i64,
    /// Negative in reverse.
    speed: f64,
    world_from_car: DAffine3,
    waterline: f64,
}

/// One drop's flight, in the world.
struct Flight {
    start_time: f64,
    start: DVec3,
    velocity: DVec3,
    is_mist: bool,
    /// From 0 to 1.
    size: f64,
}

/// The drops in the air at `time`.
pub fn droplets(
    layout: &Layout,
    time: f64,
    gravity: f64,
    origin: DVec3,
    source_at: impl Fn(f64) -> Source,
) -> Droplets {
    let wheel_radius = layout.wheel_radius();
    let first = ((time - LIFETIME) * BURSTS_PER_SECOND).max(0.0) as i64;
    let end = (time * BURSTS_PER_SECOND).ceil() as i64;
    let mut all = Vec::new();
    for index in first..end {
        let burst = Burst::new(index, &source_at(index as f64 / BURSTS_PER_SECOND), layout);
        for drop in 0..burst.drop_count {
            let flight = burst.flight(drop, layout);
            let age = time - flight.start_time;
            if age > 0.0 && flight.position(age, gravity).y > burst.waterline - wheel_radius {
                all.push(flight.droplet(age, gravity, wheel_radius, origin));
            }
        }
    }
    Droplets { origin, all }
}

impl Burst {
    fn new(index: i64, source: &Source, layout: &Layout) -> Self {
        let state = &source.state;
        let mut strength = 1.0;
        let mut speed = state.speed;
        if source.is_switched_on {
            speed += SWITCHED_ON_SPEED.copysign(state.speed);
        } else {
            // It grows until the hubs are under water, and dies away over the top third of the body.
            let wheels_under = (state.water_depth / layout.wheel_radius()).min(1.0);
            let body_above = (3.0 - 3.0 * state.water_depth / layout.roof_height()).clamp(0.0, 1.0);
            strength = (wheels_under * body_above).sqrt() * (state.speed.abs() / FULL_SPRAY_SPEED).min(1.0);
        }
        Self {
            index,
            drop_count: (MAX_DROPS_PER_BURST * strength) as i64,
            speed,
            world_from_car: state.world_from_car(),
            waterline: state.position().y + state.water_depth,
        }
    }

    fn flight(&self, drop: i64, layout: &Layout) -> Flight {
        let signed_random = |draw: i64| random(self.index as u64, 8 * drop + draw);
        let unit_random = |draw: i64| 0.5 + 0.5 * signed_random(draw);
        let delay = unit_random(0);
        let side_jitter = signed_random(1);
        let lead = unit_random(2);
        let fan = unit_random(3);
        let pace = unit_random(4);
        let loft = unit_random(5);
        let size = unit_random(6);

        // Left and right take turns, and the leading axle throws three drops in four.
        let is_leading = drop % 8 < 6;
        let is_rear = (self.speed < 0.0) == is_leading;
        let hub = layout.hubs[2 * usize::from(is_rear) + (drop % 2) as usize];
        let radius = layout.wheel_radius();
        let offset = DVec3::new(0.4 * side_jitter * radius, 0.0, (radius * lead).copysign(self.speed));

        // In proportion to the car's speed. The drops that fan out farthest also fly highest.
        let outward = hub.x.signum() * (0.5 * fan.powi(2) + 0.08 * side_jitter) * self.speed.abs();
        let forward = self.speed * (0.55 + 0.75 * pace);
        let upward = (0.1 + 0.55 * loft * fan.sqrt()) * self.speed.abs().min(MAX_LIFT_SPEED);
        let velocity = self.world_from_car.transform_vector3(DVec3::new(outward, 0.0, forward));
        Flight {
            start_time: (self.index as f64 + delay) / BURSTS_PER_SECOND,
            start: self
                .world_from_car
                .transform_point3(hub + offset)
                .with_y(self.waterline),
            velocity: velocity.with_y(upward),
            is_mist: drop % MIST_EVERY == 0,
            size,
        }
    }
}

impl Flight {
    fn position(&self, age: f64, gravity: f64) -> DVec3 {
        self.start + self.velocity * age / (1.0 + AIR_DRAG * age) - DVec3::Y * gravity * age * age / 2.0
    }

    fn droplet(&self, age: f64, gravity: f64, wheel_radius: f64, origin: DVec3) -> Droplet {
        // Mist spreads as it ages. Most drops are small.
        let radius = if self.is_mist {
            0.2 + 0.8 * age
        } else {
            0.012 + 0.035 * self.size.powi(3)
        };
        let full_opacity = if self.is_mist { 0.07 } else { 0.8 };
        let fade = (1.0 - age / LIFETIME).max(0.0);
        let tail_age = (age - STREAK_DURATION).max(0.0);
        Droplet {
            from: (self.position(age, gravity) - origin).as_vec3(),
            radius: (wheel_radius * radius) as f32,
            to: (self.position(tail_age, gravity) - origin).as_vec3(),
            opacity: (full_opacity * fade) as f32,
            color: Vec3::splat(0.9),
        }
    }
}
