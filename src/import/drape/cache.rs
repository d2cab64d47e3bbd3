//! Large derived files, kept between runs. Each ends with a checksum of itself and of the build that made it, so one
//! that is damaged or outdated is never used.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Write},
    path::PathBuf,
};

use memmap2::Mmap;

use crate::{
    base::{
        atomic_file::{self, AtomicFile},
        console,
        digest::Digest,
    },
    import::Result,
};

fn folder() -> PathBuf {
    let usual = || dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("rushes");
    std::env::var_os("RUSHES_CACHE")
        .filter(|folder| !folder.is_empty())
        .map_or_else(usual, PathBuf::from)
}

fn hasher(key: &Digest) -> blake3::Hasher {
    blake3::Hasher::new()
        .update(crate::base::VERSION.as_bytes())
        .update(key.as_bytes())
        .clone()
}

/// What `build` writes, from the cache if it is there. The checksum's 32 bytes follow it.
pub fn get_or_build(
    key: &Digest,
    build: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()>,
) -> Result<Mmap> {
    let name = format!("{}.drape", &key.to_hex()[..32]);
    let path = folder().join(&name);
    if let Ok(Some(kept)) = File::open(&path).and_then(|file| verified(&file, key)) {
        return Ok(kept);
    }
    atomic_file::sweep(&folder(), |draft| draft == name);
    let explain = |cause: io::Error| {
        format!(
            "cannot write its cache in {}: {cause}; set RUSHES_CACHE to a folder with room",
            folder().display()
        )
    };
    let draft = AtomicFile::new(&path)
        .map_err(|cause| console::warn(format_args!("{cause}; set RUSHES_CACHE to keep decoded images")))
        .ok();
    let file = draft
        .as_ref()
        .map_or_else(tempfile::tempfile, |draft| {
            File::options().read(true).write(true).open(draft.path())
        })
        .map_err(explain)?;
    let (mut writer, mut hasher) = (BufWriter::with_capacity(1 << 20, &file), hasher(key));
    build(&mut |bytes| {
        writer
            .write_all(bytes)
            .map(|()| _ = hasher.update(bytes))
            .map_err(explain)
    })?;
    writer
        .write_all(hasher.finalize().as_bytes())
        .and_then(|()| writer.flush())
        .map_err(explain)?;
    draft
        .map(AtomicFile::publish)
        .transpose()
        .map_err(|cause| cause.to_string())?;
    map(&file).map_err(explain)
}

/// Reads it through a small buffer: checking the mapping would count the whole file as this process's memory.
fn verified(mut file: &File, key: &Digest) -> io::Result<Option<Mmap>> {
    let mut stored = [0; 32];
    let found = hasher(key)
        .update_reader(file.take(file.metadata()?.len().saturating_sub(32)))?
        .finalize();
    file.read_exact(&mut stored)?;
    (found == stored).then(|| map(file)).transpose()
}

fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: a cache file is replaced by renaming, and never changed in place.
    unsafe { Mmap::map(file) }
}
