//! The harness of the tests in `src/*/tests/`, which load, probe and render films in this process.
//!
//! A test writes a timeline and its assets into a `Studio`, and asks it for states or pictures. `overrides` are always
//! assignments as `--set` takes them. Only this folder calls into the rest of the crate.

mod common;
mod environment;
mod film;
#[allow(dead_code, clippy::duplicate_mod, reason = "`cli` keeps this module private")]
#[path = "../cli/options.rs"]
mod options;
#[allow(dead_code, clippy::duplicate_mod, reason = "`cli` keeps this module private")]
#[path = "../cli/probe.rs"]
mod probe;
mod renderers;
mod studio;

pub use common::*;
pub use studio::on_threads;

pub use crate::{render::Aov, snapshot::DebugView};
