//! Finding and reading the files that a user names.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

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

/// Refuses folders, devices, stand-ins and files of more than `most_bytes`, without reading them through.
pub fn check(path: &Path, most_bytes: u64) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    if metadata.len() > most_bytes {
        return Err(io::Error::other(format!(
            "it is larger than the limit of {} MiB",
            most_bytes >> 20
        )));
    }
    if head(path, 64)?.starts_with(b"version https://git-lfs.") {
        return Err(io::Error::other(
            "it is a Git LFS pointer, not the file itself; run `git lfs pull`",
        ));
    }
    Ok(())
}

pub fn read(path: &Path, most_bytes: u64) -> io::Result<Vec<u8>> {
    check(path, most_bytes)?;
    fs::read(path)
}

/// Up to `length` bytes from the start.
pub fn head(path: &Path, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The file of that name in any letter case. Archives name files in upper case, and serve them in lower.
pub fn find_in_any_case(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return Some(path.into());
    }
    let entries = fs::read_dir(Path::new(".").join(folder_of(path)))
        .ok()?
        .flatten()
        .map(|entry| entry.file_name());
    let wanted = path.file_name()?.to_string_lossy().to_lowercase();
    let found = entries
        .filter(|name| name.to_string_lossy().to_lowercase() == wanted)
        .min()?;
    Some(path.with_file_name(found))
}

/// A file that a model names. Exporters write the letter case and the folders of the machine that they ran on, so where
/// there is no such file, one of the same name beside the model will do.
pub fn beside_model(folder: &Path, written: &str) -> PathBuf {
    let (exact, relative) = (resolve(folder, written), resolve(Path::new(""), written));
    let in_any_case = relative
        .iter()
        .try_fold(folder.to_path_buf(), |path, part| find_in_any_case(&path.join(part)));
    in_any_case
        .or_else(|| find_in_any_case(&folder.join(exact.file_name()?)))
        .unwrap_or(exact)
}

/// Tells whether a file has changed since, without reading it.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp(Option<(u64, Option<std::time::SystemTime>)>);

impl Stamp {
    pub fn of(path: &Path) -> Self {
        Self(
            fs::metadata(path)
                .ok()
                .map(|metadata| (metadata.len(), metadata.modified().ok())),
        )
    }
}
