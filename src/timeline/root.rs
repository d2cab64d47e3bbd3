//! The top level of a timeline. Its keys are `Timeline`'s, then one for each kind of simulation, then `Finishing`'s.
//!
//! Simulations lie in a layer above this one, so the caller describes their tables.

use std::any::Any;

use serde_json::Value as Json;

use super::{
    Exclusion, Named, SimulationInputs,
    declare::{self, DeclaredTable},
    document::Value,
    field::{Field, Limits},
    reader::{Reader, TableView},
    tables::{Finishing, Timeline},
};

/// What the timeline format needs to know about one kind of simulation.
#[derive(Clone, Copy)]
pub struct SimulationFormat {
    /// Its tables are written `[key.NAME]`.
    pub key: &'static str,
    pub inputs: SimulationInputs,
    pub exclusions: &'static [Exclusion],
    /// Reads the `Named<T>` under a key of the top level. The type is erased so that one list can hold every format.
    read: fn(&TableView<'_>, &str, &mut Reader<'_>) -> Option<Box<dyn Any>>,
    add_to_schema: fn(&mut Json, &str),
}

impl SimulationFormat {
    /// `T` is the simulation's `table!`.
    pub const fn new<T: Field + 'static>(
        key: &'static str,
        inputs: SimulationInputs,
        exclusions: &'static [Exclusion],
    ) -> Self {
        Self {
            key,
            inputs,
            exclusions,
            read: |root, key, reader| {
                let tables: Named<T> = reader.field(root, key, None, Limits::ANY)?;
                Some(Box::new(tables))
            },
            add_to_schema: |schema, key| declare::add_property::<Named<T>>(schema, key, &[], None, Limits::ANY),
        }
    }
}

/// Every table of a timeline.
pub struct Root {
    pub timeline: Timeline,
    /// One `Named<T>` for each `SimulationFormat`, in the same order.
    pub simulations: Vec<Box<dyn Any>>,
    pub finishing: Finishing,
}

impl Root {
    pub(super) fn read(value: &Value, formats: &[SimulationFormat], reader: &mut Reader<'_>) -> Option<Self> {
        let mut keys = Timeline::keys();
        keys.extend(formats.iter().map(|format| format.key));
        keys.extend(Finishing::keys());
        let table = reader.table(value, &keys)?;

        // Every part is read before any failure returns, so that one run reports every problem.
        let timeline = Timeline::read_keys(&table, reader);
        let simulations: Vec<_> = formats
            .iter()
            .map(|format| (format.read)(&table, format.key, reader))
            .collect();
        let finishing = Finishing::read_keys(&table, reader);
        Some(Self {
            timeline: timeline?,
            simulations: simulations.into_iter().collect::<Option<_>>()?,
            finishing: finishing?,
        })
    }
}

/// The JSON Schema of a timeline file.
pub fn schema(formats: &[SimulationFormat]) -> Json {
    let mut schema = Timeline::schema(Limits::ANY);
    for format in formats {
        (format.add_to_schema)(&mut schema, format.key);
    }
    let mut finishing = Finishing::schema(Limits::ANY);
    for key in Finishing::keys() {
        schema["properties"][key] = finishing["properties"][key].take();
    }
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "rushes timeline".into();
    schema
}
