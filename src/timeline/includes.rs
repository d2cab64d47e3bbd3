//! Reads a file and, recursively, the files in its `include` list.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    SimulationFormat, check_version,
    document::{self, Value},
    field::{Field, Limits},
    merge::merge,
    reader::Reader,
    values::FilePath,
};
use crate::base::{
    diagnostic::{Diagnostics, MOST_SOURCE_BYTES, Source},
    error::{Error, Result},
};

const MAX_INCLUDE_DEPTH: usize = 32;
/// Depth alone is no bound on the work: files that each include the next one twice double it at every level.
const MAX_INCLUDES: usize = 4096;

/// Gives a file's text, or why it cannot. The preview's gives its unsaved edits in place of what is on disk.
pub type ReadSource<'a> = &'a mut dyn FnMut(&Path) -> std::result::Result<Arc<Source>, String>;

/// The file merged over its includes. A fault in an include goes to `problems`, since it has a line to point at.
pub fn read_with_includes(
    path: &Path,
    read: ReadSource<'_>,
    formats: &[SimulationFormat],
    problems: &mut Diagnostics,
) -> Result<Option<Value>> {
    let source = read(path).map_err(|cause| Error::reading(path, cause))?;
    let mut resolver = IncludeResolver {
        stack: path.canonicalize().into_iter().collect(),
        include_count: 0,
        total_bytes: source.text.len(),
        read,
        formats,
        problems,
    };
    Ok(resolver.expand(&source))
}

struct IncludeResolver<'a> {
    /// The canonical paths of the files that are being expanded, outermost first.
    stack: Vec<PathBuf>,
    include_count: usize,
    total_bytes: usize,
    read: ReadSource<'a>,
    formats: &'a [SimulationFormat],
    problems: &'a mut Diagnostics,
}

impl IncludeResolver<'_> {
    fn expand(&mut self, source: &Arc<Source>) -> Option<Value> {
        let mut document = document::parse_file(source, self.problems)?;
        if let Some(version) = document.get("version")
            && !check_version(version, self.problems)
        {
            return None;
        }
        let Some(list) = document.remove("include") else {
            return Some(document);
        };
        let files = Vec::<FilePath>::read(&list, Limits::ANY, &mut Reader::new(self.problems))?;

        // Every file is tried before a failure returns, so that one run reports every problem.
        let includes: Vec<Option<Value>> = files.iter().map(|file| self.include(file)).collect();
        let mut merged = Value::empty_table(document.span.clone());
        for included in includes {
            merge(&mut merged, included?, &mut Vec::new(), self.formats);
        }
        merge(&mut merged, document, &mut Vec::new(), self.formats);
        Some(merged)
    }

    fn include(&mut self, file: &FilePath) -> Option<Value> {
        let canonical_path = file.path.canonicalize().unwrap_or_default();
        let source = match self.read_within_limits(&file.path, &canonical_path) {
            Ok(source) => source,
            Err(cause) => {
                let message = format!("cannot include {}: {cause}", file.path.display());
                self.problems.error(&file.span, message);
                return None;
            }
        };
        self.stack.push(canonical_path);
        let expanded = self.expand(&source);
        self.stack.pop();
        expanded
    }

    fn read_within_limits(&mut self, path: &Path, canonical_path: &Path) -> std::result::Result<Arc<Source>, String> {
        self.include_count += 1;
        if self.stack.iter().any(|outer| outer == canonical_path) {
            return Err("it includes this file in turn, which makes a cycle".into());
        }
        if self.stack.len() > MAX_INCLUDE_DEPTH || self.include_count > MAX_INCLUDES {
            return Err(format!(
                "the limit is {MAX_INCLUDES} includes, nested {MAX_INCLUDE_DEPTH} deep"
            ));
        }
        if self.total_bytes as u64 > MOST_SOURCE_BYTES {
            return Err(format!("the limit is {} MiB in all", MOST_SOURCE_BYTES >> 20));
        }
        let source = (self.read)(path)?;
        self.total_bytes += source.text.len();
        Ok(source)
    }
}
