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

/// More than this would bury the first, which often causes the rest.
const MOST_SHOWN: usize = 100;

/// A file's text, or one `--set`.
#[derive(Debug, PartialEq)]
pub struct Source {
    pub name: String,
    pub text: String,
    /// What the paths in the text are relative to.
    pub folder: PathBuf,
}

pub fn read_source(path: &Path) -> Result<Arc<Source>, String> {
    let bytes = files::read(path, MOST_SOURCE_BYTES).map_err(|cause| cause.to_string())?;
    let text = String::from_utf8(bytes).map_err(|cause| {
        let line = cause.as_bytes()[..cause.utf8_error().valid_up_to()]
            .split(|&byte| byte == b'\n')
            .count();
        format!("line {line} is not UTF-8 text; save the file with the UTF-8 encoding")
    })?;
    Ok(Arc::new(Source {
        name: path.display().to_string(),
        text,
        folder: files::folder_of(path).into(),
    }))
}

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

#[derive(Debug)]
pub struct Diagnostic {
    is_error: bool,
    message: String,
    span: Span,
    related: Option<(Span, String)>,
    help: Option<String>,
}

impl Diagnostic {
    pub fn error(span: &Span, message: impl Into<String>) -> Self {
        Self {
            is_error: true,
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

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    pub fn related(self, span: &Span, label: impl Into<String>) -> Self {
        Self {
            related: Some((span.clone(), label.into())),
            ..self
        }
    }

    fn render(&self, renderer: &Renderer) -> String {
        fn snippet(span: &Span) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
            Snippet::source(&span.source.text).path(&span.source.name)
        }
        let level = if self.is_error { Level::ERROR } else { Level::WARNING };
        let underlined = snippet(&self.span).annotation(AnnotationKind::Primary.span(self.span.range.clone()));
        let mut group = level.primary_title(&self.message).element(underlined);
        if let Some((span, label)) = &self.related {
            group =
                group.element(snippet(span).annotation(AnnotationKind::Context.span(span.range.clone()).label(label)));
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
    seen: HashSet<(String, usize, String)>,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        let Diagnostic { span, message, .. } = &diagnostic;
        if self
            .seen
            .insert((span.source.name.clone(), span.range.start, message.clone()))
        {
            self.list.push(diagnostic);
        }
    }

    pub fn error(&mut self, span: &Span, message: impl Into<String>) {
        self.push(Diagnostic::error(span, message));
    }

    pub fn warning(&mut self, span: &Span, message: impl Into<String>) {
        self.push(Diagnostic::warning(span, message));
    }

    pub fn has_errors(&self) -> bool {
        self.list.iter().any(|diagnostic| diagnostic.is_error)
    }

    pub fn print(&self) {
        if !self.list.is_empty() {
            console::say(self.render(&Renderer::styled()));
        }
    }

    fn render(&self, renderer: &Renderer) -> String {
        let mut sorted: Vec<&Diagnostic> = self.list.iter().collect();
        sorted.sort_by_key(|each| (!each.is_error, &each.span.source.name, each.span.range.start));
        let mut parts: Vec<String> = sorted
            .iter()
            .take(MOST_SHOWN)
            .map(|each| each.render(renderer))
            .collect();
        if sorted.len() > MOST_SHOWN {
            parts.push(format!("and {} more", sorted.len() - MOST_SHOWN));
        }
        parts.join("\n\n") + "\n"
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}

/// Help for a name that is not among `known`: the nearest one if it looks like a slip, or else the choices.
pub fn suggest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 40;
    // These bound the work for a file that is wrong throughout.
    const MOST_COMPARED: usize = 2000;
    const LONGEST_NAME: usize = 200;
    let known: Vec<&str> = known.into_iter().take(MOST_COMPARED).collect();
    let wrong: String = wrong.chars().take(LONGEST_NAME).flat_map(char::to_lowercase).collect();
    let length = wrong.chars().count();
    let nearest = known
        .iter()
        .filter(|name| name.len().abs_diff(wrong.len()) <= length / 2 + 1)
        .map(|name| (strsim::osa_distance(&wrong, &name.to_lowercase()), name))
        .min_by_key(|(distance, _)| *distance);
    match nearest {
        Some((distance, name)) if distance <= length.div_ceil(3) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "there are none to choose from".into(),
        _ => {
            let listed: Vec<String> = known.iter().take(MOST_LISTED).map(|name| format!("`{name}`")).collect();
            let rest = if known.len() > MOST_LISTED {
                format!(
                    " and {}{} more",
                    if known.len() == MOST_COMPARED { "at least " } else { "" },
                    known.len() - MOST_LISTED
                )
            } else {
                String::new()
            };
            format!("the choices are {}{rest}", listed.join(", "))
        }
    }
}
