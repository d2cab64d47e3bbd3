//! Keeps the last few of some large values, so that memory stays flat however many are asked for.

use std::{collections::VecDeque, sync::Mutex};

pub struct Recent<Key, Value> {
    /// The latest last.
    entries: Mutex<VecDeque<(Key, Value)>>,
    capacity: usize,
}

impl<Key: PartialEq, Value: Clone> Recent<Key, Value> {
    pub fn new(capacity: usize) -> Self {
        let entries = Mutex::default();
        Self { entries, capacity }
    }

    /// The oldest goes before `make` runs. No lock is held meanwhile, so two threads may both make a value.
    pub fn get_or_make(&self, key: Key, make: impl FnOnce() -> Value) -> Value {
        let lock = || self.entries.lock().expect("moving entries cannot panic");
        let mut entries = lock();
        if let Some(entry) = entries
            .iter()
            .position(|(known, _)| *known == key)
            .and_then(|index| entries.remove(index))
        {
            let value = entry.1.clone();
            entries.push_back(entry);
            return value;
        }
        let excess = (entries.len() + 1).saturating_sub(self.capacity);
        entries.drain(..excess);
        drop(entries);
        let value = make();
        lock().push_back((key, value.clone()));
        value
    }
}
