//! `rushes new`.

use std::path::PathBuf;

use crate::{
    base::{
        atomic_file, console,
        error::{Error, Result},
    },
    sim, timeline,
};

const STARTER: &str = include_str!("../../timelines/starter.toml");

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to make, or to add the film to
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let film_path = arguments.folder.join("film.toml");
    let schema_path = arguments.folder.join("rushes.schema.json");
    for path in [&film_path, &schema_path] {
        // Unlike `exists`, this also finds a link whose target is missing.
        if path.symlink_metadata().is_ok() {
            let message = format!("{} is already there; choose another folder", path.display());
            return Err(Error::input(message));
        }
    }

    // Editors that know TOML read the first line, and then complete and check the keys.
    let film = format!("#:schema ./rushes.schema.json\n{STARTER}");
    let schema = format!("{:#}\n", timeline::schema(sim::formats()));
    atomic_file::write_whole(&film_path, film.as_bytes())?;
    atomic_file::write_whole(&schema_path, schema.as_bytes())?;
    console::print(film_path.display())?;
    console::say(
        "in that folder, try:\n  rushes sheet film.toml -o sheet.png\n  rushes render film.toml --video film.mp4",
    );
    Ok(())
}
