//! Keeps what a simulation builds once a frame, so that all of that frame's samples can share it.

use std::sync::{Mutex, MutexGuard};

/// The preview drafts one frame while it refines another.
const CAPACITY: usize = 2;

/// The key is usually the frame's scene time.
pub struct FrameCache<T, Key = f64> {
    /// The newest is first.
    entries: Mutex<Vec<Entry<T, Key>>>,
}

struct Entry<T, Key> {
    key: Key,
    value: T,
}

impl<T, Key> Default for FrameCache<T, Key> {
    fn default() -> Self {
        Self {
            entries: Mutex::default(),
        }
    }
}

impl<T: Clone, Key: PartialEq> FrameCache<T, Key> {
    /// `build` must depend only on `key`. The lock is not held while it runs, as it may use every thread.
    pub fn get_or_build(&self, key: Key, build: impl FnOnce() -> T) -> T {
        if let Some(entry) = self.lock().iter().find(|entry| entry.key == key) {
            return entry.value.clone();
        }
        let value = build();
        let entry = Entry {
            key,
            value: value.clone(),
        };
        let mut entries = self.lock();
        entries.insert(0, entry);
        entries.truncate(CAPACITY);
        value
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Entry<T, Key>>> {
        self.entries.lock().expect("nothing panics under the lock")
    }
}
