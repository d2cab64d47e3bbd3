//! `rushes.json`: all that `encode` needs to know about a frame folder. docs/frame-folder.md gives the format.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{folder::Folder, frame_file::Format};
use crate::{
    anim::frame_rate::FrameRate,
    base::{
        atomic_file,
        error::{Error, Result},
        files,
        ownership::SIGNATURE,
    },
    develop::ToneMap,
    scene::{
        film::{Film, MAX_FRAMES, check_size},
        shots::Shot,
        sound::Sound,
        subtitles::SubtitleTrack,
    },
    snapshot::panoramic::FrameLayout,
};

const VERSION: u32 = 1;
pub const FILE_NAME: &str = "rushes.json";
const MAX_FILE_BYTES: u64 = 256 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    version: u32,
    generator: String,
    /// From the folder. The first release did not record it.
    timeline: Option<String>,
    /// A digest of the film and its settings. A frame belongs to the film only if its stamp holds the same.
    pub cut: String,
    pub size: [u32; 2],
    pub fps: FrameRate,
    pub frames: u32,
    pub format: Format,
    pub tonemap: ToneMap,
    pub transparent: bool,
    pub shots: Vec<ShotFrames>,
    /// With files relative to the folder.
    pub audio: Vec<Sound>,
    /// LUFS.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loudness: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subtitles: Vec<SubtitleTrack>,
    #[serde(default, skip_serializing_if = "FrameLayout::is_plain")]
    pub layout: FrameLayout,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ShotFrames {
    pub name: String,
    pub first: u32,
    pub count: u32,
}

impl ShotFrames {
    pub fn contains(&self, frame: u32) -> bool {
        frame >= self.first && frame - self.first < self.count
    }
}

impl Manifest {
    /// The folder must exist.
    pub fn new(film: &Film, timeline: &Path, folder: &Folder, cut: String, audio: Vec<Sound>) -> Self {
        let format = folder.format;
        Self {
            version: VERSION,
            generator: format!("{SIGNATURE} {}", crate::base::VERSION),
            timeline: path_from(&folder.path, timeline),
            cut,
            size: film.settings.size.into(),
            fps: film.rate,
            frames: film.frame_count,
            format,
            tonemap: film.viewing().tonemap(),
            transparent: film.settings.transparent && format != Format::Jpg,
            shots: shot_frames(film),
            audio,
            loudness: film.loudness,
            subtitles: film.subtitle_tracks.clone(),
            layout: film.layout(),
        }
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        if !path.exists() {
            return Err(Error::input(format!(
                "{} is not a folder of frames from `rushes render`: it has no {FILE_NAME}",
                folder.display()
            )));
        }
        let json = read_json(&path)?;
        refuse_newer(&json, &path)?;
        let manifest: Self = serde_json::from_value(json).map_err(|cause| Error::reading(&path, cause))?;
        check_size(manifest.size.into()).map_err(|cause| Error::reading(&path, cause))?;
        if !manifest.is_possible() {
            let cause = "its frame rate, its count of frames or a sound's path is impossible";
            return Err(Error::reading(&path, cause));
        }
        Ok(manifest)
    }

    /// Whether `render` could have written these values. A sound's path must not lead out of the folder.
    fn is_possible(&self) -> bool {
        let rate_is_valid = FrameRate::from_fraction(self.fps.frames.into(), self.fps.seconds.into()).is_some();
        let count_is_valid = (1..=MAX_FRAMES).contains(&self.frames.into());
        let is_in_folder = |sound: &Sound| sound.file.components().all(|part| matches!(part, Component::Normal(_)));
        rate_is_valid && count_is_valid && self.audio.iter().all(is_in_folder)
    }

    /// Whether the folder has a file under the manifest's name that does not start as ours do. One from a newer rushes
    /// is an error.
    pub fn is_foreign(folder: &Path) -> Result<bool> {
        let path = folder.join(FILE_NAME);
        if let Ok(json) = read_json(&path) {
            let is_ours = json["generator"]
                .as_str()
                .is_some_and(|name| name.starts_with(SIGNATURE));
            if is_ours {
                refuse_newer(&json, &path)?;
            }
            return Ok(!is_ours);
        }
        let start = format!("{{\n  \"version\": {VERSION},\n  \"generator\": \"{SIGNATURE}");
        if !path.is_file() {
            return Ok(path.exists());
        }
        // One that starts so is ours, and was cut short.
        let head = files::head(&path, start.len() as u64).map_err(|cause| Error::reading(&path, cause))?;
        Ok(!start.as_bytes().starts_with(&head))
    }

    /// The timeline whose frames the folder holds, if that is known and is not `timeline`.
    pub fn other_timeline(folder: &Path, timeline: &Path) -> Option<PathBuf> {
        let recorded = Self::read(folder).ok()?.timeline?;
        if Some(&recorded) == path_from(folder, timeline).as_ref() {
            return None;
        }
        let other = folder.join(recorded);
        Some(other.canonicalize().unwrap_or(other))
    }

    /// Every chunk of a job writes the same bytes, so it does not matter which comes last.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let path = folder.join(FILE_NAME);
        let text = serde_json::to_string_pretty(self).expect("its paths are text") + "\n";
        atomic_file::write_if_changed(&path, text.as_bytes())
    }
}

pub fn shot_frames(film: &Film) -> Vec<ShotFrames> {
    let describe = |shot: &Shot| {
        let frames = film.frames_of(shot);
        ShotFrames {
            name: shot.name.clone(),
            first: frames.start,
            count: frames.len() as u32,
        }
    };
    film.shots.iter().map(describe).collect()
}

/// Relative and with `/`, so that it is the same wherever a farm's nodes mount the project.
fn path_from(folder: &Path, file: &Path) -> Option<String> {
    let relative = pathdiff::diff_paths(file.canonicalize().ok()?, folder.canonicalize().ok()?)?;
    let parts: Vec<_> = relative.iter().map(|part| part.to_string_lossy()).collect();
    Some(parts.join("/"))
}

fn read_json(path: &Path) -> Result<serde_json::Value> {
    let bytes = files::read(path, MAX_FILE_BYTES).map_err(|cause| Error::reading(path, cause))?;
    serde_json::from_slice(&bytes)
        .map_err(|cause| Error::reading(path, format!("{cause}; `rushes render` writes it again")))
}

fn refuse_newer(json: &serde_json::Value, path: &Path) -> Result<()> {
    match json["version"].as_u64() {
        Some(version) if version > VERSION.into() => Err(Error::reading(
            path,
            format!("it is version {version}, and this program reads up to {VERSION}; install a newer rushes"),
        )),
        _ => Ok(()),
    }
}
