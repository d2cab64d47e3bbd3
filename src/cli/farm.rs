//! `rushes farm`.

use std::path::{Path, PathBuf};

use super::deliver::{self, Version};
use super::options::{AdaptersChoice, FrameSettings, Timeline};
use crate::{
    base::{
        console,
        error::{Error, Result},
    },
    export::{
        codec::CodecChoice,
        farm::{FarmJob, FarmVideo, Scheduler},
        job::Job,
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
    /// Make these of the timeline's `[deliver.NAME]` versions, or `all`, each in a folder of its name within DIR
    #[arg(long, value_delimiter = ',', value_name = "NAMES", conflicts_with = "video")]
    deliver: Vec<String>,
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
    let folder = arguments.output.clone().unwrap_or_else(|| timeline.default_folder());
    let asked = Version {
        settings: arguments.settings.clone(),
        selection: arguments.selection.clone(),
        codec: arguments.codec.clone(),
        video: Some(arguments.video.clone().unwrap_or(folder.with_added_extension("mp4"))),
        ..Version::new(timeline, folder.clone())
    };
    let versions = match &arguments.deliver[..] {
        [] => vec![asked],
        names => deliver::choose(&asked.deliverables()?, names, &timeline.path)?,
    };
    let mut most_frames = 0;
    let mut videos = Vec::new();
    // The format, the codec and the video's path are checked here, so that a mistake shows before the job is queued.
    for version in &versions {
        let loaded = version.load()?;
        loaded.warnings.print();
        most_frames = most_frames.max(loaded.frames.len());
        if let Some(video) = &version.video {
            version.codec.resolve(video)?;
            Video::claim(
                video,
                &version.codec,
                &FilmOutline::of_film(&loaded.film, &loaded.frames),
            )?;
            videos.push(FarmVideo {
                folder: utf8_path(&version.folder)?,
                path: utf8_path(video)?,
                encode_flags: [version.selection.arguments(), version.codec.arguments()].concat(),
            });
        }
        let job = Job::new(
            &loaded.film,
            &timeline.path,
            &loaded.folder,
            version.settings.exr_options(),
        );
        // The nodes may be able to write where this machine cannot.
        if arguments.output.is_none()
            && let Err(cause) = job.reserve_folder()
        {
            console::warn(cause);
        }
    }

    let name = timeline.path.file_stem().unwrap_or_default().to_string_lossy();
    let chunks = match arguments.chunks {
        Some(chunks) => usize::from(chunks),
        None => most_frames.div_ceil(DEFAULT_FRAMES_PER_CHUNK).min(MAX_CHUNKS.into()),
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
        render_flags: render_flags(arguments),
        videos,
    };
    console::print(job.describe(arguments.scheduler)?)
}

/// The flags that each chunk passes on to `rushes render`.
fn render_flags(arguments: &Arguments) -> Vec<String> {
    let mut flags = Vec::new();
    for assignment in &arguments.timeline.overrides {
        flags.push(format!("--set={assignment}"));
    }
    flags.extend(arguments.deliver.iter().map(|name| format!("--deliver={name}")));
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
