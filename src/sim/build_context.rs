//! From a timeline's tables to simulations.

use std::{collections::BTreeMap, sync::Arc};

use super::{Simulated, coaster::Coaster, rain::Rain, vehicle::Vehicle, water::Water};
use crate::{
    base::diagnostic::{Diagnostic, Diagnostics, suggest},
    load::{assets::Assets, names::Names},
    snapshot::HeightField,
    timeline::{
        Named, Place, Text,
        tables::{CoasterTable, RainTable, VehicleTable, WaterTable},
    },
};

pub struct Tables {
    pub coasters: Named<CoasterTable>,
    pub vehicles: Named<VehicleTable>,
    pub waters: Named<WaterTable>,
    pub rains: Named<RainTable>,
}

pub struct BuildContext<'a> {
    pub names: &'a Names,
    pub terrains: Vec<usize>,
    /// Those that could be read, at time 0.
    pub fields: BTreeMap<usize, HeightField>,
    pub assets: &'a mut Assets,
    pub problems: &'a mut Diagnostics,
}

/// `None` stands for one with a problem.
type Built = Vec<(Text, Option<Arc<dyn Simulated>>)>;

impl Tables {
    pub fn build(self, context: &mut BuildContext<'_>) -> Built {
        let mut built = context.build_all(self.coasters, Coaster::new);
        built.extend(context.build_all(self.vehicles, Vehicle::new));
        built.extend(context.build_all(self.waters, Water::new));
        built.extend(context.build_all(self.rains, Rain::new));
        built
    }
}

impl BuildContext<'_> {
    fn build_all<T, S: Simulated + 'static>(
        &mut self,
        tables: Named<T>,
        new: fn(&str, T, &mut Self) -> Option<S>,
    ) -> Built {
        let build = |(name, table): (Text, Option<T>)| {
            let simulation = table.and_then(|table| new(&name.value, table, self));
            (
                name,
                simulation.map(|simulation| Arc::new(simulation) as Arc<dyn Simulated>),
            )
        };
        tables.0.into_iter().map(build).collect()
    }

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
