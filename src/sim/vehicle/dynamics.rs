//! How the car moves: a kinematic bicycle model, whose wheels roll without slipping, under a body on damped springs.

use std::{
    f64::consts::{PI, TAU},
    sync::{Arc, RwLock, RwLockReadGuard},
};

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::{
    layout::{Layout, is_front},
    state::{CarState, SUSPENSION_TRAVEL},
    table::VehicleTable,
};
use crate::{
    anim::{clock::Now, keys::Keys},
    load::follow::Follow,
    sim::{Surroundings, stepper::SimulationState},
    snapshot::HeightField,
};

/// Seconds in a step.
const DT: f64 = 1.0 / Car::RATE;

/// Radians that the body leans for each m/s² of acceleration.
const LEAN_PER_ACCELERATION: f64 = 0.005;

/// In m/s². A path can ask for far more than tyres could give, and the body leans no further for it.
const MAX_LEAN_ACCELERATION: f64 = 12.0;

/// The posture moves the wheels, and they in turn set the posture. This many rounds settle it at the start.
const SETTLING_ITERATIONS: usize = 24;

/// On a path, the steering is only for show. It is kept within so many radians, and eased by this fraction each step.
const MAX_PATH_STEERING: f64 = 0.8;
const PATH_STEERING_EASE: f64 = 0.1;

/// Metres in a step. The curvature of a shorter move is only noise.
const MIN_PATH_MOVE: f64 = 1e-6;

/// Going over an edge, it pitches at gravity / (`TIPPING_INERTIA` × speed), for any speed above `MIN_TIPPING_SPEED`.
const TIPPING_INERTIA: f64 = 4.0;
const MIN_TIPPING_SPEED: f64 = 2.0;

/// All about a car that does not change from step to step.
pub struct CarConfig {
    pub table: VehicleTable,
    pub layout: Layout,
    pub terrain: usize,
    pub follow: Option<Follow>,
    /// The table's, until a take replaces them.
    pub controls: RwLock<Controls>,
}

pub struct Controls {
    pub throttle: Keys<f64>,
    pub steer: Keys<f64>,
    pub brake: Keys<f64>,
    pub spray: Keys<bool>,
}

impl Controls {
    pub fn new(table: &VehicleTable) -> Self {
        Self {
            throttle: table.throttle.clone(),
            steer: table.steer.clone(),
            brake: table.brake.clone(),
            spray: table.spray.clone(),
        }
    }
}

impl CarConfig {
    pub fn controls(&self) -> RwLockReadGuard<'_, Controls> {
        self.controls.read().expect("setting cannot panic")
    }
}

#[derive(Clone)]
pub struct Car {
    config: Arc<CarConfig>,
    state: CarState,
    /// How fast `CarState::posture` changes.
    posture_velocity: DVec3,
    /// `CarState::rest_posture` at the last step. Its pitch is the slope of the ground.
    rest_posture: DVec3,
}

struct PathPoint {
    xz: DVec2,
    heading: f64,
}

impl PathPoint {
    fn at(follow: &Follow, time: f64) -> Self {
        let frame = follow.parent_from_rider(Now::both(time), 1.0);
        Self {
            xz: frame.translation.xz(),
            heading: libm::atan2(frame.z_axis.x, -frame.z_axis.z),
        }
    }
}

impl Car {
    pub fn new(config: Arc<CarConfig>, surroundings: &dyn Surroundings) -> Self {
        let start = match &config.follow {
            Some(follow) => PathPoint::at(follow, 0.0),
            None => PathPoint {
                xz: config.table.position.xz(),
                heading: config.table.heading.to_radians(),
            },
        };
        let mut state = CarState {
            xz: start.xz,
            heading: start.heading,
            ..CarState::default()
        };
        let ground = surroundings.terrain(config.terrain, 0.0);
        for _ in 0..SETTLING_ITERATIONS {
            state.posture = state.rest_posture(&config.layout, &ground);
        }
        Self {
            config,
            state,
            posture_velocity: DVec3::ZERO,
            rest_posture: state.posture,
        }
    }

    pub fn add_speed(&mut self, change: f64) {
        self.state.speed += change;
    }

