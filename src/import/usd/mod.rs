//! USD, through openusd, which composes the stage. All of its time samples become one clip.

mod attributes;
mod fixtures;
mod geometry;
mod instancer;
mod material;
mod mesh;
mod prims;
mod resolver;
mod skeleton;
mod variants;

use std::{path::Path, rc::Rc};

use resolver::Files;

use super::{AssetReader, ModelFormat, ModelOptions, Result, model::Model};

pub const FORMAT: ModelFormat = ModelFormat {
    extensions: &["usd", "usda", "usdc", "usdz"],
    is_motion_capture: false,
    load,
};

/// The library recurses through layers and prims.
const STACK_BYTES: usize = 256 << 20;

fn load(path: &Path, options: &ModelOptions, reader: &AssetReader) -> Result<Model> {
    reader.watch(path);
    let read = || {
        let files = Rc::new(Files::new(path, reader.part())?);
        let model = variants::open(&files, options).and_then(|opened| {
            let mut model = prims::read(&opened.stage, &files, options.subdivision)?;
            model.variants = opened.sets.iter().flat_map(|set| set.choices.clone()).collect();
            model.variant_sets = opened.sets;
            Ok(model)
        });
        reader.include(&files.reader);
        model.map_err(
            |cause| match cause.contains("USDA").then(|| files.place_of_syntax_error()).flatten() {
                Some(place) => format!("{place}, {cause}"),
                None => cause,
            },
        )
    };
    crate::base::contained::run(STACK_BYTES, read).unwrap_or_else(|cause| Err(format!("it is damaged: {cause}")))
}

/// One of the library's errors, with its causes.
fn explain(error: impl std::fmt::Display) -> String {
    format!("{error:#}")
}
