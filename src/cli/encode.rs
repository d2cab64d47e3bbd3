//! `rushes encode`.

use std::path::PathBuf;

use crate::{
    base::{console, error::Result},
    export::{
        codec::CodecChoice,
        manifest::Manifest,
        selection::Selection,
        video::{FilmOutline, Reel, Video},
    },
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that `rushes render` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The video: .mp4, .webm, .mov or .gif
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    video: PathBuf,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    codec: CodecChoice,
    /// Succeed with no video while frames are still to come, so that every chunk of a job can end with this
    #[arg(long)]
    when_complete: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let manifest = Manifest::read(&arguments.folder)?;
    let frames = arguments.selection.resolve(manifest.frames, &manifest.shots)?;
    let video = Video::new(
        &arguments.video,
        &arguments.codec,
        FilmOutline::of_manifest(&manifest, &frames),
    )?;
    if arguments.when_complete && Reel::is_still_coming(&arguments.folder, &manifest, &frames, &arguments.video) {
        console::say("some frames are still to come, so the video is left to the last chunk");
        return Ok(());
    }
    let reel = Reel::check(&arguments.folder, &manifest, &frames)?;
    video.encode(&reel)
}
