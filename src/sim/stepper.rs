//! Steps a simulation at a fixed rate, and finds its state at any time, in any order.
//!
//! The state after n steps is a function of n alone. Checkpoints and cached snapshots only save time.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use super::{CheckpointStore, Surroundings};
use crate::base::{console, profile};

/// When there are more than this, every other one is dropped, and they are taken half as often.
const MAX_CHECKPOINTS: usize = 12;

/// Steps between checkpoints, until there are too many.
const INITIAL_CHECKPOINT_INTERVAL: u64 = 64;

/// Scene seconds between the checkpoints that go to the cache.
const STORED_INTERVAL: f64 = 2.0;

/// Bytes for the snapshots near the latest step.
const SNAPSHOT_BUDGET: usize = 48 << 20;

/// However small a snapshot is, it counts for this many bytes, which bounds how many are kept.
const MIN_SNAPSHOT_BYTES: usize = 1024;

/// However large they are, enough are kept to cover one frame's shutter.
const MIN_SNAPSHOTS: usize = 8;

/// A fraction of a step. It keeps a time that is meant to be on a step from being rounded to the wrong side of it.
pub const STEP_EPSILON: f64 = 1e-6;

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

    /// What changes from step to step, for a `CheckpointStore`. `None` if it is not worth storing.
    fn to_bytes(&self) -> Option<Vec<u8>> {
        None
    }

    /// This simulation, in the state that gave those bytes.
    fn with_bytes(&self, _bytes: &[u8]) -> Option<Self> {
        None
    }
}

/// The snapshots of the two steps around a time.
pub struct StepPair<T> {
    pub before: Arc<T>,
    pub after: Arc<T>,
    pub before_time: f64,
    pub after_time: f64,
}

impl<T> StepPair<T> {
    pub fn map<U>(&self, convert: impl Fn(&T) -> U) -> StepPair<U> {
        StepPair {
            before: convert(&self.before).into(),
            after: convert(&self.after).into(),
            before_time: self.before_time,
            after_time: self.after_time,
        }
    }

    /// From 0 at the step before to 1 at the step after.
    pub fn fraction(&self, time: f64) -> f64 {
        ((time - self.before_time) / (self.after_time - self.before_time)).clamp(0.0, 1.0)
    }
}

pub struct Stepper<S: SimulationState> {
    start: f64,
    cache: Mutex<Cache<S>>,
}

/// The maps' keys are step numbers.
struct Cache<S: SimulationState> {
    /// The step that `state` has reached.
    step: u64,
    state: S,
    checkpoints: BTreeMap<u64, S>,
    checkpoint_interval: u64,
    snapshots: BTreeMap<u64, Arc<S::Snapshot>>,
    store: Option<CheckpointStore>,
}

impl<S: SimulationState> Stepper<S> {
    /// `state` is at scene time `start`.
    pub fn new(start: f64, state: S) -> Self {
        let checkpoints = BTreeMap::from([(0, state.clone())]);
        let cache = Cache {
            step: 0,
            state,
            checkpoints,
            checkpoint_interval: INITIAL_CHECKPOINT_INTERVAL,
            snapshots: BTreeMap::new(),
            store: None,
        };
        Self {
            start,
            cache: Mutex::new(cache),
        }
    }

    pub fn set_store(&self, store: Option<CheckpointStore>) {
        self.cache.lock().expect("a simulation does not panic").store = store;
    }

    /// The last step that ends at or before a scene time. It is 0 for any time before the start.
    pub fn step_at(&self, time: f64) -> u64 {
        ((time - self.start) * S::RATE + STEP_EPSILON) as u64
    }

    pub fn steps_around(&self, time: f64, surroundings: &dyn Surroundings) -> StepPair<S::Snapshot> {
        let step = self.step_at(time);
        let mut cache = self.cache.lock().expect("a simulation does not panic");
        let mut seek = |step| profile::stage("simulations", || self.seek(&mut cache, step, surroundings));
        StepPair {
            before: seek(step),
            after: seek(step + 1),
            before_time: self.time_of(step),
            after_time: self.time_of(step + 1),
        }
    }

