//! Keys that exclude one another. In one file they are an error; in a later layer one drops the others.

use super::document::{Data, Table, Value};
use crate::base::diagnostic::{Diagnostic, Diagnostics};

/// A kind of table, a key in it, and the keys that cannot stand beside that key.
const RIVALS: &[(&str, &str, &[&str])] = &[
    ("sky", "hdri", &["color", "faces", "flip", "preset", "haze"]),
    ("sky", "color", &["hdri", "faces", "flip", "preset", "haze", "rotation"]),
    ("sky", "faces", &["hdri", "color", "preset", "haze"]),
    ("sky", "preset", &["hdri", "color", "faces", "flip", "rotation"]),
    ("terrain", "heights", &["fractal"]),
    ("terrain", "fractal", &["heights", "spacing", "height_range"]),
    ("terrain", "palette", &["material"]),
    (
        "terrain",
        "material",
        &["palette", "dust_color", "rock_color", "slope_weight"],
    ),
    ("camera", "above", &["orbit", "node"]),
    ("camera", "fov", &["focal_length"]),
    ("camera", "focal_length", &["fov"]),
    ("camera", "position", &["orbit", "node"]),
    ("camera", "orbit", &["position", "above", "rotation", "node", "follow"]),
    ("camera", "follow", &["orbit", "node"]),
    ("camera", "look_at", &["rotation", "node"]),
    ("camera", "parent", &["node"]),
    (
        "camera",
        "rotation",
        &["look_at", "look_offset", "lag", "orbit", "node"],
    ),
    (
        "camera",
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
    ("object", "shape", &["model", "text", "copy", "clips", "light_strength"]),
    ("object", "text", &["shape", "model", "copy", "clips", "light_strength"]),
    (
        "object",
        "copy",
        &["shape", "model", "text", "size", "clips", "light_strength"],
    ),
    ("object", "model", &["shape", "text", "copy", "size"]),
    ("coaster", "track", &["points"]),
    ("coaster", "points", &["track"]),
    (
        "vehicle",
        "follow",
        &[
            "position",
            "heading",
            "throttle",
            "steer",
            "mass",
            "engine_force",
            "top_speed",
            "brake_force",
            "grip",
            "rolling_resistance",
            "drag",
            "water_drag",
            "steer_angle",
        ],
    ),
    ("light", "look_at", &["rotation"]),
    ("light", "rotation", &["look_at"]),
    ("light", "from_sky", &["azimuth", "elevation"]),
    ("light", "azimuth", &["from_sky"]),
    ("light", "elevation", &["from_sky"]),
];

/// `[sky]` stands alone; the other kinds hold one table a name.
fn depth_of(kind: &str) -> usize {
    if kind == "sky" { 1 } else { 2 }
}

/// The keys that cannot stand beside `key`, in the table that `path` leads to.
pub fn rivals(path: &[String], key: &str) -> impl Iterator<Item = &'static str> {
    let applies =
        move |(kind, winner, _): &&(&str, &str, _)| *winner == key && path.len() == depth_of(kind) && path[0] == *kind;
    RIVALS
        .iter()
        .filter(applies)
        .flat_map(|(.., rivals)| rivals.iter().copied())
}

pub fn drop_rivals(table: &mut Table, path: &[String], key: &str) {
    rivals(path, key).for_each(|rival| _ = table.shift_remove(rival));
}

pub fn report_conflicts(root: &Value, problems: &mut Diagnostics) {
    for &(kind, key, rivals) in RIVALS {
        let Some(
            outer @ Value {
                data: Data::Table(named),
                ..
            },
        ) = root.get(kind)
        else {
            continue;
        };
        let tables = if depth_of(kind) == 1 {
            vec![outer]
        } else {
            named.values().map(|entry| &entry.value).collect()
        };
        for value in tables {
            let Data::Table(table) = &value.data else { continue };
            for rival in rivals {
                let (Some(one), Some(other)) = (table.get_full(key), table.get_full(*rival)) else {
                    continue;
                };
                let (first, second) = if one.0 < other.0 { (one, other) } else { (other, one) };
                let message = format!("`{}` cannot be given together with `{}`", second.1, first.1);
                problems.push(Diagnostic::error(&second.2.key, message).related(&first.2.key, "remove one of the two"));
            }
        }
    }
}
