//! The timeline format: TOML with includes and overrides in, checked tables with spans out.

mod alternatives;
pub(crate) mod declare;
pub(crate) mod document;
pub(crate) mod field;
mod keyed;
mod layers;
pub(crate) mod reader;
mod root;
mod simulation_inputs;
pub mod tables;
#[cfg(test)]
mod tests;
pub mod values;

use std::{path::Path, sync::Arc};

pub use alternatives::Exclusion;
#[cfg(feature = "preview")]
pub use alternatives::rivals;
use field::{Field, Limits};
pub use field::{Named, Text};
pub use layers::{check_version, merge_files};
pub use reader::Place;
use reader::Reader;
pub use root::{Root, SimulationFormat, schema};
pub use simulation_inputs::{InputDigests, SimulationInputs};
use tables::TimeTable;

use crate::{
    anim::clock::Clocks,
    base::{
        diagnostic::{Diagnostics, Source},
        digest::Digest,
        error::Result,
    },
};

pub struct Loaded {
    pub root: Root,
    pub clocks: Clocks,
    /// Of all that it says about the picture.
    pub digest: Digest,
    pub simulation_inputs: InputDigests,
}

/// As much of a timeline as could be read, with defaults in place of the values that `problems` reports.
/// `formats` is `sim::formats()`, here and throughout this layer.
pub fn load(
    path: &Path,
    overrides: &[Arc<Source>],
    read: layers::Read<'_>,
    formats: &[SimulationFormat],
    problems: &mut Diagnostics,
) -> Result<Option<Loaded>> {
    let Some(mut root) = merge_files(path, overrides, read, formats, problems)? else {
        return Ok(None);
    };
    alternatives::report_conflicts(&root, formats, problems);

    let simulation_inputs = InputDigests::new(&root, formats);
    let mut hasher = blake3::Hasher::new();
    if let document::Data::Table(table) = &root.data {
        for (key, entry) in table.iter().filter(|(key, _)| *key != "audio") {
            entry.value.hash_into(hasher.update(key.as_bytes()));
        }
    }

    // Every other time may be a marker, whose film time depends on the speed: so these two come first.
    let mut reader = Reader::new(problems);
    if let document::Data::Table(table) = &mut root.data
        && let Some(time) = table.shift_remove("time")
        && let Some(time) = TimeTable::read(&time.value, Limits::ANY, &mut reader)
    {
        reader.clocks = Clocks::new(time.speed);
    }
    let markers = root
        .get("marker")
        .and_then(|value| Named::<f64>::read(value, Limits::new(tables::SECONDS), &mut reader));
    let markers = markers.into_iter().flat_map(|named| named.0);
    reader.markers = Some(markers.map(|(name, time)| (name.value, time.unwrap_or(0.0))).collect());

    Ok(Root::read(&root, formats, &mut reader).map(|root| Loaded {
        root,
        clocks: reader.clocks,
        digest: hasher.finalize(),
        simulation_inputs,
    }))
}

/// Assignments such as `camera.wide.fov=30`. `origin` says where they were given, and their paths start at `folder`.
pub fn overrides<'a>(
    assignments: impl IntoIterator<Item = &'a String>,
    origin: &str,
    folder: &Path,
) -> Vec<Arc<Source>> {
    let source = |text: &String| {
        Arc::new(Source {
            name: origin.into(),
            text: text.trim().into(),
            folder: folder.into(),
        })
    };
    assignments.into_iter().map(source).collect()
}