    fn time_of(&self, step: u64) -> f64 {
        self.start + step as f64 / S::RATE
    }

    fn seek(&self, cache: &mut Cache<S>, target: u64, surroundings: &dyn Surroundings) -> Arc<S::Snapshot> {
        if let Some(snapshot) = cache.snapshots.get(&target) {
            return snapshot.clone();
        }
        cache.restore_nearest(target);
        cache.restore_stored(target);
        cache.keep_snapshot_if_near(target);
        while cache.step < target {
            cache.step += 1;
            cache.state.advance(self.time_of(cache.step), surroundings);
            cache.keep_checkpoint_if_due();
            cache.store_if_due();
            cache.keep_snapshot_if_near(target);
            // Playing on from the last frame takes less than a quarter of a scene second, and is not worth a notice.
            let is_long_seek = target - cache.step > S::RATE as u64 / 4;
            if is_long_seek && cache.step.is_multiple_of(8) {
                console::note_activity("simulating", cache.step, target);
            }
        }
        cache.snapshots[&target].clone()
    }
}

impl<S: SimulationState> Cache<S> {
    const STORED_STEPS: u64 = (STORED_INTERVAL * S::RATE) as u64;

    /// Jumps to the last checkpoint at or before `target`, unless the current state lies between the two.
    fn restore_nearest(&mut self, target: u64) {
        let mut earlier = self.checkpoints.range(..=target);
        let (&step, state) = earlier.next_back().expect("the first is never dropped");
        if !(step..=target).contains(&self.step) {
            self.step = step;
            self.state = state.clone();
        }
    }

    /// Jumps on to the last stored checkpoint before `target`. The step before that is often wanted next, so one at the
    /// target itself will not do.
    fn restore_stored(&mut self, target: u64) {
        let Some(store) = &self.store else { return };
        let numbers = self.step / Self::STORED_STEPS + 1..target.div_ceil(Self::STORED_STEPS);
        for step in numbers.rev().map(|number| number * Self::STORED_STEPS) {
            if let Some(state) = store.read(step).and_then(|bytes| self.state.with_bytes(&bytes)) {
                self.step = step;
                self.state = state;
                return;
            }
        }
    }

    fn store_if_due(&self) {
        if let Some(store) = &self.store
            && self.step.is_multiple_of(Self::STORED_STEPS)
            && let Some(bytes) = self.state.to_bytes()
        {
            store.write(self.step, &bytes);
        }
    }

    fn keep_checkpoint_if_due(&mut self) {
        if self.step.is_multiple_of(self.checkpoint_interval) {
            self.checkpoints.entry(self.step).or_insert_with(|| self.state.clone());
        }
        if self.checkpoints.len() > MAX_CHECKPOINTS {
            self.checkpoint_interval *= 2;
            let interval = self.checkpoint_interval;
            self.checkpoints.retain(|step, _| step.is_multiple_of(interval));
        }
    }

    /// A shutter's other samples and the frames just before are likely to be asked for next.
    fn keep_snapshot_if_near(&mut self, target: u64) {
        let bytes = self.state.snapshot_bytes().max(MIN_SNAPSHOT_BYTES);
        let capacity = (SNAPSHOT_BUDGET / bytes).max(MIN_SNAPSHOTS);
        if target - self.step >= capacity as u64 {
            return;
        }
        self.snapshots.insert(self.step, Arc::new(self.state.snapshot()));
        while self.snapshots.len() > capacity {
            self.evict_farthest_snapshot(target);
        }
    }