    /// Moves it as the controls say. Returns the radians that it turns, which are not yet added to the heading.
    fn drive(&mut self, time: f64, gravity: f64) -> f64 {
        let CarConfig { table, layout, .. } = &*self.config;
        let controls = self.config.controls();
        let state = &mut self.state;
        let now = Now::both(time - DT / 2.0);
        let DVec2 {
            x: slope_cosine,
            y: slope_sine,
        } = DVec2::from_angle(self.rest_posture.y);
        let start_speed = state.speed;

        // These are forces on each kilogram.
        let load = gravity.abs() * slope_cosine;
        let traction = table.grip * load;
        let throttle = controls.throttle.at(now);
        let engine_fraction = (1.0 - start_speed * throttle.signum() / table.top_speed).clamp(0.0, 1.0);
        let thrust = (throttle * engine_fraction * table.engine_force / table.mass).clamp(-traction, traction);
        let braking = (controls.brake.at(now) * table.brake_force / table.mass).min(traction);
        let resistance = braking + table.rolling_resistance * load;
        let drag = (table.drag + table.water_drag * state.water_depth.min(layout.roof_height())) / table.mass;

        // Resistance can stop the car but not reverse it. Drag is implicit, and so is stable however strong.
        let unresisted = start_speed + (thrust + gravity * slope_sine) * DT;
        let resisted = (unresisted.abs() - resistance * DT).max(0.0).copysign(unresisted);
        state.speed = resisted / (1.0 + drag * start_speed.abs() * DT);
        state.steering = controls.steer.at(now) * table.steer_angle.to_radians();

        let mean_speed = start_speed.midpoint(state.speed);
        let yaw_rate = mean_speed * libm::tan(state.steering) / layout.wheelbase();
        // A turn that needs more grip than the tyres have is widened.
        let max_yaw_rate = traction / state.speed.abs().max(1e-9);
        let turn = yaw_rate.clamp(-max_yaw_rate, max_yaw_rate) * DT;
        let halfway = CarState {
            heading: state.heading + turn / 2.0,
            ..*state
        };
        let forward = halfway.forward();
        // It pivots about the rear axle, so its middle also swings sideways.
        state.xz += forward * mean_speed * slope_cosine * DT + forward.perp() * turn * layout.wheelbase() / 2.0;
        turn
    }

    /// As `drive`, but the path says where it is, and the speed and the steering follow from that.
    fn follow_path(&mut self, follow: &Follow, time: f64) -> f64 {
        let target = PathPoint::at(follow, time);
        let state = &mut self.state;
        let turn = (target.heading - state.heading + PI).rem_euclid(TAU) - PI;
        let distance = (target.xz - state.xz).dot(state.forward()) / libm::cos(self.rest_posture.y);
        state.xz = target.xz;
        state.speed = distance * Self::RATE;
        if distance.abs() > MIN_PATH_MOVE {
            let steering = libm::atan(turn / distance * self.config.layout.wheelbase());
            let steering = steering.clamp(-MAX_PATH_STEERING, MAX_PATH_STEERING);
            state.steering += (steering - state.steering) * PATH_STEERING_EASE;
        }
        turn
    }

    /// Each rolls along its own arc, as the car moves by `distance` and turns by `turn`.
    fn roll_wheels(&mut self, distance: f64, turn: f64) {
        let layout = &self.config.layout;
        for (wheel, angle) in self.state.wheel_angles.iter_mut().enumerate() {
            let along = distance + turn * layout.hubs[wheel].x;
            let across = if is_front(wheel) {
                turn * layout.wheelbase()
            } else {
                0.0
            };
            *angle += libm::hypot(along, across).copysign(along) / layout.radii[wheel];
        }
    }

