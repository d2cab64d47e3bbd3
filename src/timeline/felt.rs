//! Which of a timeline's tables can change what its simulations do.

use super::document::{Data, Value};
use crate::base::digest::Digest;

const BY_ALL: &[&str] = &[
    "marker", "physics", "path", "terrain", "coaster", "vehicle", "water", "rain",
];
const SOLIDS: &[&str] = &["object", "mirror", "glass"];
/// These matter only where a solid is carried by a camera or a lamp, or reaches for one.
const CARRIERS: &[&str] = &["camera", "light"];

/// For the simulations with tables of their own, and for shards.
pub fn digests(root: &Value) -> [Digest; 2] {
    let names = |kind: &&str| match root.get(kind).map(|value| &value.data) {
        Some(Data::Table(table)) => table.keys().cloned().collect(),
        _ => Vec::new(),
    };
    let mut hasher = blake3::Hasher::new();
    // A simulation knows its terrain by a number, which counts the things before it.
    hasher.update(&SOLIDS.iter().flat_map(names).count().to_le_bytes());
    let carriers: Vec<String> = CARRIERS.iter().flat_map(names).collect();
    let is_carried = SOLIDS
        .iter()
        .filter_map(|kind| root.get(kind))
        .any(|solids| mentions(solids, &carriers));
    let solids = if is_carried {
        [SOLIDS, CARRIERS, &["time", "film"]].concat()
    } else {
        SOLIDS.into()
    };
    [BY_ALL, &solids].map(|kinds| {
        for kind in kinds {
            root.get(kind)
                .inspect(|value| value.hash_into(hasher.update(kind.as_bytes())));
        }
        hasher.finalize()
    })
}

fn mentions(value: &Value, names: &[String]) -> bool {
    match &value.data {
        Data::Text(text) => names.contains(text),
        Data::Array(items) => items.iter().any(|item| mentions(item, names)),
        Data::Table(table) => table.values().any(|entry| mentions(&entry.value, names)),
        _ => false,
    }
}
