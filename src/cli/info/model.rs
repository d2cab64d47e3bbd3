//! What `info` says of a model or a motion capture.

use std::path::Path;

use glam::{DAffine3, DVec3, Vec3};
use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use super::Description;
use crate::{
    anim::{clip::Clip, humanoid::Humanoid},
    base::{
        color::{linear_from_srgb8, srgb8_from_linear},
        console,
    },
    geometry::bounds::Bounds,
    import::{
        self, AssetReader, ModelOptions,
        model::{Model, NamedMaterial},
    },
    snapshot::{
        Instance,
        material::{Texture, TextureSlot},
    },
};

pub fn describe(path: &Path) -> import::Result<Description> {
    let model = import::load_model(path, &ModelOptions::default(), &AssetReader::default())?;
    model.warnings.iter().for_each(console::warn);
    let capture = model.clips.first().filter(|_| import::is_motion_capture(path));
    // A capture's rest pose is arbitrary, so it is measured in its first frame.
    let pose = match capture {
        Some(clip) => clip.pose(&model.skeleton, 0.0).matrices(),
        None => model.skeleton.at_rest().matrices(),
    };
    let instances = model.instances(&pose);
    let is_tube = |each: &&Instance| model.summary.is_some() && model.materials[each.material].name == "lines";
    let triangles: usize = instances
        .iter()
        .filter(|each| !is_tube(each))
        .map(|each| each.mesh.triangle_count())
        .sum();
    let bounds = model
        .summary
        .as_ref()
        .map_or_else(|| bounds_of(&instances, &pose), |summary| summary.bounds);
    let points = model
        .summary
        .as_ref()
        .map_or_else(|| instances.iter().map(point_count).sum(), |summary| summary.points);
    let roles = humanoid_roles(&model);

    let clips = model
        .clips
        .iter()
        .map(|clip| json!({ "name": clip.name, "duration": clip.duration }));
    let mut json = json!({
        "kind": "model",
        "triangles": triangles,
        "points": points,
        "fields": {},
        "size": bounds.size(),
        "min": bounds.min,
        "max": bounds.max,
        "clips": clips.collect::<Value>(),
        "humanoid": roles.iter().map(|(role, node)| (*role, *node)).collect::<Value>(),
    });
    let summary = match capture {
        Some(clip) => describe_capture(clip, pose.len(), &mut json),
        None if model.summary.is_some() || model.has_clouds() => {
            format!(
                "a model of {} and {}",
                console::count(points, "point"),
                console::count(triangles, "triangle")
            )
        }
        None => format!("a model of {}", console::count(triangles, "triangle")),
    };
    let unit = if capture.is_some() { "units" } else { "m" };
    let mut lines = vec![
        summary,
        format!(
            "size: {:.3} {unit}, from {:.3} to {:.3}",
            bounds.size(),
            bounds.min,
            bounds.max
        ),
    ];
    if let Some(summary) = &model.summary {
        json["cells"] = json!(summary.cells);
        super::fields::describe(&summary.fields, &mut json, &mut lines);
    }
    if model.has_subdivision_surfaces {
        lines[0] += ", before subdivision";
    }
    for set in &model.variant_sets {
        lines.push(format!(
            "variant set {} = {}: {}",
            set.name,
            set.selected,
            set.choices.join(", ")
        ));
        json["variant_sets"][&set.name] = json!({ "selected": set.selected, "variants": set.choices });
    }
    for clip in &model.clips {
        lines.push(format!("clip {}: {:.3} s", clip.name, clip.duration));
    }
    for (key, names) in name_lists(&model) {
        if !names.is_empty() && (key != "variants" || model.variant_sets.is_empty()) {
            lines.push(format!("{key}: {}", names.join(", ")));
        }
        json[key] = json!(names);
    }
    let colors = material_colors(&model);
    for (name, color) in colors.iter().filter(|(name, _)| !name.is_empty()) {
        lines.push(format!("material {name}: {color}"));
    }
    json["colors"] = colors.into_iter().collect();
    if !roles.is_empty() {
        let pairs: Vec<String> = roles.iter().map(|(role, node)| format!("{role} = {node}")).collect();
        lines.push(format!("humanoid: {}", pairs.join(", ")));
    }
    Ok(Description::new(json, &lines))
}

