//! Readers of the files that a timeline names. Each gives plain data, or says what is wrong with the file.

mod bvh;
mod collada;
mod gltf;
pub mod model;
mod obj;
pub mod picture;
mod polygons;
pub mod raster;
pub mod track;
pub mod words;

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

    /// With every kind of line end as `\n`.
    pub fn text(&self, path: &Path) -> Result<String> {
        Ok(encoding_rs::UTF_8.decode(&self.read(path)?).0.replace("\r\n", "\n").replace('\r', "\n"))
    }

    fn note(&self, path: &Path, bytes: &[u8]) {
        let digest = digest::of_parts(&[path.file_name().unwrap_or_default().as_encoded_bytes(), bytes]);
        self.0.lock().expect("inserting cannot panic").insert(digest.into());
    }

    pub fn digest(self) -> Digest {
        blake3::hash(&self.0.into_inner().expect("inserting cannot panic").into_iter().flatten().collect::<Vec<u8>>())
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
pub fn load_model(path: &Path, variant: Option<&str>, reads: &Reads) -> Result<Model> {
    match files::extension(path).as_str() {
        "glb" | "gltf" => gltf::load(path, variant, reads),
        "obj" => obj::load(path, reads),
        "dae" => collada::load(path, reads),
        "bvh" => bvh::load(path, reads),
        _ if is_humanoid(path) => Ok(crate::figure::humanoid()),
        _ => Err(format!(
            "a model is a .glb, .gltf, .obj, .dae or .bvh file, or `{HUMANOID}`; in Blender, use File > Export > glTF 2.0"
        )),
    }
}
