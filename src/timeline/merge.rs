//! Merges one tree over another: tables combine key by key, and any other value replaces the one beneath it.

use super::{
    SimulationFormat,
    document::{Data, Value},
    exclusions,
};

/// `path` holds the keys that lead from the root to `base`. It is the same on return.
pub fn merge(base: &mut Value, overlay: Value, path: &mut Vec<String>, formats: &[SimulationFormat]) {
    match (&mut base.data, overlay.data) {
        (Data::Table(base), Data::Table(overlay)) => {
            // All removals come first, so that a conflict within the overlay survives to be reported.
            for key in overlay.keys() {
                exclusions::remove_conflicting_keys(base, path, key, formats);
            }
            for (key, entry) in overlay {
                if let Some(existing) = base.get_mut(&key) {
                    existing.key = entry.key;
                    path.push(key);
                    merge(&mut existing.value, entry.value, path, formats);
                    path.pop();
                } else {
                    base.insert(key, entry);
                }
            }
        }
        (_, data) => {
            *base = Value {
                data,
                span: overlay.span,
            }
        }
    }
}
