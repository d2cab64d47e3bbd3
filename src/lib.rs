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
mod bounce;
mod cli;
mod color;
mod console;
mod derived;
mod develop;
mod diagnostic;
mod digest;
mod error;
mod export;
mod figure;
mod files;
mod geometry;
mod golden;
mod import;
mod picture;
#[cfg(feature = "preview")]
mod preview;
mod profile;
mod render;
mod scene;
mod sim;
mod terrain;
mod text;
mod timeline;

pub use cli::{
    render::{RenderOptions, render},
    run_command_line,
};
pub use error::Error;

/// The release, and a digest of the source that it was built from.
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("RUSHES_BUILD"));

/// Reads a file with the parser that its name calls for. Only `tests/fuzz` has this.
#[cfg(fuzzing)]
pub fn parse(path: &std::path::Path) {
    match files::extension(path).as_str() {
        "toml" => drop(scene::film::Film::load(path, &[])),
        "suite" => drop(golden::suite::Suite::load(path)),
        _ => drop(cli::info::describe(path)),
    }
}
