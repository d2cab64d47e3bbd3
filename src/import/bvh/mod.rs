//! BVH motion capture, as a model with a skeleton, one clip and no mesh.

mod hierarchy;
mod motion;
mod tokens;

use std::path::Path;

use tokens::Tokens;

use super::{AssetReader, ModelFormat, Result, model::Model};

pub const FORMAT: ModelFormat = ModelFormat {
    extensions: &["bvh"],
    is_motion_capture: true,
    load: |path, _, reader| load(path, reader),
};

fn load(path: &Path, reader: &AssetReader) -> Result<Model> {
    // A brace may touch the word beside it.
    let text = reader.text(path)?.replace('{', " { ").replace('}', " } ");
    let mut tokens = Tokens::new(&text)?;
    let clip_name = path.file_stem().unwrap_or_default().to_string_lossy();
    read(&mut tokens, &clip_name, reader).map_err(|cause| format!("on line {}, {cause}", tokens.line()))
}

fn read(tokens: &mut Tokens<'_>, clip_name: &str, reader: &AssetReader) -> Result<Model> {
    let mut model = Model::default();
    let channels = hierarchy::read(tokens, &mut model)?;
    let clip = motion::read(tokens, &channels, &model.skeleton, clip_name, reader)?;
    model.clips.push(clip.into());
    Ok(model)
}
