//! Which parts of a timeline can change what a simulation does.
//!
//! After an edit, the preview keeps each running simulation whose inputs have the same digest as before. A top-level key
//! is an input to every simulation unless this file says otherwise, so an omission costs a needless restart, and never
//! leaves a simulation stale.

use super::{
    SimulationFormat,
    document::{Data, Value},
};
use crate::base::digest::Digest;

/// How much of the film a kind of simulation depends on. Its own table is always included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SimulationInputs {
    /// Markers, `[physics]`, paths, terrains, and every simulation that also declares this.
    Environment,
    /// Those, and also objects, mirrors, whatever carries them, and every other simulation.
    Solids,
    /// The whole timeline. It suits one that has no state to lose, and that no other can see.
    Everything,
}

/// Keys that no simulation can see.
const PRESENTATION: &[&str] = &[
    "version",
    "render",
    "sky",
    "clouds",
    "fog",
    "line",
    "scatter",
    "shot",
    "grade",
    "title",
    "overlay",
    "subtitles",
    "audio",
    "deliver",
];
/// Keys that only `SimulationInputs::Solids` includes.
const SOLIDS: &[&str] = &["object", "mirror"];
/// Keys that matter only if a solid names one of their entities, as its parent or as a target to reach for.
const CARRIERS: &[&str] = &["camera", "light"];
/// Carriers can be keyed on film time, so these matter whenever they do.
const FILM_CLOCK: &[&str] = &["time", "film"];

/// A digest for each choice of `SimulationInputs`.
#[derive(Clone, Copy)]
pub struct InputDigests {
    environment: Digest,
    solids: Digest,
    everything: Digest,
}

impl InputDigests {
    pub(super) fn new(root: &Value, formats: &[SimulationFormat]) -> Self {
        let mut solid_keys = SOLIDS.to_vec();
        let depends_on_solids = |format: &&SimulationFormat| format.inputs == SimulationInputs::Solids;
        solid_keys.extend(formats.iter().filter(depends_on_solids).map(|format| format.key));

        let mut hasher = blake3::Hasher::new();
        // Simulations refer to entities by index, and adding or removing a solid shifts the indices after it.
        for key in &solid_keys {
            hasher.update(&names_under(root, key).len().to_le_bytes());
        }
        let is_unseen = |format: &&SimulationFormat| format.inputs == SimulationInputs::Everything;
        let unseen: Vec<&str> = formats.iter().filter(is_unseen).map(|format| format.key).collect();
        let excluded = [PRESENTATION, &solid_keys, CARRIERS, FILM_CLOCK, &unseen].concat();
        let mut environment_keys = keys_of(root);
        environment_keys.retain(|key| !excluded.contains(key));
        environment_keys.sort_unstable();
        hash_keys(root, &environment_keys, &mut hasher);
        let environment = hasher.finalize();

        // The hasher goes on, so the second digest covers all that the first does.
        hash_keys(root, &solid_keys, &mut hasher);
        let carriers: Vec<&str> = CARRIERS
            .iter()
            .chain(&unseen)
            .flat_map(|key| names_under(root, key))
            .collect();
        let mut solid_tables = solid_keys.iter().filter_map(|key| root.get(key));
        if solid_tables.any(|tables| mentions(tables, &carriers)) {
            hash_keys(root, CARRIERS, &mut hasher);
            hash_keys(root, &unseen, &mut hasher);
            hash_keys(root, FILM_CLOCK, &mut hasher);
        }
        let solids = hasher.finalize();
        root.hash_into(&mut hasher);
        // Bodies push vehicles, which stir water.
        let has_body = |name: &&str| {
            root.get("object")
                .and_then(|objects| objects.get(name)?.get("body"))
                .is_some()
        };
        let environment = if names_under(root, "object").iter().any(has_body) {
            solids
        } else {
            environment
        };
        Self {
            environment,
            solids,
            everything: hasher.finalize(),
        }
    }

    /// Adds the files that the timeline names. `contents` has hashed their bytes.
    pub fn with_assets(self, contents: &blake3::Hasher) -> Self {
        let extend = |digest: Digest| contents.clone().update(digest.as_bytes()).finalize();
        Self {
            environment: extend(self.environment),
            solids: extend(self.solids),
            everything: extend(self.everything),
        }
    }

    pub fn of(&self, inputs: SimulationInputs) -> Digest {
        match inputs {
            SimulationInputs::Environment => self.environment,
            SimulationInputs::Solids => self.solids,
            SimulationInputs::Everything => self.everything,
        }
    }
}

fn hash_keys(root: &Value, keys: &[&str], hasher: &mut blake3::Hasher) {
    for key in keys {
        if let Some(value) = root.get(key) {
            hasher.update(key.as_bytes());
            value.hash_into(hasher);
        }
    }
}

fn keys_of(value: &Value) -> Vec<&str> {
    match value.as_table() {
        Some(table) => table.keys().map(String::as_str).collect(),
        None => Vec::new(),
    }
}

/// Each NAME for which there is a `[key.NAME]`.
fn names_under<'a>(root: &'a Value, key: &str) -> Vec<&'a str> {
    root.get(key).map(keys_of).unwrap_or_default()
}

/// Whether any text within `value` is one of `names`.
fn mentions(value: &Value, names: &[&str]) -> bool {
    match &value.data {
        Data::Text(text) => names.contains(&text.as_str()),
        Data::Array(items) => items.iter().any(|item| mentions(item, names)),
        Data::Table(table) => table.values().any(|entry| mentions(&entry.value, names)),
        _ => false,
    }
}
