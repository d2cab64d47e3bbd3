//! How the car moves. Its wheels roll without slipping, as a bicycle's do, and its body rides over them on springs.

use std::{
    f64::consts::{PI, TAU},
    sync::{Arc, RwLock, RwLockReadGuard},
};

use glam::{DAffine3, DQuat, DVec2, DVec3, EulerRot, Vec3Swizzles};

use super::{shell::Layout, table::VehicleTable};
use crate::{
    anim::{clock::Now, keys::Keys},
    load::follow::Follow,
    sim::{Surroundings, stepper::SimulationState},
    snapshot::HeightField,
};

/// The springs' travel: in wheel radii, and in radians of pitch and roll.
const TRAVEL: DVec3 = DVec3::new(0.3, 0.06, 0.09);
/// Radians that the body leans for each metre a second, each second.
const LEAN: f64 = 0.005;

pub struct Design {
    pub table: VehicleTable,
    pub layout: Layout,
    pub terrain: usize,
    pub follow: Option<Follow>,
    /// The table's, until a take goes on with them.
    pub controls: RwLock<Controls>,
}

pub struct Controls {
    pub throttle: Keys<f64>,
    pub steer: Keys<f64>,
    pub brake: Keys<f64>,
    pub spray: Keys<bool>,
}

impl Design {
    pub fn controls(&self) -> RwLockReadGuard<'_, Controls> {
        self.controls.read().expect("setting cannot panic")
    }
}

#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable, serde::Serialize)]
pub struct State {
    /// The world's x and z.
    pub place: DVec2,
    /// Radians clockwise from north.
    pub heading: f64,
    pub speed: f64,
    /// Radians to the right.
    pub steering: f64,
    /// The body's y, its pitch with the nose down, and its roll to the right.
    pub posture: DVec3,
    pub spins: [f64; 4],
    /// 1 once there is no ground under it.
    pub falling: f64,
    /// Metres of water over the ground there.
    pub wading: f64,
}

impl State {
    pub fn mix(self, other: Self, share: f64) -> Self {
        let [from, to] = [self, other].map(bytemuck::cast::<Self, [f64; 14]>);
        bytemuck::cast::<[f64; 14], Self>(std::array::from_fn(|index| {
            from[index] + (to[index] - from[index]) * share
        }))
    }

    pub fn ahead(&self) -> DVec2 {
        -DVec2::from_angle(self.heading).perp()
    }

    pub fn position(&self) -> DVec3 {
        DVec3::new(self.place.x, self.posture.x, self.place.y)
    }

    pub fn world_from_car(&self) -> DAffine3 {
        let rotation = DQuat::from_euler(EulerRot::YXZ, PI - self.heading, self.posture.y, self.posture.z);
        DAffine3::from_rotation_translation(rotation, self.position())
    }

    /// Each hub in the world, where its wheel just touches the ground.
    pub fn hubs(&self, layout: &Layout, ground: &HeightField) -> [DVec3; 4] {
        let (world_from_car, ahead) = (self.world_from_car(), self.ahead());
        let upright = (1.0 - world_from_car.x_axis.y.powi(2)).sqrt().max(0.3);
        [0, 1, 2, 3].map(|wheel| {
            let (hub, radius) = (world_from_car.transform_point3(layout.hubs[wheel]), layout.radii[wheel]);
            let resting = |tap: i32| {
                let round = DVec2::from_angle(f64::from(tap) * 0.16) * radius;
                ground.surface(hub + DVec3::new(ahead.x, 0.0, ahead.y) * round.y) + round.x / upright
            };
            let rest = (-6..=6).map(resting).fold(f64::MIN, f64::max);
            // A wheel over the edge hangs from its spring.
            let rest = if ground.covers(hub) {
                rest
            } else {
                rest.max(hub.y - radius * TRAVEL.x).min(hub.y + radius * TRAVEL.x)
            };
            hub.with_y(rest + (hub.y - rest) * self.falling)
        })
    }

