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

mod anim;
mod base;
mod cli;
mod develop;
mod export;
mod geometry;
mod golden;
mod import;
mod load;
#[cfg(feature = "preview")]
mod preview;
mod render;
mod scene;
mod sim;
mod sky;
mod snapshot;
mod terrain;
mod text;
mod timeline;
mod trace;

pub use base::error::Error;
pub use cli::{
    render::{RenderOptions, render},
    run_command_line,
};

/// Reads a file with the parser that its name calls for. Only `tests/fuzz` has this.
#[cfg(fuzzing)]
pub fn parse(path: &std::path::Path) {
    match base::files::extension(path).as_str() {
        "toml" => drop(scene::film::Film::load(path, &[])),
        "suite" => drop(golden::suite::Suite::load(path)),
        _ => drop(cli::info::describe(path)),
    }
}
