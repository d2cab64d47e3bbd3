//! The train, as a bead on a wire.

use std::sync::Arc;

use super::track::Track;
use crate::sim::{Surroundings, stepper::SimulationState};

#[derive(Clone, Copy, serde::Serialize)]
pub struct Progress {
    /// It keeps counting round a closed track.
    pub distance: f64,
    /// Negative when it rolls back.
    pub speed: f64,
}

#[derive(Clone)]
pub struct Train {
    pub track: Arc<Track>,
    pub friction: f64,
    pub progress: Progress,
    pub has_arrived: bool,
}

impl SimulationState for Train {
    type Snapshot = Progress;
    const RATE: f64 = 480.0;

    fn advance(&mut self, time: f64, surroundings: &dyn Surroundings) {
        let (spline, gravity, step) = (&self.track.spline, surroundings.gravity(time), 1.0 / Self::RATE);
        let Progress { distance, speed } = self.progress;
        let (pull, resistance) = (
            -gravity * spline.at(distance + speed * step / 2.0).1.y,
            self.friction * gravity.abs(),
        );
        let unhindered = speed + pull * step;
        let estimate = (unhindered.abs() - resistance * step).max(0.0).copysign(unhindered);
        let moved = speed.midpoint(estimate) * step;
        // The work done gives the speed exactly, so no energy drifts in or out. Only near a halt is the estimate better.
        let work = gravity * (spline.at(distance).0.y - spline.at(distance + moved).0.y) - resistance * moved.abs();
        let is_halting = speed.abs() < 4.0 * (gravity.abs() + resistance) * step;
        let speed = if is_halting {
            estimate
        } else {
            (speed * speed + 2.0 * work).max(0.0).sqrt().copysign(estimate)
        };
        let reached = if spline.is_closed {
            distance + moved
        } else {
            spline.within(distance + moved)
        };
        if !self.has_arrived {
            self.has_arrived = reached != distance + moved;
            self.progress = Progress {
                distance: reached,
                speed: if self.has_arrived { 0.0 } else { speed },
            };
        }
    }

    fn snapshot(&self) -> Progress {
        self.progress
    }

    fn snapshot_bytes(&self) -> usize {
        size_of::<Progress>()
    }
}
