//! The image sequence that a video is made from.

use std::{collections::BTreeMap, path::Path};

use rayon::prelude::*;

use crate::{
    base::error::{Error, Result},
    develop::Display,
    export::{
        folder::{Folder, FrameStatus, warn_of_mixed_adapters},
        frame_file,
        manifest::Manifest,
        selection::describe_frames,
        stamp::Stamp,
    },
};

/// The frames to encode, each of which was found whole and of the manifest's cut.
pub struct Reel<'a> {
    pub(super) folder: Folder,
    pub(super) manifest: &'a Manifest,
    pub(super) frames: &'a [u32],
}

struct FrameFile {
    stamp: Stamp,
    bytes: Vec<u8>,
}

/// Why a frame cannot be used, as words that follow "it is".
type Fault = &'static str;

impl<'a> Reel<'a> {
    /// Reads every frame, and reports all that are unusable at once.
    pub fn check(folder: &Path, manifest: &'a Manifest, frames: &'a [u32]) -> Result<Self> {
        let sequence = Self::unchecked(folder, manifest, frames);
        // Only the adapter's name is kept, or the whole film would be in memory.
        let adapter_of = |&frame: &u32| Ok(sequence.read(frame)?.map(|file| file.stamp.adapter));
        let adapters: Vec<_> = frames.par_iter().map(adapter_of).collect::<Result<_>>()?;

        let mut adapter_by_frame = BTreeMap::new();
        let mut frames_by_fault: BTreeMap<Fault, Vec<u32>> = BTreeMap::new();
        for (&frame, adapter) in frames.iter().zip(adapters) {
            match adapter {
                Ok(adapter) => _ = adapter_by_frame.insert(frame, adapter),
                Err(fault) => frames_by_fault.entry(fault).or_default().push(frame),
            }
        }
        if !frames_by_fault.is_empty() {
            let mut lines: Vec<String> = frames_by_fault
                .iter()
                .map(|(fault, frames)| sequence.describe(fault, frames))
                .collect();
            lines.push("run `rushes render` again to make just those, or choose others with --frames or --shot".into());
            return Err(Error::input(lines.join("\n  ")));
        }
        warn_of_mixed_adapters(&adapter_by_frame);
        Ok(sequence)
    }

    /// Whether some chunk of a job has yet to make its frames. It is quick, as it reads only the stamps.
    ///
    /// Stale frames that are older than `video` are from a job that ended, and their chunk will make them again. Any
    /// others were made by this job before its timeline changed, so no chunk will.
    pub fn is_still_coming(folder: &Path, manifest: &'a Manifest, frames: &'a [u32], video: &Path) -> bool {
        let folder = Self::unchecked(folder, manifest, frames).folder;
        let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
        let video_made = modified(video);
        let is_to_come = |&frame: &u32| match folder.stamp(frame) {
            Some(stamp) => stamp.cut != manifest.cut && modified(&folder.frame_path(frame)) <= video_made,
            None => true,
        };
        // The late frames are the likeliest to be missing.
        frames.iter().rev().any(is_to_come)
    }

    fn unchecked(folder: &Path, manifest: &'a Manifest, frames: &'a [u32]) -> Self {
        let folder = Folder {
            path: folder.into(),
            format: manifest.format,
        };
        Self {
            folder,
            manifest,
            frames,
        }
    }

    /// The file is checked again, as it may have changed since `check`.
    pub(super) fn picture(&self, frame: u32) -> Result<Display> {
        let file = self
            .read(frame)?
            .map_err(|fault| Error::input(self.describe(fault, &[frame])))?;
        let path = self.folder.frame_path(frame);
        let picture = frame_file::decode(&file.bytes, &path, self.manifest.tonemap)
            .map_err(|cause| Error::reading(&path, cause))?;
        if picture.0.size != self.manifest.size.into() {
            return Err(Error::reading(&path, "it is not the size that the manifest gives"));
        }
        Ok(picture)
    }

    /// The outer error is the disk's, and the inner one the frame's.
    fn read(&self, frame: u32) -> Result<std::result::Result<FrameFile, Fault>> {
        Ok(match self.folder.inspect(frame)? {
            FrameStatus::Missing => Err("missing"),
            FrameStatus::Damaged => Err("empty, cut short or corrupt"),
            FrameStatus::Foreign => Err("damaged, or not as rushes wrote it"),
            FrameStatus::Whole { stamp, .. } if stamp.frame != frame => Err("a copy of another frame"),
            FrameStatus::Whole { stamp, .. } if stamp.cut != self.manifest.cut => {
                Err("stale, from an earlier cut of the film")
            }
            FrameStatus::Whole { stamp, bytes } => Ok(FrameFile { stamp, bytes }),
        })
    }

    fn describe(&self, fault: Fault, frames: &[u32]) -> String {
        let mut text = format!("{} is {fault}", self.folder.frame_path(frames[0]).display());
        if frames.len() > 1 {
            text += &format!(" (frames {} are)", describe_frames(frames));
        }
        text
    }
}
