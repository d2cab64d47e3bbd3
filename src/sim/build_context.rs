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
    /// The entity index of every terrain.
    pub terrains: Vec<usize>,
    /// The terrains that could be read, as they are at time 0.
    pub fields: BTreeMap<usize, HeightField>,
    pub assets: &'a mut Assets,
    pub problems: &'a mut Diagnostics,
}

impl BuildContext<'_> {
    /// The terrain that a table's `terrain` key names, or else the film's only one. `place` is that table's.
    pub fn terrain_or_only(&mut self, name: Option<&Text>, place: &Place) -> Option<usize> {
        if let Some(name) = name {
            return self.terrain(name);
        }
        if !place.lacks(&["terrain"]) {
            // The key is there but could not be read, which has been reported.
            return None;
        }
        if let [only] = self.terrains[..] {
            return Some(only);
        }
        let help = suggest("", self.terrain_names());
        let error = Diagnostic::error(&place.span, "`terrain` is missing");
        self.problems.push(error.help(help));
        None
    }

    /// The entity index of the terrain with this name.
    pub fn terrain(&mut self, name: &Text) -> Option<usize> {
        if let Some(index) = self.terrain_names().position(|known| known == name.value) {
            return Some(self.terrains[index]);
        }
        let help = suggest(&name.value, self.terrain_names());
        let error = Diagnostic::error(&name.span, format!("`{}` is not a terrain", name.value));
        self.problems.push(error.help(help));
        None
    }

    fn terrain_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.terrains.iter().map(|&entity| self.names.name(entity))
    }
}