    /// The posture in which all four springs would be at rest, as nearly as can be.
    fn level_on(&self, layout: &Layout, ground: &HeightField) -> DVec3 {
        let [fl, fr, rl, rr] = self.hubs(layout, ground);
        let (forward, leftward) = (fl + fr - rl - rr, fl + rl - fr - rr);
        let pitch = libm::atan2(-forward.y, forward.xz().length());
        let roll = libm::asin((leftward.y / leftward.length() / libm::cos(pitch)).clamp(-1.0, 1.0));
        DVec3::new(
            (fl + fr + rl + rr).y / 4.0 - layout.radius() * libm::cos(pitch) * libm::cos(roll),
            pitch,
            roll,
        )
    }
}

#[derive(Clone)]
pub struct Car {
    design: Arc<Design>,
    state: State,
    /// Of the posture.
    rates: DVec3,
    level: DVec3,
}

impl Car {
    pub fn new(design: Arc<Design>, around: &dyn Surroundings) -> Self {
        let (table, ground) = (&design.table, around.terrain(design.terrain, 0.0));
        let mut state = State {
            place: table.position.xz(),
            heading: table.heading.to_radians(),
            ..State::default()
        };
        design
            .follow
            .as_ref()
            .inspect(|follow| (state.place, state.heading) = on_path(follow, 0.0));
        (0..24).for_each(|_| state.posture = state.level_on(&design.layout, &ground));
        Self {
            level: state.posture,
            design,
            state,
            rates: DVec3::ZERO,
        }
    }

    /// Changes the speed and the steering, and returns how far it turns, in radians.
    fn drive(&mut self, time: f64, gravity: f64) -> f64 {
        let (Design { table, layout, .. }, state, step) = (&*self.design, &mut self.state, 1.0 / Self::RATE);
        let (now, slope) = (Now::both(time - step / 2.0), DVec2::from_angle(self.level.y));
        let controls = self.design.controls();
        let (load, throttle, before) = (gravity.abs() * slope.x, controls.throttle.at(now), state.speed);
        let left = (1.0 - before * throttle.signum() / table.top_speed).clamp(0.0, 1.0);
        let push = (throttle * left * table.engine_force / table.mass).clamp(-table.grip * load, table.grip * load);
        let free = before + (push + gravity * slope.y) * step;
        let held = (controls.brake.at(now) * table.brake_force / table.mass).min(table.grip * load)
            + table.rolling_resistance * load;
        let drag = (table.drag + table.water_drag * state.wading.min(layout.body.max.y)) / table.mass;
        state.speed = (free.abs() - held * step).max(0.0).copysign(free) / (1.0 + drag * before.abs() * step);
        state.steering = controls.steer.at(now) * table.steer_angle.to_radians();

        let (speed, most) = (
            before.midpoint(state.speed),
            table.grip * load / state.speed.abs().max(1e-9),
        );
        let turn = (speed * libm::tan(state.steering) / layout.wheelbase()).clamp(-most, most) * step;
        let ahead = State {
            heading: state.heading + turn / 2.0,
            ..*state
        }
        .ahead();
        state.place += ahead * speed * slope.x * step + ahead.perp() * turn * layout.wheelbase() / 2.0;
        turn
    }

    fn ride(&mut self, follow: &Follow, time: f64) -> f64 {
        let ((place, heading), state) = (on_path(follow, time), &mut self.state);
        let turn = (heading - state.heading + PI).rem_euclid(TAU) - PI;
        let moved = (place - state.place).dot(state.ahead()) / libm::cos(self.level.y);
        (state.place, state.speed) = (place, moved * Self::RATE);
        if moved.abs() > 1e-6 {
            state.steering +=
                (libm::atan(turn / moved * self.design.layout.wheelbase()).clamp(-0.8, 0.8) - state.steering) * 0.1;
        }
        turn
    }

