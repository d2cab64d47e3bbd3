//! What a run of comparisons found, as JUnit XML and as one HTML page that needs no other file.

use std::path::Path;

use base64::Engine;
use html_escape::encode_quoted_attribute;

use super::{Comparison, Tolerance, heat_map::heat_map};
use crate::{
    base::{
        error::Result,
        ownership::{self, SIGNATURE},
        picture::Grid,
    },
    develop::Display,
    export::frame_file::png8,
};

const PAGE_HEAD: &str = include_str!("report.html");

/// A slider between the two pictures. The page's script fills in its images, so that each is stored once.
const WIPE_FIGURE: &str = "<figure class=\"wipe\"><div><img alt=\"\"><img alt=\"\"><input type=\"range\" step=\"any\" aria-label=\"wipe\"></div>\
    <figcaption>wipe: expected on the left, actual on the right</figcaption></figure>";

/// A browser cannot open a page that holds every frame of a film.
const MAX_PICTURE_BYTES: usize = 150 << 20;

/// Cases that passed stop getting pictures sooner, which leaves most of the room to failures.
const MAX_PICTURE_BYTES_FOR_PASSES: usize = MAX_PICTURE_BYTES / 4;

/// In the order in which the page lists them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// The test could not be run.
    Error,
    Failed,
    Passed,
}

/// One compared frame, or one test that could not be run.
pub struct Case {
    pub name: String,
    pub verdict: Verdict,
    pub message: String,
}

impl Case {
    /// `comparison` is an error where there were not two pictures of one size to compare, which fails the case.
    pub fn judge(name: String, comparison: &std::result::Result<Comparison, String>, tolerance: Tolerance) -> Self {
        let verdict = match comparison {
            Ok(comparison) if comparison.is_within(tolerance) => Verdict::Passed,
            _ => Verdict::Failed,
        };
        let message = match comparison {
            Ok(comparison) => comparison.describe(tolerance),
            Err(reason) => reason.clone(),
        };
        Self { name, verdict, message }
    }

    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Passed
    }
}

#[derive(Default)]
pub struct Pictures<'a> {
    pub expected: Option<&'a Display>,
    pub actual: Option<&'a Display>,
    pub comparison: Option<&'a Comparison>,
}

struct Entry {
    case: Case,
    figures_html: String,
}

pub struct Report {
    title: String,
    entries: Vec<Entry>,
    picture_bytes: usize,
}

impl Report {
    pub fn new(title: String) -> Self {
        Self {
            title,
            entries: Vec::new(),
            picture_bytes: 0,
        }
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.entries
            .iter()
            .filter(|entry| entry.case.verdict == verdict)
            .count()
    }

    pub fn summary(&self) -> String {
        let passed = self.count(Verdict::Passed);
        let failed = self.count(Verdict::Failed) + self.count(Verdict::Error);
        format!("{passed} passed, {failed} failed")
    }

    pub fn add(&mut self, case: Case, pictures: &Pictures<'_>) {
        let budget = if case.passed() {
            MAX_PICTURE_BYTES_FOR_PASSES
        } else {
            MAX_PICTURE_BYTES
        };
        let figures_html = if self.picture_bytes < budget {
            html_figures(pictures)
        } else {
            "<p>The pictures are left out, to keep this page small.</p>".into()
        };
        self.picture_bytes += figures_html.len();
        self.entries.push(Entry { case, figures_html });
    }

    pub fn write_html(&self, path: &Path) -> Result<()> {
        let mut entries: Vec<&Entry> = self.entries.iter().collect();
        entries.sort_by_key(|entry| entry.case.verdict);
        let sections: String = entries.into_iter().map(html_section).collect();
        let title = escape(&self.title);
        let summary = self.summary();
        let checksum = ownership::blank_checksum();
        let page = format!(
            "{PAGE_HEAD}<!-- {checksum} -->\n<title>{title}</title>\n\
             <h1>{summary}</h1>\n\
             <p>{title}</p>\n\
             {sections}<footer>{SIGNATURE}</footer>\n"
        );
        ownership::replace(path, &ownership::sealed_text(page), is_unsealed_report)
    }

    pub fn write_junit(&self, path: &Path) -> Result<()> {
        let title = escape(&self.title);
        let tests = self.entries.len();
        let failures = self.count(Verdict::Failed);
        let errors = self.count(Verdict::Error);
        let counts = format!("tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\"");

        let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        xml += &format!("<!-- {} -->\n", ownership::blank_comment());
        xml += &format!("<testsuites {counts}>\n");
        xml += &format!("  <testsuite name=\"{title}\" {counts}>\n");
        for entry in &self.entries {
            xml += &junit_testcase(&entry.case);
        }
        xml += "  </testsuite>\n";
        xml += "</testsuites>\n";
        ownership::replace(path, &ownership::sealed_text(xml), is_unsealed_report)
    }
}

fn junit_testcase(case: &Case) -> String {
    let name = escape(&case.name);
    let message = escape(&case.message);
    let body = match case.verdict {
        Verdict::Passed => format!("<system-out>{message}</system-out>"),
        Verdict::Failed => format!("<failure message=\"{message}\">{message}</failure>"),
        Verdict::Error => format!("<error message=\"{message}\">{message}</error>"),
    };
    format!("    <testcase classname=\"golden\" name=\"{name}\">{body}</testcase>\n")
}

/// Fails unless a report may be written at `path`.
pub fn claim(path: &Path) -> Result<()> {
    ownership::claim(path, is_unsealed_report)
}

fn is_unsealed_report(path: &Path) -> bool {
    let bytes = ownership::contents(path);
    let page_end = format!("<footer>{SIGNATURE}</footer>\n");
    let junit_start = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- {SIGNATURE} -->\n<testsuites ");
    bytes.ends_with(page_end.as_bytes()) || bytes.starts_with(junit_start.as_bytes())
}

fn html_section(Entry { case, figures_html }: &Entry) -> String {
    let class = if case.passed() { "passed" } else { "failed" };
    let open = if case.passed() { "" } else { " open" };
    let name = escape(&case.name);
    let message = escape(&case.message);
    format!(
        "<details class=\"{class}\"{open}><summary><b>{class}</b> {name}</summary>\
         <pre>{message}</pre>{figures_html}</details>\n"
    )
}

fn html_figures(pictures: &Pictures<'_>) -> String {
    let mut figures = String::new();
    if let Some(expected) = pictures.expected {
        figures += &html_figure("expected", &expected.to_8_bits());
    }
    if let Some(actual) = pictures.actual {
        figures += &html_figure("actual", &actual.to_8_bits());
    }
    if let Some(comparison) = pictures.comparison {
        figures += &html_figure("heat map", &heat_map(comparison));
        figures += WIPE_FIGURE;
    }
    format!("<div class=\"figures\">{figures}</div>")
}

fn html_figure(caption: &str, pixels: &Grid<[u8; 4]>) -> String {
    let data = base64::prelude::BASE64_STANDARD.encode(png8(pixels, SIGNATURE));
    format!(
        "<figure><img alt=\"{caption}\" src=\"data:image/png;base64,{data}\">\
         <figcaption>{caption}</figcaption></figure>"
    )
}

/// For HTML and XML alike. XML has no way to write most control characters, so they are replaced.
fn escape(text: &str) -> String {
    let is_unwritable = |character: char| character.is_control() && character != '\n';
    let writable = text.replace(is_unwritable, "\u{fffd}");
    encode_quoted_attribute(&writable).into_owned()
}
