//! `rushes test`.

use std::path::{Path, PathBuf};

use super::options::AdapterChoice;
use crate::{
    base::{
        console,
        diagnostic::suggest,
        error::{Error, Result},
        files,
        ownership::{self, SIGNATURE},
    },
    develop::Display,
    export::{
        frame::{Encoding, RenderedFrame},
        frame_file, stamp,
    },
    golden::{
        Comparison, Tolerance, load_picture,
        report::{self, Case, Pictures, Report, Verdict},
        suite::{Suite, Test},
    },
    render::{Renderer, TracerKind},
    scene::film::Film,
    timeline,
};

const DEFAULT_SUITE_PATHS: [&str; 3] = ["suite.toml", "tests/suite.toml", "tests/golden/suite.toml"];

#[derive(clap::Args)]
pub struct Arguments {
    /// The suite [default: suite.toml in this folder, in tests or in tests/golden]
    #[arg(value_name = "SUITE.toml")]
    suite: Option<PathBuf>,
    /// Write the goldens that are missing or different. Look at them before you commit them
    #[arg(long)]
    update: bool,
    /// Only the tests whose names hold this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// The folder for report.html and junit.xml
    #[arg(short, long, value_name = "DIR", default_value = "output/test-report")]
    output: PathBuf,
    /// Change one value in every timeline; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
    #[command(flatten)]
    adapter: AdapterChoice,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let suite_path = find_suite(arguments)?;
    let suite = Suite::load(suite_path)?;
    let tests = select_tests(&suite, arguments.filter.as_deref().unwrap_or_default())?;
    let html_path = arguments.output.join("report.html");
    let junit_path = arguments.output.join("junit.xml");
    report::claim(&html_path)?;
    report::claim(&junit_path)?;
    // Each tracer leaves other noise, and a suite must hold on a machine with a GPU and on one without.
    let renderer = arguments.adapter.or_tracer(TracerKind::Cpu).open()?;
    // If the adapter fails partway, an earlier run's reports must not be taken for this one's.
    for stale in [&html_path, &junit_path] {
        _ = std::fs::remove_file(stale);
    }

    let mut runner = Runner {
        arguments,
        goldens: &suite.goldens,
        report: Report::new(format!("{} on {}", suite_path.display(), renderer.adapter())),
        renderer,
    };
    for test in tests {
        runner.run_test(test)?;
    }
    let report = &runner.report;
    report.write_html(&html_path)?;
    report.write_junit(&junit_path)?;
    console::print(report.summary())?;
    overall_result(report, &html_path)
}

fn find_suite(arguments: &Arguments) -> Result<&Path> {
    if let Some(path) = &arguments.suite {
        return Ok(path);
    }
    let found = DEFAULT_SUITE_PATHS
        .into_iter()
        .map(Path::new)
        .find(|path| path.exists());
    found.ok_or_else(|| {
        let paths = DEFAULT_SUITE_PATHS.join(" or ");
        Error::input(format!("name a suite, or write one at {paths}"))
    })
}

fn select_tests<'a>(suite: &'a Suite, filter: &str) -> Result<Vec<&'a Test>> {
    let tests: Vec<_> = suite.tests.iter().filter(|test| test.name.contains(filter)).collect();
    if tests.is_empty() {
        let help = suggest(filter, suite.tests.iter().map(|test| test.name.as_str()));
        return Err(Error::input(format!("no test's name holds `{filter}`; {help}")));
    }
    Ok(tests)
}

/// A test that could not be run outranks a frame that differs, and has another exit status.
fn overall_result(report: &Report, html_path: &Path) -> Result<()> {
    let page = html_path.display();
    let errors = report.count(Verdict::Error);
    if errors > 0 {
        let tests = console::count(errors, "test");
        return Err(Error::input(format!("{tests} could not be run; see {page}")));
    }
    let failures = report.count(Verdict::Failed);
    if failures > 0 {
        let frames = console::count(failures, "frame");
        return Err(Error::difference(format!("{frames} failed; see {page}")));
    }
    Ok(())
}

