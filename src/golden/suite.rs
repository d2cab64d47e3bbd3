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
        diagnostic::{Diagnostic, Diagnostics, Source, Span, read_source},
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
        tables::{FRACTION, SAMPLES, SIDES},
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
        mean: Option<f64>, in FRACTION;
        region: Option<f64>, in FRACTION;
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
        mean: Option<f64>, in FRACTION;
        region: Option<f64>, in FRACTION;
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
    /// The folder of the golden images.
    pub goldens: PathBuf,
    pub tests: Vec<Test>,
}

impl Suite {
    pub fn load(path: &Path) -> Result<Self> {
        let source = read_source(path).map_err(|cause| Error::reading(path, cause))?;
        let mut problems = Diagnostics::default();
        let Some(table) = read_table(&source, &mut problems) else {
            return Err(Error::diagnosed(problems));
        };
        let suite = Self::new(table, path, &mut problems);
        if problems.has_errors() {
            return Err(Error::diagnosed(problems));
        }
        Ok(suite)
    }

    fn new(suite: SuiteTable, path: &Path, problems: &mut Diagnostics) -> Self {
        let SuiteTable {
            version: _checked_already,
            test: tables,
            ..
        } = &suite;
        // The list is also empty if a test could not be read, which has its own report.
        if tables.is_empty() && !problems.has_errors() {
            problems.error(&suite.place.span, "the suite has no `[[test]]`");
        }
        let mut used_names = HashMap::new();
        let mut tests = Vec::new();
        for table in tables {
            let name = test_name(table);
            check_name(&name, &mut used_names, problems);
            tests.push(Test::new(name.value, table, &suite, path, problems));
        }
        let goldens = match suite.goldens {
            Some(goldens) => goldens.path,
            None => files::folder_of(path).join("goldens"),
        };
        Self { goldens, tests }
    }
}

fn read_table(source: &Arc<Source>, problems: &mut Diagnostics) -> Option<SuiteTable> {
    let root = document::parse_file(source, problems)?;
    if let Some(version) = root.get("version")
        && !timeline::check_version(version, problems)
    {
        return None;
    }
    SuiteTable::read(&root, Limits::ANY, &mut Reader::new(problems))
}

/// A test with no name of its own takes that of its timeline's file.
fn test_name(table: &TestTable) -> Text {
    if let Some(name) = &table.name {
        return name.clone();
    }
    let stem = table.timeline.path.file_stem().unwrap_or_default();
    Text {
        value: stem.to_string_lossy().into_owned(),
        span: table.timeline.span.clone(),
    }
}

/// Checks that a name can be part of a file's, and adds it to `used_names`.
fn check_name(name: &Text, used_names: &mut HashMap<String, Span>, problems: &mut Diagnostics) {
    let Text { value: name, span } = name;
    let is_forbidden = |character: char| character.is_control() || matches!(character, '/' | '\\');
    if name.is_empty() || name.contains(is_forbidden) {
        problems.error(
            span,
            "a test's name is part of a file's, so it cannot be empty or hold a slash",
        );
    }
    // Some file systems ignore letter case.
    if let Some(earlier) = used_names.insert(name.to_lowercase(), span.clone()) {
        let error = Diagnostic::error(span, format!("two tests are named `{name}`"))
            .related(&earlier, "the other one")
            .help("give one a `name` of its own");
        problems.push(error);
    }
}

impl Test {
    fn new(name: String, table: &TestTable, suite: &SuiteTable, suite_path: &Path, problems: &mut Diagnostics) -> Self {
        let size = table.size.or(suite.size).map(UVec2::from);
        if let Some(size) = size
            && let Err(message) = check_size(size)
        {
            problems.error(table.place.near("size"), message);
        }
        if table.frames.is_empty() {
            problems.error(table.place.near("frames"), "a test needs at least one frame");
        }
        let assignments = table.set.iter().map(|text| &text.value);
        let origin = format!("{}, `set` of `{name}`", suite_path.display());
        Self {
            name,
            frames: table.frames.clone(),
            tolerance: Tolerance {
                mean: table.mean.or(suite.mean).unwrap_or(DEFAULT_TOLERANCE.mean),
                region: table.region.or(suite.region).unwrap_or(DEFAULT_TOLERANCE.region),
            },
            timeline: table.timeline.path.clone(),
            overrides: timeline::overrides(assignments, &origin, files::folder_of(suite_path)),
            size,
            samples: table.samples.or(suite.samples),
        }
    }

    /// Loads the test's film. `overrides` are applied after the test's own.
    pub fn film(&self, overrides: &[Arc<Source>]) -> Result<Film> {
        let all_overrides = [&self.overrides, overrides].concat();
        let mut film = Film::load(&self.timeline, &all_overrides)?;
        if let Some(size) = self.size {
            film.settings.size = size;
        }
        if let Some(samples) = self.samples {
            film.settings.samples = samples;
        }
        if let Some(frame) = self.frames.iter().find(|&&frame| frame >= film.frame_count) {
            return Err(Error::input(format!(
                "the test `{}` wants frame {frame}, and the frames of {} are 0 to {}",
                self.name,
                self.timeline.display(),
                film.frame_count - 1
            )));
        }
        Ok(film)
    }
}
