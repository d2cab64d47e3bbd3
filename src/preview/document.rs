//! The timeline as the window has edited it, with undo and redo.
//!
//! An edit changes a file's text in memory, and the film is loaded from that text.

use std::{path::PathBuf, sync::Arc};

use super::{
    source_files::{SourceFiles, canonical},
    toml_text::{self, Change},
};
use crate::{
    base::diagnostic::{Diagnostics, Source},
    sim,
    timeline::{
        self,
        document::{Data, Value},
    },
};

/// The way to a value from the top of the timeline. Each part is a table's key or an array's index.
pub type KeyPath = Vec<String>;

/// Why an edit or an action was not carried out, as a sentence for the user.
pub type EditError = String;

pub fn join(path: &[String], part: impl ToString) -> KeyPath {
    [path, &[part.to_string()]].concat()
}

struct UndoStep {
    /// The steps of one group are undone together.
    group: u64,
    file: PathBuf,
    before: String,
    after: String,
}

pub struct Document {
    pub files: SourceFiles,
    /// Goes up with every change, whether made here or on disk.
    pub revision: u64,
    /// The last version that could be parsed, with its includes and overrides merged in.
    root: Option<Value>,
    undo_stack: Vec<UndoStep>,
    redo_stack: Vec<UndoStep>,
    /// The group that the next edit joins.
    undo_group: u64,
    /// Whether a change on disk has displaced edits, which now survive only on the undo stack.
    has_displaced_edits: bool,
}

impl Document {
    pub fn new(main: PathBuf, overrides: Vec<Arc<Source>>) -> Self {
        let mut document = Self {
            files: SourceFiles::new(main, overrides),
            revision: 0,
            root: None,
            undo_stack: Vec::new(),
            redo_stack: Vec::new(),
            undo_group: 0,
            has_displaced_edits: false,
        };
        document.reparse();
        document
    }

    fn reparse(&mut self) {
        // The loader reads the same text, and reports its problems.
        let merged = timeline::merge_files(
            &self.files.main,
            &self.files.overrides,
            &mut |path| self.files.read(path),
            sim::formats(),
            &mut Diagnostics::default(),
        );
        if let Ok(Some(root)) = merged {
            self.root = Some(root);
        }
        self.revision += 1;
    }

    pub fn get(&self, path: &[String]) -> Option<&Value> {
        let mut value = self.root.as_ref()?;
        for part in path {
            value = match &value.data {
                Data::Array(items) => items.get(part.parse::<usize>().ok()?)?,
                _ => value.get(part)?,
            };
        }
        Some(value)
    }

    /// The keys of the table at `path`, or the indices of the array. Any other value has none.
    pub fn child_keys(&self, path: &[String]) -> Vec<String> {
        match self.get(path).map(|value| &value.data) {
            Some(Data::Table(table)) => table.keys().cloned().collect(),
            Some(Data::Array(items)) => (0..items.len()).map(|index| index.to_string()).collect(),
            _ => Vec::new(),
        }
    }

    /// The path of a named entity's table, which is `[kind, name]`.
    pub fn table_of(&self, name: &str) -> Option<KeyPath> {
        let built_in = ["object", "camera", "light", "terrain", "mirror", "path"];
        let simulations = sim::formats().iter().map(|format| format.key);
        let kinds = built_in.into_iter().chain(simulations);
        let mut paths = kinds.map(|kind| vec![kind.to_string(), name.to_string()]);
        paths.find(|path| self.get(path).is_some())
    }

    pub fn is_saved(&self) -> bool {
        self.files.is_saved() && !self.has_displaced_edits
    }

    /// Later edits are undone separately from earlier ones.
    pub fn end_undo_group(&mut self) {
        self.undo_group += 1;
    }

