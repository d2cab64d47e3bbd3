//! A folder of numbered frames: what state each is in, and the sound that goes with them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::{Path, PathBuf},
};

use super::{
    exr_file,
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

/// Within the folder.
const SET_ASIDE_FOLDER: &str = "set-aside";

pub struct Folder {
    pub path: PathBuf,
    pub format: Format,
}

/// What a folder holds under a frame's name.
pub enum FrameStatus {
    Missing,
    /// Ours, but empty, cut short or corrupt.
    Damaged,
    /// Made or changed by another program, or damaged where its stamp lies.
    Foreign,
    Whole {
        stamp: Stamp,
        bytes: Vec<u8>,
    },
}

impl Folder {
    pub fn frame_path(&self, frame: u32) -> PathBuf {
        self.path.join(format!("frame_{frame:05}.{}", self.format.extension()))
    }

    pub fn inspect(&self, frame: u32) -> Result<FrameStatus> {
        let path = self.frame_path(frame);
        match fs::metadata(&path) {
            Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(FrameStatus::Missing);
            }
            Ok(metadata) if !metadata.is_file() => return Ok(FrameStatus::Foreign),
            _ => {}
        }
        let bytes =
            fs::read(&path).map_err(|cause| Error::machine(format!("cannot read {}: {cause}", path.display())))?;
        let Some((stamp, range)) = Stamp::find(&bytes) else {
            if self.is_left_by_crash(&bytes, &path) {
                return Ok(FrameStatus::Damaged);
            }
            return Ok(FrameStatus::Foreign);
        };
        Ok(match stamp.integrity(&bytes, &range) {
            Integrity::Whole => FrameStatus::Whole { stamp, bytes },
            // Another program has saved it again and kept the stamp, perhaps after someone retouched it.
            Integrity::Resized if decodes(&bytes, &path) => FrameStatus::Foreign,
            Integrity::Resized | Integrity::Corrupt => FrameStatus::Damaged,
        })
    }

    /// Whether a file with no stamp is all zeros, or is one of our format that was cut off before its stamp ended.
    fn is_left_by_crash(&self, bytes: &[u8], path: &Path) -> bool {
        // Room for the headers that come before a stamp, and for the stamp.
        const MAX_HEADER_BYTES: usize = 2048;
        if bytes.iter().all(|&byte| byte == 0) {
            return true;
        }
        let starts_like_ours = bytes.iter().zip(self.format.magic()).all(|(byte, magic)| byte == magic);
        bytes.len() < MAX_HEADER_BYTES && starts_like_ours && !decodes(bytes, path)
    }

    /// Reads only the start of the file, so it does not show that the frame is whole.
    pub fn stamp(&self, frame: u32) -> Option<Stamp> {
        let head = files::head(&self.frame_path(frame), stamp::SEARCHED as u64).ok()?;
        Stamp::find(&head).map(|(stamp, _)| stamp)
    }

    /// Deletes the temporary files that killed processes left of `frames`, which must be in order.
    pub fn sweep(&self, frames: &[u32]) {
        atomic_file::sweep(&self.path, |name| {
            frame_number(name).is_some_and(|frame| frames.binary_search(&frame).is_ok())
        });
    }

    /// The frames from `first` on that have our stamp, in order.
    pub fn stamped_frames_from(&self, first: u32) -> Vec<u32> {
        let entries = fs::read_dir(Path::new(".").join(&self.path))
            .into_iter()
            .flatten()
            .flatten();
        let numbers = entries.filter_map(|entry| frame_number(entry.file_name().to_str()?));
        let late: BTreeSet<u32> = numbers.filter(|&frame| frame >= first).collect();
        late.into_iter().filter(|&frame| self.stamp(frame).is_some()).collect()
    }

    /// Deletes a frame, unless another program has made or changed it. Returns whether it is gone.
    pub fn remove(&self, frame: u32) -> Result<bool> {
        if matches!(self.inspect(frame)?, FrameStatus::Foreign) {
            return Ok(false);
        }
        let path = self.frame_path(frame);
        match fs::remove_file(&path) {
            // Another chunk may have come first.
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(Error::writing(&path, cause)),
            _ => Ok(true),
        }
    }

    /// Moves one of the folder's files out of the way, to a name that nothing else has.
    pub fn set_aside(&self, path: &Path) -> Result<()> {
        let name = path.file_name().unwrap_or_default();
        let aside = self.path.join(SET_ASIDE_FOLDER);
        let numbered = (2..).map(|number: u32| aside.join(number.to_string()));
        let mut destinations = std::iter::once(aside.clone())
            .chain(numbered)
            .map(|folder| folder.join(name));
        let destination = destinations.find(|path| path.symlink_metadata().is_err());
        let destination = destination.expect("there is no end to the names");
        atomic_file::create_folder(files::folder_of(&destination))?;
        match fs::rename(path, &destination) {
            Ok(()) => console::say(format_args!("moved {} to {}", path.display(), destination.display())),
            // Another chunk came first.
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            Err(cause) => return Err(Error::writing(&destination, cause)),
        }
        Ok(())
    }

    /// The error for one of the folder's files that is not known to be ours.
    pub fn in_the_way(&self, path: &Path) -> Error {
        Error::input(format!(
            "{} is in the way: it may be damaged, or else rushes did not make it; \
             add --set-aside to move such files into {}, or write somewhere else",
            path.display(),
            self.path.join(SET_ASIDE_FOLDER).display()
        ))
    }

    /// Copies each sound's file in, and returns the sounds with their copies' paths, relative to the folder.
    pub fn copy_sounds(&self, sounds: &[Sound]) -> Result<Vec<Sound>> {
        let mut copies = sounds.to_vec();
        for sound in &mut copies {
            sound.file = self.copy_sound(&sound.file)?;
        }
        Ok(copies)
    }

    /// The copy is named by its content, so it is made once, and damage to it can be seen.
    fn copy_sound(&self, original: &Path) -> Result<PathBuf> {
        const MAX_EXTENSION_CHARS: usize = 8;
        let digest = sound_digest(original).map_err(|cause| Error::reading(original, cause))?;
        let extension: String = files::extension(original)
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .take(MAX_EXTENSION_CHARS)
            .collect();
        let name = PathBuf::from(format!("sound/{digest}.{extension}"));
        let destination = self.path.join(&name);
        if !is_whole_sound(&destination) {
            let copy = AtomicFile::new(&destination)?;
            copy_contents(original, copy.path()).map_err(|cause| copy.failed(cause))?;
            copy.publish()?;
        }
        Ok(name)
    }
}

