//! What a kind of simulation declares, and how the rest of the program reaches it without naming it.

use std::{
    any::Any,
    sync::{Arc, LazyLock},
};

use super::{BuildContext, REGISTRY, Simulation, control::Control};
use crate::timeline::{Exclusion, Named, SimulationFormat, SimulationInputs, Text, field::Field};

/// A kind of simulation: how it is written in a timeline, and how one is built.
pub trait SimulationKind: Simulation + Sized + 'static {
    /// Its `table!`.
    type Table: Field + 'static;

    /// Its tables are written `[KEY.NAME]`.
    const KEY: &'static str;

    /// The preview restarts it after an edit to any of these. It must be `Solids` if the simulation calls
    /// `Surroundings::solids` or `Surroundings::world_from_entity`, or if its state depends on one that does.
    const INPUTS: SimulationInputs;

    /// The keys of its table that cannot be given together.
    const EXCLUSIONS: &'static [Exclusion] = &[];

    /// The keys of its table that can be performed live in the preview. See `Simulation::perform`.
    const CONTROLS: &'static [Control] = &[];

    /// Whether it is declared along with the objects and mirrors, as a plain piece of the set. Such an entity has no
    /// nodes, and is built before the paths, so it cannot follow one.
    const IS_SET_PIECE: bool = false;

    /// Reports each problem to `context`, and gives `None` if one of them leaves nothing to build.
    fn build(name: &str, table: Self::Table, context: &mut BuildContext<'_>) -> Option<Self>;
}

/// A `SimulationKind` with its type erased, so that all can stand in one list.
pub struct Registration {
    format: SimulationFormat,
    controls: &'static [Control],
    is_set_piece: bool,
    build_all: fn(Box<dyn Any>, &mut BuildContext<'_>) -> Vec<Built>,
}

impl Registration {
    pub const fn of<S: SimulationKind>() -> Self {
        Self {
            format: SimulationFormat::new::<S::Table>(S::KEY, S::INPUTS, S::EXCLUSIONS),
            controls: S::CONTROLS,
            is_set_piece: S::IS_SET_PIECE,
            build_all: build_all::<S>,
        }
    }
}

/// What `timeline` needs in order to read and describe every kind's tables.
pub fn formats() -> &'static [SimulationFormat] {
    static FORMATS: LazyLock<Vec<SimulationFormat>> =
        LazyLock::new(|| REGISTRY.iter().map(|kind| kind.format).collect());
    &FORMATS
}

/// The controls of the kind with this key. There are none if it cannot be performed, or is not a simulation.
pub fn controls(key: &str) -> &'static [Control] {
    let kind = REGISTRY.iter().find(|kind| kind.format.key == key);
    kind.map_or(&[], |kind| kind.controls)
}

/// One named table, built.
pub struct Built {
    pub name: Text,
    /// `None` if it has a problem, which has been reported.
    pub simulation: Option<Arc<dyn Simulation>>,
    pub inputs: SimulationInputs,
    pub is_set_piece: bool,
}

/// A timeline's simulation tables that have yet to be built, by kind.
pub struct Tables(Vec<TablesOfKind>);

struct TablesOfKind {
    kind: &'static Registration,
    /// A `Named` of that kind's `SimulationKind::Table`.
    tables: Box<dyn Any>,
}

impl Tables {
    /// `tables` were read with `formats()`.
    pub fn new(tables: Vec<Box<dyn Any>>) -> Self {
        let by_kind = REGISTRY.iter().zip(tables);
        Self(by_kind.map(|(kind, tables)| TablesOfKind { kind, tables }).collect())
    }

    /// Splits off the kinds that are `SimulationKind::IS_SET_PIECE`.
    pub fn take_set_pieces(&mut self) -> Self {
        Self(self.0.extract_if(.., |entry| entry.kind.is_set_piece).collect())
    }

    pub fn build(self, context: &mut BuildContext<'_>) -> Vec<Built> {
        let mut built = Vec::new();
        for TablesOfKind { kind, tables } in self.0 {
            built.extend((kind.build_all)(tables, context));
        }
        built
    }
}

fn build_all<S: SimulationKind>(tables: Box<dyn Any>, context: &mut BuildContext<'_>) -> Vec<Built> {
    let tables: Box<Named<S::Table>> = tables.downcast().expect("the tables were read with this kind's format");
    let mut built = Vec::new();
    for (name, table) in tables.0 {
        let simulation = table.and_then(|table| S::build(&name.value, table, context));
        built.push(Built {
            name,
            simulation: simulation.map(|simulation| Arc::new(simulation) as Arc<dyn Simulation>),
            inputs: S::INPUTS,
            is_set_piece: S::IS_SET_PIECE,
        });
    }
    built
}

#[cfg(test)]
mod tests {
    use std::ptr;

    use crate::{scene::film::Film, testing::fixtures::png, timeline};

    const FILM: &str = "film.duration = 1
        camera.main = {}
        light.lamp.kind = 'point'
        object.crate.shape = 'box'
        terrain.land = { heights = 'land.png', spacing = 10, height_range = [0, 4] }
        glass.pane.shatter = { t = 0.5 }
        vehicle.car = {}
        rain.storm = { position = [0, 6, 0] }";

    /// The names of the simulations that are kept when the `edit` is made. Both versions have the `common` settings.
    fn kept_after(common: &[&str], edit: &str) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("film.toml");
        std::fs::write(&file, FILM).unwrap();
        std::fs::write(folder.path().join("land.png"), png(9, 9, |x, _| [x as u8; 4])).unwrap();
        let load = |settings: &[&str]| {
            let settings: Vec<String> = settings.iter().map(|setting| setting.to_string()).collect();
            Film::load(&file, &timeline::overrides(&settings, "--set", folder.path())).unwrap()
        };
        let earlier = load(common);
        let mut edited = load(&[common, &[edit]].concat());
        edited.take_over_simulations(&earlier);

        let mut kept = Vec::new();
        for (entity, name) in edited.graph.names.all().enumerate() {
            if let Some(simulation) = edited.graph.simulation(entity)
                && earlier.graph.simulations().any(|old| ptr::addr_eq(old, simulation))
            {
                kept.push(name.to_string());
            }
        }
        kept
    }

    #[test]
    fn an_edit_restarts_only_the_simulations_whose_inputs_it_changes() {
        for edit in ["camera.main.fov=20", "light.lamp.intensity=3", "render.samples=2"] {
            assert_eq!(kept_after(&[], edit), ["pane", "car", "storm"], "{edit}");
        }
        for edit in ["object.crate.position=[1,0,0]", "glass.pane.shatter.seed=2"] {
            assert_eq!(kept_after(&[], edit), ["car", "storm"], "{edit}");
        }
        assert_eq!(
            kept_after(&["glass.pane.parent=main"], "camera.main.fov=20"),
            ["car", "storm"]
        );
        for edit in [
            "physics.gravity=3",
            "vehicle.car.mass=900",
            "rain.storm.seed=2",
            "glass.other={}",
        ] {
            assert_eq!(kept_after(&[], edit), [""; 0], "{edit}");
        }
    }
}
