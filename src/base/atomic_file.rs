//! Writes a file whole or not at all, and never over one that rushes did not make.
//!
//! The bytes go to a hidden temporary file, `.NAME??????.rushes-draft`, which is then renamed to its destination.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs::{self, File},
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use super::{
    error::{Error, Result},
    files,
};

/// Every file that rushes writes holds these words, near its start or its end.
pub const SIGNATURE: &str = "made by rushes";

const TEMP_SUFFIX: &str = ".rushes-draft";
const TEMP_RANDOM_CHARS: usize = 6;
/// How much of the destination's name a temporary file keeps. At 4 bytes each, its name stays under 255 bytes.
const MAX_TEMP_NAME_CHARS: usize = 50;

/// The temporary files that this process has open, for an interrupt to remove.
static TEMP_FILES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn lock_temp_files() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    TEMP_FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A temporary file beside its destination. `publish` puts it in place in one step; dropping it deletes it.
pub struct AtomicFile {
    file: File,
    path: tempfile::TempPath,
    destination: PathBuf,
    _registration: Registration,
}

/// Takes a path out of `TEMP_FILES` when dropped.
struct Registration(PathBuf);

impl Drop for Registration {
    fn drop(&mut self) {
        lock_temp_files().remove(&self.0);
    }
}

impl AtomicFile {
    pub fn new(destination: &Path) -> Result<Self> {
        let folder = Path::new(".").join(files::folder_of(destination));
        create_folder(&folder)?;
        let name = destination.file_name().unwrap_or_default().to_string_lossy();
        let short_name: String = name.chars().take(MAX_TEMP_NAME_CHARS).collect();

        // Held until the file is registered, so that an interrupt cannot miss it.
        let mut temp_files = lock_temp_files();
        // Opened here so that it gets the usual permissions, and not a temporary file's private ones.
        let (file, path) = tempfile::Builder::new()
            .prefix(&format!(".{short_name}"))
            .rand_bytes(TEMP_RANDOM_CHARS)
            .suffix(TEMP_SUFFIX)
            .make_in(folder, |path| File::create_new(path))
            .map_err(|cause| Error::writing(destination, cause))?
            .into_parts();
        // The lock tells another process's `sweep` that the file is in use. On Windows it would keep ffmpeg out.
        if cfg!(unix) {
            let _ = file.try_lock();
        }
        temp_files.insert(path.to_path_buf());
        Ok(Self {
            file,
            _registration: Registration(path.to_path_buf()),
            path,
            destination: destination.into(),
        })
    }

    /// The temporary file's, and not the destination's.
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

/// Deletes this process's temporary files, just before it exits. No thread can make another while the result is held.
#[cfg(unix)]
pub fn abandon_drafts() -> impl Sized {
    let temp_files = lock_temp_files();
    for path in temp_files.iter() {
        let _ = fs::remove_file(path);
    }
    temp_files
}

/// Deletes the temporary files that killed processes left, for the destinations that this one is about to write.
pub fn sweep(folder: &Path, will_write: impl Fn(&str) -> bool) {
    let Ok(entries) = fs::read_dir(Path::new(".").join(folder)) else {
        return;
    };
    for entry in entries.flatten() {
        let is_ours_to_write = destination_name(&entry.file_name()).is_some_and(&will_write);
        if is_ours_to_write && is_unlocked(&entry.path()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// The name of the file that a temporary file was to become, or `None` for any other file.
fn destination_name(temp_name: &OsStr) -> Option<&str> {
    let stem = temp_name.to_str()?.strip_prefix('.')?.strip_suffix(TEMP_SUFFIX)?;
    stem.get(..stem.len().checked_sub(TEMP_RANDOM_CHARS)?)
}

fn is_unlocked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock().is_ok())
}

pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|cause| Error::writing(folder, cause))
}

/// Replaces whatever is at `path`, so it is for files that are known to be ours.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = AtomicFile::new(path)?;
    file.write(bytes)?;
    file.publish()
}

/// For a path that the user named, which may be a pipe or a terminal. `bytes` must hold `SIGNATURE`, or the next run
/// will refuse to replace them.
pub fn write_signed(path: &Path, bytes: &[u8]) -> Result<()> {
    claim(path)?;
    if is_stream(path) {
        fs::write(path, bytes).map_err(|cause| Error::writing(path, cause))
    } else {
        write_whole(path, bytes)
    }
}

/// Whether `path` is a pipe, a terminal or another device.
pub fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// Fails unless writing `path` would lose nothing but what rushes made.
pub fn claim(path: &Path) -> Result<()> {
    let Ok(metadata) = fs::metadata(path) else {
        return Ok(());
    };
    if metadata.is_dir() {
        return Err(Error::writing(path, io::ErrorKind::IsADirectory.into()));
    }
    if is_stream(path) || metadata.len() == 0 {
        return Ok(());
    }
    if has_signature(path, metadata.len()).map_err(|cause| Error::reading(path, cause))? {
        Ok(())
    } else {
        Err(not_ours(path))
    }
}

fn has_signature(path: &Path, length: u64) -> io::Result<bool> {
    // A long MP4's tags come after megabytes of index.
    const HEAD_BYTES: u64 = 32 << 20;
    const TAIL_BYTES: u64 = 4096;
    let mut head_and_tail = files::head(path, HEAD_BYTES)?;
    let mut file = File::open(path)?;
    file.seek(io::SeekFrom::Start(length.saturating_sub(TAIL_BYTES)))?;
    file.read_to_end(&mut head_and_tail)?;
    Ok(memchr::memmem::find(&head_and_tail, SIGNATURE.as_bytes()).is_some())
}

pub fn not_ours(path: &Path) -> Error {
    Error::input(format!(
        "{} is in the way, and rushes did not make it; move it, or write somewhere else",
        path.display()
    ))
}
