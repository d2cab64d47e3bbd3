//! `rushes farm`.

use std::path::{Path, PathBuf};

use super::options::{AdapterChoice, FrameSettings, Timeline};
use crate::{
    base::{
        atomic_file, console,
        error::{Error, Result},
    },
    export::{
        codec::CodecChoice,
        farm::{FarmJob, Scheduler},
        manifest::shot_frames,
        selection::Selection,
    },
};

/// Enough for loading to be a small part of a chunk's time.
const FRAMES_A_CHUNK: usize = 24;

/// Slurm's default `MaxArraySize` is 1,001.
const MOST_CHUNKS: u16 = 1000;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    timeline: Timeline,
    /// The scheduler
    #[arg(long = "for", ignore_case = true, value_name = "SCHEDULER")]
    scheduler: Scheduler,
    /// How many tasks share the frames [default: one for every 24]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=i64::from(MOST_CHUNKS)))]
    chunks: Option<u16>,
    /// The folder for the frames, which every node must see [default: output/FILM]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// The video that the last step makes [default: the folder's name, with .mp4]
    #[arg(long, value_name = "FILE")]
    video: Option<PathBuf>,
    /// The rushes program, as the nodes find it [default: this one's full path]
    #[arg(long, value_name = "PATH")]
    program: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    settings: FrameSettings,
    #[command(flatten)]
    codec: CodecChoice,
    #[command(flatten)]
    adapter: AdapterChoice,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments {
        timeline,
        selection,
        settings,
        codec,
        ..
    } = arguments;
    let film = timeline.load()?;
    settings.format()?;
    let frames = selection.resolve(film.frame_count, &shot_frames(&film))?;
    let folder = arguments.output.clone().unwrap_or_else(|| timeline.default_folder());
    let video = arguments
        .video
        .clone()
        .unwrap_or_else(|| folder.with_added_extension("mp4"));
    codec.resolve(&video)?;
    atomic_file::claim(&video)?;

    let own = |path: std::io::Result<PathBuf>| {
        path.map_err(|cause| Error::machine(format!("cannot tell where rushes is running: {cause}")))
    };
    let overrides = timeline
        .overrides
        .iter()
        .map(|assignment| format!("--set={assignment}"));
    let adapter = arguments.adapter.adapter.iter().map(|name| format!("--adapter={name}"));
    let job = FarmJob {
        name: timeline
            .path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned(),
        chunks: arguments.chunks.map_or(
            frames.len().div_ceil(FRAMES_A_CHUNK).min(MOST_CHUNKS.into()),
            usize::from,
        ),
        program: text(&own(arguments.program.clone().map_or_else(std::env::current_exe, Ok))?)?,
        directory: text(&own(std::env::current_dir())?)?,
        timeline: text(&timeline.path)?,
        folder: text(&folder)?,
        video: text(&video)?,
        render_flags: overrides
            .chain(selection.arguments())
            .chain(settings.arguments())
            .chain(adapter)
            .collect(),
        encode_flags: [selection.arguments(), codec.arguments()].concat(),
    };
    console::print(job.describe(arguments.scheduler)?)
}

fn text(path: &Path) -> Result<String> {
    path.to_str()
        .map(String::from)
        .ok_or_else(|| Error::input(format!("a job is text, and the name {} is not UTF-8", path.display())))
}
