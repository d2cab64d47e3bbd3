//! The timeline's files as the window has changed them: edits, undo, changes made outside, and saving.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::toml_text::{self, Change};
use crate::{
    base::{
        atomic_file::AtomicFile,
        diagnostic::{Diagnostics, Source},
        files,
    },
    sim,
    timeline::{
        self,
        document::{Data, Value},
    },
};

/// Keys, and places in lists, from the top of the timeline.
pub type KeyPath = Vec<String>;

/// Why an edit was not made.
pub type Refusal = String;

pub fn join(path: &[String], more: impl ToString) -> KeyPath {
    [path, &[more.to_string()]].concat()
}

/// All that it takes to load the film as the window has it.
#[derive(Clone)]
pub struct Files {
    pub main: PathBuf,
    pub overrides: Vec<Arc<Source>>,
    /// By canonical path.
    unsaved: BTreeMap<PathBuf, Unsaved>,
}

#[derive(Clone)]
struct Unsaved {
    on_disk: String,
    text: String,
}

impl Files {
    pub fn read(&self, path: &Path) -> Result<Arc<Source>, String> {
        let Some(Unsaved { text, .. }) = self.unsaved.get(&identity(path)) else {
            return crate::base::diagnostic::read_source(path);
        };
        let (name, folder) = (path.display().to_string(), files::folder_of(path).into());
        Ok(Arc::new(Source {
            name,
            text: text.clone(),
            folder,
        }))
    }
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

struct Step {
    /// Steps of one gesture are undone together.
    gesture: u64,
    file: PathBuf,
    before: String,
    after: String,
}

pub struct Script {
    pub files: Files,
    /// Counts changes of any kind.
    pub revision: u64,
    /// The last that could be parsed, with includes merged.
    tree: Option<Value>,
    done: Vec<Step>,
    undone: Vec<Step>,
    /// Whether a change made outside has displaced edits that only Undo still holds.
    has_displaced: bool,
    gesture: u64,
}

impl Script {
    pub fn new(main: PathBuf, overrides: Vec<Arc<Source>>) -> Self {
        let files = Files {
            main,
            overrides,
            unsaved: BTreeMap::new(),
        };
        let mut script = Self {
            files,
            revision: 0,
            tree: None,
            done: Vec::new(),
            undone: Vec::new(),
            has_displaced: false,
            gesture: 0,
        };
        script.parse();
        script
    }

    fn parse(&mut self) {
        let Files { main, overrides, .. } = &self.files;
        let merged = timeline::merge_files(
            main,
            overrides,
            &mut |path| self.files.read(path),
            sim::formats(),
            &mut Diagnostics::default(),
        );
        self.tree = merged.ok().flatten().or(self.tree.take());
        self.revision += 1;
    }

    pub fn get(&self, path: &[String]) -> Option<&Value> {
        path.iter()
            .try_fold(self.tree.as_ref()?, |value, part| inside(value, part))
    }

    /// The path of a named thing's table.
    pub fn table_of(&self, name: &str) -> Option<KeyPath> {
        let built_in = ["object", "camera", "light", "terrain", "mirror", "path"];
        let simulations = sim::formats().iter().map(|format| format.key);
        let kinds = built_in.into_iter().chain(simulations);
        let mut paths = kinds.map(|kind| join(&[kind.to_string()], name));
        paths.find(|path| self.get(path).is_some())
    }

    pub fn is_saved(&self) -> bool {
        self.files.unsaved.is_empty() && !self.has_displaced
    }

    pub fn end_gesture(&mut self) {
        self.gesture += 1;
    }

    /// The file that holds the value or, if there is none yet, the nearest table around it.
    fn holder(&self, path: &[String]) -> Result<PathBuf, Refusal> {
        let written = |length: usize| match &self.get(&path[..length - 1])?.data {
            Data::Table(table) => Some((length, &table.get(&path[length - 1])?.key.source)),
            _ => Some((length, &self.get(&path[..length])?.span.source)),
        };
        match (1..=path.len()).rev().find_map(written) {
            Some((length, source)) if self.files.overrides.iter().any(|set| Arc::ptr_eq(set, source)) => Err(format!(
                "`{}` is given by --set, and is in no file.",
                path[..length].join(".")
            )),
            Some((_, source)) => Ok(identity(source.name.as_ref())),
            None => Ok(identity(&self.files.main)),
        }
    }

