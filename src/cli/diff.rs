//! `rushes diff`.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    path::{Path, PathBuf},
};

use crate::{
    base::{
        console,
        error::{Error, Result},
        files,
    },
    develop::Display,
    golden::{
        Comparison, DEFAULT_TOLERANCE, Tolerance, load_picture,
        report::{self, Case, Pictures, Report, Verdict},
    },
};

const PICTURE_EXTENSIONS: [&str; 7] = ["png", "jpg", "jpeg", "exr", "hdr", "bmp", "tga"];

#[derive(clap::Args)]
pub struct Arguments {
    /// The expected picture, or a folder of them
    a: PathBuf,
    /// The actual picture, or a folder with the same names
    b: PathBuf,
    /// The largest mean FLIP error that passes
    #[arg(long, default_value_t = DEFAULT_TOLERANCE.mean, value_name = "ERROR", value_parser = parse_tolerance)]
    mean: f64,
    /// The largest that passes in any 8x8 region
    #[arg(long, default_value_t = DEFAULT_TOLERANCE.region, value_name = "ERROR", value_parser = parse_tolerance)]
    region: f64,
    /// Also write a page that shows the differences
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

fn parse_tolerance(text: &str) -> std::result::Result<f64, &'static str> {
    match text.parse() {
        Ok(tolerance) if (0.0..=1.0).contains(&tolerance) => Ok(tolerance),
        _ => Err("expected a number from 0 to 1"),
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments {
        a: expected, b: actual, ..
    } = arguments;
    if let Some(path) = &arguments.report {
        report::claim(path)?;
    }
    let pairs = pair_pictures(expected, actual)?;
    let mut report = Report::new(format!("{} and {}", expected.display(), actual.display()));
    for pair in &pairs {
        compare(pair, arguments, &mut report)?;
    }
    if let Some(path) = &arguments.report {
        report.write_html(path)?;
    }
    let failed = report.count(Verdict::Failed);
    if failed > 0 {
        let total = console::count(pairs.len(), "picture");
        return Err(Error::difference(format!("found a difference in {failed} of {total}")));
    }
    Ok(())
}

/// Two pictures to compare. If they come from folders, one of them may not exist.
struct Pair {
    expected: PathBuf,
    actual: PathBuf,
}

/// The two files, or one pair for each picture's name that is in either folder.
fn pair_pictures(expected: &Path, actual: &Path) -> Result<Vec<Pair>> {
    let are_folders = is_folder(expected)?;
    if is_folder(actual)? != are_folders {
        return Err(Error::input("give two pictures or two folders, not one of each"));
    }
    if !are_folders {
        return Ok(vec![Pair {
            expected: expected.into(),
            actual: actual.into(),
        }]);
    }
    let mut names = picture_names(expected)?;
    names.extend(picture_names(actual)?);
    if names.is_empty() {
        let message = format!(
            "neither {} nor {} holds a picture",
            expected.display(),
            actual.display()
        );
        return Err(Error::input(message));
    }
    let to_pair = |name: &OsString| Pair {
        expected: expected.join(name),
        actual: actual.join(name),
    };
    Ok(names.iter().map(to_pair).collect())
}

fn is_folder(path: &Path) -> Result<bool> {
    let metadata = path.metadata().map_err(|cause| Error::reading(path, cause))?;
    Ok(metadata.is_dir())
}

fn picture_names(folder: &Path) -> Result<BTreeSet<OsString>> {
    let unreadable = |cause: std::io::Error| Error::reading(folder, cause);
    let mut names = BTreeSet::new();
    for entry in std::fs::read_dir(folder).map_err(unreadable)? {
        let name = entry.map_err(unreadable)?.file_name();
        let is_hidden = name.as_encoded_bytes().starts_with(b".");
        let extension = files::extension(name.as_ref());
        if !is_hidden && PICTURE_EXTENSIONS.contains(&extension.as_str()) {
            names.insert(name);
        }
    }
    Ok(names)
}

/// Prints the verdict on one pair, and adds it to the report.
fn compare(pair: &Pair, arguments: &Arguments, report: &mut Report) -> Result<()> {
    let expected = load_if_present(&pair.expected)?;
    let actual = load_if_present(&pair.actual)?;
    let missing = |path: &Path| format!("{} is missing", path.display());
    let comparison = match (&expected, &actual) {
        (Some(expected), Some(actual)) => Comparison::new(expected, actual),
        (_, None) => Err(missing(&pair.actual)),
        (None, _) => Err(missing(&pair.expected)),
    };

    let name = pair.actual.file_name().unwrap_or_default().to_string_lossy();
    let tolerance = Tolerance {
        mean: arguments.mean,
        region: arguments.region,
    };
    let case = Case::judge(name.into_owned(), &comparison, tolerance);
    let status = if case.passed() { "same   " } else { "DIFFERS" };
    console::print(format_args!("{status} {}: {}", case.name, case.message))?;

    // Encoding the pictures is slow, and only the page shows them.
    let pictures = if arguments.report.is_some() {
        Pictures {
            expected: expected.as_ref(),
            actual: actual.as_ref(),
            comparison: comparison.as_ref().ok(),
        }
    } else {
        Pictures::default()
    };
    report.add(case, &pictures);
    Ok(())
}

fn load_if_present(path: &Path) -> Result<Option<Display>> {
    if !path.exists() {
        return Ok(None);
    }
    Ok(Some(load_picture(path)?))
}
