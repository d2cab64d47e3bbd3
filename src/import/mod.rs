//! Readers of the files that a timeline names. Each gives plain data, or says what is wrong with the file.

mod bvh;
mod collada;
pub mod drape;
mod figure;
mod gltf;
pub mod model;
mod obj;
pub mod picture;
mod polygons;
pub mod raster;
#[cfg(test)]
mod tests;
pub mod track;
pub mod words;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use crate::base::{
    digest::{self, Digest},
    files::{self, Stamp},
};
use model::Model;

/// The cause alone: the caller knows which file it asked for, and where that was written.
pub type Result<T> = std::result::Result<T, String>;

const MOST_BYTES: u64 = 4 << 30;

/// An asset may unpack to this many bytes, and so many more for each byte of its files.
const ALLOWANCE: (u64, u64) = (2 << 30, 64);

/// Reads an asset's files, and remembers their bytes, so that a change to any of them is noticed.
#[derive(Default)]
pub struct AssetReader {
    contents: Mutex<BTreeSet<[u8; 32]>>,
    /// Those that could not be read too.
    files: Arc<Mutex<BTreeMap<PathBuf, Stamp>>>,
    bytes_read: AtomicU64,
    bytes_unpacked: AtomicU64,
}

impl AssetReader {
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.watch(path);
        let bytes = files::read(path, MOST_BYTES).map_err(|cause| cause.to_string())?;
        let digest = digest::of_parts(&[path.file_name().unwrap_or_default().as_encoded_bytes(), &bytes]);
        self.contents
            .lock()
            .expect("inserting cannot panic")
            .insert(digest.into());
        self.bytes_read.fetch_add(bytes.len() as u64, Relaxed);
        Ok(bytes)
    }

    /// To be asked before making `count` things of `size` bytes whose number the files only state.
    pub fn make_room(&self, count: usize, size: usize) -> Result<()> {
        let bytes = (count as u64).saturating_mul(size as u64).min(1 << 48);
        let limit = ALLOWANCE.0 + ALLOWANCE.1 * self.bytes_read.load(Relaxed);
        match self.bytes_unpacked.fetch_add(bytes, Relaxed) + bytes <= limit {
            true => Ok(()),
            false => Err(format!(
                "it unpacks to more than the limit of {} MiB for a file of its size",
                limit >> 20
            )),
        }
    }

    pub fn watch(&self, path: &Path) {
        self.files
            .lock()
            .expect("inserting cannot panic")
            .insert(path.into(), Stamp::of(path));
    }

    /// For a part of the asset that needs a digest of its own.
    pub fn part(&self) -> Self {
        Self {
            files: self.files.clone(),
            ..Self::default()
        }
    }

    pub fn files(&self) -> BTreeMap<PathBuf, Stamp> {
        self.files.lock().expect("inserting cannot panic").clone()
    }

    /// With every kind of line end as `\n`.
    pub fn text(&self, path: &Path) -> Result<String> {
        Ok(encoding_rs::UTF_8
            .decode(&self.read(path)?)
            .0
            .replace("\r\n", "\n")
            .replace('\r', "\n"))
    }

    pub fn digest(self) -> Digest {
        blake3::hash(
            &self
                .contents
                .into_inner()
                .expect("inserting cannot panic")
                .into_iter()
                .flatten()
                .collect::<Vec<u8>>(),
        )
    }
}

/// Stands in a path's place for the figure that is made in code.
pub const HUMANOID: &str = "builtin:humanoid";

fn is_humanoid(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(HUMANOID))
}

pub fn is_model(path: &Path) -> bool {
    is_humanoid(path) || matches!(files::extension(path).as_str(), "glb" | "gltf" | "obj" | "dae" | "bvh")
}

/// `variant` is the name of one of a glTF file's sets of materials. Any other name gives its usual set.
pub fn load_model(path: &Path, variant: Option<&str>, reads: &AssetReader) -> Result<Model> {
    match files::extension(path).as_str() {
        "glb" | "gltf" => gltf::load(path, variant, reads),
        "obj" => obj::load(path, reads),
        "dae" => collada::load(path, reads),
        "bvh" => bvh::load(path, reads),
        _ if is_humanoid(path) => Ok(figure::humanoid()),
        _ => Err(format!(
            "a model is a .glb, .gltf, .obj, .dae or .bvh file, or `{HUMANOID}`; in Blender, use File > Export > glTF 2.0"
        )),
    }
}
