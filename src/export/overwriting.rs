//! What a run does about the files that it finds in its folder, and what it says of them.

use std::path::Path;

use super::{
    folder::Folder,
    manifest::{self, Manifest},
    selection::describe_frames,
};
use crate::base::{console, digest::Digest, error::Result};

#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Overwriting {
    /// Render even the frames that are already there and up to date
    #[arg(long)]
    pub force: bool,
    /// Delete the frames that an earlier, longer cut left past the film's end
    #[arg(long)]
    prune: bool,
    /// Move damaged files, and other programs', out of the frames' way into DIR/set-aside
    #[arg(long)]
    set_aside: bool,
}

impl Overwriting {
    /// Fails unless the manifest may now be written.
    pub fn clear_manifest(self, folder: &Folder) -> Result<()> {
        if Manifest::is_foreign(&folder.path)? {
            self.clear_the_way(folder, &folder.path.join(manifest::FILE_NAME))?;
        }
        Ok(())
    }

    /// For a file that is not known to be ours.
    pub fn clear_the_way(self, folder: &Folder, path: &Path) -> Result<()> {
        if self.set_aside {
            folder.set_aside(path)
        } else {
            Err(folder.in_the_way(path))
        }
    }

    /// An editor that imports the folder as a sequence would play them.
    pub fn handle_frames_past_the_end(self, folder: &Folder, frame_count: u32) -> Result<()> {
        let late = folder.stamped_frames_from(frame_count);
        let Some(&first) = late.first() else { return Ok(()) };
        if !self.prune {
            console::warn(format!(
                "frames {}, from {} on, are from an earlier cut and lie past the film's end; --prune deletes them",
                describe_frames(&late),
                folder.frame_path(first).display()
            ));
            return Ok(());
        }
        let mut removed = Vec::new();
        for frame in late {
            if folder.remove(frame)? {
                removed.push(frame);
            } else {
                let path = folder.frame_path(frame);
                console::warn(format!("kept {}, which another program has changed", path.display()));
            }
        }
        if !removed.is_empty() {
            let frames = describe_frames(&removed);
            console::say(format_args!("deleted frames {frames}, which lay past the film's end"));
        }
        Ok(())
    }
}

/// Says which of the frames that are to be rendered will replace another cut's, and warns if the folder is another
/// timeline's.
pub fn report_replaced(folder: &Folder, timeline: &Path, to_render: &[u32], cut: &Digest) {
    let is_of_another_cut = |frame: &u32| folder.stamp(*frame).is_some_and(|stamp| stamp.cut != cut.to_string());
    let replaced: Vec<u32> = to_render.iter().copied().filter(is_of_another_cut).collect();
    let name = folder.path.display();
    if let Some(other) = Manifest::other_timeline(&folder.path, timeline) {
        console::warn(format!(
            "{name} holds the film {}, and this one takes its place",
            other.display()
        ));
    }
    if !replaced.is_empty() {
        console::say(format_args!(
            "replacing frames {} in {name}",
            describe_frames(&replaced)
        ));
    }
}
