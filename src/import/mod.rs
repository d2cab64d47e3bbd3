//! Readers of the files that a timeline names. Each gives plain data, or says what is wrong with the file.

mod gltf;
pub mod model;
pub mod picture;
pub mod raster;

use std::{collections::BTreeSet, path::Path, sync::Mutex};

use crate::{
    digest::{self, Digest},
    files,
};
use model::Model;

/// The cause alone: the caller knows which file it asked for, and where that was written.
pub type Result<T> = std::result::Result<T, String>;

const MOST_BYTES: u64 = 4 << 30;

/// Reads an asset's files, and remembers their bytes, so that a change to any of them is noticed.
#[derive(Default)]
pub struct Reads(Mutex<BTreeSet<[u8; 32]>>);

impl Reads {
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let bytes = files::read(path, MOST_BYTES).map_err(|cause| cause.to_string())?;
        self.note(path, &bytes);
        Ok(bytes)
    }

    fn note(&self, path: &Path, bytes: &[u8]) {
        let digest = digest::of_parts(&[path.file_name().unwrap_or_default().as_encoded_bytes(), bytes]);
        self.0.lock().expect("inserting cannot panic").insert(digest.into());
    }

    pub fn digest(self) -> Digest {
        blake3::hash(&self.0.into_inner().expect("inserting cannot panic").into_iter().flatten().collect::<Vec<u8>>())
    }
}

pub fn is_model(path: &Path) -> bool {
    matches!(files::extension(path).as_str(), "glb" | "gltf")
}

pub fn load_model(path: &Path, reads: &Reads) -> Result<Model> {
    if !is_model(path) {
        return Err("a model is a .glb or .gltf file; in Blender, use File > Export > glTF 2.0".into());
    }
    gltf::load(path, reads)
}
