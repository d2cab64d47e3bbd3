//! The harness of the tests in `src/*/tests/`, which load, probe and render films in this process.
//!
//! A test writes a timeline and its assets into a `Studio`, and asks it for states or pictures. `overrides` are always
//! assignments as `--set` takes them. Only this folder calls into the rest of the crate.

mod common;
mod environment;
mod film;
mod renderers;
mod studio;

pub use common::*;
pub use renderers::usual_tracer;
pub use studio::on_threads;

pub use crate::{
    render::{Aov, TracerKind},
    snapshot::DebugView,
};
