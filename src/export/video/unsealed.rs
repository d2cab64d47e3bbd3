//! Judges a video that has our tag and no checksum. The first release wrote those, and so does ffmpeg when a user
//! encodes one of them again.

use std::path::Path;

use glam::UVec2;
use memchr::memmem;

use crate::{
    anim::frame_rate::FrameRate,
    base::{
        ffmpeg::{self, Ffmpeg},
        files,
        ownership::SIGNATURE,
    },
    export::{
        codec::{Codec, Encoding},
        manifest::{Manifest, ShotFrames, shot_frames},
    },
    scene::film::Film,
};

/// What ffmpeg adds of its own accord, and our `comment`.
const OUR_TAGS: [&str; 5] = [
    "major_brand",
    "minor_version",
    "compatible_brands",
    "encoder",
    "comment",
];

/// The encoder's settings come before the first picture, after the index.
const SETTINGS_WITHIN_BYTES: u64 = 32 << 20;

/// How each encoder names itself, and the first release's default quality with it.
const DEFAULT_CRFS: [(&str, &str); 2] = [("x264 - core", "16"), ("x265 (build", "18")];

/// The codecs that rushes writes, by ffmpeg's names.
const OUR_CODECS: [&str; 6] = ["h264", "hevc", "vp9", "av1", "prores", "gif"];

/// What any video of a film must match.
pub struct FilmOutline {
    size: UVec2,
    rate: FrameRate,
    pub(super) has_sound: bool,
    /// In frames: of the selection, of the whole film, and of each shot.
    lengths: Vec<u32>,
}

impl FilmOutline {
    pub fn of_film(film: &Film, selected: &[u32]) -> Self {
        Self {
            size: film.settings.size,
            rate: film.rate,
            has_sound: !film.sounds.is_empty(),
            lengths: lengths(selected, film.frame_count, &shot_frames(film)),
        }
    }

    pub fn of_manifest(manifest: &Manifest, selected: &[u32]) -> Self {
        Self {
            size: manifest.size.into(),
            rate: manifest.fps,
            has_sound: !manifest.audio.is_empty(),
            lengths: lengths(selected, manifest.frames, &manifest.shots),
        }
    }
}

fn lengths(selected: &[u32], frame_count: u32, shots: &[ShotFrames]) -> Vec<u32> {
    let mut lengths = vec![selected.len() as u32, frame_count];
    lengths.extend(shots.iter().map(|shot| shot.count));
    lengths
}

/// Whether the video's tags, streams, length and encoder's settings are what rushes would give this film.
pub fn fits(path: &Path, film: &FilmOutline, encoding: &Encoding, ffmpeg: &Ffmpeg) -> bool {
    let describe = |arguments: &[&str]| {
        let mut command = ffmpeg.command_reading(path);
        let listing = ffmpeg::stdout_of(command.args(arguments).arg("pipe:1")).unwrap_or_default();
        String::from_utf8_lossy(&listing).into_owned()
    };
    let tags = describe(&["-f", "ffmetadata"]);
    let packets = describe(&["-map", "0", "-c", "copy", "-f", "framecrc"]);
    let has_our_tags = encoding.codec == Codec::Gif || has_only_our_tags(&tags);
    has_our_tags && streams_fit(&packets, film, encoding).unwrap_or(false) && has_our_quality(path, encoding)
}

fn has_only_our_tags(ffmetadata: &str) -> bool {
    let mut tags = ffmetadata.lines().filter_map(|line| line.split_once('='));
    tags.all(|(key, value)| match key.to_lowercase().as_str() {
        "comment" => value == SIGNATURE,
        key => OUR_TAGS.contains(&key),
    })
}

/// `framecrc` has headers such as `#dimensions 0: 64x36`, and then a line for each packet: its stream, two times, and more.
fn streams_fit(framecrc: &str, film: &FilmOutline, encoding: &Encoding) -> Option<bool> {
    let header = |name: &str| framecrc.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    if !OUR_CODECS.contains(&header("#codec_id 0:")?) {
        return Some(false);
    }
    let (width, height) = header("#dimensions 0:")?.split_once('x')?;
    let size = UVec2::new(width.parse().ok()?, height.parse().ok()?);
    let padded_size = (film.size + 1) / 2 * 2;

    let (ticks, per_second) = header("#tb 0:")?.split_once('/')?;
    let tick = ticks.parse::<f64>().ok()? / per_second.parse::<f64>().ok()?;
    let packets = framecrc.lines().filter(|line| line.starts_with("0,"));
    let times: Vec<i64> = packets
        .filter_map(|line| line.split(',').nth(2)?.trim().parse().ok())
        .collect();
    let span = (times.iter().max()? - times.iter().min()?) as f64 * tick;
    let frame_count = times.len() as u32;
    let is_at_our_rate = (span * film.rate.per_second() - f64::from(frame_count - 1)).abs() < 1.0;

    let stream_count = framecrc.matches("#media_type").count();
    let our_stream_count = 1 + usize::from(encoding.sound_encoder.is_some());
    let is_our_size = size == film.size || size == padded_size;
    Some(is_our_size && is_at_our_rate && film.lengths.contains(&frame_count) && stream_count == our_stream_count)
}

/// x264 and x265 record their settings. Ffmpeg's default quality is not ours, so this tells most copies apart.
fn has_our_quality(path: &Path, encoding: &Encoding) -> bool {
    let head = files::head(path, SETTINGS_WITHIN_BYTES).unwrap_or_default();
    let holds = |text: &str| memmem::find(&head, text.as_bytes()).is_some();
    let Some((_, default_crf)) = DEFAULT_CRFS.into_iter().find(|(encoder, _)| holds(encoder)) else {
        return true;
    };
    let arguments = encoding.arguments(false);
    let asked_crf = arguments.iter().skip_while(|argument| *argument != "-crf").nth(1);
    let mut crfs = [default_crf].into_iter().chain(asked_crf.map(String::as_str));
    crfs.any(|crf| holds(&format!(" crf={crf}.0 ")))
}
