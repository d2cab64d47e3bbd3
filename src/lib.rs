//! An offline cinematic renderer: a TOML timeline in, numbered frames and video out.
//!
//! ```no_run
//! let mut options = rushes::RenderOptions::new("timelines/first.toml");
//! options.video = Some("first.mp4".into());
//! rushes::render(&options)?;
//! # Ok::<(), rushes::Error>(())
//! ```

#![cfg_attr(not(feature = "preview"), allow(dead_code, reason = "some parts serve only the window"))]

mod anim;
mod bounce;
mod cli;
mod color;
mod console;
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
