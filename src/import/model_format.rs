//! Chooses the reader of a model by its file's extension.

use std::{collections::BTreeMap, path::Path};

use super::{AssetReader, MODEL_FORMATS, Result, dataset::Style, figure, foreign, model::Model, plant, words};
use crate::{base::files, flora::BuiltIn};

/// Stands in a path's place for the figure that is made in code.
const BUILT_IN_HUMANOID: &str = "builtin:humanoid";

/// What a timeline chooses among the things that a file offers.
#[derive(Clone, Debug, Default)]
pub struct ModelOptions {
    /// One of the file's variants. Any other name gives its default.
    pub variant: Option<String>,
    /// The variant for each of a USD stage's sets.
    pub variants: BTreeMap<String, String>,
    /// Levels, for the meshes that ask for it.
    pub subdivision: u32,
    pub style: Style,
}

impl ModelOptions {
    pub const USUAL_SUBDIVISION: u32 = 2;
}

pub struct ModelFormat {
    /// In lower case, without the dot.
    pub extensions: &'static [&'static str],
    /// Whether its files hold a skeleton and one evenly sampled clip, with no mesh and no unit of length.
    pub is_motion_capture: bool,
    /// Must read every file through `reader`, so that a change to any of them is noticed.
    pub load: fn(path: &Path, options: &ModelOptions, reader: &AssetReader) -> Result<Model>,
}

fn format_of(path: &Path) -> Option<&'static ModelFormat> {
    let extension = files::extension(path);
    MODEL_FORMATS
        .iter()
        .find(|format| format.extensions.contains(&extension.as_str()))
}

fn is_built_in_humanoid(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.eq_ignore_ascii_case(BUILT_IN_HUMANOID))
}

pub fn is_model(path: &Path) -> bool {
    is_built_in_humanoid(path) || BuiltIn::named(path).is_some() || format_of(path).is_some()
}

/// For a message.
pub fn model_extensions() -> String {
    let extensions = MODEL_FORMATS.iter().flat_map(|format| format.extensions);
    words::alternatives(extensions.map(|extension| format!(".{extension}")))
}

pub fn is_motion_capture(path: &Path) -> bool {
    format_of(path).is_some_and(|format| format.is_motion_capture)
}

pub fn load_model(path: &Path, options: &ModelOptions, reader: &AssetReader) -> Result<Model> {
    let mut model = read_model(path, options, reader)?;
    model.apply_style(&options.style, reader)?;
    Ok(model)
}

/// Before any style, so scientific data is still a `dataset`.
pub fn read_model(path: &Path, options: &ModelOptions, reader: &AssetReader) -> Result<Model> {
    if let Some(format) = format_of(path) {
        let mut model = (format.load)(path, options, reader)?;
        model.warnings.extend(reader.take_warnings());
        return Ok(model);
    }
    if super::sequence::is_sequence(path) {
        return Err("only an object's `model` can be a sequence".into());
    }
    if is_built_in_humanoid(path) {
        return Ok(figure::humanoid());
    }
    if let Some(kind) = BuiltIn::named(path) {
        return plant::model(kind);
    }
    if let Some(advice) = foreign::advice(path) {
        return Err(advice);
    }
    let known = model_extensions();
    let plants = BuiltIn::NAMES.into_iter().map(|(name, _)| name);
    let built_in = words::alternatives(
        [BUILT_IN_HUMANOID]
            .into_iter()
            .chain(plants)
            .map(|name| format!("`{name}`")),
    );
    Err(format!(
        "a model is a {known} file, or {built_in}; in Blender, use File > Export > glTF 2.0"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_extension_is_in_lower_case_and_belongs_to_one_format() {
        let mut seen = std::collections::HashSet::new();
        for extension in MODEL_FORMATS.iter().flat_map(|format| format.extensions) {
            assert_eq!(files::extension(Path::new(&format!("a.{extension}"))), *extension);
            assert!(seen.insert(extension), "two formats claim .{extension}");
        }
    }
}
