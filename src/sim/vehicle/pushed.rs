//! The car as the rigid bodies' world steps it.

use glam::{DAffine3, DVec3, Vec3Swizzles};

use super::dynamics::Car;
use crate::sim::{
    Surroundings,
    bodies::Driver,
    stepper::{STEP_EPSILON, SimulationState},
};

#[derive(Clone)]
pub struct PushedCar {
    pub car: Car,
    /// Since time 0.
    pub steps: u64,
}

impl Driver for PushedCar {
    fn advance_to(&mut self, time: f64, surroundings: &dyn Surroundings) {
        while self.steps < (time * Car::RATE + STEP_EPSILON) as u64 {
            self.steps += 1;
            self.car.advance(self.steps as f64 / Car::RATE, surroundings);
        }
    }

    fn world_from_vehicle(&self) -> DAffine3 {
        self.car.snapshot().world_from_car()
    }

    fn push(&mut self, change: DVec3) {
        self.car.add_speed(change.xz().dot(self.car.snapshot().forward()));
    }

    fn state(&self) -> Vec<f64> {
        bytemuck::cast_slice(&[self.car.snapshot()]).to_vec()
    }

    fn duplicate(&self) -> Box<dyn Driver> {
        Box::new(self.clone())
    }
}
