//! `rushes info`.

use std::path::{Path, PathBuf};

use glam::DAffine3;
use serde_json::{Value, json};

use super::{check, options::Timeline};
use crate::{
    anim::{clip::Mix, clock::Now},
    console,
    error::{Error, Result},
    export::manifest::shot_frames,
    files,
    geometry::bounds::Bounds,
    import::{
        self, Reads,
        raster::{Raster, Statistics},
    },
    scene::{film::Film, object::instances_of},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A timeline, a model or a raster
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
        timeline(&Timeline { path: path.clone(), overrides: arguments.overrides.clone() }.load()?)
    } else if !arguments.overrides.is_empty() {
        return Err(Error::input("--set is for timelines"));
    } else {
        if import::is_model(path) { model(path) } else { raster(path) }.map_err(|cause| Error::reading(path, cause))?
    };
    if arguments.json { console::print(json) } else { console::print(format_args!("{}: {text}", path.display())) }
}

fn timeline(film: &Film) -> (Value, String) {
    let names: Vec<&str> = film.graph.names.all().collect();
    let marker = |(name, time): &(String, f64)| {
        (name.clone(), json!({ "scene_time": time, "film_time": film.clocks.film_time(*time) }))
    };
    let json = json!({
        "kind": "timeline",
        "size": film.framing.size,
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
    let model = import::load_model(path, &Reads::default())?;
    model.warnings.iter().for_each(console::warn);
    let at_rest = Mix::new(&[], &[], Now::both(0.0).scene);
    let instances = instances_of(
        &model,
        &vec!["".into(); model.nodes.len()],
        &model.pose(&at_rest),
        &DAffine3::IDENTITY,
        0,
        |_| false,
    );
    let triangles: usize = instances.iter().map(|instance| instance.mesh.triangles.indices.len() / 3).sum();
    let bounds = Bounds::around(instances.iter().flat_map(|instance| instance.world_positions()));
    let bounds = if bounds.is_empty() { Bounds::around([glam::DVec3::ZERO]) } else { bounds };
    let nodes: Vec<&str> = model.nodes.iter().map(|node| node.name.as_str()).collect();
    let cameras: Vec<&str> =
        model.nodes.iter().filter(|node| node.lens.is_some()).map(|node| node.name.as_str()).collect();
    let json = json!({
        "kind": "model",
        "triangles": triangles,
        "size": bounds.size(),
        "min": bounds.min,
        "max": bounds.max,
        "clips": model.clips.iter().map(|clip| json!({ "name": clip.name, "duration": clip.duration })).collect::<Value>(),
        "cameras": cameras,
        "nodes": nodes,
    });
    let mut lines = vec![
        format!("a model of {}", console::count(triangles, "triangle")),
        format!("size: {:.3} m, from {:.3} to {:.3}", bounds.size(), bounds.min, bounds.max),
    ];
    lines.extend(model.clips.iter().map(|clip| format!("clip {}: {:.3} s", clip.name, clip.duration)));
    lines.extend(cameras.iter().map(|camera| format!("camera {camera}")));
    lines.push(format!("nodes: {}", nodes.join(", ")));
    Ok((json, lines.join("\n  ")))
}

fn raster(path: &Path) -> import::Result<(Value, String)> {
    let raster = Raster::open(path, &Reads::default())?;
    let (size, bands, map) = (raster.size, raster.bands, raster.scale.map());
    let Statistics { min, max, mean, missing } = raster.statistics()?;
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
    let (bands, values) =
        (console::count(bands, "band"), format!("from {min:.3} to {max:.3}, mean {mean:.3}, {missing} missing"));
    Ok((json, format!("a raster of {}x{}, with {bands}\n  spacing: {spacing}\n  band 1: {values}", size.x, size.y)))
}
