//! Steps a simulation at a fixed rate, and finds its state at any time, in any order.
//!
//! The state after n steps is a function of n alone. What is remembered only saves time.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use super::Surroundings;
use crate::base::{console, profile};

/// When there are more than this, every other one goes, and they are taken half as often.
const MOST_CHECKPOINTS: usize = 12;
const FIRST_INTERVAL: u64 = 64;

/// Snapshots near the latest step are kept, up to this many bytes.
const SNAPSHOT_BYTES: usize = 48 << 20;

/// However large they are, those of one frame's shutter stay.
const FEWEST_SNAPSHOTS: usize = 8;

/// The part of a `Simulation` that changes from step to step. A clone is a checkpoint.
pub trait SimulationState: Clone {
    /// All that drawing and reporting need.
    type Snapshot;

    /// Steps in a scene second.
    const RATE: f64;

    /// Takes one step, which ends at scene time `time`.
    fn advance(&mut self, time: f64, surroundings: &dyn Surroundings);

    fn snapshot(&self) -> Self::Snapshot;

    /// About how large a snapshot is.
    fn snapshot_bytes(&self) -> usize;
}

/// The two steps around a time.
pub struct Between<T> {
    pub before: Arc<T>,
    pub after: Arc<T>,
    /// The scene times of the two.
    pub times: [f64; 2],
}

impl<T> Between<T> {
    /// From 0 at the step before to 1 at the step after.
    pub fn share(&self, time: f64) -> f64 {
        ((time - self.times[0]) / (self.times[1] - self.times[0])).clamp(0.0, 1.0)
    }
}

pub struct Stepper<S: SimulationState> {
    start: f64,
    memory: Mutex<Memory<S>>,
}

struct Memory<S: SimulationState> {
    step: u64,
    state: S,
    checkpoints: BTreeMap<u64, S>,
    interval: u64,
    snapshots: BTreeMap<u64, Arc<S::Snapshot>>,
}

impl<S: SimulationState> Stepper<S> {
    /// `state` is at scene time `start`.
    pub fn new(start: f64, state: S) -> Self {
        let checkpoints = BTreeMap::from([(0, state.clone())]);
        let memory = Memory {
            step: 0,
            state,
            checkpoints,
            interval: FIRST_INTERVAL,
            snapshots: BTreeMap::new(),
        };
        Self {
            start,
            memory: Mutex::new(memory),
        }
    }

    pub fn around(&self, time: f64, surroundings: &dyn Surroundings) -> Between<S::Snapshot> {
        // The margin keeps a time that is meant to be on a step from falling before it by rounding.
        let step = ((time - self.start) * S::RATE + 1e-6) as u64;
        let mut memory = self.memory.lock().expect("a simulation does not panic");
        let [before, after] = [step, step + 1]
            .map(|step| profile::stage("simulations", || self.snapshot(&mut memory, step, surroundings)));
        Between {
            before,
            after,
            times: [step, step + 1].map(|step| self.time_of(step)),
        }
    }

    fn time_of(&self, step: u64) -> f64 {
        self.start + step as f64 / S::RATE
    }

    fn snapshot(&self, memory: &mut Memory<S>, wanted: u64, surroundings: &dyn Surroundings) -> Arc<S::Snapshot> {
        if let Some(known) = memory.snapshots.get(&wanted) {
            return known.clone();
        }
        let (&step, state) = memory
            .checkpoints
            .range(..=wanted)
            .next_back()
            .expect("the first is never dropped");
        if !(step..=wanted).contains(&memory.step) {
            (memory.step, memory.state) = (step, state.clone());
        }
        loop {
            let room = (SNAPSHOT_BYTES / memory.state.snapshot_bytes().max(1024)).max(FEWEST_SNAPSHOTS);
            // A shutter's samples and the frames just before are likely to be asked for next.
            if wanted - memory.step < room as u64 {
                memory.snapshots.insert(memory.step, Arc::new(memory.state.snapshot()));
                memory.forget_farthest(wanted, room);
            }
            if memory.step == wanted {
                return memory.snapshots[&wanted].clone();
            }
            memory.step += 1;
            memory.state.advance(self.time_of(memory.step), surroundings);
            memory.check_point();
            if memory.step.is_multiple_of(8) && wanted - memory.step > S::RATE as u64 / 4 {
                console::note_activity("simulating", memory.step, wanted);
            }
        }
    }
}

impl<S: SimulationState> Memory<S> {
    fn check_point(&mut self) {
        if self.step.is_multiple_of(self.interval) {
            self.checkpoints.entry(self.step).or_insert_with(|| self.state.clone());
        }
        if self.checkpoints.len() > MOST_CHECKPOINTS {
            self.interval *= 2;
            self.checkpoints.retain(|step, _| step.is_multiple_of(self.interval));
        }
    }

    fn forget_farthest(&mut self, from: u64, room: usize) {
        while self.snapshots.len() > room {
            let ends = [self.snapshots.first_key_value(), self.snapshots.last_key_value()];
            let farthest = ends
                .into_iter()
                .flatten()
                .map(|(step, _)| *step)
                .max_by_key(|step| step.abs_diff(from));
            farthest.inspect(|step| _ = self.snapshots.remove(step));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        anim::noise::mixed,
        sim::SolidKey,
        snapshot::{HeightField, Instance},
    };

    #[derive(Clone)]
    struct Chain(u64);

    impl SimulationState for Chain {
        type Snapshot = u64;
        const RATE: f64 = 100.0;

        fn advance(&mut self, time: f64, _: &dyn Surroundings) {
            self.0 = mixed(self.0 ^ time.to_bits());
        }

        fn snapshot(&self) -> u64 {
            self.0
        }

        fn snapshot_bytes(&self) -> usize {
            SNAPSHOT_BYTES / 10
        }
    }

    struct Void;

    impl Surroundings for Void {
        fn gravity(&self, _: f64) -> f64 {
            0.0
        }

        fn solids(&self, _: f64, _: Option<crate::geometry::bounds::Bounds>) -> Vec<(SolidKey, Instance)> {
            Vec::new()
        }

        fn world_from_entity(&self, _: usize, _: f64) -> glam::DAffine3 {
            unreachable!()
        }

        fn terrains(&self, _: f64) -> Vec<HeightField> {
            Vec::new()
        }

        fn terrain(&self, _: usize, _: f64) -> HeightField {
            unreachable!()
        }

        fn liquid_level(&self, _: usize, _: f64) -> Option<f64> {
            None
        }

        fn disturbances(&self, _: usize, _: [f64; 2]) -> Vec<crate::sim::Disturbance> {
            Vec::new()
        }
    }

    #[test]
    fn seeking_in_any_order_gives_the_states_of_one_run_in_bounded_memory() {
        let mut run = vec![7];
        (1..=5001).for_each(|step| run.push(mixed(run[step - 1] ^ (2.0 + step as f64 / 100.0).to_bits())));
        let stepper = Stepper::new(2.0, Chain(7));
        for step in (0..300).map(|draw| mixed(draw) as usize % 5000) {
            let found = stepper.around(2.0 + step as f64 / 100.0, &Void);
            assert_eq!([*found.before, *found.after], run[step..step + 2]);
            let memory = stepper.memory.lock().unwrap();
            assert!(memory.checkpoints.len() <= MOST_CHECKPOINTS && memory.snapshots.len() <= 10);
        }
    }
}
