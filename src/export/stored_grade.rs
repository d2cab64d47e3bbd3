//! The grades of a folder's EXR frames, which hold only the light. Each file is named by its content.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    base::{atomic_file, error::Result, files},
    develop::{ToneMap, grading::Grading},
    import::{self, cube},
};

const FOLDER: &str = "grade";
const NAME_DIGITS: usize = 32;
const MAX_FILE_BYTES: u64 = 1 << 30;

fn json(grading: &Grading) -> String {
    serde_json::to_string_pretty(grading).expect("it holds only text and numbers") + "\n"
}

fn name_of(text: &[u8]) -> String {
    blake3::hash(text).to_hex()[..NAME_DIGITS].into()
}

fn path_of(folder: &Path, name: &str, extension: &str) -> PathBuf {
    folder.join(FOLDER).join(format!("{name}.{extension}"))
}

/// What a frame calls it. `None` if the manifest's tone map says it all.
pub fn name(grading: &Grading, manifest_tonemap: ToneMap) -> Option<String> {
    (grading.sole_tonemap() != Some(manifest_tonemap)).then(|| name_of(json(grading).as_bytes()))
}

pub fn write(folder: &Path, name: &str, grading: &Grading) -> Result<()> {
    for lut in grading.grades().filter_map(|grade| grade.lut.as_ref()?.table.as_ref()) {
        atomic_file::write_if_changed(&path_of(folder, &lut.digest, "cube"), lut.text.as_bytes())?;
    }
    atomic_file::write_if_changed(&path_of(folder, name, "json"), json(grading).as_bytes())
}

fn read_whole(folder: &Path, name: &str, extension: &str) -> import::Result<String> {
    let is_name = name.len() == NAME_DIGITS && name.bytes().all(|digit| digit.is_ascii_hexdigit());
    let path = path_of(folder, if is_name { name } else { "?" }, extension);
    let bytes = files::read(&path, MAX_FILE_BYTES)
        .ok()
        .filter(|bytes| name_of(bytes) == name);
    bytes.and_then(|bytes| String::from_utf8(bytes).ok()).ok_or_else(|| {
        format!(
            "its grade needs {}, which is missing or damaged; `rushes render` writes it again",
            path.display()
        )
    })
}

/// With its LUTs, if `parses_luts`. Otherwise they are only checked.
pub fn read(folder: &Path, name: &str, parses_luts: bool) -> import::Result<Grading> {
    let mut grading: Grading =
        serde_json::from_str(&read_whole(folder, name, "json")?).map_err(|cause| cause.to_string())?;
    let grades = grading.looks.iter_mut().flat_map(|look| &mut look.grades);
    for lut in grades.filter_map(|grade| grade.lut.as_mut()) {
        let text = read_whole(folder, &lut.digest, "cube")?;
        lut.table = parses_luts.then(|| cube::parse(text).map(Arc::new)).transpose()?;
    }
    Ok(grading)
}
