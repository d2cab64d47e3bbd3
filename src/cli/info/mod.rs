//! `rushes info`.

mod fields;
mod model;
mod raster;
mod route;
mod sequence;
mod timeline;
mod track;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::options::Timeline;
use crate::{
    base::{
        console,
        error::{Error, Result},
        files,
    },
    import,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A timeline, a model, a sequence, a motion capture, a track, a route or a raster
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Change one value of a timeline; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
}

/// What a file holds, for programs and for people.
pub struct Description {
    pub json: Value,
    pub text: String,
}

impl Description {
    /// The first line is a summary, and the rest are indented below it.
    fn new(json: Value, lines: &[String]) -> Self {
        let text = lines.join("\n  ");
        Self { json, text }
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let path = &arguments.file;
    let description = if files::extension(path) == "toml" {
        let timeline = Timeline {
            path: path.clone(),
            overrides: arguments.overrides.clone(),
        };
        timeline::describe(&timeline.load()?)
    } else if !arguments.overrides.is_empty() {
        return Err(Error::input("--set is for timelines"));
    } else {
        describe(path).map_err(|cause| Error::reading(path, cause))?
    };
    if arguments.json {
        console::print(description.json)
    } else {
        console::print(format_args!("{}: {}", path.display(), description.text))
    }
}

/// Any file but a timeline. Rasters come last, because they are known by their content and not by their names.
pub fn describe(path: &Path) -> import::Result<Description> {
    if import::sequence::is_sequence(path) {
        sequence::describe(path)
    } else if import::is_model(path) && import::route::is_route(path) {
        describe_table(path)
    } else if import::is_model(path) {
        model::describe(path)
    } else if import::route::is_route(path) {
        route::describe(path)
    } else if import::track::is_track(path) {
        track::describe(path)
    } else {
        raster::describe(path).map_err(|cause| {
            if !cause.ends_with(import::raster::NO_LABEL) {
                return cause;
            }
            let models = import::model_extensions();
            format!("it is not a timeline (.toml), a model ({models}), a route or a track. As a raster, {cause}")
        })
    }
}

/// A CSV file can serve as a route, as points, or as both.
fn describe_table(path: &Path) -> import::Result<Description> {
    match (route::describe(path), model::describe(path)) {
        (Ok(mut route), Ok(points)) => {
            for key in ["size", "min", "max", "fields"] {
                route.json[key] = points.json[key].clone();
            }
            route.text += &format!("\n  or {}", points.text);
            Ok(route)
        }
        (Ok(one), Err(_)) | (Err(_), Ok(one)) => Ok(one),
        (Err(as_route), Err(as_points)) => Err(format!("as a route, {as_route}. As points, {as_points}")),
    }
}