    /// The source in which the value at `path` is written. For a table's entry, that is where its key is.
    fn source_of(&self, path: &[String]) -> Option<&Arc<Source>> {
        let (key, parent) = path.split_last()?;
        match &self.get(parent)?.data {
            Data::Table(table) => Some(&table.get(key)?.key.source),
            _ => Some(&self.get(path)?.span.source),
        }
    }

    /// The file that holds the value or, if there is none yet, the nearest table around it.
    fn file_to_edit(&self, path: &[String]) -> Result<PathBuf, EditError> {
        for length in (1..=path.len()).rev() {
            let prefix = &path[..length];
            let Some(source) = self.source_of(prefix) else {
                continue;
            };
            if self.files.overrides.iter().any(|set| Arc::ptr_eq(set, source)) {
                return Err(format!("`{}` is given by --set, and is in no file.", prefix.join(".")));
            }
            return Ok(canonical(source.name.as_ref()));
        }
        Ok(canonical(&self.files.main))
    }

    /// Writing a key also removes the keys that it excludes, as `focal_length` does `fov`.
    pub fn edit(&mut self, path: &[String], change: Change) -> Result<(), EditError> {
        let file = self.file_to_edit(path)?;
        let source = self
            .files
            .read(&file)
            .map_err(|cause| format!("Cannot read {}: {cause}", file.display()))?;
        let before = &source.text;
        let Some(after) = self.edited_text(before, path, &change) else {
            return Err(format!(
                "Mend {} first: `{}` cannot be written into it.",
                file.display(),
                path.join(".")
            ));
        };
        if after == *before {
            return Ok(());
        }

        self.redo_stack.clear();
        self.files.set_text(&file, before, &after);
        match self.undo_stack.last_mut() {
            // A drag makes an edit at every repaint, and they merge into one step.
            Some(last) if last.group == self.undo_group && last.after == *before => last.after = after,
            _ => self.undo_stack.push(UndoStep {
                group: self.undo_group,
                file,
                before: before.clone(),
                after,
            }),
        }
        self.reparse();
        Ok(())
    }

    fn edited_text(&self, text: &str, path: &[String], change: &Change) -> Option<String> {
        let mut text = toml_text::apply(text, path, change)?;
        if !matches!(change, Change::Remove)
            && let Some((key, table)) = path.split_last()
        {
            for excluded_key in timeline::conflicting_keys(table, key, sim::formats()) {
                let excluded = join(table, excluded_key);
                if self.get(&excluded).is_some() {
                    text = toml_text::apply(&text, &excluded, &Change::Remove)?;
                }
            }
        }
        Some(text)
    }

    pub fn undo(&mut self) -> Result<(), EditError> {
        let steps = pop_group(&mut self.undo_stack).ok_or("There is nothing to undo.")?;
        let inverses = self.revert(steps)?;
        self.redo_stack.extend(inverses);
        Ok(())
    }

    pub fn redo(&mut self) -> Result<(), EditError> {
        let steps = pop_group(&mut self.redo_stack).ok_or("There is nothing to redo.")?;
        let inverses = self.revert(steps)?;
        self.undo_stack.extend(inverses);
        Ok(())
    }

    /// Reverts steps, the last first. Returns their inverses, which can be reverted in turn to bring them back.
    fn revert(&mut self, steps: Vec<UndoStep>) -> Result<Vec<UndoStep>, EditError> {
        self.has_displaced_edits = false;
        let inverses = steps.into_iter().rev().map(|step| self.revert_step(step)).collect();
        // Even after an error, some steps may have been reverted.
        self.reparse();
        inverses
    }

    /// It is a three-way merge, so changes that were made on disk since the step stay.
    fn revert_step(&mut self, step: UndoStep) -> Result<UndoStep, EditError> {
        let current = self.files.read(&step.file)?.text.clone();
        let reverted = diffy::merge(&step.after, &current, &step.before).map_err(|_| {
            format!(
                "Those lines of {} have been changed outside since.",
                step.file.display()
            )
        })?;
        self.files.set_text(&step.file, &current, &reverted);
        Ok(UndoStep {
            before: current,
            after: reverted,
            ..step
        })
    }

