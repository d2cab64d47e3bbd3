//! Decoded drapes, kept on disk between runs. Each file ends with a checksum of itself and of the build that made it,
//! so one that is damaged or outdated is never used.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Write},
    path::Path,
};

use memmap2::Mmap;

use super::ByteSink;
use crate::{
    base::{
        VERSION,
        atomic_file::{self, AtomicFile},
        cache::folder,
        console,
        digest::Digest,
    },
    import::Result,
};

const NAME_HEX_DIGITS: usize = 32;
const WRITE_BUFFER_BYTES: usize = 1 << 20;

/// What `build` writes, followed by the checksum. It comes from the cache if it is there.
pub fn get_or_build(key: &Digest, build: impl FnOnce(ByteSink<'_>) -> Result<()>) -> Result<Mmap> {
    let name = format!("{}.drape", &key.to_hex()[..NAME_HEX_DIGITS]);
    let path = folder().join(&name);
    if let Ok(Some(cached)) = open_verified(&path, key) {
        return Ok(cached);
    }
    atomic_file::sweep(&folder(), |draft| draft == name);
    match AtomicFile::new(&path) {
        Ok(draft) => {
            let file = File::options().read(true).write(true).open(draft.path());
            let file = file.map_err(explain)?;
            write(&file, key, build)?;
            draft.publish().map_err(|cause| cause.to_string())?;
            map(&file).map_err(explain)
        }
        Err(cause) => {
            console::warn(format_args!("{cause}; set RUSHES_CACHE to keep decoded images"));
            let file = tempfile::tempfile().map_err(explain)?;
            write(&file, key, build)?;
            map(&file).map_err(explain)
        }
    }
}

fn explain(cause: io::Error) -> String {
    format!(
        "cannot write its cache in {}: {cause}; set RUSHES_CACHE to a folder with room",
        folder().display()
    )
}

fn checksum_hasher(key: &Digest) -> blake3::Hasher {
    let mut hasher = blake3::Hasher::new();
    hasher.update(VERSION.as_bytes());
    hasher.update(key.as_bytes());
    hasher
}

fn write(file: &File, key: &Digest, build: impl FnOnce(ByteSink<'_>) -> Result<()>) -> Result<()> {
    let mut writer = BufWriter::with_capacity(WRITE_BUFFER_BYTES, file);
    let mut hasher = checksum_hasher(key);
    build(&mut |bytes| {
        hasher.update(bytes);
        writer.write_all(bytes).map_err(explain)
    })?;
    writer.write_all(hasher.finalize().as_bytes()).map_err(explain)?;
    writer.flush().map_err(explain)
}

/// `None` if the checksum is wrong. It is checked through a small buffer, because reading the mapping would count the
/// whole file as this process's memory.
fn open_verified(path: &Path, key: &Digest) -> io::Result<Option<Mmap>> {
    let mut file = File::open(path)?;
    let content_length = file.metadata()?.len().saturating_sub(blake3::OUT_LEN as u64);
    let computed = checksum_hasher(key)
        .update_reader((&file).take(content_length))?
        .finalize();
    let mut stored = [0; blake3::OUT_LEN];
    file.read_exact(&mut stored)?;
    if computed != stored {
        return Ok(None);
    }
    map(&file).map(Some)
}

fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: a cache file is replaced by renaming, and never changed in place.
    unsafe { Mmap::map(file) }
}