fn frame_number(file_name: &str) -> Option<u32> {
    let (digits, _extension) = file_name.strip_prefix("frame_")?.split_once('.')?;
    digits.parse().ok()
}

fn decodes(bytes: &[u8], path: &Path) -> bool {
    // An EXR is whole even if its grade has gone.
    exr_file::read(bytes).is_ok() || frame_file::decode(bytes, path, ToneMap::None).is_ok()
}

/// Unlike `fs::copy`, it does not copy the permissions of a read-only original.
fn copy_contents(from: &Path, to: &Path) -> io::Result<u64> {
    io::copy(&mut fs::File::open(from)?, &mut fs::File::create(to)?)
}

fn sound_digest(path: &Path) -> io::Result<String> {
    const HEX_DIGITS: usize = 32;
    let digest = blake3::Hasher::new().update_reader(fs::File::open(path)?)?.finalize();
    Ok(digest.to_hex()[..HEX_DIGITS].into())
}

/// Whether a sound in a frame folder still has the content that it is named for.
pub fn is_whole_sound(path: &Path) -> bool {
    sound_digest(path).is_ok_and(|digest| path.file_stem().is_some_and(|stem| *stem == *digest))
}

/// Drivers round differently, which can show as a flicker where one takes over from another.
pub fn warn_of_mixed_adapters(adapter_by_frame: &BTreeMap<u32, String>) {
    let mut frames_by_adapter: BTreeMap<&str, Vec<u32>> = BTreeMap::new();
    for (&frame, adapter) in adapter_by_frame {
        frames_by_adapter.entry(adapter).or_default().push(frame);
    }
    if frames_by_adapter.len() > 1 {
        let lines: String = frames_by_adapter
            .iter()
            .map(|(adapter, frames)| format!("\n  {}: {adapter}", describe_frames(frames)))
            .collect();
        console::warn(format!(
            "these frames come from different drivers, and may not match; `--force` renders them again on one:{lines}"
        ));
    }
}