    /// The springs pull the posture toward its rest plus `lean`. The dampers, which are implicit, resist its motion
    /// relative to the ground.
    fn update_suspension(&mut self, ground: &HeightField, lean: DVec3, rubber: f64) {
        let CarConfig { table, layout, .. } = &*self.config;
        let rest = self.state.rest_posture(layout, ground);
        let rest_velocity = (rest - self.rest_posture) / DT;
        let angular_frequency = TAU * table.springs;
        let spring = angular_frequency * angular_frequency * DT * (rest + lean - self.state.posture);
        let damping = 2.0 * table.damping * angular_frequency * DT;
        let velocity = (self.posture_velocity + spring + damping * rest_velocity) / (1.0 + damping);

        let unlimited = self.state.posture + velocity * DT;
        let travel = SUSPENSION_TRAVEL.with_x(SUSPENSION_TRAVEL.x * layout.wheel_radius());
        self.state.posture = unlimited.clamp(rest - travel, rest + travel);
        // A rubber body bends over a bump instead.
        self.state.posture.x += self.underside_penetration(ground) * (1.0 - rubber);
        // Whatever has hit a stop moves with the ground.
        self.posture_velocity = DVec3::select(self.state.posture.cmpeq(unlimited), velocity, rest_velocity);
        self.rest_posture = rest;
    }

    fn underside_penetration(&self, ground: &HeightField) -> f64 {
        let world_from_car = self.state.world_from_car();
        let points = self.config.layout.underside(3, 7);
        points
            .map(|point| world_from_car.transform_point3(point))
            .filter(|point| ground.covers(*point))
            .map(|point| ground.surface(point) - point.y)
            .fold(0.0, f64::max)
    }

    /// It falls once it has left the terrain, until it is over the terrain again and near its surface.
    fn should_fall(&self, ground: &HeightField) -> bool {
        let position = self.state.position();
        if !ground.covers(position) {
            return true;
        }
        let is_near_surface = || (position.y - ground.surface(position)).abs() < self.config.layout.wheel_radius();
        self.state.falling > 0.0 && !is_near_surface()
    }

    fn fall(&mut self, gravity: f64) {
        let state = &mut self.state;
        if state.falling == 0.0 {
            // Gravity tips it over the edge while the trailing wheels still have ground.
            let pitch_rate = gravity / (TIPPING_INERTIA * state.speed.abs().max(MIN_TIPPING_SPEED));
            self.posture_velocity.y += pitch_rate.copysign(state.speed);
        }
        state.falling = 1.0;
        state.water_depth = 0.0;
        state.xz += state.forward() * state.speed * libm::cos(self.rest_posture.y) * DT;
        self.posture_velocity.x -= gravity * DT;
        // By the mean velocity over the step, which makes the parabola exact.
        state.posture += (self.posture_velocity + DVec3::X * gravity * DT / 2.0) * DT;
        for (angle, radius) in state.wheel_angles.iter_mut().zip(self.config.layout.radii) {
            *angle += state.speed * DT / radius;
        }
    }
}

impl SimulationState for Car {
    type Snapshot = CarState;
    const RATE: f64 = 240.0;

    fn advance(&mut self, time: f64, surroundings: &dyn Surroundings) {
        let config = self.config.clone();
        let ground = surroundings.terrain(config.terrain, time);
        let gravity = surroundings.gravity(time);
        if self.should_fall(&ground) {
            self.fall(gravity);
            return;
        }
        if self.state.falling > 0.0 {
            self.rest_posture = self.state.rest_posture(&config.layout, &ground);
            self.state.falling = 0.0;
        }

        let start_speed = self.state.speed;
        let turn = match &config.follow {
            Some(follow) => self.follow_path(follow, time),
            None => self.drive(time, gravity),
        };
        let speed = self.state.speed;
        self.state.heading += turn;
        self.roll_wheels(start_speed.midpoint(speed) * DT, turn);

        // Slowing pitches the nose down, and a turn rolls the body outward.
        let acceleration = DVec3::new(0.0, start_speed - speed, -turn * speed) / DT;
        let lean = acceleration.clamp_length_max(MAX_LEAN_ACCELERATION) * LEAN_PER_ACCELERATION;
        self.update_suspension(&ground, lean, config.table.rubber.at(Now::both(time)));

        self.state.water_depth = match surroundings.liquid_level(config.terrain, time) {
            Some(level) => (level - self.rest_posture.x).max(0.0),
            None => 0.0,
        };
    }

    fn snapshot(&self) -> CarState {
        self.state
    }

    fn snapshot_bytes(&self) -> usize {
        size_of::<CarState>()
    }
}
