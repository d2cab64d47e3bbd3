//! Subtitle tracks, which reach ffmpeg as files that it only copies.

use std::{path::Path, process::Command};

use super::{Reel, timed_text};
use crate::{
    base::{atomic_file::AtomicFile, error::Result, ffmpeg},
    export::{codec::SubtitleFormat, selection::runs},
    import::subtitles::Cue,
    scene::subtitles::SubtitleTrack,
};

pub struct TrackFile {
    file: AtomicFile,
    language: String,
}

impl TrackFile {
    /// A temporary file beside the `video`. `None` if the reel's frames have no cues.
    pub fn write(track: &SubtitleTrack, reel: &Reel<'_>, format: SubtitleFormat, video: &Path) -> Result<Option<Self>> {
        let cues = cues_in_video(track, reel);
        if cues.is_empty() {
            return Ok(None);
        }
        let mut file = AtomicFile::new(video)?;
        file.write(&match format {
            SubtitleFormat::WebVtt => webvtt(&cues).into_bytes(),
            SubtitleFormat::TimedText => timed_text::file(&cues),
        })?;
        Ok(Some(Self {
            file,
            language: track.language.clone(),
        }))
    }
}

/// On the video's clock.
fn cues_in_video(track: &SubtitleTrack, reel: &Reel<'_>) -> Vec<Cue> {
    let time_of = |frame: u32| reel.manifest.fps.time_of(frame);
    let mut cues = Vec::new();
    let mut frames_done = 0;
    for run in runs(reel.frames) {
        let shown = time_of(frames_done)..time_of(frames_done + run.len() as u32);
        cues.extend(
            track
                .cues
                .iter()
                .filter_map(|cue| cue.delayed(shown.start - time_of(run[0]), shown.clone())),
        );
        frames_done += run.len() as u32;
    }
    cues
}

fn webvtt(cues: &[Cue]) -> String {
    let block = |cue: &Cue| {
        // An empty line would end the cue.
        let lines: Vec<&str> = cue.text.lines().filter(|line| !line.trim().is_empty()).collect();
        let text = html_escape::encode_text(&lines.join("\n")).into_owned();
        format!("\n{} --> {}\n{text}\n", timestamp(cue.start), timestamp(cue.end))
    };
    format!("WEBVTT\n{}", cues.iter().map(block).collect::<String>())
}

fn timestamp(seconds: f64) -> String {
    let milliseconds = (seconds * 1000.0).round() as u64;
    let whole = milliseconds / 1000;
    format!(
        "{:02}:{:02}:{:02}.{:03}",
        whole / 3600,
        whole / 60 % 60,
        whole % 60,
        milliseconds % 1000
    )
}

/// The command has so many inputs already, and no output options.
pub fn add_tracks(command: &mut Command, tracks: &[TrackFile], earlier_inputs: usize, format: SubtitleFormat) {
    if tracks.is_empty() {
        return;
    }
    let demuxer = match format {
        SubtitleFormat::WebVtt => "webvtt",
        SubtitleFormat::TimedText => "mp4",
    };
    for track in tracks {
        command
            .args(["-f", demuxer, "-i"])
            .arg(ffmpeg::file_url(track.file.path()));
    }
    for input in 0..earlier_inputs + tracks.len() {
        command.args(["-map", &input.to_string()]);
    }
    for (index, track) in tracks.iter().enumerate() {
        command.args([format!("-metadata:s:s:{index}"), format!("language={}", track.language)]);
    }
    command.args(["-c:s", "copy"]);
}
