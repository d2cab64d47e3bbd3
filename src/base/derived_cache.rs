//! A cache of what is made from meshes or textures, which lets go when they do.

use std::{
    collections::HashMap,
    hash::Hash,
    ops::Index,
    sync::{Arc, Weak},
};

use rayon::prelude::*;

/// A key stands for a source's content, so equal sources share a value.
pub struct DerivedCache<Key, Source, Value>(HashMap<Key, (Value, Weak<Source>)>);

impl<Key, Source, Value> Default for DerivedCache<Key, Source, Value> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<Key: Eq + Hash + Send, Source: Send + Sync, Value: Send> DerivedCache<Key, Source, Value> {
    pub fn contains(&self, key: &Key) -> bool {
        self.0.contains_key(key)
    }

    pub fn get_or_make(&mut self, key: Key, source: &Arc<Source>, make: impl FnOnce() -> Value) -> &Value {
        let (value, owner) = self.0.entry(key).or_insert_with(|| (make(), Weak::new()));
        adopt(owner, source);
        value
    }

    /// Makes those that are missing, in parallel.
    pub fn make_all<'a>(
        &mut self,
        wanted: impl Iterator<Item = (Key, &'a Arc<Source>)>,
        make: impl Fn(&Key, &Source) -> Value + Sync,
    ) where
        Source: 'a,
    {
        let mut missing = HashMap::new();
        for (key, source) in wanted {
            match self.0.get_mut(&key) {
                Some((_, owner)) => adopt(owner, source),
                None => drop(missing.insert(key, source)),
            }
        }
        self.0.par_extend(missing.into_par_iter().map(|(key, source)| {
            let value = make(&key, source);
            (key, (value, Arc::downgrade(source)))
        }));
    }

    /// Drops each value whose source is gone: a past frame's ripples, or a model from before a reload.
    pub fn sweep(&mut self) {
        self.0.retain(|_, (_, owner)| owner.strong_count() > 0);
    }
}

fn adopt<Source>(owner: &mut Weak<Source>, source: &Arc<Source>) {
    if owner.strong_count() == 0 {
        *owner = Arc::downgrade(source);
    }
}

impl<Key: Eq + Hash, Source, Value> Index<&Key> for DerivedCache<Key, Source, Value> {
    type Output = Value;

    fn index(&self, key: &Key) -> &Value {
        &self.0[key].0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_lasts_as_long_as_a_source_with_its_content() {
        let mut squares = DerivedCache::default();
        let (two, three) = (Arc::new(2), Arc::new(3));
        squares.make_all([(2, &two), (3, &three)].into_iter(), |_, source| source * source);
        drop((two, three));
        let reloaded = Arc::new(3);
        assert_eq!(*squares.get_or_make(3, &reloaded, || unreachable!()), 9);
        squares.sweep();
        assert_eq!((squares.contains(&2), squares[&3]), (false, 9));
    }
}
