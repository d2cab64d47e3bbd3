//! Tells the files that rushes wrote from a user's own, which it never replaces.
//!
//! Other programs carry our words into their copies. So a file is ours only while the checksum within it holds.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
};

use memchr::memmem;

use super::{
    atomic_file,
    error::{Error, Result},
    files,
};

/// Every file that rushes writes holds these words, near its start or its end.
pub const SIGNATURE: &str = "made by rushes";

const CHECKSUM_PREFIX: &str = "rushes-blake3:";
const CHECKSUM_DIGITS: usize = 64;
/// The checksum leaves out its own digits, and the four bytes after them, where a PNG has the chunk's CRC.
const UNCOVERED_BYTES: u64 = CHECKSUM_DIGITS as u64 + 4;

/// Text to put in a file's metadata, for `seal` to fill in.
pub fn blank_checksum() -> String {
    format!("{CHECKSUM_PREFIX}{}", "0".repeat(CHECKSUM_DIGITS))
}

/// The signature and a blank checksum.
pub fn blank_comment() -> String {
    format!("{SIGNATURE} {}", blank_checksum())
}

/// Fills in the file's blank checksum. Returns where its digits end.
pub fn seal(file: &mut (impl Read + Write + Seek)) -> io::Result<u64> {
    let start = find(file, CHECKSUM_PREFIX)?.ok_or_else(|| io::Error::other("its metadata was not written"))?;
    let digits = checksum(file, start)?;
    file.seek(SeekFrom::Start(start))?;
    file.write_all(digits.as_bytes())?;
    file.stream_position()
}

/// `text` must hold a blank checksum.
pub fn sealed_text(text: String) -> Vec<u8> {
    let mut file = io::Cursor::new(text.into_bytes());
    seal(&mut file).expect("the text has a blank checksum");
    file.into_inner()
}

/// Fails unless writing `path` would lose nothing but what rushes made. `is_ours_unsealed` judges a file that has the
/// signature and no checksum, as the first release wrote them.
pub fn claim(path: &Path, is_ours_unsealed: impl FnOnce(&Path) -> bool) -> Result<()> {
    let Ok(metadata) = fs::metadata(path) else {
        return Ok(());
    };
    if metadata.is_dir() {
        return Err(Error::writing(path, io::ErrorKind::IsADirectory.into()));
    }
    if is_stream(path) || metadata.len() == 0 {
        return Ok(());
    }
    let cause = match inspect(path).map_err(|cause| Error::reading(path, cause))? {
        Seal::Whole => return Ok(()),
        Seal::Absent if is_ours_unsealed(path) => return Ok(()),
        Seal::Broken => "rushes did not make it as it now is",
        Seal::Absent | Seal::Unsigned => "rushes did not make it",
    };
    Err(Error::input(format!(
        "{} is in the way, and {cause}; move it, or write somewhere else",
        path.display()
    )))
}

/// For a path that the user named, which may be a pipe or a terminal. `is_ours_unsealed` is as for `claim`.
pub fn replace(path: &Path, bytes: &[u8], is_ours_unsealed: impl FnOnce(&Path) -> bool) -> Result<()> {
    claim(path, is_ours_unsealed)?;
    if is_stream(path) {
        fs::write(path, bytes).map_err(|cause| Error::writing(path, cause))
    } else {
        atomic_file::write_whole(path, bytes)
    }
}

/// Whether `path` is a pipe, a terminal or another device.
pub fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// The bytes of a file that is no larger than a report or a sheet can be. Otherwise it is empty.
pub fn contents(path: &Path) -> Vec<u8> {
    const MAX_BYTES: u64 = 1 << 30;
    files::read(path, MAX_BYTES).unwrap_or_default()
}

enum Seal {
    Whole,
    Broken,
    /// The file has only the signature.
    Absent,
    Unsigned,
}

fn inspect(path: &Path) -> io::Result<Seal> {
    let mut file = File::open(path)?;
    let Some(start) = find(&mut file, CHECKSUM_PREFIX)? else {
        let is_signed = find(&mut file, SIGNATURE)?.is_some();
        return Ok(if is_signed { Seal::Absent } else { Seal::Unsigned });
    };
    let stated = read_at(&mut file, start, CHECKSUM_DIGITS as u64)?;
    let is_whole = stated == checksum(&mut file, start)?.as_bytes();
    Ok(if is_whole { Seal::Whole } else { Seal::Broken })
}

/// Where `text` ends, if it is near the file's start or its end.
fn find(file: &mut (impl Read + Seek), text: &str) -> io::Result<Option<u64>> {
    // A long MP4's tags come after megabytes of index.
    const WINDOW_BYTES: u64 = 32 << 20;
    let tail = file.seek(SeekFrom::End(0))?.saturating_sub(WINDOW_BYTES);
    for start in [0, tail] {
        if let Some(offset) = memmem::find(&read_at(file, start, WINDOW_BYTES)?, text.as_bytes()) {
            return Ok(Some(start + (offset + text.len()) as u64));
        }
    }
    Ok(None)
}

fn read_at(file: &mut (impl Read + Seek), start: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// `start` is where its own digits lie.
fn checksum(file: &mut (impl Read + Seek), start: u64) -> io::Result<String> {
    let mut hasher = blake3::Hasher::new();
    file.rewind()?;
    hasher.update_reader(file.take(start))?;
    file.seek(SeekFrom::Start(start + UNCOVERED_BYTES))?;
    hasher.update_reader(file)?;
    Ok(hasher.finalize().to_string())
}
