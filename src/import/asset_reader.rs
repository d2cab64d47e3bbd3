//! The one way that importers read files.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use super::{Result, words};
use crate::base::{
    digest::{self, Digest},
    escaped_text,
    files::{self, Stamp},
};

const MAX_FILE_BYTES: u64 = 4 << 30;

/// An asset may unpack to `BASE_BUDGET` bytes, and `BUDGET_PER_BYTE` more for each byte of its files.
const BASE_BUDGET: u64 = 2 << 30;
const BUDGET_PER_BYTE: u64 = 64;

/// Far above any budget, and low enough that a sum of reservations cannot overflow.
const MAX_RESERVATION: u64 = 1 << 48;

const NOT_POISONED: &str = "inserting cannot panic";

/// Reads an asset's files and remembers them, so that a change to any of them is noticed.
#[derive(Default)]
pub struct AssetReader {
    /// Of the first file that was read, which names the others.
    folder: OnceLock<PathBuf>,
    /// Of each file's path from `folder`, and its bytes. A sorted set, so that the order of reading does not matter.
    file_digests: Mutex<BTreeSet<[u8; 32]>>,
    /// Includes the files that could not be read, since they may yet appear.
    watched: Arc<Mutex<BTreeMap<PathBuf, Stamp>>>,
    /// Sorted, as threads may add them in any order.
    warnings: Mutex<BTreeSet<String>>,
    bytes_read: AtomicU64,
    bytes_reserved: AtomicU64,
}

impl AssetReader {
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.watch(path);
        let bytes = files::read(path, MAX_FILE_BYTES).map_err(|cause| cause.to_string())?;
        // Relative, as the nodes of a farm may have the asset in different places.
        let folder = self.folder.get_or_init(|| files::folder_of(path).into());
        let relative = path.strip_prefix(folder).unwrap_or(path);
        let mut parts: Vec<&[u8]> = relative.iter().map(|part| part.as_encoded_bytes()).collect();
        parts.push(&bytes);
        let digest = digest::of_parts(&parts);
        self.file_digests.lock().expect(NOT_POISONED).insert(digest.into());
        self.bytes_read.fetch_add(bytes.len() as u64, Relaxed);
        Ok(bytes)
    }

    /// With every kind of line end as `\n`.
    pub fn text(&self, path: &Path) -> Result<String> {
        let bytes = self.read(path)?;
        Ok(words::text_of(&bytes))
    }

    /// Call it before allocating `count` items of `size` bytes, where the count is only the file's claim.
    /// A small damaged file then gives an error, and does not exhaust memory.
    pub fn reserve(&self, count: usize, size: usize) -> Result<()> {
        let bytes = (count as u64).saturating_mul(size as u64).min(MAX_RESERVATION);
        let budget = self.budget();
        let reserved = self.bytes_reserved.fetch_add(bytes, Relaxed) + bytes;
        if reserved > budget {
            return Err(format!(
                "it unpacks to more than the limit of {} MiB for a file of its size",
                budget >> 20
            ));
        }
        Ok(())
    }

    /// The bytes that the asset may unpack to, by what has been read so far.
    pub fn budget(&self) -> u64 {
        BASE_BUDGET + BUDGET_PER_BYTE * self.bytes_read.load(Relaxed)
    }

    /// Notes a slip that reading goes on after. It becomes one of the model's warnings.
    pub fn warn(&self, warning: impl Into<String>) {
        self.warnings.lock().expect(NOT_POISONED).insert(warning.into());
    }

    pub fn take_warnings(&self) -> BTreeSet<String> {
        std::mem::take(&mut self.warnings.lock().expect(NOT_POISONED))
    }

    /// Models often travel without some of their files. If this one is missing, it warns, ending with `consequence`.
    pub fn finds(&self, path: &Path, consequence: &str) -> bool {
        let exists = path.exists();
        if !exists {
            self.watch(path);
            let why = escaped_text::explain_missing(path);
            self.warn(format!("{} is missing{why}, so {consequence}", path.display()));
        }
        exists
    }

    pub fn watch(&self, path: &Path) {
        let stamp = Stamp::of(path);
        self.watched.lock().expect(NOT_POISONED).insert(path.into(), stamp);
    }

    /// A reader for a part of the asset that needs a digest of its own. Its files are watched with this one's.
    pub fn part(&self) -> Self {
        Self {
            watched: self.watched.clone(),
            ..Self::default()
        }
    }

    /// Counts what a `part` has read as its own.
    pub fn include(&self, part: &Self) {
        let digests = part.file_digests.lock().expect(NOT_POISONED).clone();
        self.file_digests.lock().expect(NOT_POISONED).extend(digests);
        self.warnings.lock().expect(NOT_POISONED).extend(part.take_warnings());
    }

    pub fn files(&self) -> BTreeMap<PathBuf, Stamp> {
        self.watched.lock().expect(NOT_POISONED).clone()
    }

    pub fn digest(self) -> Digest {
        let file_digests = self.file_digests.into_inner().expect(NOT_POISONED);
        let bytes: Vec<u8> = file_digests.into_iter().flatten().collect();
        blake3::hash(&bytes)
    }
}
