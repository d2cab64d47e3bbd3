//! Problems in text that a user wrote, as data, and their rustc-like form.

use std::{
    collections::HashSet,
    fmt,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::{console, files};

pub const MOST_SOURCE_BYTES: u64 = 32 << 20;

/// More diagnostics than this would bury the first, which often causes the rest.
const MAX_SHOWN: usize = 100;

/// A file's text, or one `--set`.
#[derive(Debug, PartialEq)]
pub struct Source {
    pub name: String,
    pub text: String,
    /// What the paths in the text are relative to.
    pub folder: PathBuf,
}

fn is_spreadsheet(path: &Path) -> bool {
    ["csv", "tsv", "txt"].contains(&files::extension(path).as_str())
}

pub fn read_source(path: &Path) -> Result<Arc<Source>, String> {
    let bytes = files::read(path, MOST_SOURCE_BYTES).map_err(|cause| cause.to_string())?;
    // TOML is UTF-8 by its specification, and a spreadsheet saves as it likes.
    let text = if is_spreadsheet(path) {
        super::escaped_text::decode(&bytes)
            .replace("\r\n", "\n")
            .replace('\r', "\n")
    } else {
        String::from_utf8(bytes).map_err(|cause| {
            let valid = &cause.as_bytes()[..cause.utf8_error().valid_up_to()];
            let line = valid.split(|&byte| byte == b'\n').count();
            format!("line {line} is not UTF-8 text; save the file with the UTF-8 encoding")
        })?
    };
    Ok(Arc::new(Source {
        name: path.display().to_string(),
        text,
        folder: files::folder_of(path).into(),
    }))
}

/// A range of bytes in a source.
#[derive(Clone, Debug)]
pub struct Span {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

impl Span {
    pub fn text(&self) -> &str {
        self.source.text.get(self.range.clone()).unwrap_or_default()
    }
}

#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    is_error: bool,
    /// Whether the machine failed there, and the text is sound.
    is_machine_fault: bool,
    message: String,
    span: Span,
    related: Option<Label>,
    help: Option<String>,
}

/// A second place that a diagnostic points at, such as an earlier definition.
#[derive(Clone, Debug)]
struct Label {
    span: Span,
    text: String,
}

impl Diagnostic {
    pub fn error(span: &Span, message: impl Into<String>) -> Self {
        Self {
            is_error: true,
            is_machine_fault: false,
            message: message.into(),
            span: span.clone(),
            related: None,
            help: None,
        }
    }

    pub fn warning(span: &Span, message: impl Into<String>) -> Self {
        Self {
            is_error: false,
            ..Self::error(span, message)
        }
    }

    pub fn machine_fault(span: &Span, message: impl Into<String>) -> Self {
        Self {
            is_machine_fault: true,
            ..Self::error(span, message)
        }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    pub fn related(self, span: &Span, label: impl Into<String>) -> Self {
        Self {
            related: Some(Label {
                span: span.clone(),
                text: label.into(),
            }),
            ..self
        }
    }

    fn render(&self, renderer: &Renderer) -> String {
        fn snippet(span: &Span) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
            Snippet::source(&span.source.text).path(&span.source.name)
        }
        let level = if self.is_error { Level::ERROR } else { Level::WARNING };
        let primary = AnnotationKind::Primary.span(self.span.range.clone());
        let mut group = level
            .primary_title(&self.message)
            .element(snippet(&self.span).annotation(primary));
        if let Some(Label { span, text }) = &self.related {
            let context = AnnotationKind::Context.span(span.range.clone()).label(text);
            group = group.element(snippet(span).annotation(context));
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(help));
        }
        renderer.render(&[group])
    }
}

/// All that one run found, each problem once.
#[derive(Debug, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    seen: HashSet<DiagnosticKey>,
}

