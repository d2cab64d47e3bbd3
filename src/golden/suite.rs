//! A suite: which frames of which timelines to compare with goldens, and how closely.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use glam::UVec2;

use super::{DEFAULT_TOLERANCE, Tolerance};
use crate::{
    base::{
        diagnostic::{Diagnostic, Diagnostics, Source},
        error::{Error, Result},
        files,
    },
    scene::film::{Film, check_size},
    timeline::{
        self, Text,
        declare::table,
        document,
        field::{Field, Limits},
        reader::Reader,
        tables::{SAMPLES, SIDES},
        values::FilePath,
    },
};

table! {
    /// Its `size`, `samples`, `mean` and `region` serve each test that has none of its own.
    pub struct SuiteTable {
        version: u32 = "1";
        goldens: Option<FilePath>;
        size: Option<[u32; 2]>, in SIDES;
        samples: Option<u32>, in SAMPLES;
        mean: Option<f64>, in 0.0..=1.0;
        region: Option<f64>, in 0.0..=1.0;
        test: Vec<TestTable>;
    }
}

table! {
    pub struct TestTable {
        name: Option<Text>;
        timeline: FilePath;
        frames: Vec<u32> = "[0]";
        set: Vec<Text>;
        size: Option<[u32; 2]>, in SIDES;
        samples: Option<u32>, in SAMPLES;
        mean: Option<f64>, in 0.0..=1.0;
        region: Option<f64>, in 0.0..=1.0;
    }
}

pub struct Test {
    pub name: String,
    pub frames: Vec<u32>,
    pub tolerance: Tolerance,
    timeline: PathBuf,
    overrides: Vec<Arc<Source>>,
    size: Option<UVec2>,
    samples: Option<u32>,
}

pub struct Suite {
    pub goldens: PathBuf,
    pub tests: Vec<Test>,
}

impl Suite {
    pub fn load(path: &Path) -> Result<Self> {
        let source = crate::base::diagnostic::read_source(path).map_err(|cause| Error::reading(path, cause))?;
        let mut problems = Diagnostics::default();
        let root = document::parse_file(&source, &mut problems);
        let root = root.filter(|root| {
            root.get("version")
                .is_none_or(|version| timeline::check_version(version, &mut problems).is_some())
        });
        let table = root.and_then(|root| SuiteTable::read(&root, Limits::ANY, &mut Reader::new(&mut problems)));
        match table.map(|table| Self::new(table, path, &mut problems)) {
            Some(suite) if !problems.has_errors() => Ok(suite),
            _ => Err(Error::diagnosed(problems)),
        }
    }

    fn new(suite: SuiteTable, path: &Path, problems: &mut Diagnostics) -> Self {
        let SuiteTable {
            version: _checked_already,
            test: tables,
            ..
        } = &suite;
        if tables.is_empty() && !problems.has_errors() {
            problems.error(&suite.place.span, "the suite has no `[[test]]`");
        }
        let (folder, mut taken) = (files::folder_of(path), HashMap::new());
        let mut test = |table: &TestTable| {
            let stem = || {
                table
                    .timeline
                    .path
                    .file_stem()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned()
            };
            let (name, span) = table.name.as_ref().map_or_else(
                || (stem(), &table.timeline.span),
                |name| (name.value.clone(), &name.span),
            );
            if name.is_empty() || name.contains(|letter: char| letter.is_control() || matches!(letter, '/' | '\\')) {
                problems.error(
                    span,
                    "a test's name is part of a file's, so it cannot be empty or hold a slash",
                );
            }
            // Some file systems ignore letter case.
            if let Some(first) = taken.insert(name.to_lowercase(), span.clone()) {
                let error = Diagnostic::error(span, format!("two tests are named `{name}`"));
                problems.push(
                    error
                        .related(&first, "the other one")
                        .help("give one a `name` of its own"),
                );
            }
            let size = table.size.or(suite.size).map(UVec2::from);
            if let Some(Err(message)) = size.map(check_size) {
                problems.error(table.place.near("size"), message);
            }
            if table.frames.is_empty() {
                problems.error(table.place.near("frames"), "a test needs at least one frame");
            }
            Test {
                frames: table.frames.clone(),
                tolerance: Tolerance {
                    mean: table.mean.or(suite.mean).unwrap_or(DEFAULT_TOLERANCE.mean),
                    region: table.region.or(suite.region).unwrap_or(DEFAULT_TOLERANCE.region),
                },
                timeline: table.timeline.path.clone(),
                overrides: timeline::overrides(
                    table.set.iter().map(|text| &text.value),
                    &format!("{}, `set` of `{name}`", path.display()),
                    folder,
                ),
                size,
                samples: table.samples.or(suite.samples),
                name,
            }
        };
        let tests = tables.iter().map(&mut test).collect();
        Self {
            goldens: suite
                .goldens
                .map_or_else(|| folder.join("goldens"), |goldens| goldens.path),
            tests,
        }
    }
}

impl Test {
    /// `overrides` come after the test's own.
    pub fn film(&self, overrides: &[Arc<Source>]) -> Result<Film> {
        let mut film = Film::load(&self.timeline, &[&self.overrides, overrides].concat())?;
        film.settings.size = self.size.unwrap_or(film.settings.size);
        film.settings.samples = self.samples.unwrap_or(film.settings.samples);
        match self.frames.iter().find(|&&frame| frame >= film.frame_count) {
            Some(frame) => Err(Error::input(format!(
                "the test `{}` wants frame {frame}, and the frames of {} are 0 to {}",
                self.name,
                self.timeline.display(),
                film.frame_count - 1
            ))),
            None => Ok(film),
        }
    }
}
