//! A cache of data derived from meshes or textures. A value is evicted once its source has been dropped.

use std::{
    hash::Hash,
    ops::Index,
    sync::{Arc, Weak},
};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// A key stands for a source's content, so equal sources share a value.
pub struct DerivedCache<Key, Source, Value>(FxHashMap<Key, Entry<Source, Value>>);

struct Entry<Source, Value> {
    value: Value,
    source: Weak<Source>,
}

impl<Source, Value> Entry<Source, Value> {
    fn new(value: Value, source: &Arc<Source>) -> Self {
        Self {
            value,
            source: Arc::downgrade(source),
        }
    }

    fn has_source(&self) -> bool {
        self.source.strong_count() > 0
    }

    /// If the entry's own source is gone, ties it to `equal`, which has the same content.
    fn keep_alive_with(&mut self, equal: &Arc<Source>) {
        if !self.has_source() {
            self.source = Arc::downgrade(equal);
        }
    }
}

impl<Key, Source, Value> Default for DerivedCache<Key, Source, Value> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<Key: Eq + Hash + Send, Source: Send + Sync, Value: Send> DerivedCache<Key, Source, Value> {
    pub fn get_or_make(&mut self, key: Key, source: &Arc<Source>, make: impl FnOnce() -> Value) -> &Value {
        let entry = self.0.entry(key).or_insert_with(|| Entry::new(make(), source));
        entry.keep_alive_with(source);
        &entry.value
    }

    /// Makes the values that are missing, in parallel.
    pub fn make_all<'a>(
        &mut self,
        wanted: impl Iterator<Item = (Key, &'a Arc<Source>)>,
        make: impl Fn(&Key, &Source) -> Value + Sync,
    ) where
        Source: 'a,
    {
        let mut missing = FxHashMap::default();
        for (key, source) in wanted {
            if let Some(entry) = self.0.get_mut(&key) {
                entry.keep_alive_with(source);
            } else {
                missing.insert(key, source);
            }
        }
        self.0.par_extend(missing.into_par_iter().map(|(key, source)| {
            let value = make(&key, source);
            (key, Entry::new(value, source))
        }));
    }

    pub fn contains(&self, key: &Key) -> bool {
        self.0.contains_key(key)
    }

    /// Drops each value whose source is gone: a past frame's ripples, or a model from before a reload.
    pub fn sweep(&mut self) {
        self.0.retain(|_, entry| entry.has_source());
    }
}

impl<Key: Eq + Hash, Source, Value> Index<&Key> for DerivedCache<Key, Source, Value> {
    type Output = Value;

    fn index(&self, key: &Key) -> &Value {
        &self.0[key].value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_lasts_as_long_as_a_source_with_its_content() {
        let mut squares = DerivedCache::default();
        let two = Arc::new(2);
        let three = Arc::new(3);
        squares.make_all([(2, &two), (3, &three)].into_iter(), |_, source| source * source);
        drop(two);
        drop(three);
        let reloaded = Arc::new(3);
        assert_eq!(*squares.get_or_make(3, &reloaded, || unreachable!()), 9);
        squares.sweep();
        assert!(!squares.0.contains_key(&2));
        assert_eq!(squares[&3], 9);
    }
}
