//! The timeline format: TOML with includes and overrides in, checked tables with spans out.
//!
//! Loading has three stages. `document` parses each file to an untyped tree, `merge` combines the trees, and a `Reader`
//! turns the result into the structs in `tables`. Every value keeps its span, so a diagnostic can point at its source.

pub(crate) mod declare;
pub(crate) mod document;
mod exclusions;
pub(crate) mod field;
mod includes;
mod key_tables;
mod keyframes;
mod merge;
mod overrides;
pub(crate) mod reader;
mod root;
mod simulation_inputs;
mod spreadsheet;
pub mod tables;
#[cfg(test)]
mod tests;
mod time;
pub mod values;
mod version;

use std::{collections::BTreeMap, path::Path, sync::Arc};

use document::Value;
pub use exclusions::Exclusion;
#[cfg(feature = "preview")]
pub use exclusions::conflicting_keys;
use field::{Field, Limits};
pub use field::{Named, Text};
use includes::ReadSource;
pub use overrides::{override_in_file, overrides};
pub use reader::Place;
use reader::Reader;
pub use root::{Root, SimulationFormat, schema};
pub use simulation_inputs::{InputDigests, SimulationInputs};
use tables::TimeTable;
pub use version::check_version;

use crate::{
    anim::{clock::Clocks, keys::Ease},
    base::{
        diagnostic::{Diagnostics, Source},
        digest::Digest,
        error::Result,
    },
};

pub struct Loaded {
    pub root: Root,
    pub clocks: Clocks,
    /// Covers everything in the timeline except its audio and its deliverables, which cannot change a frame.
    pub digest: Digest,
    pub simulation_inputs: InputDigests,
}

/// As much of a timeline as could be read, with defaults in place of the values that `problems` reports.
/// `formats` is `sim::formats()`, here and throughout this layer.
pub fn load(
    path: &Path,
    overrides: &[Arc<Source>],
    read: ReadSource<'_>,
    formats: &[SimulationFormat],
    problems: &mut Diagnostics,
) -> Result<Option<Loaded>> {
    let Some(mut document) = merge_files(path, overrides, read, formats, problems)? else {
        return Ok(None);
    };
    key_tables::expand_all(&mut document, read, problems);
    exclusions::report_conflicts(&document, formats, problems);
    let simulation_inputs = InputDigests::new(&document, formats);
    let digest = picture_digest(&document);

    // Any other time may name a marker, whose film time depends on the speed, so these two are read first.
    let mut reader = Reader::new(problems);
    if let Some(value) = document.remove("time")
        && let Some(time) = TimeTable::read(&value, Limits::ANY, &mut reader)
    {
        if time.speed.keys().iter().any(|key| key.ease == Ease::Spline) {
            let message = "a spline may overshoot and turn time back; use `ease = \"smooth\"`";
            reader.problems.error(&value.span, message);
        }
        reader.clocks = Clocks::new(time.speed);
    }
    reader.markers = Some(read_markers(&document, &mut reader));

    let Some(root) = Root::read(&document, formats, &mut reader) else {
        return Ok(None);
    };
    Ok(Some(Loaded {
        root,
        clocks: reader.clocks,
        digest,
        simulation_inputs,
    }))
}

/// One tree from the file's includes, the file itself and each override, in rising order of precedence.
/// It is `None` if one of the files could not be parsed or included.
pub fn merge_files(
    path: &Path,
    overrides: &[Arc<Source>],
    read: ReadSource<'_>,
    formats: &[SimulationFormat],
    problems: &mut Diagnostics,
) -> Result<Option<Value>> {
    let Some(mut document) = includes::read_with_includes(path, read, formats, problems)? else {
        return Ok(None);
    };
    for assignment in overrides {
        if let Err(problem) = overrides::apply(&mut document, assignment, formats) {
            problems.push(*problem);
        }
    }
    // Each file's version has been checked, but an override may have changed it.
    if let Some(version) = document.get("version") {
        check_version(version, problems);
    }
    Ok(Some(document))
}

fn picture_digest(document: &Value) -> Digest {
    let mut hasher = blake3::Hasher::new();
    for (key, entry) in document.as_table().into_iter().flatten() {
        if key != "audio" && key != "deliver" {
            hasher.update(key.as_bytes());
            entry.value.hash_into(&mut hasher);
        }
    }
    hasher.finalize()
}

/// Each marker's scene time. One with a wrong value is put at 0, so that its uses are not reported as well.
fn read_markers(document: &Value, reader: &mut Reader<'_>) -> BTreeMap<String, f64> {
    let mut markers = BTreeMap::new();
    if let Some(value) = document.get("marker")
        && let Some(Named(entries)) = Named::<f64>::read(value, Limits::new(tables::SECONDS), reader)
    {
        for (name, time) in entries {
            markers.insert(name.value, time.unwrap_or(0.0));
        }
    }
    markers
}