    fn evict_farthest_snapshot(&mut self, target: u64) {
        let first = self.snapshots.keys().next().map(|step| step.abs_diff(target));
        let last = self.snapshots.keys().next_back().map(|step| step.abs_diff(target));
        if first > last {
            self.snapshots.pop_first();
        } else {
            self.snapshots.pop_last();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::{
        anim::noise::mixed,
        geometry::bounds::Bounds,
        sim::{Disturbance, Solid},
        snapshot::HeightField,
    };

    thread_local!(static STEPS_TAKEN: Cell<u64> = const { Cell::new(0) });

    #[derive(Clone)]
    struct HashChain(u64);

    impl SimulationState for HashChain {
        type Snapshot = u64;
        const RATE: f64 = 100.0;

        fn advance(&mut self, time: f64, _: &dyn Surroundings) {
            self.0 = mixed(self.0 ^ time.to_bits());
            STEPS_TAKEN.set(STEPS_TAKEN.get() + 1);
        }

        fn snapshot(&self) -> u64 {
            self.0
        }

        fn snapshot_bytes(&self) -> usize {
            SNAPSHOT_BUDGET / 10
        }

        fn to_bytes(&self) -> Option<Vec<u8>> {
            Some(self.0.to_le_bytes().into())
        }

        fn with_bytes(&self, bytes: &[u8]) -> Option<Self> {
            Some(Self(u64::from_le_bytes(bytes.try_into().ok()?)))
        }
    }

    struct EmptyScene;

    impl Surroundings for EmptyScene {
        fn gravity(&self, _: f64) -> f64 {
            0.0
        }

        fn wind(&self, _: f64) -> glam::DVec2 {
            glam::DVec2::ZERO
        }

        fn solids(&self, _: f64, _: Option<Bounds>) -> Vec<Solid> {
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

        fn disturbances(&self, _: usize, _: f64, _: f64) -> Vec<Disturbance> {
            Vec::new()
        }
    }

    #[test]
    fn a_new_stepper_goes_on_from_a_stored_checkpoint_unless_it_is_damaged_or_another_films() {
        let folder = tempfile::tempdir().unwrap();
        let steps_to_seek = |film: &[u8]| {
            let stepper = Stepper::new(0.0, HashChain(7));
            stepper.set_store(Some(
                CheckpointStore::new(&blake3::hash(film), 0).in_folder(folder.path()),
            ));
            STEPS_TAKEN.set(0);
            let state = *stepper.steps_around(6.5, &EmptyScene).before;
            assert_eq!(
                state,
                (1..=650).fold(7, |state, step| mixed(state ^ (f64::from(step) / 100.0).to_bits()))
            );
            STEPS_TAKEN.get()
        };
        assert_eq!([steps_to_seek(b"a"), steps_to_seek(b"a")], [651, 51]);
        let mut files = std::fs::read_dir(folder.path())
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let last = files
            .find(|path| path.to_string_lossy().ends_with("-600.checkpoint"))
            .unwrap();
        let mut bytes = std::fs::read(&last).unwrap();
        bytes[0] ^= 1;
        std::fs::write(last, bytes).unwrap();
        assert_eq!(
            [steps_to_seek(b"a"), steps_to_seek(b"a"), steps_to_seek(b"b")],
            [251, 51, 651]
        );
    }

    #[test]
    fn seeking_in_any_order_gives_the_states_of_one_run_in_bounded_memory() {
        let mut run = vec![7];
        for step in 1..=5001 {
            let time = 2.0 + step as f64 / 100.0;
            run.push(mixed(run[step - 1] ^ time.to_bits()));
        }
        let stepper = Stepper::new(2.0, HashChain(7));
        for step in (0..300).map(|draw| mixed(draw) as usize % 5000) {
            let found = stepper.steps_around(2.0 + step as f64 / 100.0, &EmptyScene);
            assert_eq!([*found.before, *found.after], run[step..step + 2]);
            let cache = stepper.cache.lock().unwrap();
            assert!(cache.checkpoints.len() <= MAX_CHECKPOINTS);
            assert!(cache.snapshots.len() <= 10);
        }
    }
}
