//! The folder in which large data is kept out of memory, and between runs.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use memmap2::Mmap;

pub fn folder() -> PathBuf {
    match std::env::var_os("RUSHES_CACHE") {
        Some(folder) if !folder.is_empty() => folder.into(),
        _ => dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("rushes"),
    }
}

/// Bytes in a file with no name, which goes when they do. Only the pages that are read take up memory.
#[derive(Debug)]
pub struct PagedBytes(Mmap);

impl PagedBytes {
    /// In the cache's folder, as the temporary one is often itself in memory.
    pub fn new(bytes: &[u8]) -> io::Result<Self> {
        std::fs::create_dir_all(folder())?;
        let mut file = tempfile::tempfile_in(folder())?;
        file.write_all(bytes)?;
        // SAFETY: the file has no name, so nothing else can change it.
        Ok(Self(unsafe { Mmap::map(&file)? }))
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Gives back the memory of the pages that have been read. Elsewhere than on Unix, the system does so when it needs to.
    pub fn release(&self) {
        // SAFETY: the mapping is shared and never written, so its pages come back from the file as they were.
        #[cfg(unix)]
        let _ = unsafe { self.0.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
    }
}
