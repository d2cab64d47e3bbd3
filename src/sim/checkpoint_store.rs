//! Keeps a simulation's checkpoints in the cache, so that another process need not replay the film.
//!
//! The cache only saves time. So a file that is missing, damaged or cannot be written is no error.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use crate::base::{
    VERSION, atomic_file, cache,
    digest::{self, Digest},
};

const EXTENSION: &str = "checkpoint";
const NAME_HEX_DIGITS: usize = 32;

/// Past this, the oldest checkpoints are deleted.
const MAX_FOLDER_BYTES: u64 = 2 << 30;

#[derive(Clone)]
pub struct CheckpointStore {
    folder: PathBuf,
    /// Of all that decides the simulation's states.
    key: Digest,
}

impl CheckpointStore {
    /// `inputs` is a digest of what the simulation can see of its film.
    pub fn new(inputs: &Digest, entity: usize) -> Self {
        Self {
            folder: cache::folder().join("checkpoints"),
            key: digest::of_data(&(VERSION, inputs, entity)),
        }
    }

    #[cfg(test)]
    pub fn in_folder(self, folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            ..self
        }
    }

    pub fn read(&self, step: u64) -> Option<Vec<u8>> {
        let mut state = fs::read(self.path(step)).ok()?;
        let checksum = state.split_off(state.len().checked_sub(blake3::OUT_LEN)?);
        (self.checksum(step, &state) == checksum[..]).then_some(state)
    }

    pub fn write(&self, step: u64, state: &[u8]) {
        let bytes = [state, self.checksum(step, state).as_bytes()].concat();
        if atomic_file::create_folder(&self.folder).is_ok() {
            let _ = delete_oldest(&self.folder, MAX_FOLDER_BYTES);
            let _ = atomic_file::write_whole(&self.path(step), &bytes);
        }
    }

    fn path(&self, step: u64) -> PathBuf {
        let name = format!("{}-{step}.{EXTENSION}", &self.key.to_hex()[..NAME_HEX_DIGITS]);
        self.folder.join(name)
    }

    fn checksum(&self, step: u64, state: &[u8]) -> Digest {
        digest::of_parts(&[self.key.as_bytes(), &step.to_le_bytes(), state])
    }
}

/// Until the checkpoints in a folder take no more than `max_bytes`.
fn delete_oldest(folder: &Path, max_bytes: u64) -> io::Result<()> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == EXTENSION) {
            files.push((path.metadata()?, path));
        }
    }
    files.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
    let mut total = 0;
    for (metadata, path) in files {
        total += metadata.len();
        if total > max_bytes {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn a_full_folder_loses_its_oldest_checkpoints_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let names = ["notes.txt", "b.checkpoint", "c.checkpoint", "a.checkpoint"];
        for (name, seconds) in names.iter().zip(1..) {
            let file = fs::File::create(folder.path().join(name)).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
                .unwrap();
        }
        delete_oldest(folder.path(), 25).unwrap();
        assert_eq!(
            names.map(|name| folder.path().join(name).exists()),
            [true, false, true, true]
        );
    }
}