    /// A key that excludes others takes their place.
    pub fn edit(&mut self, path: &[String], change: Change) -> Result<(), Refusal> {
        let file = self.holder(path)?;
        let before = self
            .files
            .read(&file)
            .map_err(|cause| format!("Cannot read {}: {cause}", file.display()))?;
        let failed = || {
            format!(
                "Mend {} first: `{}` cannot be written into it.",
                file.display(),
                path.join(".")
            )
        };
        let mut after = toml_text::changed(&before.text, path, &change).ok_or_else(failed)?;
        if let Some((key, table)) = path.split_last().filter(|_| !matches!(change, Change::Remove)) {
            for rival in timeline::rivals(table, key, sim::formats()) {
                let rival = join(table, rival);
                if self.get(&rival).is_some() {
                    after = toml_text::changed(&after, &rival, &Change::Remove).ok_or_else(failed)?;
                }
            }
        }
        if after != before.text {
            self.undone.clear();
            self.put(&file, &before.text, &after);
            match self.done.last_mut() {
                Some(last) if last.gesture == self.gesture && last.after == before.text => last.after = after,
                _ => self.done.push(Step {
                    gesture: self.gesture,
                    file,
                    before: before.text.clone(),
                    after,
                }),
            }
            self.parse();
        }
        Ok(())
    }

    fn put(&mut self, file: &Path, present: &str, text: &str) {
        let on_disk = self
            .files
            .unsaved
            .remove(file)
            .map_or_else(|| present.into(), |unsaved| unsaved.on_disk);
        if on_disk != text {
            self.files.unsaved.insert(
                file.into(),
                Unsaved {
                    on_disk,
                    text: text.into(),
                },
            );
        }
    }

    pub fn undo(&mut self) -> Result<(), Refusal> {
        let last = last_gesture(&mut self.done).ok_or("There is nothing to undo.")?;
        self.revert(last).map(|reverted| self.undone.extend(reverted))
    }

    pub fn redo(&mut self) -> Result<(), Refusal> {
        let last = last_gesture(&mut self.undone).ok_or("There is nothing to redo.")?;
        self.revert(last).map(|reverted| self.done.extend(reverted))
    }

    /// Changes made outside since then stay. Returns the steps that would bring these back.
    fn revert(&mut self, steps: Vec<Step>) -> Result<Vec<Step>, Refusal> {
        self.has_displaced = false;
        let revert = |Step {
                          gesture,
                          file,
                          before,
                          after,
                      }| {
            let present = self.files.read(&file)?.text.clone();
            let text = diffy::merge(&after, &present, &before)
                .map_err(|_| format!("Those lines of {} have been changed outside since.", file.display()))?;
            self.put(&file, &present, &text);
            Ok(Step {
                gesture,
                file,
                before: present,
                after: text,
            })
        };
        let reverted = steps.into_iter().rev().map(revert).collect();
        self.parse();
        reverted
    }

    /// Takes in what has changed on disk. Where that meets an unsaved edit, the disk wins, as a step that can be undone.
    pub fn catch_up(&mut self) -> Result<(), Refusal> {
        let mut outcome = Ok(());
        for (file, unsaved) in self.files.unsaved.clone() {
            let Ok(source) = crate::base::diagnostic::read_source(&file) else {
                continue;
            };
            self.files.unsaved.remove(&file);
            match diffy::merge(&unsaved.on_disk, &unsaved.text, &source.text) {
                Ok(merged) => self.put(&file, &source.text, &merged),
                Err(_) => {
                    outcome = Err(format!(
                        "{} was changed outside, on lines that you had edited. Undo brings your version back.",
                        file.display()
                    ));
                    self.has_displaced = true;
                    self.gesture += 2;
                    let (before, after) = (unsaved.text, source.text.clone());
                    self.done.push(Step {
                        gesture: self.gesture - 1,
                        file,
                        before,
                        after,
                    });
                }
            }
        }
        self.parse();
        outcome
    }

