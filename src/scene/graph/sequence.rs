//! An object whose model is a sequence of files.

use crate::{
    base::diagnostic::{Diagnostic, Diagnostics},
    load::{assets::Assets, material_override::MaterialOverrides, model_options, sequence::ModelSequence},
    timeline::{tables::ObjectTable, values::FilePath},
};

/// They name what is inside a model, which may differ from step to step.
const MODEL_KEYS: [&str; 8] = [
    "clips",
    "map",
    "nodes",
    "morphs",
    "reach",
    "look",
    "ground",
    "light_strength",
];

pub struct Sequence {
    pub steps: ModelSequence,
    pub material_overrides: MaterialOverrides,
}

impl Sequence {
    /// Moves `materials` out of `table`.
    pub fn new(
        file: &FilePath,
        table: &mut ObjectTable,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        for key in MODEL_KEYS.into_iter().chain(["body"]) {
            if let Some(span) = table.place.key(key) {
                problems.error(span, format!("a sequence takes no `{key}`"));
            }
        }
        if let Some(colors) = table
            .color_by
            .as_ref()
            .filter(|colors| colors.place.key("range").is_none())
        {
            let error = Diagnostic::error(
                &colors.place.span,
                "a sequence must state its `range`, so that a colour keeps its meaning",
            );
            problems.push(error.help(format!("`rushes info '{}'` finds each field's", file.path.display())));
        }
        let options = model_options::of_object(table, problems);
        Some(Self {
            material_overrides: MaterialOverrides::unchecked(&mut table.materials, assets, problems),
            steps: ModelSequence::new(file, table.sequence.as_ref(), options, assets, problems)?,
        })
    }

    /// By its first step and its last, which loading does not read.
    pub fn check(&self, problems: &mut Diagnostics) {
        if let Some(pieces) = self.steps.check(problems) {
            let materials: Vec<_> = pieces.into_iter().map(|piece| piece.material).collect();
            self.material_overrides.check_names(&materials, problems);
        }
    }
}
