//! Writes a file whole or not at all.
//!
//! The bytes go to a hidden temporary file, `.NAME??????.rushes-draft`, which is then renamed to its destination.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use super::{
    error::{Error, Result},
    files,
};

const TEMP_SUFFIX: &str = ".rushes-draft";
const TEMP_RANDOM_CHARS: usize = 6;
/// How much of the destination's name a temporary file keeps. At 4 bytes each, its name stays under 255 bytes.
const MAX_TEMP_NAME_CHARS: usize = 50;

/// On Windows, a viewer or a virus scanner may hold the destination open for a moment.
const RENAME_ATTEMPTS: u32 = if cfg!(windows) { 50 } else { 1 };
const RENAME_PAUSE: Duration = Duration::from_millis(200);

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
        if let Err(cause) = self.file.sync_data()
            && is_lost_write(&cause)
        {
            return Err(self.failed(cause));
        }
        let rename = || fs::rename(&self.path, &self.destination);
        retry_while_in_use(RENAME_ATTEMPTS, RENAME_PAUSE, rename).map_err(|cause| self.failed(cause))
    }
}

/// Many network shares cannot sync at all, and each says so with another code. Only these mean that bytes were lost.
fn is_lost_write(cause: &io::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StaleNetworkFileHandle, StorageFull};
    const EIO: i32 = 5;
    let is_device_fault = cfg!(unix) && cause.raw_os_error() == Some(EIO);
    is_device_fault
        || matches!(
            cause.kind(),
            FileTooLarge | QuotaExceeded | StaleNetworkFileHandle | StorageFull
        )
}

fn retry_while_in_use(attempts: u32, pause: Duration, mut action: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    const WINDOWS_SHARING_VIOLATION: i32 = 32;
    let is_in_use = |cause: &io::Error| {
        cause.kind() == io::ErrorKind::PermissionDenied || cause.raw_os_error() == Some(WINDOWS_SHARING_VIOLATION)
    };
    for _ in 1..attempts {
        match action() {
            Err(cause) if is_in_use(&cause) => std::thread::sleep(pause),
            outcome => return outcome,
        }
    }
    action()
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
        if is_ours_to_write && is_abandoned(&entry.path()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// The name of the file that a temporary file was to become, or `None` for any other file.
fn destination_name(temp_name: &OsStr) -> Option<&str> {
    let stem = temp_name.to_str()?.strip_prefix('.')?.strip_suffix(TEMP_SUFFIX)?;
    stem.get(..stem.len().checked_sub(TEMP_RANDOM_CHARS)?)
}

#[cfg(not(windows))]
fn is_abandoned(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock().is_ok())
}

/// Opening a file with no sharing fails while any other process has it open, on this machine or another.
#[cfg(windows)]
fn is_abandoned(path: &Path) -> bool {
    use std::os::windows::fs::OpenOptionsExt;
    File::options().read(true).share_mode(0).open(path).is_ok()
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

/// As `write_whole`, but it leaves a file that already has these bytes.
pub fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    write_whole(path, bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn a_share_that_cannot_sync_is_no_failure_and_a_full_one_is() {
        // EINVAL, ENOTTY, and ENOTSUP on macOS and on Linux; then EIO and ENOSPC.
        let is_lost = |code| is_lost_write(&io::Error::from_raw_os_error(code));
        assert_eq!([22, 25, 45, 95].map(is_lost), [false; 4]);
        assert_eq!([5, 28].map(is_lost), [true; 2]);
    }

    #[test]
    fn a_file_in_use_is_tried_again_until_it_is_free() {
        let succeeds = |failures: u32, kind: io::ErrorKind| {
            let mut tries = 0;
            let action = || {
                tries += 1;
                if tries > failures { Ok(()) } else { Err(kind.into()) }
            };
            retry_while_in_use(3, Duration::ZERO, action).is_ok()
        };
        assert!(succeeds(2, io::ErrorKind::PermissionDenied));
        assert!(!succeeds(3, io::ErrorKind::PermissionDenied));
        assert!(!succeeds(1, io::ErrorKind::NotFound));
    }
}