    pub fn save(&mut self) -> Result<(), Refusal> {
        self.catch_up()?;
        for (file, Unsaved { on_disk, text }) in self.files.unsaved.clone() {
            let failed = |cause: &dyn std::fmt::Display| format!("Cannot save {}: {cause}", file.display());
            let permissions = fs::metadata(&file).map_err(|cause| failed(&cause))?.permissions();
            if permissions.readonly() {
                return Err(failed(&"it is read-only."));
            }
            let mut draft = AtomicFile::new(&file).map_err(|cause| failed(&cause))?;
            draft.write(text.as_bytes()).map_err(|cause| failed(&cause))?;
            fs::set_permissions(draft.path(), permissions).map_err(|cause| failed(&cause))?;
            if fs::read(&file).map_err(|cause| failed(&cause))? != on_disk.as_bytes() {
                return Err(failed(&"it has been changed outside."));
            }
            draft.publish().map_err(|cause| failed(&cause))?;
            self.files.unsaved.remove(&file);
        }
        self.has_displaced = false;
        Ok(())
    }
}

fn inside<'a>(value: &'a Value, part: &str) -> Option<&'a Value> {
    match &value.data {
        Data::Array(items) => items.get(part.parse::<usize>().ok()?),
        _ => value.get(part),
    }
}

fn last_gesture(steps: &mut Vec<Step>) -> Option<Vec<Step>> {
    let gesture = steps.last()?.gesture;
    Some(
        steps.split_off(
            steps
                .iter()
                .rposition(|step| step.gesture != gesture)
                .map_or(0, |other| other + 1),
        ),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const FILM: &str = "include = ['set.toml']\n\n[film]\nduration = 1 # short\n\n[render]\nsamples = 4\n";

    fn opened() -> (tempfile::TempDir, Script) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("film.toml"), FILM).unwrap();
        fs::write(folder.path().join("set.toml"), "[camera.main]\nfov = 30 # tight\n").unwrap();
        let overrides = timeline::overrides(&["fog.floor=1".into()], "--set", "".as_ref());
        let script = Script::new(folder.path().join("film.toml"), overrides);
        (folder, script)
    }

    fn set(script: &mut Script, path: &str, value: f64) -> Result<(), Refusal> {
        script.end_gesture();
        script.edit(
            &path.split('.').map(String::from).collect::<Vec<_>>(),
            Change::Set(json!(value)),
        )
    }

    #[test]
    fn a_value_is_saved_in_the_file_that_holds_it_and_undone_after_that() {
        let (folder, mut script) = opened();
        let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
        set(&mut script, "camera.main.fov", 50.0).unwrap();
        script.save().unwrap();
        assert_eq!(
            [read("film.toml"), read("set.toml")],
            [FILM, "[camera.main]\nfov = 50 # tight\n"]
        );
        set(&mut script, "camera.main.focal_length", 35.0).unwrap();
        script.save().unwrap();
        assert_eq!(read("set.toml"), "[camera.main]\nfocal_length = 35\n");
        [Script::undo, Script::undo, Script::redo, Script::undo, Script::save]
            .iter()
            .for_each(|step| step(&mut script).unwrap());
        assert_eq!(read("set.toml"), "[camera.main]\nfov = 30 # tight\n");
        assert!(set(&mut script, "fog.floor", 2.0).unwrap_err().contains("--set"));
    }

    #[test]
    fn a_change_made_outside_is_never_overwritten() {
        let (folder, mut script) = opened();
        let (file, longer) = (folder.path().join("film.toml"), FILM.replace("= 1", "= 9"));
        set(&mut script, "render.samples", 8.0).unwrap();
        fs::write(&file, &longer).unwrap();
        script.save().unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), longer.replace("= 4", "= 8"));
        script.undo().and_then(|()| script.save()).unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), longer);

        set(&mut script, "film.duration", 2.0).unwrap();
        fs::write(&file, FILM).unwrap();
        assert!(script.save().unwrap_err().contains("changed outside"));
        assert_eq!(fs::read_to_string(&file).unwrap(), FILM);
        script.undo().unwrap();
        assert_eq!(script.files.read(&file).unwrap().text, FILM.replace("= 1", "= 2"));
    }
}
