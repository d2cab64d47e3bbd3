//! Mutually exclusive keys, such as a camera's `fov` and `focal_length`.
//!
//! Writing both in one file is an error. Where a file or an override is merged over another, its key removes the
//! conflicting ones beneath it.

use super::{
    SimulationFormat,
    document::{Table, Value},
};
use crate::base::diagnostic::{Diagnostic, Diagnostics};

/// A key, and the keys of the same table that conflict with it. The relation need not be symmetric.
pub struct Exclusion {
    key: &'static str,
    conflicts: &'static [&'static str],
}

impl Exclusion {
    pub const fn new(key: &'static str, conflicts: &'static [&'static str]) -> Self {
        Self { key, conflicts }
    }
}

const SKY: &[Exclusion] = &[
    Exclusion::new("hdri", &["color", "faces", "flip", "preset", "haze"]),
    Exclusion::new("color", &["hdri", "faces", "flip", "preset", "haze", "rotation"]),
    Exclusion::new("faces", &["hdri", "color", "preset", "haze"]),
    Exclusion::new("preset", &["hdri", "color", "faces", "flip", "rotation"]),
];

const PLANET: &[Exclusion] = &[Exclusion::new("body", &["radius"]), Exclusion::new("radius", &["body"])];

const PATH: &[Exclusion] = &[
    Exclusion::new("points", &["file", "where", "smooth"]),
    Exclusion::new("file", &["points"]),
];

const SCATTER: &[Exclusion] = &[
    Exclusion::new("model", &["copy"]),
    Exclusion::new("copy", &["model", "materials"]),
];

const LINE: &[Exclusion] = &[
    Exclusion::new("width", &["pixels"]),
    Exclusion::new("pixels", &["width"]),
];

/// For anything that has a `geo`.
const PLACED: &[Exclusion] = &[
    Exclusion::new("geo", &["position", "parent", "follow", "orbit", "node"]),
    Exclusion::new("position", &["geo"]),
    Exclusion::new("parent", &["geo"]),
    Exclusion::new("follow", &["geo"]),
    Exclusion::new("orbit", &["geo"]),
    Exclusion::new("node", &["geo"]),
];

const TERRAIN: &[Exclusion] = &[
    Exclusion::new("heights", &["fractal"]),
    Exclusion::new("fractal", &["heights", "spacing", "height_range"]),
    Exclusion::new("palette", &["material"]),
    Exclusion::new("material", &["palette", "dust_color", "rock_color", "slope_weight"]),
];

const CAMERA: &[Exclusion] = &[
    Exclusion::new("above", &["orbit", "node"]),
    Exclusion::new("fov", &["focal_length", "height"]),
    Exclusion::new("focal_length", &["fov", "height"]),
    Exclusion::new("height", &["fov", "focal_length"]),
    Exclusion::new("position", &["orbit", "node"]),
    Exclusion::new("orbit", &["position", "above", "rotation", "node", "follow"]),
    Exclusion::new("follow", &["orbit", "node"]),
    Exclusion::new("look_at", &["rotation", "node"]),
    Exclusion::new("parent", &["node"]),
    Exclusion::new("rotation", &["look_at", "look_offset", "lag", "orbit", "node"]),
    Exclusion::new(
        "node",
        &[
            "position",
            "rotation",
            "look_at",
            "look_offset",
            "lag",
            "orbit",
            "parent",
            "above",
            "follow",
        ],
    ),
];

const OBJECT: &[Exclusion] = &[
    Exclusion::new("shape", &["model", "text", "copy", "clips", "light_strength"]),
    Exclusion::new("text", &["shape", "model", "copy", "clips", "light_strength"]),
    Exclusion::new("copy", &["shape", "model", "text", "size", "clips", "light_strength"]),
    Exclusion::new("model", &["shape", "text", "copy", "size"]),
];

const LIGHT: &[Exclusion] = &[
    Exclusion::new("look_at", &["rotation"]),
    Exclusion::new("rotation", &["look_at"]),
    Exclusion::new("from_sky", &["azimuth", "elevation"]),
    Exclusion::new("azimuth", &["from_sky"]),
    Exclusion::new("elevation", &["from_sky"]),
];

/// The exclusions within the tables under one top-level key.
struct Section {
    key: &'static str,
    exclusions: &'static [Exclusion],
}

impl Section {
    const fn new(key: &'static str, exclusions: &'static [Exclusion]) -> Self {
        Self { key, exclusions }
    }

    /// Whether its tables are written `[key.NAME]`, and not as one `[key]`.
    fn has_named_tables(&self) -> bool {
        !["sky", "planet"].contains(&self.key)
    }

    /// Whether the keys in `path` lead to one of its tables.
    fn contains(&self, path: &[String]) -> bool {
        let depth = if self.has_named_tables() { 2 } else { 1 };
        path.len() == depth && path[0] == self.key
    }

    fn tables<'a>(&self, root: &'a Value) -> Vec<&'a Table> {
        let Some(outer) = root.get(self.key).and_then(Value::as_table) else {
            return Vec::new();
        };
        if self.has_named_tables() {
            outer.values().filter_map(|entry| entry.value.as_table()).collect()
        } else {
            vec![outer]
        }
    }
}

/// In the order in which conflicts are reported.
fn sections(formats: &[SimulationFormat]) -> impl Iterator<Item = Section> {
    let first = [
        Section::new("sky", SKY),
        Section::new("terrain", TERRAIN),
        Section::new("camera", CAMERA),
        Section::new("object", OBJECT),
    ];
    let simulations = formats.iter().map(|format| Section::new(format.key, format.exclusions));
    let last = [
        Section::new("light", LIGHT),
        Section::new("planet", PLANET),
        Section::new("path", PATH),
        Section::new("line", LINE),
        Section::new("scatter", SCATTER),
    ];
    let placed = ["object", "camera", "light", "mirror", "glass"].map(|key| Section::new(key, PLACED));
    first.into_iter().chain(simulations).chain(last).chain(placed)
}

/// The keys that conflict with `key`, in the table that `path` leads to.
pub fn conflicting_keys(path: &[String], key: &str, formats: &[SimulationFormat]) -> Vec<&'static str> {
    sections(formats)
        .filter(|section| section.contains(path))
        .flat_map(|section| section.exclusions)
        .filter(|exclusion| exclusion.key == key)
        .flat_map(|exclusion| exclusion.conflicts.iter().copied())
        .collect()
}

/// Makes way for `key` in `table`, which `path` leads to.
pub fn remove_conflicting_keys(table: &mut Table, path: &[String], key: &str, formats: &[SimulationFormat]) {
    for conflict in conflicting_keys(path, key, formats) {
        table.shift_remove(conflict);
    }
}

pub fn report_conflicts(root: &Value, formats: &[SimulationFormat], problems: &mut Diagnostics) {
    for section in sections(formats) {
        let tables = section.tables(root);
        for exclusion in section.exclusions {
            for table in &tables {
                report_conflicts_in(table, exclusion, problems);
            }
        }
    }
}

/// The error points at whichever of the two keys was written later.
fn report_conflicts_in(table: &Table, exclusion: &Exclusion, problems: &mut Diagnostics) {
    for conflict in exclusion.conflicts {
        let mut present = table.iter().filter(|(key, _)| *key == exclusion.key || key == conflict);
        if let Some((first_key, first)) = present.next()
            && let Some((second_key, second)) = present.next()
        {
            let message = format!("`{second_key}` cannot be given together with `{first_key}`");
            problems.push(Diagnostic::error(&second.key, message).related(&first.key, "remove one of the two"));
        }
    }
}
