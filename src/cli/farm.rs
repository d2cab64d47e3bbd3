//! `rushes farm`.

use std::path::{Path, PathBuf};

use super::options::{AdaptersChoice, FrameSettings, Timeline};
use crate::{
    base::{
        console,
        error::{Error, Result},
    },
    export::{
        codec::CodecChoice,
        farm::{FarmJob, Scheduler},
        folder::Folder,
        job::Job,
        manifest::shot_frames,
        selection::Selection,
        video::{FilmOutline, Video},
    },
};

/// Enough for loading to be a small part of a chunk's time.
const DEFAULT_FRAMES_PER_CHUNK: usize = 24;

/// Slurm's default `MaxArraySize` is 1,001.
const MAX_CHUNKS: u16 = 1000;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    timeline: Timeline,
    /// The scheduler
    #[arg(long = "for", ignore_case = true, value_name = "SCHEDULER")]
    scheduler: Scheduler,
    /// How many tasks share the frames [default: one for every 24]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=i64::from(MAX_CHUNKS)))]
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
    adapters: AdaptersChoice,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let timeline = &arguments.timeline;
    let mut film = timeline.load()?;
    arguments.settings.apply(&mut film);
    // The format, the codec and the video's path are checked here, so that a mistake shows before the job is queued.
    let format = arguments.settings.format()?;
    let frames = arguments.selection.resolve(film.frame_count, &shot_frames(&film))?;
    let folder = arguments.output.clone().unwrap_or_else(|| timeline.default_folder());
    let video = match &arguments.video {
        Some(path) => path.clone(),
        None => folder.with_added_extension("mp4"),
    };
    arguments.codec.resolve(&video)?;
    Video::claim(&video, &arguments.codec, &FilmOutline::of_film(&film, &frames))?;

    let name = timeline.path.file_stem().unwrap_or_default().to_string_lossy();
    let chunks = match arguments.chunks {
        Some(chunks) => usize::from(chunks),
        None => frames.len().div_ceil(DEFAULT_FRAMES_PER_CHUNK).min(MAX_CHUNKS.into()),
    };
    let program = match &arguments.program {
        Some(path) => path.clone(),
        None => std::env::current_exe().map_err(unknown_location)?,
    };
    let job = FarmJob {
        name: name.into_owned(),
        chunks,
        needs_gpu: arguments.adapters.gpu,
        program: utf8_path(&program)?,
        directory: utf8_path(&std::env::current_dir().map_err(unknown_location)?)?,
        timeline: utf8_path(&timeline.path)?,
        folder: utf8_path(&folder)?,
        video: utf8_path(&video)?,
        render_flags: render_flags(arguments),
        encode_flags: [arguments.selection.arguments(), arguments.codec.arguments()].concat(),
    };
    let description = job.describe(arguments.scheduler)?;
    if arguments.output.is_none() {
        let folder = Folder { path: folder, format };
        // The nodes may be able to write where this machine cannot.
        if let Err(cause) = Job::new(&film, &timeline.path, &folder, arguments.settings.passes()).reserve_folder() {
            console::warn(cause);
        }
    }
    console::print(description)
}

/// The flags that each chunk passes on to `rushes render`.
fn render_flags(arguments: &Arguments) -> Vec<String> {
    let mut flags = Vec::new();
    for assignment in &arguments.timeline.overrides {
        flags.push(format!("--set={assignment}"));
    }
    flags.extend(arguments.selection.arguments());
    flags.extend(arguments.settings.arguments());
    flags.extend(arguments.adapters.arguments());
    flags
}

fn unknown_location(cause: std::io::Error) -> Error {
    Error::machine(format!("cannot tell where rushes is running: {cause}"))
}

fn utf8_path(path: &Path) -> Result<String> {
    match path.to_str() {
        Some(text) => Ok(text.into()),
        None => Err(Error::input(format!(
            "a job is text, and the name {} is not UTF-8",
            path.display()
        ))),
    }
}
