//! Subtitle tracks, which reach ffmpeg as WebVTT files.

use std::{path::Path, process::Command};

use super::Reel;
use crate::{
    base::{atomic_file::AtomicFile, error::Result, ffmpeg},
    export::selection::runs,
    import::subtitles::Cue,
    scene::subtitles::SubtitleTrack,
};

pub struct TrackFile {
    file: AtomicFile,
    language: String,
}

impl TrackFile {
    /// A temporary file beside the `video`. `None` if the reel's frames have no cues.
    pub fn write(track: &SubtitleTrack, reel: &Reel<'_>, encoder: &str, video: &Path) -> Result<Option<Self>> {
        let cues = cues_in_video(track, reel);
        if cues.is_empty() {
            return Ok(None);
        }
        let mut file = AtomicFile::new(video)?;
        file.write(b"WEBVTT\n")?;
        for cue in cues {
            let text = escaped(&cue.text, encoder != "copy");
            file.write(format!("\n{} --> {}\n{text}\n", timestamp(cue.start), timestamp(cue.end)).as_bytes())?;
        }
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

/// To convert a track, ffmpeg takes it through ASS, where a backslash starts a command. A word joiner after each keeps it text.
fn escaped(text: &str, is_converted: bool) -> String {
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let text = html_escape::encode_text(&lines.join("\n")).into_owned();
    if is_converted {
        text.replace('\\', "\\\u{2060}")
    } else {
        text
    }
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
pub fn add_tracks(command: &mut Command, tracks: &[TrackFile], earlier_inputs: usize, encoder: &str) {
    if tracks.is_empty() {
        return;
    }
    for track in tracks {
        command
            .args(["-f", "webvtt", "-i"])
            .arg(ffmpeg::file_url(track.file.path()));
    }
    for input in 0..earlier_inputs + tracks.len() {
        command.args(["-map", &input.to_string()]);
    }
    for (index, track) in tracks.iter().enumerate() {
        command.args([format!("-metadata:s:s:{index}"), format!("language={}", track.language)]);
    }
    command.args(["-c:s", encoder]);
}
