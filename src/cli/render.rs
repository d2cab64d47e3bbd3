//! `rushes render`.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use super::deliver::{self, LoadedVersion, Version};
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
        job::{FrameStats, Job, Outcome},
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
    /// Make these of the timeline's `[deliver.NAME]` versions, or `all`, each in a folder of its name within DIR
    #[arg(long, value_delimiter = ',', value_name = "NAMES", conflicts_with = "video")]
    deliver: Vec<String>,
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
    let asked = Version {
        settings: options.settings.clone(),
        selection: options.selection.clone(),
        codec: options.codec.clone(),
        video: options.video.clone(),
        ..Version::new(&options.timeline, options.frame_folder())
    };
    let mut related = vec![asked.clone()];
    let mut versions = vec![asked.clone()];
    if !options.deliver.is_empty() {
        let deliverables = asked.deliverables()?;
        versions = deliver::choose(&deliverables, &options.deliver, &asked.timeline)?;
        related.extend(deliverables);
    }
    if options.chunk.is_some() {
        versions.iter_mut().for_each(|version| version.video = None);
    }
    if versions.iter().all(|version| version.video.is_none())
        && let Some(flag) = options.codec.arguments().first()
    {
        return Err(Error::input(format!("{flag} is for a video; add --video FILE")));
    }
    if options.profile {
        profile::start();
    }
    // The later ones are checked first, so that a mistake in one does not show only after hours of rendering.
    for version in &versions[1..] {
        let loaded = version.load()?;
        prepare_video(version, &loaded)?;
    }
    let mut run = Run {
        options,
        started,
        related,
        load_seconds: None,
        rendered: Vec::new(),
    };
    versions.iter().try_for_each(|version| run.make(version))
}

/// What the versions of one command share.
struct Run<'a> {
    options: &'a RenderOptions,
    started: Instant,
    /// Those whose folders may have frames in common.
    related: Vec<Version>,
    /// The first version's.
    load_seconds: Option<f64>,
    rendered: Vec<FrameStats>,
}

impl Run<'_> {
    fn make(&mut self, version: &Version) -> Result<()> {
        let options = self.options;
        if let Some(name) = &version.name {
            console::say(format_args!("deliverable {name}"));
        }
        let loaded = profile::stage("load", || version.load())?;
        let LoadedVersion { film, folder, .. } = &loaded;
        loaded.warnings.print();
        if film.settings.transparent && folder.format == Format::Jpg {
            console::warn("JPEG has no alpha, so the picture lies over black");
        }
        let frames = options
            .chunk
            .map_or(&loaded.frames[..], |chunk| chunk.of(&loaded.frames));
        let video = prepare_video(version, &loaded)?;
        if let Some(path) = &options.stats {
            stats::claim(path)?;
        }
        let mut renderers = options.adapters.open()?;
        let load_seconds = *self.load_seconds.get_or_insert(self.started.elapsed().as_secs_f64());

        let mut job = Job::new(film, &version.timeline, folder, version.settings.exr_options());
        let others = self.related.iter().filter(|other| other.folder != folder.path);
        job.donors = others
            .map(|other| Folder {
                path: other.folder.clone(),
                format: folder.format,
            })
            .collect();
        let outcome = job.run(&mut renderers, frames, options.overwriting)?;
        print_summary(&outcome, frames.len(), self.started.elapsed());
        self.rendered.extend(outcome.rendered);
        if let Some(path) = &options.stats {
            stats::write(path, renderers[0].adapter(), load_seconds, &self.rendered)?;
        }

        // Free the renderers' memory before the encoder starts.
        drop(renderers);
        match video {
            Some(video) => video.encode(&Reel::check(&folder.path, &outcome.manifest, frames)?)?,
            None => console::print(folder.path.display())?,
        }
        self.started = Instant::now();
        Ok(())
    }
}

/// Finds out whatever would stop the video from being made, if there is to be one.
fn prepare_video(version: &Version, loaded: &LoadedVersion) -> Result<Option<Video>> {
    let prepare = |path: &PathBuf| Video::new(path, &version.codec, FilmOutline::of_film(&loaded.film, &loaded.frames));
    version.video.as_ref().map(prepare).transpose()
}

fn print_summary(outcome: &Outcome, selected: usize, elapsed: Duration) {
    let Outcome {
        rendered,
        refinished,
        shared,
        ..
    } = outcome;
    let frames = console::count(rendered.len(), "frame");
    let mut summary = format!("rendered {frames} in {:.1} s", elapsed.as_secs_f64());
    if *refinished > 0 {
        summary += &format!(", gave {refinished} their new grade and overlays");
    }
    if *shared > 0 {
        summary += &format!(", took {shared} from other versions");
    }
    let kept = selected - rendered.len() - refinished - shared;
    if kept > 0 {
        summary += &format!(", and kept {kept} that had not changed");
    }
    console::say(summary);
}
