//! What a simulation may use while it is built from its table.

use std::collections::BTreeMap;

use crate::{
    base::diagnostic::{Diagnostic, Diagnostics, suggest},
    load::{assets::Assets, names::Names},
    snapshot::HeightField,
    timeline::{Place, Text},
};

pub struct BuildContext<'a> {
    pub names: &'a Names,
    pub terrains: Vec<usize>,
    /// Those that could be read, at time 0.
    pub fields: BTreeMap<usize, HeightField>,
    pub assets: &'a mut Assets,
    pub problems: &'a mut Diagnostics,
}

impl BuildContext<'_> {
    /// The one that is named, or else the only one.
    pub fn terrain(&mut self, name: Option<&Text>, place: &Place) -> Option<usize> {
        let known = || self.terrains.iter().map(|&entity| self.names.name(entity));
        let (found, error) = match name {
            Some(name) => (
                known().position(|known| known == name.value),
                Diagnostic::error(&name.span, format!("`{}` is not a terrain", name.value)),
            ),
            None if !place.lacks(&["terrain"]) => return None,
            None => (
                (self.terrains.len() == 1).then_some(0),
                Diagnostic::error(&place.span, "`terrain` is missing"),
            ),
        };
        if found.is_none() {
            self.problems
                .push(error.help(suggest(name.map_or("", |name| &name.value), known())));
        }
        Some(self.terrains[found?])
    }
}
