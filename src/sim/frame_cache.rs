//! Keeps what a simulation builds once a frame, so that all of that frame's samples can share it.

use std::sync::{Mutex, MutexGuard};

/// The preview drafts one frame while it refines another.
const CAPACITY: usize = 2;

pub struct FrameCache<T> {
    /// The newest is first.
    entries: Mutex<Vec<Entry<T>>>,
}

struct Entry<T> {
    time: f64,
    value: T,
}

impl<T> Default for FrameCache<T> {
    fn default() -> Self {
        Self {
            entries: Mutex::default(),
        }
    }
}

impl<T: Clone> FrameCache<T> {
    /// `build` must depend only on `time`. The lock is not held while it runs, as it may use every thread.
    pub fn get_or_build(&self, time: f64, build: impl FnOnce() -> T) -> T {
        if let Some(entry) = self.lock().iter().find(|entry| entry.time == time) {
            return entry.value.clone();
        }
        let value = build();
        let entry = Entry {
            time,
            value: value.clone(),
        };
        let mut entries = self.lock();
        entries.insert(0, entry);
        entries.truncate(CAPACITY);
        value
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Entry<T>>> {
        self.entries.lock().expect("nothing panics under the lock")
    }
}
