//! The train, as a bead on a wire.

use std::sync::Arc;

use super::track::Track;
use crate::sim::{Surroundings, stepper::SimulationState};

/// Seconds in a step.
const DT: f64 = 1.0 / Train::RATE;

/// The train is near a halt if it could stop within this many steps.
const HALTING_STEPS: f64 = 4.0;

#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct Progress {
    /// It keeps counting round a closed track.
    pub distance: f64,
    /// Negative when it rolls back.
    pub speed: f64,
}

impl Progress {
    pub fn lerp(self, other: Self, fraction: f64) -> Self {
        Self {
            distance: self.distance + (other.distance - self.distance) * fraction,
            speed: self.speed + (other.speed - self.speed) * fraction,
        }
    }
}

#[derive(Clone)]
pub struct Train {
    track: Arc<Track>,
    friction: f64,
    progress: Progress,
    /// Once it has reached either end of an open track, it stays there.
    has_arrived: bool,
}

impl Train {
    /// At the start of the track, with just the energy to pass the highest point at `crest_speed`.
    pub fn new(track: Arc<Track>, friction: f64, crest_speed: f64, gravity: f64) -> Self {
        let speed_squared = crest_speed.powi(2) + 2.0 * gravity * (track.spline.top() - track.height_at(0.0));
        let progress = Progress {
            distance: 0.0,
            speed: speed_squared.max(0.0).sqrt(),
        };
        Self {
            track,
            friction,
            progress,
            has_arrived: false,
        }
    }

    /// After one step, as if the track had no ends.
    fn next_progress(&self, gravity: f64) -> Progress {
        let track = &self.track;
        let Progress { distance, speed } = self.progress;
        let acceleration = -gravity * track.climb_at(distance + speed * DT / 2.0);
        let resistance = self.friction * gravity.abs();
        // Friction can stop the train but not reverse it.
        let unresisted = speed + acceleration * DT;
        let estimate = (unresisted.abs() - resistance * DT).max(0.0).copysign(unresisted);
        let moved = speed.midpoint(estimate) * DT;

        // The work done gives the speed exactly, so no energy drifts in or out. Only near a halt is the estimate
        // better.
        let descent = track.height_at(distance) - track.height_at(distance + moved);
        let work = gravity * descent - resistance * moved.abs();
        let from_work = (speed * speed + 2.0 * work).max(0.0).sqrt().copysign(estimate);
        let is_halting = speed.abs() < HALTING_STEPS * (gravity.abs() + resistance) * DT;
        Progress {
            distance: distance + moved,
            speed: if is_halting { estimate } else { from_work },
        }
    }
}

impl SimulationState for Train {
    type Snapshot = Progress;
    const RATE: f64 = 480.0;

    fn advance(&mut self, time: f64, surroundings: &dyn Surroundings) {
        if self.has_arrived {
            return;
        }
        self.progress = self.next_progress(surroundings.gravity(time));
        if !self.track.spline.is_closed {
            let on_track = self.track.spline.within(self.progress.distance);
            self.has_arrived = on_track != self.progress.distance;
            self.progress.distance = on_track;
        }
        if self.has_arrived {
            self.progress.speed = 0.0;
        }
    }

    fn snapshot(&self) -> Progress {
        self.progress
    }

    fn snapshot_bytes(&self) -> usize {
        size_of::<Progress>()
    }
}
