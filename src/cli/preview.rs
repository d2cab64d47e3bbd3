//! `rushes preview`.

use std::path::PathBuf;

use super::options::{AdapterChoice, Timeline};
use crate::base::error::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    timeline: Timeline,
    /// Use the WGSL files in this folder in place of the built-in ones of the same name, and reload them
    #[arg(long, value_name = "DIR")]
    shaders: Option<PathBuf>,
    #[command(flatten)]
    adapter: AdapterChoice,
}

#[cfg(feature = "preview")]
pub fn run(arguments: Arguments) -> Result<()> {
    let Arguments {
        timeline,
        shaders,
        adapter,
    } = arguments;
    // The window shows a timeline's problems and waits for them to be mended, but a wrong path should fail at once.
    crate::base::files::check(&timeline.path, u64::MAX).map_err(|cause| Error::reading(&timeline.path, cause))?;
    if let Some(folder) = &shaders {
        folder.read_dir().map_err(|cause| Error::reading(folder, cause))?;
    }
    crate::preview::run(crate::preview::Options {
        overrides: crate::timeline::overrides(&timeline.overrides, "--set", "".as_ref()),
        timeline: timeline.path,
        shaders,
        device: adapter.device(),
    })
}

#[cfg(not(feature = "preview"))]
pub fn run(arguments: Arguments) -> Result<()> {
    Err(Error::machine(format!(
        "this rushes was built with no window; `rushes sheet {}` shows the film without one",
        arguments.timeline.path.display()
    )))
}
