//! Simulations. Each runs on the CPU at its own fixed rate in scene time, whatever the frame rate.
//!
//! A kind of simulation is one folder here and one line in `REGISTRY`. It implements three traits:
//!
//! - `SimulationKind` declares its table and its inputs, and builds it from that table.
//! - `Simulation` is the entity in the scene, which can be placed, drawn and probed at any time.
//! - `stepper::SimulationState` is the state that advances step by step. The entity keeps it in a `Stepper`.

pub mod bodies;
mod build_context;
mod checkpoint_store;
pub mod coaster;
mod colliders;
pub mod control;
mod emitter;
mod frame_cache;
mod glass;
mod obstacles;
pub mod pane;
mod physics;
mod rain;
mod registry;
mod simulation;
mod stepper;
mod surroundings;
#[cfg(test)]
mod tests;
mod vehicle;
mod water;

pub use build_context::BuildContext;
pub use checkpoint_store::CheckpointStore;
#[cfg(feature = "preview")]
pub use registry::controls;
use registry::{Registration, SimulationKind};
pub use registry::{Tables, formats};
pub use simulation::{Attachment, Event, Placed, Simulation};
pub use stepper::StepPair;
pub use surroundings::{Disturbance, Solid, SolidKey, Surroundings};

/// Every kind of simulation. The order is that of their keys in the schema, and of their entities in the scene.
const REGISTRY: &[Registration] = &[
    Registration::of::<glass::Glass>(),
    Registration::of::<coaster::Coaster>(),
    Registration::of::<vehicle::Vehicle>(),
    Registration::of::<water::Water>(),
    Registration::of::<rain::Rain>(),
    Registration::of::<emitter::Emitter>(),
];
