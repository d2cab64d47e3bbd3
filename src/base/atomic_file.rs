//! Writes a file whole or not at all, and never over one that rushes did not make.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard},
};

use super::{
    error::{Error, Result},
    files,
};

/// Every file that rushes writes holds these words, near its start or its end.
pub const SIGNATURE: &str = "made by rushes";

const DRAFT_SUFFIX: &str = ".rushes-draft";
const DRAFT_RANDOM_LETTERS: usize = 6;

/// The drafts that this process has open, for an interrupt to remove.
static DRAFTS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn open_drafts() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

/// A hidden file beside its destination, which it replaces in one step or never.
pub struct AtomicFile {
    file: File,
    path: tempfile::TempPath,
    destination: PathBuf,
    _listed: Listed,
}

struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        open_drafts().remove(&self.0);
    }
}

impl AtomicFile {
    pub fn new(destination: &Path) -> Result<Self> {
        let folder = Path::new(".").join(files::folder_of(destination));
        create_folder(&folder)?;
        let name: String = destination
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .chars()
            .take(50)
            .collect();
        let mut drafts = open_drafts();
        // Opened here so that it gets the usual permissions, and not a temporary file's private ones.
        let draft = tempfile::Builder::new()
            .prefix(&format!(".{name}"))
            .rand_bytes(DRAFT_RANDOM_LETTERS)
            .suffix(DRAFT_SUFFIX)
            .make_in(folder, |path| File::create_new(path));
        let (file, path) = draft.map_err(|cause| Error::writing(destination, cause))?.into_parts();
        // It tells `sweep` that the draft is alive. On Windows it would keep ffmpeg out.
        if cfg!(unix) {
            let _ = file.try_lock();
        }
        drafts.insert(path.to_path_buf());
        Ok(Self {
            file,
            _listed: Listed(path.to_path_buf()),
            path,
            destination: destination.into(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).map_err(|cause| self.failed(cause))
    }

    pub fn failed(&self, cause: io::Error) -> Error {
        Error::writing(&self.destination, cause)
    }

    pub fn publish(self) -> Result<()> {
        self.file.sync_data().map_err(|cause| self.failed(cause))?;
        self.path
            .persist(&self.destination)
            .map_err(|cause| Error::writing(&self.destination, cause.error))
    }
}

/// For a process that is about to exit. No draft can be made while the result is held.
#[cfg(unix)]
pub fn abandon_drafts() -> impl Sized {
    let drafts = open_drafts();
    drafts.iter().for_each(|path| drop(fs::remove_file(path)));
    drafts
}

/// Removes what killed processes left of the files that this one is about to write.
pub fn sweep(folder: &Path, will_write: impl Fn(&str) -> bool) {
    for entry in fs::read_dir(Path::new(".").join(folder))
        .into_iter()
        .flatten()
        .flatten()
    {
        let name = entry.file_name();
        let inner = name
            .to_str()
            .and_then(|name| name.strip_prefix('.')?.strip_suffix(DRAFT_SUFFIX));
        let destination = inner.and_then(|inner| inner.get(..inner.len().checked_sub(DRAFT_RANDOM_LETTERS)?));
        if destination.is_some_and(&will_write) && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|cause| Error::writing(folder, cause))
}

/// For a file that is known to be ours.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut draft = AtomicFile::new(path)?;
    draft.write(bytes)?;
    draft.publish()
}

/// For a file that the user named. It may be a pipe or a terminal.
pub fn write_signed(path: &Path, bytes: &[u8]) -> Result<()> {
    claim(path)?;
    if is_stream(path) {
        fs::write(path, bytes).map_err(|cause| Error::writing(path, cause))
    } else {
        write_whole(path, bytes)
    }
}

pub fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// Fails unless writing `path` would lose nothing but what rushes made.
pub fn claim(path: &Path) -> Result<()> {
    // A long MP4's tags come after megabytes of index.
    const SEARCHED: u64 = 32 << 20;
    let Ok(metadata) = fs::metadata(path) else {
        return Ok(());
    };
    if metadata.is_dir() {
        return Err(Error::writing(path, io::ErrorKind::IsADirectory.into()));
    }
    if is_stream(path) || metadata.len() == 0 {
        return Ok(());
    }
    let is_signed = || -> io::Result<bool> {
        let (mut ends, mut file) = (files::head(path, SEARCHED)?, File::open(path)?);
        file.seek(io::SeekFrom::Start(metadata.len().saturating_sub(4096)))?;
        file.read_to_end(&mut ends)?;
        Ok(memchr::memmem::find(&ends, SIGNATURE.as_bytes()).is_some())
    };
    if is_signed().map_err(|cause| Error::reading(path, cause))? {
        Ok(())
    } else {
        Err(not_ours(path))
    }
}

pub fn not_ours(path: &Path) -> Error {
    Error::input(format!(
        "{} is in the way, and rushes did not make it; move it, or write somewhere else",
        path.display()
    ))
}
