//! A cache that forgets what the latest frame did not use.

use std::{collections::HashMap, convert::Infallible, hash::Hash};

struct Entry<Value> {
    value: Value,
    last_used: u64,
}

pub struct FrameCache<Key, Value> {
    entries: HashMap<Key, Entry<Value>>,
    frame: u64,
    /// Nothing is dropped until there are more unused entries than this.
    max_unused: usize,
}

impl<Key: Copy + Eq + Hash, Value: Clone> FrameCache<Key, Value> {
    pub fn new(max_unused: usize) -> Self {
        Self {
            entries: HashMap::new(),
            frame: 0,
            max_unused,
        }
    }

    /// `make` is given the keys that are not there yet, all at once.
    pub fn get_all(&mut self, keys: &[Key], make: impl FnOnce(&[Key]) -> Vec<Value>) -> Vec<Value> {
        let Ok(values) = self.try_get_all(keys, |missing| Ok::<_, Infallible>(make(missing)));
        values
    }

    pub fn try_get_all<Failure>(
        &mut self,
        keys: &[Key],
        make: impl FnOnce(&[Key]) -> Result<Vec<Value>, Failure>,
    ) -> Result<Vec<Value>, Failure> {
        let is_missing = |key: &Key| !self.entries.contains_key(key);
        let missing: Vec<Key> = keys.iter().copied().filter(is_missing).collect();
        if !missing.is_empty() {
            for (key, value) in missing.iter().zip(make(&missing)?) {
                let last_used = self.frame;
                self.entries.insert(*key, Entry { value, last_used });
            }
        }
        let touch = |key: &Key| {
            let entry = self.entries.get_mut(key)?;
            entry.last_used = self.frame;
            Some(entry.value.clone())
        };
        Ok(keys.iter().filter_map(touch).collect())
    }

    pub fn end_frame(&mut self) {
        let unused = self
            .entries
            .values()
            .filter(|entry| entry.last_used != self.frame)
            .count();
        if unused > self.max_unused {
            self.entries.retain(|_, entry| entry.last_used == self.frame);
        }
        self.frame += 1;
    }
}
