//! Finding and reading the files that a user names.

use std::{
    ffi::OsStr,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::escaped_text;

/// Joins a path that a file names to that file's folder. Backslashes separate too, as Windows users type them.
pub fn resolve(folder: &Path, written: &str) -> PathBuf {
    folder.join(written.replace('\\', "/"))
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// The lower-case extension, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Refuses folders, devices, Git LFS pointers and files of more than `max_bytes`, without reading them through.
pub fn check(path: &Path, max_bytes: u64) -> io::Result<()> {
    const GIT_LFS_PREFIX: &[u8] = b"version https://git-lfs.";
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    if metadata.len() > max_bytes {
        let mebibytes = max_bytes >> 20;
        return Err(io::Error::other(format!(
            "it is larger than the limit of {mebibytes} MiB"
        )));
    }
    if head(path, GIT_LFS_PREFIX.len() as u64)? == GIT_LFS_PREFIX {
        return Err(io::Error::other(
            "it is a Git LFS pointer, not the file itself; run `git lfs pull`",
        ));
    }
    Ok(())
}

pub fn read(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    check(path, max_bytes)?;
    fs::read(path)
}

/// Up to `length` bytes from the start.
pub fn head(path: &Path, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The file of that name in any letter case. PDS labels name files in upper case, which archives serve in lower.
pub fn find_in_any_case(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return Some(path.into());
    }
    let entries = fs::read_dir(Path::new(".").join(folder_of(path))).ok()?;
    let lower_case = |name: &OsStr| escaped_text::decode(name.as_encoded_bytes()).to_lowercase();
    let wanted = lower_case(path.file_name()?);
    // Of several, the least, so that the choice does not depend on the folder's order.
    let found = entries
        .flatten()
        .map(|entry| entry.file_name())
        .filter(|name| lower_case(name) == wanted)
        .min()?;
    Some(path.with_file_name(found))
}

/// A file that a model names. Exporters write the letter case and the folders of the machine that they ran on, so where
/// there is no such file, one of the same name beside the model will do.
pub fn beside_model(folder: &Path, written: &str) -> PathBuf {
    let exact = resolve(folder, written);
    let relative = resolve(Path::new(""), written);
    let in_any_case = relative
        .iter()
        .try_fold(folder.to_path_buf(), |path, part| find_in_any_case(&path.join(part)));
    in_any_case
        .or_else(|| find_in_any_case(&folder.join(exact.file_name()?)))
        .unwrap_or(exact)
}

/// Tells whether a file has changed, without reading it: the stamps from before and after then differ.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Stamp {
    /// `None` if the file is missing.
    length: Option<u64>,
    modified: Option<SystemTime>,
}

impl Stamp {
    pub fn of(path: &Path) -> Self {
        let Ok(metadata) = fs::metadata(path) else {
            return Self::default();
        };
        Self {
            length: Some(metadata.len()),
            modified: metadata.modified().ok(),
        }
    }
}
