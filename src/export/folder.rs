//! A folder of numbered frames: what state each is in, and the sound that goes with them.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use super::{
    frame_file::{self, Format},
    selection::describe_frames,
    stamp::{self, Integrity, Stamp},
};
use crate::{
    base::{
        atomic_file::{self, AtomicFile},
        console,
        error::{Error, Result},
        files,
    },
    develop::ToneMap,
    scene::sound::Sound,
};

pub struct Folder {
    pub path: PathBuf,
    pub format: Format,
}

pub enum Found {
    Missing,
    /// Ours, but empty, cut short or corrupt.
    Damaged,
    /// Made or changed by another program.
    Foreign,
    Whole(Stamp, Vec<u8>),
}

impl Folder {
    pub fn frame_path(&self, frame: u32) -> PathBuf {
        self.path.join(format!("frame_{frame:05}.{}", self.format.extension()))
    }

    pub fn inspect(&self, frame: u32) -> Result<Found> {
        let path = self.frame_path(frame);
        let bytes = match fs::metadata(&path) {
            Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(Found::Missing);
            }
            Ok(metadata) if !metadata.is_file() => return Ok(Found::Foreign),
            _ => fs::read(&path).map_err(|cause| Error::machine(format!("cannot read {}: {cause}", path.display())))?,
        };
        let opens = || frame_file::decode(&bytes, &path, ToneMap::None).is_ok();
        Ok(match Stamp::find(&bytes) {
            Some((stamp, place)) => match stamp.integrity(&bytes, &place) {
                Integrity::Whole => Found::Whole(stamp, bytes),
                Integrity::Resized if opens() => Found::Foreign,
                _ => Found::Damaged,
            },
            // What a crash leaves: zeros, or too little to hold a stamp or any picture.
            None if bytes.iter().all(|&byte| byte == 0) => Found::Damaged,
            None if bytes.len() < 2048 && bytes.iter().zip(self.format.magic()).all(|(a, b)| a == b) && !opens() => {
                Found::Damaged
            }
            None => Found::Foreign,
        })
    }

    /// Without reading the rest of the file.
    pub fn stamp(&self, frame: u32) -> Option<Stamp> {
        Stamp::find(&files::head(&self.frame_path(frame), stamp::SEARCHED as u64).ok()?).map(|(stamp, _)| stamp)
    }

    /// `frames` are in order.
    pub fn sweep(&self, frames: &[u32]) {
        let number = |name: &str| name.strip_prefix("frame_")?.split_once('.')?.0.parse::<u32>().ok();
        atomic_file::sweep(&self.path, |name| {
            number(name).is_some_and(|frame| frames.binary_search(&frame).is_ok())
        });
    }

    /// Copies each sound's file in, named by its content, and returns the sounds with those names.
    pub fn keep_sounds(&self, sounds: &[Sound]) -> Result<Vec<Sound>> {
        let keep = |sound: &Sound| {
            let digest = digest_of(&sound.file).map_err(|cause| Error::reading(&sound.file, cause))?;
            let extension: String = files::extension(&sound.file)
                .chars()
                .filter(char::is_ascii_alphanumeric)
                .take(8)
                .collect();
            let name = PathBuf::from(format!("sound/{digest}.{extension}"));
            let copy = self.path.join(&name);
            if !is_whole_sound(&copy) {
                let draft = AtomicFile::new(&copy)?;
                let copied = fs::File::open(&sound.file)
                    .and_then(|mut from| io::copy(&mut from, &mut fs::File::create(draft.path())?));
                copied.map_err(|cause| draft.failed(cause))?;
                draft.publish()?;
            }
            let mut kept = sound.clone();
            kept.file = name;
            Ok(kept)
        };
        sounds.iter().map(keep).collect()
    }
}

fn digest_of(path: &Path) -> io::Result<String> {
    Ok(blake3::Hasher::new()
        .update_reader(fs::File::open(path)?)?
        .finalize()
        .to_hex()[..32]
        .into())
}

/// Whether a sound in a frame folder still has the content that it is named for.
pub fn is_whole_sound(path: &Path) -> bool {
    digest_of(path).is_ok_and(|digest| path.file_stem().is_some_and(|stem| *stem == *digest))
}

/// Drivers round differently, which can show as a flicker where one takes over from another.
pub fn warn_of_mixed_adapters<'a>(frames: impl IntoIterator<Item = (u32, &'a str)>) {
    let mut by_adapter: BTreeMap<&str, Vec<u32>> = BTreeMap::new();
    frames
        .into_iter()
        .for_each(|(frame, adapter)| by_adapter.entry(adapter).or_default().push(frame));
    if by_adapter.len() > 1 {
        by_adapter.values_mut().for_each(|frames| frames.sort_unstable());
        let lines: String = by_adapter
            .iter()
            .map(|(adapter, frames)| format!("\n  {}: {adapter}", describe_frames(frames)))
            .collect();
        console::warn(format!(
            "these frames come from different drivers, and may not match; `--force` renders them again on one:{lines}"
        ));
    }
}
