//! What a run of comparisons found, as JUnit XML and as one HTML page that needs no other file.

use std::path::Path;

use base64::Engine;
use glam::{UVec2, Vec3};
use html_escape::encode_quoted_attribute;

use super::{Comparison, REGION};
use crate::{
    base::{
        atomic_file::{self, SIGNATURE},
        error::Result,
        picture::Grid,
    },
    develop::Display,
    export::frame_file::png8,
};

const PAGE: &str = include_str!("report.html");

/// A browser cannot open a page that holds every frame of a film.
const MOST_PICTURE_BYTES: usize = 150 << 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// The test could not be run.
    Error,
    Failed,
    Passed,
}

pub struct Case {
    pub name: String,
    pub verdict: Verdict,
    pub message: String,
}

#[derive(Default)]
pub struct Pictures<'a> {
    pub expected: Option<&'a Display>,
    pub actual: Option<&'a Display>,
    pub comparison: Option<&'a Comparison>,
}

pub struct Report {
    title: String,
    /// Each with its pictures, as HTML.
    cases: Vec<(Case, String)>,
    picture_bytes: usize,
}

impl Report {
    pub fn new(title: String) -> Self {
        Self {
            title,
            cases: Vec::new(),
            picture_bytes: 0,
        }
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.cases.iter().filter(|(case, _)| case.verdict == verdict).count()
    }

    pub fn summary(&self) -> String {
        format!(
            "{} passed, {} failed",
            self.count(Verdict::Passed),
            self.count(Verdict::Failed) + self.count(Verdict::Error)
        )
    }

    pub fn add(&mut self, case: Case, pictures: &Pictures<'_>) {
        // Passes leave most of the room to failures.
        let room = if case.verdict == Verdict::Passed {
            MOST_PICTURE_BYTES / 4
        } else {
            MOST_PICTURE_BYTES
        };
        let html = if self.picture_bytes < room {
            figures(pictures)
        } else {
            "<p>The pictures are left out, to keep this page small.</p>".into()
        };
        self.picture_bytes += html.len();
        self.cases.push((case, html));
    }

    pub fn write_html(&self, path: &Path) -> Result<()> {
        let mut cases: Vec<&(Case, String)> = self.cases.iter().collect();
        cases.sort_by_key(|(case, _)| case.verdict);
        let section = |(case, figures): &(Case, String)| {
            let (class, open) = if case.verdict == Verdict::Passed {
                ("passed", "")
            } else {
                ("failed", " open")
            };
            let (name, message) = (escape(&case.name), escape(&case.message));
            format!(
                "<details class=\"{class}\"{open}><summary><b>{class}</b> {name}</summary><pre>{message}</pre>{figures}</details>\n"
            )
        };
        let (title, sections) = (escape(&self.title), cases.into_iter().map(section).collect::<String>());
        let page = format!(
            "{PAGE}<title>{title}</title>\n<h1>{}</h1>\n<p>{title}</p>\n{sections}<footer>{SIGNATURE}</footer>\n",
            self.summary()
        );
        atomic_file::write_signed(path, page.as_bytes())
    }

    pub fn write_junit(&self, path: &Path) -> Result<()> {
        let element = |(case, _): &(Case, String)| {
            let message = escape(&case.message);
            let body = match case.verdict {
                Verdict::Passed => format!("<system-out>{message}</system-out>"),
                Verdict::Failed => format!("<failure message=\"{message}\">{message}</failure>"),
                Verdict::Error => format!("<error message=\"{message}\">{message}</error>"),
            };
            format!(
                "    <testcase classname=\"golden\" name=\"{}\">{body}</testcase>\n",
                escape(&case.name)
            )
        };
        let counts = format!(
            "tests=\"{}\" failures=\"{}\" errors=\"{}\"",
            self.cases.len(),
            self.count(Verdict::Failed),
            self.count(Verdict::Error)
        );
        let xml = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- {SIGNATURE} -->\n<testsuites {counts}>\n  <testsuite name=\"{}\" {counts}>\n{}  </testsuite>\n</testsuites>\n",
            escape(&self.title),
            self.cases.iter().map(element).collect::<String>()
        );
        atomic_file::write_signed(path, xml.as_bytes())
    }
}

/// XML has no way to write most control characters.
fn escape(text: &str) -> String {
    encode_quoted_attribute(&text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}"))
        .into_owned()
}

fn figures(
    Pictures {
        expected,
        actual,
        comparison,
    }: &Pictures<'_>,
) -> String {
    let figure = |caption: &str, pixels: Grid<[u8; 4]>| {
        let data = base64::prelude::BASE64_STANDARD.encode(png8(&pixels, SIGNATURE));
        format!(
            "<figure><img alt=\"{caption}\" src=\"data:image/png;base64,{data}\"><figcaption>{caption}</figcaption></figure>"
        )
    };
    let all = [
        expected.map(|picture| figure("expected", picture.to_8_bits())),
        actual.map(|picture| figure("actual", picture.to_8_bits())),
        comparison.map(|comparison| figure("heat map", heat_map(comparison))),
        comparison.map(|_| WIPE.into()),
    ];
    format!(
        "<div class=\"figures\">{}</div>",
        all.into_iter().flatten().collect::<String>()
    )
}

/// The page's script lends it the two pictures, so that each is stored once.
const WIPE: &str = "<figure class=\"wipe\"><div><img alt=\"\"><img alt=\"\"><input type=\"range\" step=\"any\" aria-label=\"wipe\"></div>\
    <figcaption>wipe: expected on the left, actual on the right</figcaption></figure>";

/// From black through red to pale yellow, with the worst region outlined.
fn heat_map(comparison: &Comparison) -> Grid<[u8; 4]> {
    let ramp = [
        [0.0, 0.0, 0.0],
        [70.0, 15.0, 115.0],
        [190.0, 50.0, 110.0],
        [250.0, 140.0, 80.0],
        [255.0, 250.0, 200.0],
    ]
    .map(Vec3::from);
    Grid::from_fn(comparison.errors.size, |x, y| {
        let from_middle = (2 * (UVec2::new(x, y).as_ivec2() - comparison.corner.as_ivec2()) - (REGION as i32 - 1))
            .abs()
            .max_element();
        if comparison.region > 0.0 && from_middle == REGION as i32 + 3 {
            return [0, 255, 255, 255];
        }
        // The square root lifts the small errors that a tolerance turns on.
        let place = comparison.errors.at(x, y).sqrt().min(0.999) * (ramp.len() - 1) as f32;
        ramp[place as usize]
            .lerp(ramp[place as usize + 1], place.fract())
            .extend(255.0)
            .to_array()
            .map(|channel| channel as u8)
    })
}