/// Diagnostics that agree in these are the same problem.
#[derive(Debug, PartialEq, Eq, Hash)]
struct DiagnosticKey {
    source_name: String,
    start: usize,
    message: String,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        let key = DiagnosticKey {
            source_name: diagnostic.span.source.name.clone(),
            start: diagnostic.span.range.start,
            message: diagnostic.message.clone(),
        };
        if self.seen.insert(key) {
            self.list.push(diagnostic);
        }
    }

    pub fn error(&mut self, span: &Span, message: impl Into<String>) {
        self.push(Diagnostic::error(span, message));
    }

    pub fn warning(&mut self, span: &Span, message: impl Into<String>) {
        self.push(Diagnostic::warning(span, message));
    }

    pub fn include(&mut self, others: &Self) {
        for diagnostic in &others.list {
            self.push(diagnostic.clone());
        }
    }

    pub fn has_errors(&self) -> bool {
        self.list.iter().any(|diagnostic| diagnostic.is_error)
    }

    /// Whether the machine failed, and the user has nothing to mend.
    pub fn blames_machine(&self) -> bool {
        let mut errors = self.list.iter().filter(|diagnostic| diagnostic.is_error);
        self.has_errors() && errors.all(|error| error.is_machine_fault)
    }

    pub fn print(&self) {
        if !self.list.is_empty() {
            console::say(self.render(&Renderer::styled()));
        }
    }

    fn render(&self, renderer: &Renderer) -> String {
        let mut sorted: Vec<&Diagnostic> = self.list.iter().collect();
        // Errors come before warnings, and then each file's in the order of its text.
        sorted.sort_by_key(|Diagnostic { is_error, span, .. }| (!is_error, &span.source.name, span.range.start));
        let mut parts: Vec<String> = sorted
            .iter()
            .take(MAX_SHOWN)
            .map(|diagnostic| diagnostic.render(renderer))
            .collect();
        if sorted.len() > MAX_SHOWN {
            parts.push(format!("and {} more", sorted.len() - MAX_SHOWN));
        }
        parts.join("\n\n") + "\n"
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}

// These two bound the work of suggesting, for a file that is wrong throughout.
const MAX_CANDIDATES: usize = 2000;
const MAX_NAME_CHARS: usize = 200;

/// Help for a name that is not among `known`: the nearest one if it looks like a typo, or else the choices.
pub fn suggest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let candidates: Vec<&str> = known.into_iter().take(MAX_CANDIDATES).collect();
    if candidates.is_empty() {
        return "there are none to choose from".into();
    }
    match likely_meant(wrong, &candidates) {
        Some(name) => format!("did you mean `{name}`?"),
        None => list_choices(&candidates),
    }
}

/// The nearest candidate in any letter case, if at most one edit for every three letters leads to it.
fn likely_meant<'a>(wrong: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let wrong: String = wrong
        .chars()
        .take(MAX_NAME_CHARS)
        .flat_map(char::to_lowercase)
        .collect();
    let length = wrong.chars().count();
    let (distance, nearest) = candidates
        .iter()
        .filter(|name| name.len().abs_diff(wrong.len()) <= length / 2 + 1)
        .map(|&name| (strsim::osa_distance(&wrong, &name.to_lowercase()), name))
        .min_by_key(|(distance, _)| *distance)?;
    (distance <= length.div_ceil(3)).then_some(nearest)
}

fn list_choices(candidates: &[&str]) -> String {
    const MAX_LISTED: usize = 40;
    let listed: Vec<String> = candidates
        .iter()
        .take(MAX_LISTED)
        .map(|name| format!("`{name}`"))
        .collect();
    let mut help = format!("the choices are {}", listed.join(", "));
    if candidates.len() > MAX_LISTED {
        let at_least = if candidates.len() == MAX_CANDIDATES {
            "at least "
        } else {
            ""
        };
        help += &format!(" and {at_least}{} more", candidates.len() - MAX_LISTED);
    }
    help
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typo_gets_the_nearest_name_and_anything_else_the_choices() {
        let known = ["position", "rotation"];
        assert_eq!(suggest("Positoin", known), "did you mean `position`?");
        assert_eq!(suggest("scale", known), "the choices are `position`, `rotation`");
        assert_eq!(suggest("scale", []), "there are none to choose from");
        assert!(suggest("scale", ["x"; 45]).ends_with("`x` and 5 more"));
    }
}