/// Adds to `json` what only a capture has, and returns the summary line.
fn describe_capture(clip: &Clip, joints: usize, json: &mut Value) -> String {
    let times = &clip.tracks[0].times;
    // Widening by way of text keeps 0.04 from printing as 0.03999999910593033.
    let frame_time = times
        .get(1)
        .map(|time| time.to_string().parse::<f64>().unwrap_or_default());
    json["kind"] = json!("motion");
    json["frames"] = json!(times.len());
    json["frame_time"] = json!(frame_time);
    json["joints"] = json!(joints);
    format!(
        "a motion capture of {} and {}",
        console::count(joints, "joint"),
        console::count(times.len(), "frame")
    )
}

/// Of a mesh, the places that have a vertex.
fn point_count(instance: &Instance) -> usize {
    let Some(cloud) = &instance.mesh.cloud else {
        let places = instance
            .mesh
            .triangles
            .vertices
            .iter()
            .map(|vertex| (vertex.position + 0.0).to_array().map(f32::to_bits));
        return places.collect::<rustc_hash::FxHashSet<_>>().len();
    };
    cloud.len()
}

/// Around the meshes, or with no mesh around the joints.
fn bounds_of(instances: &[Instance], pose: &[DAffine3]) -> Bounds {
    let bounds = if instances.is_empty() {
        Bounds::around(pose.iter().map(|joint| joint.translation))
    } else {
        Bounds::around(instances.iter().flat_map(|instance| instance.world_positions()))
    };
    if bounds.is_empty() {
        Bounds::around([DVec3::ZERO])
    } else {
        bounds
    }
}

/// The name of the node that plays each role. It is empty unless the skeleton is a humanoid's.
fn humanoid_roles(model: &Model) -> IndexMap<&'static str, &str> {
    let skeleton = &model.skeleton;
    let humanoid = Humanoid::find(skeleton, &model.bones(), &Default::default());
    let roles = humanoid.iter().flat_map(Humanoid::roles);
    roles
        .map(|(role, node)| (role, skeleton.joints[node].name.as_str()))
        .collect()
}

/// The names that a timeline can refer to, by their kind.
fn name_lists(model: &Model) -> IndexMap<&'static str, Vec<&str>> {
    let materials = used_materials(model).map(|material| material.name.as_str());
    let morphs = model.nodes.iter().flat_map(|node| &node.morphs);
    let lights = model
        .skeleton
        .names()
        .zip(&model.nodes)
        .filter(|(_, node)| node.light.is_some());
    IndexMap::from([
        ("cameras", model.cameras().collect()),
        ("lights", lights.map(|(name, _)| name).collect()),
        ("materials", distinct(materials)),
        ("variants", distinct(model.variants.iter().map(String::as_str))),
        (
            "morphs",
            distinct(morphs.map(|morph| morph.name.as_str()).filter(|name| !name.is_empty())),
        ),
        ("nodes", model.skeleton.names().collect()),
    ])
}

fn used_materials(model: &Model) -> impl Iterator<Item = &NamedMaterial> {
    let parts = model.nodes.iter().flat_map(|node| &node.parts);
    let used: std::collections::BTreeSet<usize> = parts.map(|part| part.material).collect();
    used.into_iter().map(|index| &model.materials[index])
}

/// Each material's base colour, times the mean of its texture, as `#rrggbb`.
fn material_colors(model: &Model) -> IndexMap<&str, String> {
    let mut colors = IndexMap::new();
    for NamedMaterial { name, material } in used_materials(model) {
        let map = material.maps.get(TextureSlot::Color);
        let color = material.color.truncate() * map.map_or(Vec3::ONE, |map| mean_color(&map.texture));
        let [red, green, blue] = color.to_array().map(srgb8_from_linear);
        colors
            .entry(name.as_str())
            .or_insert_with(|| format!("#{red:02x}{green:02x}{blue:02x}"));
    }
    colors
}

fn mean_color(texture: &Texture) -> Vec3 {
    let texels = texture
        .thumbnail
        .as_ref()
        .map_or(texture.texels(), |small| &small.pixels);
    let linear = |&[red, green, blue, _]: &[u8; 4]| Vec3::from([red, green, blue].map(linear_from_srgb8)).as_dvec3();
    (texels.iter().map(linear).sum::<DVec3>() / texels.len() as f64).as_vec3()
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    names.collect::<IndexSet<_>>().into_iter().collect()
}