    /// Takes in what has changed on disk. In a conflict with an unsaved edit the disk wins, and that can be undone.
    pub fn merge_disk_changes(&mut self) -> Result<(), EditError> {
        let mut result = Ok(());
        for conflict in self.files.merge_disk_changes() {
            result = Err(format!(
                "{} was changed outside, on lines that you had edited. Undo brings your version back.",
                conflict.file.display()
            ));
            self.has_displaced_edits = true;
            self.end_undo_group();
            self.undo_stack.push(UndoStep {
                group: self.undo_group,
                file: conflict.file,
                before: conflict.edited,
                after: conflict.on_disk,
            });
            self.end_undo_group();
        }
        self.reparse();
        result
    }

    pub fn save(&mut self) -> Result<(), EditError> {
        self.merge_disk_changes()?;
        self.files.save()?;
        self.has_displaced_edits = false;
        Ok(())
    }
}

/// Removes the steps at the top of the stack that belong to one group.
fn pop_group(stack: &mut Vec<UndoStep>) -> Option<Vec<UndoStep>> {
    let group = stack.last()?.group;
    let count = stack.iter().rev().take_while(|step| step.group == group).count();
    Some(stack.split_off(stack.len() - count))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::json;

    use super::*;

    const FILM: &str = "include = ['set.toml']\n\n[film]\nduration = 1 # short\n\n[render]\nsamples = 4\n";

    fn opened() -> (tempfile::TempDir, Document) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("film.toml"), FILM).unwrap();
        fs::write(folder.path().join("set.toml"), "[camera.main]\nfov = 30 # tight\n").unwrap();
        let overrides = timeline::overrides(&["fog.floor=1".into()], "--set", "".as_ref());
        let document = Document::new(folder.path().join("film.toml"), overrides);
        (folder, document)
    }

    fn set(document: &mut Document, path: &str, value: f64) -> Result<(), EditError> {
        document.end_undo_group();
        let path: KeyPath = path.split('.').map(String::from).collect();
        document.edit(&path, Change::Set(json!(value)))
    }

    #[test]
    fn a_value_is_saved_in_the_file_that_holds_it_and_undone_after_that() {
        let (folder, mut document) = opened();
        let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
        set(&mut document, "camera.main.fov", 50.0).unwrap();
        document.save().unwrap();
        assert_eq!(
            [read("film.toml"), read("set.toml")],
            [FILM, "[camera.main]\nfov = 50 # tight\n"]
        );
        set(&mut document, "camera.main.focal_length", 35.0).unwrap();
        document.save().unwrap();
        assert_eq!(read("set.toml"), "[camera.main]\nfocal_length = 35\n");
        document.undo().unwrap();
        document.undo().unwrap();
        document.redo().unwrap();
        document.undo().unwrap();
        document.save().unwrap();
        assert_eq!(read("set.toml"), "[camera.main]\nfov = 30 # tight\n");
        assert!(set(&mut document, "fog.floor", 2.0).unwrap_err().contains("--set"));
    }

    #[test]
    fn a_change_made_outside_is_never_overwritten() {
        let (folder, mut document) = opened();
        let file = folder.path().join("film.toml");
        let longer = FILM.replace("= 1", "= 9");
        set(&mut document, "render.samples", 8.0).unwrap();
        fs::write(&file, &longer).unwrap();
        document.save().unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), longer.replace("= 4", "= 8"));
        document.undo().unwrap();
        document.save().unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), longer);

        set(&mut document, "film.duration", 2.0).unwrap();
        fs::write(&file, FILM).unwrap();
        assert!(document.save().unwrap_err().contains("changed outside"));
        assert_eq!(fs::read_to_string(&file).unwrap(), FILM);
        document.undo().unwrap();
        assert_eq!(document.files.read(&file).unwrap().text, FILM.replace("= 1", "= 2"));
    }
}
