//! `rushes new`.

use std::path::PathBuf;

use glam::DVec2;

use crate::{
    base::{
        atomic_file, console,
        error::{Error, Result},
    },
    sim, timeline,
};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Template {
    /// A ball and a block in the sun
    #[default]
    Starter,
    /// A flight over mountains
    Flyover,
    /// Glass and metal under softboxes
    Product,
    /// A figure that runs and vaults
    Character,
    /// Particles coloured by speed, with a legend
    Data,
}

impl Template {
    fn timeline(self) -> &'static str {
        match self {
            Self::Starter => include_str!("../../timelines/starter.toml"),
            Self::Flyover => include_str!("../../timelines/templates/flyover.toml"),
            Self::Product => include_str!("../../timelines/studio.toml"),
            Self::Character => include_str!("../../timelines/chase.toml"),
            Self::Data => include_str!("../../timelines/templates/data.toml"),
        }
    }
}

struct NewFile {
    name: String,
    text: String,
}

/// What the data template plays until its user has a run of their own: a spiral whose middle turns fastest.
fn example_steps() -> impl Iterator<Item = NewFile> {
    const STEPS: u32 = 25;
    const POINTS: u32 = 3000;
    (0..STEPS).map(|step| {
        let row = |point: u32| {
            let [along, aside, up] = [2.0, 3.0, 5.0].map(|prime: f64| (f64::from(point) * prime.sqrt()).fract());
            let radius = 0.2 + 2.3 * along;
            let speed = 1.0 / (radius + 0.3).sqrt();
            let start = std::f64::consts::PI * f64::from(point % 2) + 1.6 * radius + 0.9 * aside;
            let place = DVec2::from_angle(start - speed / radius * f64::from(step) / 12.0) * radius;
            format!(
                "{:.3},{:.3},{:.3},{speed:.3}\n",
                place.x,
                0.8 + (up - 0.5) * 0.4 * speed,
                place.y
            )
        };
        NewFile {
            name: format!("run/step_{step:04}.csv"),
            text: format!("x,y,z,speed\n{}", (0..POINTS).map(row).collect::<String>()),
        }
    })
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to make, or to add the film to
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The kind of film to start from
    #[arg(long, ignore_case = true, value_enum, default_value_t)]
    template: Template,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut files = vec![
        // Editors that know TOML read the first line, and then complete and check the keys.
        NewFile {
            name: "film.toml".into(),
            text: format!("#:schema ./rushes.schema.json\n{}", arguments.template.timeline()),
        },
        NewFile {
            name: "rushes.schema.json".into(),
            text: format!("{:#}\n", timeline::schema(sim::formats())),
        },
    ];
    if matches!(arguments.template, Template::Data) {
        files.extend(example_steps());
    }
    let path_of = |file: &NewFile| arguments.folder.join(&file.name);
    for path in files.iter().map(path_of) {
        // Unlike `exists`, this also finds a link whose target is missing.
        if path.symlink_metadata().is_ok() {
            let message = format!("{} is already there; choose another folder", path.display());
            return Err(Error::input(message));
        }
    }

    for file in &files {
        atomic_file::write_whole(&path_of(file), file.text.as_bytes())?;
    }
    console::print(path_of(&files[0]).display())?;
    console::say(
        "in that folder, try:\n  rushes sheet film.toml -o sheet.png\n  rushes render film.toml --video film.mp4",
    );
    Ok(())
}
