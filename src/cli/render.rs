//! `rushes render`.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use super::options::{AdaptersChoice, FrameSettings, Timeline};
use crate::{
    base::{
        console,
        error::{Error, Result},
        profile,
    },
    export::{
        codec::CodecChoice,
        folder::Folder,
        frame_file::Format,
        job::Job,
        manifest::shot_frames,
        overwriting::Overwriting,
        selection::{Chunk, Selection},
        stats,
        video::{FilmOutline, Reel, Video},
    },
};

/// What to render and where. The timeline, with any overrides, decides the rest.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct RenderOptions {
    #[command(flatten)]
    timeline: Timeline,
    /// The folder for the frames [default: output/FILM]
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Only slice I of N of those frames, with I from 0
    #[arg(long, value_name = "I/N", conflicts_with = "video")]
    chunk: Option<Chunk>,
    #[command(flatten)]
    settings: FrameSettings,
    /// Also make a video: .mp4, .webm, .mov or .gif
    #[arg(long, value_name = "FILE")]
    pub video: Option<PathBuf>,
    #[command(flatten)]
    codec: CodecChoice,
    #[command(flatten)]
    overwriting: Overwriting,
    #[command(flatten)]
    adapters: AdaptersChoice,
    /// Write the time and the counts of each rendered frame, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Print the time of each pass and each CPU stage, and counts of draws, submissions, bytes and waits
    #[arg(long)]
    profile: bool,
}

impl RenderOptions {
    /// Every frame of a timeline, as `rushes render` does with no flags.
    pub fn new(timeline: impl Into<PathBuf>) -> Self {
        Self {
            timeline: Timeline {
                path: timeline.into(),
                overrides: Vec::new(),
            },
            ..Self::default()
        }
    }

    /// Changes one value of the timeline, as `--set` does: `options.set("camera.wide.fov=30")`.
    pub fn set(&mut self, assignment: impl Into<String>) -> &mut Self {
        self.timeline.overrides.push(assignment.into());
        self
    }

    fn frame_folder(&self) -> PathBuf {
        if let Some(folder) = &self.output {
            return folder.clone();
        }
        let folder = self.timeline.default_folder();
        if folder.file_name() != self.timeline.path.file_stem() {
            console::say(format_args!(
                "note: another timeline of this name has the usual folder, so the frames go to {}",
                folder.display()
            ));
        }
        folder
    }
}

/// Renders the frames that are not there yet. Like the command, it prints its progress and what it made.
pub fn render(options: &RenderOptions) -> Result<()> {
    let started = Instant::now();
    if options.video.is_none()
        && let Some(flag) = options.codec.arguments().first()
    {
        return Err(Error::input(format!("{flag} is for a video; add --video FILE")));
    }
    let format = options.settings.format()?;
    if options.profile {
        profile::start();
    }
    let mut film = profile::stage("load", || options.timeline.load())?;
    options.settings.apply(&mut film);
    if film.settings.transparent && format == Format::Jpg {
        console::warn("JPEG has no alpha, so the picture lies over black");
    }
    let selected = options.selection.resolve(film.frame_count, &shot_frames(&film))?;
    let frames = match options.chunk {
        Some(chunk) => chunk.of(&selected),
        None => &selected,
    };

    // The outputs are checked first, so that a mistake in one does not show only after hours of rendering.
    let video = match &options.video {
        Some(path) => Some(Video::new(path, &options.codec, FilmOutline::of_film(&film, frames))?),
        None => None,
    };
    if let Some(path) = &options.stats {
        stats::claim(path)?;
    }
    let mut renderers = options.adapters.open()?;
    let load_seconds = started.elapsed().as_secs_f64();

    let folder = Folder {
        path: options.frame_folder(),
        format,
    };
    let job = Job::new(&film, &options.timeline.path, &folder, options.settings.passes());
    let (manifest, rendered) = job.run(&mut renderers, frames, options.overwriting)?;
    print_summary(rendered.len(), frames.len() - rendered.len(), started.elapsed());
    if let Some(path) = &options.stats {
        stats::write(path, renderers[0].adapter(), load_seconds, &rendered)?;
    }

    // Free the renderers' memory before the encoder starts.
    drop(renderers);
    match video {
        Some(video) => video.encode(&Reel::check(&folder.path, &manifest, frames)?),
        None => console::print(folder.path.display()),
    }
}

fn print_summary(rendered: usize, kept: usize, elapsed: Duration) {
    let frames = console::count(rendered, "frame");
    let mut summary = format!("rendered {frames} in {:.1} s", elapsed.as_secs_f64());
    if kept > 0 {
        summary += &format!(", and kept {kept} that had not changed");
    }
    console::say(summary);
}
