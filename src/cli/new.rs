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
    // Editors that know TOML read the first line, and then complete and check the keys.
    let files = [
        ("film.toml", format!("#:schema ./rushes.schema.json\n{STARTER}")),
        (
            "rushes.schema.json",
            format!("{:#}\n", timeline::schema(sim::formats())),
        ),
    ]
    .map(|(name, text)| (arguments.folder.join(name), text));
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Error::input(format!(
            "{} is already there; choose another folder",
            path.display()
        )));
    }
    files
        .iter()
        .try_for_each(|(path, text)| atomic_file::write_whole(path, text.as_bytes()))?;
    console::print(files[0].0.display())?;
    console::say(
        "in that folder, try:\n  rushes sheet film.toml -o sheet.png\n  rushes render film.toml --video film.mp4",
    );
    Ok(())
}
