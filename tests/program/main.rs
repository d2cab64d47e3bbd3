//! Runs the `rushes` program as a user would, on files that each test makes.
//!
//! These tests are about commands, flags, exit statuses and files. Those about what a film means and how it looks run
//! in process, from `src/*/tests/`, which is much quicker.

#![allow(
    clippy::disallowed_methods,
    reason = "expected values need not agree to the last bit"
)]

#[path = "../../src/testing/common/mod.rs"]
mod common;
mod delivery;
mod determinism;
mod docs;
mod errors;
mod export;
mod farm;
mod finishing;
mod goldens;
mod inspection;
mod layers;
mod ownership;
#[cfg(all(feature = "preview", target_os = "linux"))]
mod preview;
mod reference;
mod released;
mod resume;
#[cfg(all(feature = "preview", target_os = "linux"))]
mod screen;
mod sequences;
mod shared;
mod studio;
mod video;

use common::fixtures;
