//! `rushes export`.

use std::path::PathBuf;

use super::options::Timeline;
use crate::{
    anim::transform::Transform,
    base::{
        atomic_file, console,
        error::{Error, Result},
        files, ownership,
    },
    export::gltf::{BakedNode, Document},
    load::names::Anchor,
    scene::film::Film,
};

/// Frames times nodes. It keeps a file within what glTF's lengths can count.
const MAX_KEYS: usize = 20_000_000;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    timeline: Timeline,
    /// A .glb or .gltf file [default: output/FILM.glb]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write this thing, or this node inside a model, as in hero/Head; may be repeated
    #[arg(long, value_name = "NAME")]
    node: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let default_path = || arguments.timeline.default_folder().with_added_extension("glb");
    let path = arguments.output.clone().unwrap_or_else(default_path);
    let encode = match files::extension(&path).as_str() {
        "glb" => Document::binary,
        "gltf" => Document::text,
        _ => return Err(Error::input("--output: the name must end in .glb or .gltf")),
    };
    let film = arguments.timeline.load()?;
    ownership::claim(&path, |_| false)?;
    let nodes = bake(&film, &arguments.node)?;
    atomic_file::create_folder(files::folder_of(&path))?;
    ownership::replace(&path, &encode(Document::new(&film, &nodes)?), |_| false)?;
    let frames = console::count(film.frame_count as usize, "frame");
    console::print(format_args!("{}: {frames} at {} fps", path.display(), film.rate))
}

fn bake(film: &Film, names: &[String]) -> Result<Vec<BakedNode>> {
    if (names.len() + 1) * film.frame_count as usize > MAX_KEYS {
        return Err(Error::input(format!(
            "its frames times its nodes come to more than the limit of {MAX_KEYS}"
        )));
    }
    let find = |name: &String| {
        let found = film.graph.names.find(name);
        let found = found.map_err(|missing| Error::input(format!("--node: {}; {}", missing.message, missing.help)))?;
        found.ok_or_else(|| Error::input(format!("--node: `{name}` has no place")))
    };
    let anchors: Vec<Anchor> = names.iter().map(find).collect::<Result<_>>()?;
    let mut nodes: Vec<BakedNode> = names
        .iter()
        .map(|name| BakedNode {
            name: name.clone(),
            poses: Vec::new(),
        })
        .collect();
    for frame in 0..film.frame_count {
        let mut evaluator = film.evaluator_at(film.rate.time_of(frame));
        for (node, &anchor) in nodes.iter_mut().zip(&anchors) {
            node.poses.push(Transform::of(&evaluator.world_from(anchor)));
        }
    }
    Ok(nodes)
}
