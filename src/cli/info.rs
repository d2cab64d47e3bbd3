//! `rushes info`.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::{check, options::Timeline};
use crate::{
    anim::humanoid::Humanoid,
    base::{
        console,
        error::{Error, Result},
        files,
    },
    export::manifest::shot_frames,
    geometry::{
        bounds::Bounds,
        spline::{Spline, SplineKind},
    },
    import::{
        self, AssetReader,
        model::instances_of,
        raster::{Raster, Statistics},
    },
    scene::film::Film,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A timeline, a model, a motion capture, a track or a raster
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Change one value of a timeline; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let path = &arguments.file;
    let (json, text) = if files::extension(path) == "toml" {
        timeline(
            &Timeline {
                path: path.clone(),
                overrides: arguments.overrides.clone(),
            }
            .load()?,
        )
    } else if !arguments.overrides.is_empty() {
        return Err(Error::input("--set is for timelines"));
    } else {
        describe(path).map_err(|cause| Error::reading(path, cause))?
    };
    if arguments.json {
        console::print(json)
    } else {
        console::print(format_args!("{}: {text}", path.display()))
    }
}

/// Any file but a timeline, as JSON and as text.
pub fn describe(path: &Path) -> import::Result<(Value, String)> {
    if import::is_model(path) {
        model(path)
    } else if import::track::is_track(path) {
        track(path)
    } else {
        raster(path)
    }
}

fn timeline(film: &Film) -> (Value, String) {
    let names: Vec<&str> = film.graph.names.all().collect();
    let marker = |(name, time): &(String, f64)| {
        (
            name.clone(),
            json!({ "scene_time": time, "film_time": film.clocks.film_time(*time) }),
        )
    };
    let json = json!({
        "kind": "timeline",
        "size": film.settings.size,
        "fps": film.rate.per_second(),
        "duration": film.duration,
        "frames": film.frame_count,
        "shots": shot_frames(film),
        "markers": film.markers.iter().map(marker).collect::<Value>(),
        "names": names,
    });
    (json, format!("{}\n  names: {}", check::summary(film), names.join(", ")))
}

fn model(path: &Path) -> import::Result<(Value, String)> {
    let model = import::load_model(path, None, &AssetReader::default())?;
    model.warnings.iter().for_each(console::warn);
    let (skeleton, capture) = (
        &model.skeleton,
        model.clips.first().filter(|_| files::extension(path) == "bvh"),
    );
    let pose = capture
        .map_or(skeleton.at_rest(), |clip| clip.pose(skeleton, 0.0))
        .matrices();
    let at_rest = |node: usize| {
        instances_of(
            &model,
            node,
            &pose,
            model.nodes[node].morphs.iter().map(|(_, weight)| *weight).collect(),
        )
    };
    let instances: Vec<_> = (0..pose.len()).flat_map(at_rest).collect();
    let triangles: usize = instances
        .iter()
        .map(|instance| instance.mesh.triangles.indices.len() / 3)
        .sum();
    let joints = pose
        .iter()
        .map(|joint| joint.translation)
        .filter(|_| instances.is_empty());
    let bounds = Bounds::around(
        instances
            .iter()
            .flat_map(|instance| instance.world_positions())
            .chain(joints),
    );
    let bounds = if bounds.is_empty() {
        Bounds::around([glam::DVec3::ZERO])
    } else {
        bounds
    };

    let used = |material: &usize| {
        model
            .nodes
            .iter()
            .flat_map(|node| &node.parts)
            .any(|part| part.material == *material)
    };
    let humanoid = Humanoid::find(skeleton, &model.bones(), &Default::default());
    let parts: Vec<(&str, &str)> = humanoid
        .iter()
        .flat_map(Humanoid::roles)
        .map(|(role, node)| (role, skeleton.joints[node].name.as_str()))
        .collect();
    let lists: [(&str, Vec<&str>); 5] = [
        ("cameras", model.cameras().collect()),
        (
            "materials",
            (0..model.materials.len())
                .filter(used)
                .map(|index| model.materials[index].0.as_str())
                .collect::<IndexSet<_>>()
                .into_iter()
                .collect(),
        ),
        ("variants", model.variants.iter().map(String::as_str).collect()),
        (
            "morphs",
            model
                .nodes
                .iter()
                .flat_map(|node| &node.morphs)
                .map(|(name, _)| name.as_str())
                .collect::<IndexSet<_>>()
                .into_iter()
                .collect(),
        ),
        ("nodes", skeleton.names().collect()),
    ];
    let mut json = json!({
        "kind": "model",
        "triangles": triangles,
        "size": bounds.size(),
        "min": bounds.min,
        "max": bounds.max,
        "clips": model.clips.iter().map(|clip| json!({ "name": clip.name, "duration": clip.duration })).collect::<Value>(),
        "humanoid": parts.iter().copied().collect::<Value>(),
    });
    let (mut kind, mut unit) = (format!("a model of {}", console::count(triangles, "triangle")), "m");
    if let Some(times) = capture.map(|clip| &clip.tracks[0].times) {
        let step = times
            .get(1)
            .map(|step| step.to_string().parse::<f64>().unwrap_or_default());
        (json["kind"], json["frames"], json["frame_time"], json["joints"]) =
            (json!("motion"), json!(times.len()), json!(step), json!(pose.len()));
        (kind, unit) = (
            format!(
                "a motion capture of {} and {}",
                console::count(pose.len(), "joint"),
                console::count(times.len(), "frame")
            ),
            "units",
        );
    }
    let mut lines = vec![
        kind,
        format!(
            "size: {:.3} {unit}, from {:.3} to {:.3}",
            bounds.size(),
            bounds.min,
            bounds.max
        ),
    ];
    lines.extend(
        model
            .clips
            .iter()
            .map(|clip| format!("clip {}: {:.3} s", clip.name, clip.duration)),
    );
    for (key, names) in lists {
        lines.extend((!names.is_empty()).then(|| format!("{key}: {}", names.join(", "))));
        json[key] = json!(names);
    }
    let parts: Vec<String> = parts.iter().map(|(role, node)| format!("{role} = {node}")).collect();
    lines.extend((!parts.is_empty()).then(|| format!("humanoid: {}", parts.join(", "))));
    Ok((json, lines.join("\n  ")))
}