    fn spring(&mut self, ground: &HeightField, lean: DVec3, rubber: f64) {
        let (Design { table, layout, .. }, step) = (&*self.design, 1.0 / Self::RATE);
        let (level, pulse) = (self.state.level_on(layout, ground), TAU * table.springs);
        let (level_rates, damper) = ((level - self.level) / step, 2.0 * table.damping * pulse * step);
        self.rates = (self.rates + pulse * pulse * step * (level + lean - self.state.posture) + damper * level_rates)
            / (1.0 + damper);
        let (free, travel) = (
            self.state.posture + self.rates * step,
            TRAVEL.with_x(TRAVEL.x * layout.radius()),
        );
        self.state.posture = free.clamp(level - travel, level + travel);
        let world_from_car = self.state.world_from_car();
        let underside = layout
            .underside([3, 7])
            .map(|point| world_from_car.transform_point3(point))
            .filter(|point| ground.covers(*point));
        let sunk = underside
            .map(|point| ground.surface(point) - point.y)
            .fold(0.0, f64::max);
        self.state.posture.x += sunk * (1.0 - rubber);
        self.rates = DVec3::select(self.state.posture.cmpeq(free), self.rates, level_rates);
        self.level = level;
    }
}

fn on_path(follow: &Follow, time: f64) -> (DVec2, f64) {
    let frame = follow.parent_from_rider(Now::both(time), 1.0);
    (frame.translation.xz(), libm::atan2(frame.z_axis.x, -frame.z_axis.z))
}

impl SimulationState for Car {
    type Snapshot = State;
    const RATE: f64 = 240.0;

    fn advance(&mut self, time: f64, around: &dyn Surroundings) {
        let (design, step, before) = (self.design.clone(), 1.0 / Self::RATE, self.state);
        let (ground, gravity, layout) = (
            around.terrain(design.terrain, time),
            around.gravity(time),
            &design.layout,
        );
        let (position, has_ground) = (before.position(), ground.covers(before.position()));
        let lands = has_ground && (position.y - ground.surface(position)).abs() < layout.radius();
        self.state.falling = f64::from(if before.falling > 0.0 { !lands } else { !has_ground });
        if self.state.falling > 0.0 {
            if before.falling == 0.0 {
                // Gravity tips it over the edge while the trailing wheels still have ground.
                self.rates.y += (gravity / (4.0 * before.speed.abs().max(2.0))).copysign(before.speed);
            }
            self.rates.x -= gravity * step;
            self.state.place += before.ahead() * before.speed * libm::cos(self.level.y) * step;
            self.state.posture += (self.rates + DVec3::X * gravity * step / 2.0) * step;
            self.state.spins =
                [0, 1, 2, 3].map(|wheel| before.spins[wheel] + before.speed * step / layout.radii[wheel]);
            self.state.wading = 0.0;
            return;
        }
        if before.falling > 0.0 {
            self.level = before.level_on(layout, &ground);
        }

        let turn = match &design.follow {
            Some(follow) => self.ride(follow, time),
            None => self.drive(time, gravity),
        };
        self.state.heading += turn;
        let moved = before.speed.midpoint(self.state.speed) * step;
        for (wheel, spin) in self.state.spins.iter_mut().enumerate() {
            let (along, across) = (
                moved + turn * layout.hubs[wheel].x,
                if wheel < 2 { turn * layout.wheelbase() } else { 0.0 },
            );
            *spin += libm::hypot(along, across).copysign(along) / layout.radii[wheel];
        }
        let forces = DVec3::new(0.0, before.speed - self.state.speed, -turn * self.state.speed) / step;
        self.spring(
            &ground,
            forces.clamp_length_max(12.0) * LEAN,
            design.table.rubber.at(Now::both(time)),
        );
        let level = around.liquid_level(design.terrain, time);
        self.state.wading = level.map_or(0.0, |level| (level - self.level.x).max(0.0));
    }

    fn snapshot(&self) -> State {
        self.state
    }

    fn snapshot_bytes(&self) -> usize {
        size_of::<State>()
    }
}
