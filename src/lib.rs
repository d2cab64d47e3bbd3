//! An offline cinematic renderer: a TOML timeline in, numbered frames and video out.
//!
//! ```no_run
//! let mut options = rushes::RenderOptions::new("film.toml");
//! options.video = Some("film.mp4".into());
//! rushes::render(&options)?;
//! # Ok::<(), rushes::Error>(())
//! ```

#![cfg_attr(
    not(feature = "preview"),
    allow(dead_code, reason = "some parts serve only the window")
)]

// These can feed a simulation, so clippy.toml keeps them from std's transcendental functions.
mod anim;
mod flora;
mod geo;
mod geometry;
mod import;
mod load;
mod presets;
mod scatter;
mod scene;
mod sim;
mod snapshot;
mod terrain;
mod text;
mod timeline;

// These only make pictures.
#[allow(clippy::disallowed_methods)]
mod base;
#[allow(clippy::disallowed_methods)]
mod cli;
#[allow(clippy::disallowed_methods)]
mod develop;
#[allow(clippy::disallowed_methods)]
mod export;
#[allow(clippy::disallowed_methods)]
mod golden;
#[allow(clippy::disallowed_methods)]
#[cfg(feature = "preview")]
mod preview;
#[allow(clippy::disallowed_methods)]
mod render;
#[allow(clippy::disallowed_methods)]
mod sky;
#[allow(clippy::disallowed_methods)]
mod trace;

#[cfg(test)]
mod testing;

pub use base::error::Error;
pub use cli::{
    render::{RenderOptions, render},
    run_command_line,
};

/// Reads a file with the parser that its name calls for. Only `.ci/fuzz` has this.
#[cfg(fuzzing)]
pub fn parse(path: &std::path::Path) {
    match base::files::extension(path).as_str() {
        "toml" => drop(scene::film::Film::load(path, &[])),
        "suite" => drop(golden::suite::Suite::load(path)),
        _ => drop(cli::info::describe(path)),
    }
}
