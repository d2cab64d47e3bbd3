//! The text of the timeline's files with their unsaved edits: reading it, merging changes made on disk, and saving.

use std::{
    collections::BTreeMap,
    fmt::Display,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::base::{
    atomic_file::AtomicFile,
    diagnostic::{Source, read_source},
    files,
};

/// Everything needed to load the film with its unsaved edits.
#[derive(Clone)]
pub struct SourceFiles {
    pub main: PathBuf,
    pub overrides: Vec<Arc<Source>>,
    /// The files whose text differs from the disk's, by canonical path.
    unsaved: BTreeMap<PathBuf, UnsavedFile>,
}

#[derive(Clone)]
struct UnsavedFile {
    /// The text on disk when it was last read, which is the base of a three-way merge.
    on_disk: String,
    text: String,
}

/// A file whose unsaved edits could not be merged with a change on disk.
pub struct Conflict {
    pub file: PathBuf,
    pub edited: String,
    pub on_disk: String,
}

impl SourceFiles {
    pub fn new(main: PathBuf, overrides: Vec<Arc<Source>>) -> Self {
        Self {
            main,
            overrides,
            unsaved: BTreeMap::new(),
        }
    }

    pub fn is_saved(&self) -> bool {
        self.unsaved.is_empty()
    }

    /// The edited text if there is one, or else what is on disk.
    pub fn read(&self, path: &Path) -> Result<Arc<Source>, String> {
        let Some(unsaved) = self.unsaved.get(&canonical(path)) else {
            return read_source(path);
        };
        Ok(Arc::new(Source {
            name: path.display().to_string(),
            text: unsaved.text.clone(),
            folder: files::folder_of(path).into(),
        }))
    }

    /// Replaces a file's `current` text in memory. The file counts as saved if that brings it back to the disk's.
    pub fn set_text(&mut self, file: &Path, current: &str, text: &str) {
        let on_disk = match self.unsaved.remove(file) {
            Some(unsaved) => unsaved.on_disk,
            None => current.into(),
        };
        if on_disk != text {
            let text = text.into();
            self.unsaved.insert(file.into(), UnsavedFile { on_disk, text });
        }
    }

    /// Merges what has changed on disk into the unsaved files. A file that has a conflict loses its edits.
    pub fn merge_disk_changes(&mut self) -> Vec<Conflict> {
        let mut conflicts = Vec::new();
        for (file, unsaved) in self.unsaved.clone() {
            let Ok(on_disk) = read_source(&file) else {
                continue;
            };
            self.unsaved.remove(&file);
            match diffy::merge(&unsaved.on_disk, &unsaved.text, &on_disk.text) {
                Ok(merged) => self.set_text(&file, &on_disk.text, &merged),
                Err(_) => conflicts.push(Conflict {
                    file,
                    edited: unsaved.text,
                    on_disk: on_disk.text.clone(),
                }),
            }
        }
        conflicts
    }

    /// Stops at the first file that cannot be saved.
    pub fn save(&mut self) -> Result<(), String> {
        for (file, unsaved) in self.unsaved.clone() {
            save_file(&file, &unsaved)?;
            self.unsaved.remove(&file);
        }
        Ok(())
    }
}

pub fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// Replaces the file atomically, and keeps its permissions.
fn save_file(file: &Path, unsaved: &UnsavedFile) -> Result<(), String> {
    let failed = |cause: &dyn Display| format!("Cannot save {}: {cause}", file.display());
    let permissions = fs::metadata(file).map_err(|cause| failed(&cause))?.permissions();
    if permissions.readonly() {
        return Err(failed(&"it is read-only."));
    }
    let mut replacement = AtomicFile::new(file).map_err(|cause| failed(&cause))?;
    replacement
        .write(unsaved.text.as_bytes())
        .map_err(|cause| failed(&cause))?;
    fs::set_permissions(replacement.path(), permissions).map_err(|cause| failed(&cause))?;
    // Checked last, to leave another program as little time as possible to write unnoticed.
    let on_disk = fs::read(file).map_err(|cause| failed(&cause))?;
    if on_disk != unsaved.on_disk.as_bytes() {
        return Err(failed(&"it has been changed outside."));
    }
    replacement.publish().map_err(|cause| failed(&cause))?;
    Ok(())
}
