//! What a simulation draws once a frame.

use std::sync::Mutex;

/// The preview drafts one frame while it refines another.
const KEPT: usize = 2;

pub struct PerFrame<T>(Mutex<Vec<(f64, T)>>);

impl<T> Default for PerFrame<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> PerFrame<T> {
    /// `make` depends only on `time`. The lock is not held while it runs, as it may use every thread.
    pub fn get(&self, time: f64, make: impl FnOnce() -> T) -> T {
        let kept = || self.0.lock().expect("nothing panics under the lock");
        let known = kept().iter().find(|(at, _)| *at == time).map(|(_, made)| made.clone());
        known.unwrap_or_else(|| {
            let (made, mut kept) = (make(), kept());
            kept.insert(0, (time, made.clone()));
            kept.truncate(KEPT);
            made
        })
    }
}