struct Runner<'a> {
    arguments: &'a Arguments,
    goldens: &'a Path,
    renderer: Renderer,
    report: Report,
}

impl Runner<'_> {
    /// A film that does not load is recorded in the report, and the run goes on.
    fn run_test(&mut self, test: &Test) -> Result<()> {
        let overrides = timeline::overrides(&self.arguments.overrides, "--set", Path::new(""));
        match test.film(&overrides) {
            Ok(film) => {
                for &frame in &test.frames {
                    self.run_frame(test, &film, frame)?;
                }
            }
            Err(error) => {
                error.print();
                let case = Case {
                    name: test.name.clone(),
                    verdict: Verdict::Error,
                    message: error.to_string(),
                };
                self.report.add(case, &Pictures::default());
            }
        }
        Ok(())
    }

    fn run_frame(&mut self, test: &Test, film: &Film, frame: u32) -> Result<()> {
        let name = format!("{}_{frame:05}", test.name);
        let golden_path = self.goldens.join(format!("{name}.png"));
        // The frame is encoded and decoded again, so that it is rounded exactly as the golden was.
        let png = self.render_png(film, frame)?;
        let actual = frame_file::decode(&png, &golden_path, film.viewing().tonemap()).map_err(Error::machine)?;
        if self.arguments.update && !has_same_pixels(&golden_path, &actual) {
            // A golden has no checksum, as users recompress them before they commit them.
            ownership::replace(&golden_path, &png, |path| adapter_of(path).is_some())?;
            console::say(format_args!("wrote {}", golden_path.display()));
        }
        self.judge(name, &golden_path, &actual, test.tolerance)
    }

    /// The PNG is stamped with the adapter's name, which `adapter_of` reads back.
    fn render_png(&mut self, film: &Film, frame: u32) -> Result<Vec<u8>> {
        let rendered = RenderedFrame::render(&mut self.renderer, film, frame, Encoding::Display, &[])?;
        let pixels = rendered.finish()?.display().to_8_bits();
        let adapter = serde_json::json!(stamp::ascii(self.renderer.adapter()));
        Ok(frame_file::png8(&pixels, &format!("{SIGNATURE} {adapter}")))
    }

    /// Prints the verdict on one frame, and adds it to the report.
    fn judge(&mut self, name: String, golden_path: &Path, actual: &Display, tolerance: Tolerance) -> Result<()> {
        let expected = load_golden(golden_path);
        let comparison = match &expected {
            Ok(expected) => Comparison::new(expected, actual),
            Err(reason) => Err(reason.clone()),
        };
        let mut case = Case::judge(name, &comparison, tolerance);
        if let Some(golden_adapter) = adapter_of(golden_path)
            && golden_adapter != stamp::ascii(self.renderer.adapter())
        {
            case.message += &format!("; the golden is from {golden_adapter}");
        }
        let status = if case.passed() { "ok    " } else { "FAILED" };
        console::print(format_args!("{status} {}: {}", case.name, case.message))?;

        let pictures = Pictures {
            expected: expected.as_ref().ok(),
            actual: Some(actual),
            comparison: comparison.as_ref().ok(),
        };
        self.report.add(case, &pictures);
        Ok(())
    }
}

fn has_same_pixels(golden_path: &Path, actual: &Display) -> bool {
    let Ok(golden) = load_picture(golden_path) else {
        return false;
    };
    golden.0.size == actual.0.size && golden.0.pixels == actual.0.pixels
}

/// The error is the message for the report.
fn load_golden(path: &Path) -> std::result::Result<Display, String> {
    if !path.exists() {
        return Err(format!(
            "{} is missing; look at the picture in the report, then run with --update",
            path.display()
        ));
    }
    load_picture(path).map_err(|error| error.to_string())
}

/// The adapter that rendered a golden, if its stamp says.
fn adapter_of(golden_path: &Path) -> Option<String> {
    let head = files::head(golden_path, stamp::SEARCHED as u64).ok()?;
    let (adapter, _) = stamp::note_in(&head)?;
    Some(adapter)
}
