//! `rushes test`.

use std::path::{Path, PathBuf};

use super::{diff::load_picture, options::AdapterChoice};
use crate::{
    base::{
        atomic_file::{self, SIGNATURE},
        console,
        diagnostic::suggest,
        error::{Error, Result},
        files,
    },
    develop::Display,
    export::{frame::RenderedFrame, frame_file, stamp},
    golden::{
        Comparison, Tolerance,
        report::{Case, Pictures, Report, Verdict},
        suite::Suite,
    },
    timeline,
};

const USUAL_SUITES: [&str; 3] = ["suite.toml", "tests/suite.toml", "tests/golden/suite.toml"];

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
    let path = arguments
        .suite
        .as_deref()
        .or_else(|| USUAL_SUITES.map(Path::new).into_iter().find(|path| path.exists()));
    let path =
        path.ok_or_else(|| Error::input(format!("name a suite, or write one at {}", USUAL_SUITES.join(" or "))))?;
    let suite = Suite::load(path)?;
    let filter = arguments.filter.as_deref().unwrap_or_default();
    let tests: Vec<_> = suite.tests.iter().filter(|test| test.name.contains(filter)).collect();
    if tests.is_empty() {
        return Err(Error::input(format!(
            "no test's name holds `{filter}`; {}",
            suggest(filter, suite.tests.iter().map(|test| test.name.as_str()))
        )));
    }
    let [html, junit] = ["report.html", "junit.xml"].map(|name| arguments.output.join(name));
    atomic_file::claim(&html).and(atomic_file::claim(&junit))?;
    let mut renderer = arguments.adapter.open()?;
    // If the adapter fails, an earlier run's verdict must not stand.
    [&html, &junit]
        .into_iter()
        .for_each(|stale| drop(std::fs::remove_file(stale)));

    let mut report = Report::new(format!("{} on {}", path.display(), renderer.adapter()));
    for test in tests {
        let film = match test.film(&timeline::overrides(&arguments.overrides, "--set", "".as_ref())) {
            Ok(film) => film,
            Err(error) => {
                error.print();
                report.add(
                    Case {
                        name: test.name.clone(),
                        verdict: Verdict::Error,
                        message: error.to_string(),
                    },
                    &Pictures::default(),
                );
                continue;
            }
        };
        for &frame in &test.frames {
            // Through the bytes of a file, so that it is rounded exactly as the golden was.
            let pixels = RenderedFrame::render(&mut renderer, &film, frame, &[])?
                .finish(&film)?
                .display()
                .to_8_bits();
            let bytes = frame_file::png8(
                &pixels,
                &format!("{SIGNATURE} {}", serde_json::json!(stamp::ascii(renderer.adapter()))),
            );
            let name = format!("{}_{frame:05}", test.name);
            let golden = suite.goldens.join(format!("{name}.png"));
            let actual = frame_file::decode(&bytes, &golden, film.viewing().tonemap()).map_err(Error::machine)?;
            if arguments.update
                && !load_picture(&golden)
                    .is_ok_and(|old| old.0.size == actual.0.size && old.0.pixels == actual.0.pixels)
            {
                atomic_file::write_signed(&golden, &bytes)?;
                console::say(format_args!("wrote {}", golden.display()));
            }
            judge(name, &golden, &actual, test.tolerance, renderer.adapter(), &mut report)?;
        }
    }
    report.write_html(&html)?;
    report.write_junit(&junit)?;
    console::print(report.summary())?;
    match (report.count(Verdict::Error), report.count(Verdict::Failed)) {
        (0, 0) => Ok(()),
        (0, failed) => Err(Error::difference(format!(
            "{} failed; see {}",
            console::count(failed, "frame"),
            html.display()
        ))),
        (errors, _) => Err(Error::input(format!(
            "{} could not be run; see {}",
            console::count(errors, "test"),
            html.display()
        ))),
    }
}

fn judge(
    name: String,
    golden: &Path,
    actual: &Display,
    tolerance: Tolerance,
    adapter: &str,
    report: &mut Report,
) -> Result<()> {
    let expected = match golden.exists() {
        true => load_picture(golden).map_err(|error| error.to_string()),
        false => Err(format!(
            "{} is missing; look at the picture in the report, then run with --update",
            golden.display()
        )),
    };
    let comparison = expected
        .as_ref()
        .map_err(String::clone)
        .and_then(|expected| Comparison::new(expected, actual));
    let passed = comparison
        .as_ref()
        .is_ok_and(|comparison| comparison.is_within(tolerance));
    let mut message = comparison
        .as_ref()
        .map_or_else(String::clone, |comparison| comparison.describe(tolerance));
    if let Some(other) = adapter_of(golden).filter(|other| *other != stamp::ascii(adapter)) {
        message += &format!("; the golden is from {other}");
    }
    console::print(format_args!(
        "{} {name}: {message}",
        if passed { "ok    " } else { "FAILED" }
    ))?;
    let pictures = Pictures {
        expected: expected.as_ref().ok(),
        actual: Some(actual),
        comparison: comparison.as_ref().ok(),
    };
    report.add(
        Case {
            name,
            verdict: if passed { Verdict::Passed } else { Verdict::Failed },
            message,
        },
        &pictures,
    );
    Ok(())
}

fn adapter_of(golden: &Path) -> Option<String> {
    stamp::note_in(&files::head(golden, stamp::SEARCHED as u64).ok()?).map(|(adapter, _)| adapter)
}