fn track(path: &Path) -> import::Result<(Value, String)> {
    let points = import::track::load(path, &AssetReader::default())?;
    let (bounds, closed) = (
        Bounds::around(points.iter().copied()),
        crate::sim::coaster::wraps_around(&points),
    );
    let length = Spline::uniform(SplineKind::BSpline, &points, false).map(|spline| spline.length());
    let json = json!({ "kind": "track", "points": points.len(), "length": length, "closed": closed, "size": bounds.size(), "min": bounds.min, "max": bounds.max });
    let length = length.map_or("none as a B-spline, which needs four points".into(), |length| {
        format!("{length:.3} as a B-spline")
    });
    let (shape, count) = (
        if closed { "a closed" } else { "an open" },
        console::count(points.len(), "point"),
    );
    Ok((
        json,
        format!(
            "{shape} track of {count}\n  length: {length}\n  size: {:.3}, from {:.3} to {:.3}",
            bounds.size(),
            bounds.min,
            bounds.max
        ),
    ))
}

fn raster(path: &Path) -> import::Result<(Value, String)> {
    let raster = Raster::open(path, &AssetReader::default())?;
    let (size, bands, map) = (raster.size, raster.bands, raster.scale.map());
    let Statistics {
        min,
        max,
        mean,
        missing,
    } = raster.statistics()?;
    let json = json!({
        "kind": "raster",
        "width": size.x,
        "height": size.y,
        "bands": bands,
        "spacing": map.filter(|map| !map.from_degrees).map(|map| map.spacing.x),
        "min": min,
        "max": max,
        "mean": mean,
        "missing": missing,
    });
    let spacing = map.map_or("none in metres".into(), |map| {
        format!(
            "{:.4} m east and {:.4} m south{}",
            map.spacing.x,
            map.spacing.y,
            if map.from_degrees { ", from degrees" } else { "" }
        )
    });
    let (bands, values) = (
        console::count(bands, "band"),
        format!("from {min:.3} to {max:.3}, mean {mean:.3}, {missing} missing"),
    );
    Ok((
        json,
        format!(
            "a raster of {}x{}, with {bands}\n  spacing: {spacing}\n  band 1: {values}",
            size.x, size.y
        ),
    ))
}
