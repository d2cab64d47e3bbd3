//! Flags that several commands share.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use glam::UVec2;

use crate::{
    base::{
        console,
        diagnostic::Source,
        error::{Error, Result},
        files,
    },
    export::{exr_file::Primaries, frame_file::Format, job::ExrOptions, manifest::Manifest},
    render::{Adapter, Aov, DeviceChoice, Renderer, TracerKind},
    scene::film::{Film, check_size},
    snapshot::{DebugView, DebugViews},
    timeline::{self, tables::SAMPLES},
};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Timeline {
    /// The timeline
    #[arg(value_name = "FILM.toml")]
    pub path: PathBuf,
    /// Change one value, as in camera.wide.fov=30; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub overrides: Vec<String>,
}

impl Timeline {
    /// A path in one is relative to the working directory.
    pub fn override_sources(&self) -> Vec<Arc<Source>> {
        timeline::overrides(&self.overrides, "--set", Path::new(""))
    }

    pub fn load(&self) -> Result<Film> {
        Film::load(&self.path, &self.override_sources())
    }

    /// `output/FILM`, unless that holds the frames of another timeline of the same name.
    pub fn default_folder(&self) -> PathBuf {
        let absolute = self.path.canonicalize().unwrap_or_default();
        let name = self.path.file_stem().unwrap_or_default();
        let mut long_name = files::folder_of(&absolute).file_name().unwrap_or_default().to_owned();
        long_name.push("-");
        long_name.push(name);
        let numbered = (2..).map(|number| {
            let mut name = long_name.clone();
            name.push(format!("-{number}"));
            name
        });
        let names = [name.to_owned(), long_name.clone()].into_iter().chain(numbered);
        let mut folders = names.map(|name| Path::new("output").join(name));
        let free = folders.find(|folder| Manifest::other_timeline(folder, &self.path).is_none());
        free.expect("there is no end to the names")
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Sampling {
    /// Samples a frame, in place of the timeline's
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(*SAMPLES.start() as i64..=*SAMPLES.end() as i64))]
    pub samples: Option<u32>,
    /// One sample and coarse bounce light, for a quick look
    #[arg(long, conflicts_with = "samples")]
    pub draft: bool,
    /// Show how the scene is built
    #[arg(long, value_delimiter = ',', ignore_case = true, value_name = "VIEWS")]
    pub debug: Vec<DebugView>,
}

impl Sampling {
    pub fn apply(&self, film: &mut Film) {
        film.states_samples |= self.draft || self.samples.is_some();
        let settings = &mut film.settings;
        if self.draft {
            settings.samples = 1;
        } else if let Some(samples) = self.samples {
            settings.samples = samples;
        }
        settings.debug = DebugViews::of(&self.debug);
        if self.debug.contains(&DebugView::Normals) {
            settings.bounce = false;
        }
    }
}

/// What the frames are to be, besides what the timeline says.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct FrameSettings {
    /// The frames' size, in place of the timeline's
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<UVec2>,
    #[command(flatten)]
    sampling: Sampling,
    /// The frames' file format [default: png, or exr with --passes, or exr with --primaries]
    #[arg(long, ignore_case = true)]
    pub format: Option<Format>,
    /// The colour space of EXR frames, which are linear [default: rec709]
    #[arg(long, ignore_case = true)]
    pub primaries: Option<Primaries>,
    /// Layers to add to EXR frames
    #[arg(long, value_delimiter = ',', ignore_case = true, value_name = "LIST")]
    pub passes: Vec<Aov>,
}

impl FrameSettings {
    pub fn apply(&self, film: &mut Film) {
        film.settings.size = self.size.unwrap_or(film.settings.size);
        self.sampling.apply(film);
    }

    pub fn format(&self) -> Result<Format> {
        let needs_exr = match self.primaries {
            _ if !self.passes.is_empty() => "--passes needs --format exr, the only one with layers",
            Some(_) => "--primaries needs --format exr, as the others are always sRGB",
            None => return Ok(self.format.unwrap_or_default()),
        };
        Some(self.format.unwrap_or(Format::Exr))
            .filter(|format| format.is_exr())
            .ok_or(Error::input(needs_exr))
    }

    pub fn exr_options(&self) -> ExrOptions {
        ExrOptions {
            aovs: self.passes(),
            primaries: self.primaries.unwrap_or_default(),
        }
    }

