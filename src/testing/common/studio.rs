//! A scratch folder for a test's timeline and assets.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use super::fixtures::elevation_model;

/// Every film that `Studio::film` writes includes this.
const DEFAULTS: &str = "film = { size = [64, 64], duration = 1 }\nrender = { tonemap = 'none' }\n";

/// The folder is removed when this is dropped.
pub struct Studio(tempfile::TempDir);

impl Studio {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn new(film: &str) -> Self {
        let studio = Self::empty();
        studio.write("defaults.toml", DEFAULTS).film(film);
        studio
    }

    /// With a terrain named `land`, of `side` by `side` samples a metre apart. `height` takes x and z.
    pub fn on_land(side: u32, height: impl Fn(f32, f32) -> f32, film: &str) -> Self {
        let studio = Self::new(&format!(
            "film.duration = 100\nterrain.land.heights = 'land.img'\n{film}"
        ));
        studio.write("land.img", elevation_model(side, height));
        studio
    }

    /// Writes `film.toml`.
    pub fn film(&self, film: &str) -> &Self {
        self.write("film.toml", format!("include = ['defaults.toml']\n{film}"))
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Every file in a folder, hidden ones too.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let mut files = BTreeMap::new();
        for entry in fs::read_dir(self.path(folder)).unwrap() {
            let entry = entry.unwrap();
            if entry.path().is_file() {
                let name = entry.file_name().into_string().unwrap();
                files.insert(name, fs::read(entry.path()).unwrap());
            }
        }
        files
    }
}
