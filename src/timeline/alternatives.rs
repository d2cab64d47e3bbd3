//! Keys that exclude one another. In one file they are an error; in a later layer one drops the others.

use super::{
    SimulationFormat,
    document::{Data, Table, Value},
};
use crate::base::diagnostic::{Diagnostic, Diagnostics};

/// A key, and the keys of the same table that cannot stand beside it.
pub struct Exclusion {
    key: &'static str,
    rivals: &'static [&'static str],
}

impl Exclusion {
    pub const fn new(key: &'static str, rivals: &'static [&'static str]) -> Self {
        Self { key, rivals }
    }
}

const SKY: &[Exclusion] = &[
    Exclusion::new("hdri", &["color", "faces", "flip", "preset", "haze"]),
    Exclusion::new("color", &["hdri", "faces", "flip", "preset", "haze", "rotation"]),
    Exclusion::new("faces", &["hdri", "color", "preset", "haze"]),
    Exclusion::new("preset", &["hdri", "color", "faces", "flip", "rotation"]),
];

const TERRAIN: &[Exclusion] = &[
    Exclusion::new("heights", &["fractal"]),
    Exclusion::new("fractal", &["heights", "spacing", "height_range"]),
    Exclusion::new("palette", &["material"]),
    Exclusion::new("material", &["palette", "dust_color", "rock_color", "slope_weight"]),
];

const CAMERA: &[Exclusion] = &[
    Exclusion::new("above", &["orbit", "node"]),
    Exclusion::new("fov", &["focal_length"]),
    Exclusion::new("focal_length", &["fov"]),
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

/// Each top-level key, with the exclusions within its tables, in the order in which conflicts are reported.
fn exclusions(formats: &[SimulationFormat]) -> impl Iterator<Item = (&'static str, &'static [Exclusion])> {
    let simulations = formats.iter().map(|format| (format.key, format.exclusions));
    [
        ("sky", SKY),
        ("terrain", TERRAIN),
        ("camera", CAMERA),
        ("object", OBJECT),
    ]
    .into_iter()
    .chain(simulations)
    .chain([("light", LIGHT)])
}

/// `[sky]` stands alone; the other kinds hold one table a name.
fn depth_of(kind: &str) -> usize {
    if kind == "sky" { 1 } else { 2 }
}

/// The keys that cannot stand beside `key`, in the table that `path` leads to.
pub fn rivals(path: &[String], key: &str, formats: &[SimulationFormat]) -> &'static [&'static str] {
    exclusions(formats)
        .filter(|(kind, _)| path.len() == depth_of(kind) && path[0] == *kind)
        .flat_map(|(_, exclusions)| exclusions)
        .find(|exclusion| exclusion.key == key)
        .map_or(&[], |exclusion| exclusion.rivals)
}

pub fn drop_rivals(table: &mut Table, path: &[String], key: &str, formats: &[SimulationFormat]) {
    for rival in rivals(path, key, formats) {
        table.shift_remove(*rival);
    }
}

pub fn report_conflicts(root: &Value, formats: &[SimulationFormat], problems: &mut Diagnostics) {
    for (kind, exclusions) in exclusions(formats) {
        let tables = tables_of(root, kind);
        for exclusion in exclusions {
            for table in &tables {
                report_conflicts_in(table, exclusion, problems);
            }
        }
    }
}

fn tables_of<'a>(root: &'a Value, kind: &str) -> Vec<&'a Table> {
    let as_table = |value: &'a Value| match &value.data {
        Data::Table(table) => Some(table),
        _ => None,
    };
    match root.get(kind).and_then(as_table) {
        Some(table) if depth_of(kind) == 1 => vec![table],
        Some(named) => named.values().filter_map(|entry| as_table(&entry.value)).collect(),
        None => Vec::new(),
    }
}

/// The error points at whichever of the two keys was written later.
fn report_conflicts_in(table: &Table, exclusion: &Exclusion, problems: &mut Diagnostics) {
    for rival in exclusion.rivals {
        let mut written = table.iter().filter(|(key, _)| *key == exclusion.key || key == rival);
        if let Some((first_key, first)) = written.next()
            && let Some((second_key, second)) = written.next()
        {
            let message = format!("`{second_key}` cannot be given together with `{first_key}`");
            problems.push(Diagnostic::error(&second.key, message).related(&first.key, "remove one of the two"));
        }
    }
}