    /// In order, each once.
    fn passes(&self) -> Vec<Aov> {
        let distinct: BTreeSet<Aov> = self.passes.iter().copied().collect();
        distinct.into_iter().collect()
    }

    /// The flags that make these settings.
    pub fn arguments(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if let Some(size) = self.size {
            flags.push(format!("--size={}x{}", size.x, size.y));
        }
        if let Some(samples) = self.sampling.samples {
            flags.push(format!("--samples={samples}"));
        }
        if self.sampling.draft {
            flags.push("--draft".into());
        }
        if let Some(format) = self.format {
            flags.push(format!("--format={format:?}").to_lowercase());
        }
        if let Some(primaries) = self.primaries {
            flags.push(format!("--primaries={primaries:?}").to_lowercase());
        }
        for pass in self.passes() {
            flags.push(format!("--passes={pass:?}").to_lowercase());
        }
        for view in &self.sampling.debug {
            flags.push(format!("--debug={view:?}").to_lowercase());
        }
        flags
    }
}

pub fn parse_size(text: &str) -> std::result::Result<UVec2, String> {
    const EXPECTED: &str = "expected a width and a height, as in 1280x720";
    let (width, height) = text.split_once(['x', 'X', '×']).ok_or(EXPECTED)?;
    let parse_side = |side: &str| side.trim().parse().map_err(|_| EXPECTED);
    let size = UVec2::new(parse_side(width)?, parse_side(height)?);
    check_size(size)?;
    Ok(size)
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct AdapterChoice {
    /// Any part of a line of `rushes adapters`, or its number from 0, as in '#1' [default: the first]
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    /// Where rays are traced [default: on a GPU, the last of these that it can do; otherwise, and for `test`, cpu]
    #[arg(long, ignore_case = true)]
    tracer: Option<TracerKind>,
}

impl AdapterChoice {
    pub fn device(&self) -> DeviceChoice {
        DeviceChoice {
            adapter: self.adapter.clone(),
            tracer: self.tracer,
        }
    }

    /// With this one, unless the flag names another.
    pub fn or_tracer(&self, tracer: TracerKind) -> Self {
        Self {
            tracer: self.tracer.or(Some(tracer)),
            ..self.clone()
        }
    }

    /// Says which adapter it opened.
    pub fn open(&self) -> Result<Renderer> {
        let renderer = Renderer::new(&self.device())?;
        console::say(format_args!("adapter: {}", renderer.adapter()));
        Ok(renderer)
    }
}

/// For the commands that can use several.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct AdaptersChoice {
    /// Any part of a line of `rushes adapters`; its number from 0, as in '#1'; or `all`, for the first and every one like it
    /// [default: the first]
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    /// Where rays are traced [default: on a GPU, the last of these that it can do; otherwise cpu]
    #[arg(long, ignore_case = true)]
    tracer: Option<TracerKind>,
    /// Fail if the adapter is not a GPU; a farm job also asks its scheduler for one
    #[arg(long)]
    pub gpu: bool,
}

impl AdaptersChoice {
    /// At least one.
    pub fn open(&self) -> Result<Vec<Renderer>> {
        let mut names = vec![self.adapter.clone()];
        if self
            .adapter
            .as_ref()
            .is_some_and(|name| name.eq_ignore_ascii_case("all"))
        {
            let numbered = |adapter: &Adapter| Some(format!("#{}", adapter.number));
            names = Adapter::all_like_the_best()?.iter().map(numbered).collect();
        }
        let open = |adapter: Option<String>| {
            let renderer = AdapterChoice {
                adapter,
                tracer: self.tracer,
            }
            .open()?;
            if self.gpu && renderer.is_software() {
                return Err(Error::machine(format!(
                    "--gpu asks for a GPU, and {} is not one; `rushes adapters` lists what this machine has",
                    renderer.adapter()
                )));
            }
            Ok(renderer)
        };
        names.into_iter().map(open).collect()
    }

    /// The flags that make this choice.
    pub fn arguments(&self) -> Vec<String> {
        let name = self.adapter.as_ref().map(|name| format!("--adapter={name}"));
        let tracer = self.tracer.map(|tracer| format!("--tracer={tracer}"));
        [name, tracer, self.gpu.then(|| "--gpu".into())]
            .into_iter()
            .flatten()
            .collect()
    }
}
