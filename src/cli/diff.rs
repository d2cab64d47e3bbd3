//! `rushes diff`.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    path::{Path, PathBuf},
};

use crate::{
    base::{
        atomic_file, console,
        error::{Error, Result},
        files,
    },
    develop::{Display, ToneMap},
    export::{frame_file, manifest::Manifest},
    golden::{
        Comparison, DEFAULT_TOLERANCE, Tolerance,
        report::{Case, Pictures, Report, Verdict},
    },
    import::AssetReader,
};

const PICTURES: [&str; 7] = ["png", "jpg", "jpeg", "exr", "hdr", "bmp", "tga"];

#[derive(clap::Args)]
pub struct Arguments {
    /// The expected picture, or a folder of them
    a: PathBuf,
    /// The actual picture, or a folder with the same names
    b: PathBuf,
    /// The largest mean FLIP error that passes
    #[arg(long, default_value_t = DEFAULT_TOLERANCE.mean, value_name = "ERROR", value_parser = parse_error)]
    mean: f64,
    /// The largest that passes in any 8x8 region
    #[arg(long, default_value_t = DEFAULT_TOLERANCE.region, value_name = "ERROR", value_parser = parse_error)]
    region: f64,
    /// Also write a page that shows the differences
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

fn parse_error(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|error| (0.0..=1.0).contains(error))
        .ok_or("expected a number from 0 to 1")
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { a, b, .. } = arguments;
    let tolerance = Tolerance {
        mean: arguments.mean,
        region: arguments.region,
    };
    arguments.report.as_deref().map(atomic_file::claim).transpose()?;
    let is_folder = |path: &Path| {
        path.metadata()
            .map(|metadata| metadata.is_dir())
            .map_err(|cause| Error::reading(path, cause))
    };
    let pairs: Vec<[PathBuf; 2]> = match (is_folder(a)?, is_folder(b)?) {
        (false, false) => vec![[a.clone(), b.clone()]],
        (true, true) => (&pictures_in(a)? | &pictures_in(b)?)
            .iter()
            .map(|name| [a.join(name), b.join(name)])
            .collect(),
        _ => return Err(Error::input("give two pictures or two folders, not one of each")),
    };
    if pairs.is_empty() {
        return Err(Error::input(format!(
            "neither {} nor {} holds a picture",
            a.display(),
            b.display()
        )));
    }
    let mut report = Report::new(format!("{} and {}", a.display(), b.display()));
    for paths in &pairs {
        let [expected, actual] = paths
            .each_ref()
            .map(|path| path.exists().then(|| load_picture(path)).transpose());
        let (expected, actual) = (expected?, actual?);
        let comparison = match (&expected, &actual) {
            (Some(expected), Some(actual)) => Comparison::new(expected, actual),
            _ => Err(format!("{} is missing", paths[usize::from(actual.is_none())].display())),
        };
        let passed = comparison
            .as_ref()
            .is_ok_and(|comparison| comparison.is_within(tolerance));
        let message = comparison
            .as_ref()
            .map_or_else(String::clone, |comparison| comparison.describe(tolerance));
        let name = paths[1].file_name().unwrap_or_default().to_string_lossy().into_owned();
        console::print(format_args!(
            "{} {name}: {message}",
            if passed { "same   " } else { "DIFFERS" }
        ))?;
        let pictures = Pictures {
            expected: expected.as_ref(),
            actual: actual.as_ref(),
            comparison: comparison.as_ref().ok(),
        };
        let case = Case {
            name,
            verdict: if passed { Verdict::Passed } else { Verdict::Failed },
            message,
        };
        report.add(
            case,
            &if arguments.report.is_some() {
                pictures
            } else {
                Pictures::default()
            },
        );
    }
    arguments
        .report
        .as_deref()
        .map(|path| report.write_html(path))
        .transpose()?;
    match report.count(Verdict::Failed) {
        0 => Ok(()),
        failed => Err(Error::difference(format!(
            "found a difference in {failed} of {}",
            console::count(pairs.len(), "picture")
        ))),
    }
}

fn pictures_in(folder: &Path) -> Result<BTreeSet<OsString>> {
    let names = std::fs::read_dir(folder).and_then(|entries| {
        entries
            .map(|entry| Ok(entry?.file_name()))
            .collect::<std::io::Result<Vec<_>>>()
    });
    let is_picture = |name: &OsString| {
        !name.as_encoded_bytes().starts_with(b".") && PICTURES.contains(&files::extension(name.as_ref()).as_str())
    };
    Ok(names
        .map_err(|cause| Error::reading(folder, cause))?
        .into_iter()
        .filter(is_picture)
        .collect())
}

/// Linear light shows through its frame folder's tone map, or else the default one.
pub fn load_picture(path: &Path) -> Result<Display> {
    let tonemap = Manifest::read(files::folder_of(path)).map_or(ToneMap::Agx, |manifest| manifest.tonemap);
    AssetReader::default()
        .read(path)
        .and_then(|bytes| frame_file::decode(&bytes, path, tonemap))
        .map_err(|cause| Error::reading(path, cause))
}
