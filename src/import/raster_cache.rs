//! Decoded rasters, kept on disk between runs. Each file ends with a checksum of itself and of the build that made it,
//! so one that is damaged or outdated is never used.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Write},
    path::Path,
};

use glam::UVec2;
use memmap2::Mmap;

use crate::{
    base::{
        VERSION,
        atomic_file::{self, AtomicFile},
        cache::folder,
        console,
        digest::Digest,
    },
    import,
    terrain::{drape::Bytes, mosaic::lazy::Fault},
};

const NAME_HEX_DIGITS: usize = 32;
const WRITE_BUFFER_BYTES: usize = 1 << 20;

/// A smaller raster decodes faster than it is worth keeping.
const MIN_CACHED_SAMPLES: u64 = 1 << 20;

/// Takes the decoded bytes, a piece at a time.
pub type ByteSink<'a> = &'a mut dyn FnMut(&[u8]) -> import::Result<()>;

/// What `build` writes for a raster of that size. A large one's is paged in from a file with that extension.
pub fn decoded(
    key: &Digest,
    extension: &str,
    size: UVec2,
    build: impl FnOnce(ByteSink<'_>) -> import::Result<()>,
) -> Result<Bytes, Fault> {
    if size.as_u64vec2().element_product() >= MIN_CACHED_SAMPLES {
        return Ok(Box::new(get_or_build(key, extension, build)?));
    }
    let mut bytes = Vec::new();
    build(&mut |piece| {
        bytes.extend(piece);
        Ok(())
    })?;
    Ok(Box::new(bytes))
}

/// What `build` writes, followed by the checksum. It comes from the cache if it is there.
fn get_or_build(
    key: &Digest,
    extension: &str,
    build: impl FnOnce(ByteSink<'_>) -> import::Result<()>,
) -> Result<Mmap, Fault> {
    let name = format!("{}.{extension}", &key.to_hex()[..NAME_HEX_DIGITS]);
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
            draft.publish().map_err(explain)?;
            map(&file).map_err(explain)
        }
        Err(cause) => {
            console::warn(format_args!("{cause}; set RUSHES_CACHE to keep decoded rasters"));
            let file = tempfile::tempfile().map_err(explain)?;
            write(&file, key, build)?;
            map(&file).map_err(explain)
        }
    }
}

fn explain(cause: impl std::fmt::Display) -> Fault {
    Fault::Cache(format!(
        "cannot write its cache in {}: {cause}; set RUSHES_CACHE to a folder with room",
        folder().display()
    ))
}

fn checksum_hasher(key: &Digest) -> blake3::Hasher {
    let mut hasher = blake3::Hasher::new();
    hasher.update(VERSION.as_bytes());
    hasher.update(key.as_bytes());
    hasher
}

fn write(file: &File, key: &Digest, build: impl FnOnce(ByteSink<'_>) -> import::Result<()>) -> Result<(), Fault> {
    let mut writer = BufWriter::with_capacity(WRITE_BUFFER_BYTES, file);
    let mut hasher = checksum_hasher(key);
    let mut disk_failed = false;
    let built = build(&mut |bytes| {
        hasher.update(bytes);
        let written = writer.write_all(bytes);
        disk_failed = written.is_err();
        written.map_err(|cause| cause.to_string())
    });
    built.map_err(|cause| {
        if disk_failed {
            explain(cause)
        } else {
            Fault::File(cause)
        }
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
