//! Flags that several commands share.

use std::path::PathBuf;

use glam::UVec2;

use crate::{
    base::error::Result,
    export::frame_file::Format,
    render::Aov,
    scene::film::{Film, check_size},
    snapshot::{DebugView, DebugViews},
    timeline::tables::SAMPLES,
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
    pub fn load(&self) -> Result<Film> {
        Film::load(
            &self.path,
            &crate::timeline::overrides(&self.overrides, "--set", "".as_ref()),
        )
    }

    pub fn default_folder(&self) -> PathBuf {
        PathBuf::from("output").join(self.path.file_stem().unwrap_or_default())
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct TextureSampling {
    /// Samples a frame, in place of the timeline's
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(*SAMPLES.start() as i64..=*SAMPLES.end() as i64))]
    samples: Option<u32>,
    /// One sample and no bounce light, for a quick look
    #[arg(long, conflicts_with = "samples")]
    draft: bool,
    /// Show how the scene is built
    #[arg(long, value_delimiter = ',', ignore_case = true, value_name = "VIEWS")]
    debug: Vec<DebugView>,
}

impl TextureSampling {
    pub fn apply(&self, film: &mut Film) {
        film.settings.samples = if self.draft {
            1
        } else {
            self.samples.unwrap_or(film.settings.samples)
        };
        film.settings.debug = DebugViews::of(&self.debug);
        film.settings.bounce &= !self.draft && !self.debug.contains(&DebugView::Normals);
    }
}

/// What the frames are to be, besides what the timeline says.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct FrameSettings {
    /// The frames' size, in place of the timeline's
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<UVec2>,
    #[command(flatten)]
    sampling: TextureSampling,
    /// The frames' file format [default: png, or exr with --passes]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Layers to add to EXR frames
    #[arg(long, value_delimiter = ',', ignore_case = true, value_name = "LIST")]
    passes: Vec<Aov>,
}

impl FrameSettings {
    pub fn apply(&self, film: &mut Film) {
        film.settings.size = self.size.unwrap_or(film.settings.size);
        self.sampling.apply(film);
    }

    pub fn format(&self) -> Result<Format> {
        match (self.format, self.passes.is_empty()) {
            (format, true) => Ok(format.unwrap_or_default()),
            (None | Some(Format::Exr), false) => Ok(Format::Exr),
            _ => Err(crate::base::error::Error::input(
                "--passes needs --format exr, the only one with layers",
            )),
        }
    }

    /// In order, each once.
    pub fn passes(&self) -> Vec<Aov> {
        self.passes
            .iter()
            .copied()
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// The flags that make these settings.
    pub fn arguments(&self) -> Vec<String> {
        let size = self.size.map(|size| format!("--size={}x{}", size.x, size.y));
        let samples = self.sampling.samples.map(|samples| format!("--samples={samples}"));
        let draft = self.sampling.draft.then(|| "--draft".into());
        let format = self.format.map(|format| format!("--format={format:?}").to_lowercase());
        let passes = self
            .passes()
            .into_iter()
            .map(|pass| format!("--passes={pass:?}").to_lowercase());
        let debug = self
            .sampling
            .debug
            .iter()
            .map(|view| format!("--debug={view:?}").to_lowercase());
        [size, samples, draft, format]
            .into_iter()
            .flatten()
            .chain(passes)
            .chain(debug)
            .collect()
    }
}

pub fn parse_size(text: &str) -> std::result::Result<UVec2, String> {
    match text
        .split_once(['x', 'X', '×'])
        .map(|(width, height)| (width.trim().parse(), height.trim().parse()))
    {
        Some((Ok(width), Ok(height))) => check_size(UVec2::new(width, height)).map(|()| UVec2::new(width, height)),
        _ => Err("expected a width and a height, as in 1280x720".into()),
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct AdapterChoice {
    /// Any part of a line of `rushes adapters` [default: the first]
    #[arg(long, value_name = "NAME")]
    pub adapter: Option<String>,
}

impl AdapterChoice {
    /// Says which adapter it opened.
    pub fn open(&self) -> Result<crate::render::Renderer> {
        crate::render::Renderer::new(self.adapter.as_deref())
            .inspect(|renderer| crate::base::console::say(format_args!("adapter: {}", renderer.adapter())))
    }
}
