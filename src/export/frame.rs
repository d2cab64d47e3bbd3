//! One frame of a film, from the renderer's light to a finished picture.

use glam::Vec4;

use crate::{
    base::{
        digest::{self, Digest},
        error::Result,
        picture::{Grid, Picture},
    },
    develop::{Development, Display, ToneMap, captions, guides},
    render::{Aov, Aovs, DrawCounts, PendingFrame, Renderer},
    scene::{film::Film, viewing::FilmView},
    snapshot::sampling,
};

/// A frame that has been submitted to the adapter. It can be finished on another thread while the next ones render.
pub struct RenderedFrame {
    number: u32,
    light: PendingFrame,
    encoding: Encoding,
    aovs: Aovs,
    pub counts: DrawCounts,
}

/// What a frame's pixels hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    /// Linear light, after exposure and bloom.
    Linear,
    /// Those of a `Display`, after the tone map too.
    Display,
}

/// A developed frame, with no titles on it yet.
pub struct Frame {
    pub light: Picture,
    pub encoding: Encoding,
    /// Captions and debug guides, as premultiplied sRGB. They go on after the tone map.
    pub titles: Option<Grid<Vec4>>,
    pub aovs: Aovs,
    pub tonemap: ToneMap,
    pub transparent: bool,
}

impl RenderedFrame {
    pub fn render(
        renderer: &mut Renderer,
        film: &Film,
        number: u32,
        encoding: Encoding,
        wanted: &[Aov],
    ) -> Result<Self> {
        let viewing = film.viewing();
        let snapshot_of = |sample: &sampling::Sample| viewing.snapshot(number, sample);
        let development = Development {
            grade: viewing.grade(number),
            tonemap: (encoding == Encoding::Display).then(|| viewing.tonemap()),
        };
        let light = renderer.render(&film.settings, Some(development), snapshot_of)?;
        let aovs = renderer.render_aovs(&film.settings, wanted, snapshot_of, || viewing.aov_snapshots(number))?;
        Ok(Self {
            number,
            counts: light.counts,
            light,
            encoding,
            aovs,
        })
    }

    pub fn finish(self, film: &Film) -> Result<Frame> {
        let light = self.light.wait()?;
        Ok(Frame::new(
            &film.viewing(),
            self.number,
            light,
            self.encoding,
            self.aovs,
        ))
    }
}

impl Frame {
    /// `light` is in nits.
    pub fn develop(viewing: &FilmView<'_>, number: u32, mut light: Picture) -> Self {
        viewing.grade(number).apply(&mut light);
        Self::new(viewing, number, light, Encoding::Linear, Aovs::default())
    }

    fn new(viewing: &FilmView<'_>, number: u32, light: Picture, encoding: Encoding, aovs: Aovs) -> Self {
        let mut titles = captions::draw(&viewing.captions(number), light.size);
        guides::draw(&viewing.guides(number), light.size, &mut titles);
        Self {
            light,
            encoding,
            titles,
            aovs,
            tonemap: viewing.tonemap(),
            transparent: viewing.settings.transparent,
        }
    }

    pub fn display(self) -> Display {
        let mut display = match self.encoding {
            Encoding::Linear => Display::new(self.light, self.tonemap),
            Encoding::Display => Display(self.light),
        };
        if let Some(titles) = &self.titles {
            display.overlay(titles);
        }
        display
    }
}

/// A digest of all that decides one frame's pixels. Whatever `RenderedFrame` reads from the film must be covered here
/// or in `settings`, or an edit would leave a stale frame in place.
pub fn content_digest(film: &Film, number: u32, aovs: &[Aov], settings: &Digest) -> Digest {
    fn add(hasher: &mut blake3::Hasher, value: &impl serde::Serialize) {
        hasher.update(digest::of_data(value).as_bytes());
    }
    let viewing = film.viewing();
    let mut hasher = blake3::Hasher::new();
    let develop_inputs = (
        settings,
        viewing.tonemap(),
        viewing.grade(number),
        viewing.captions(number),
        viewing.guides(number),
    );
    add(&mut hasher, &develop_inputs);
    let samples = sampling::samples(film.settings.samples);
    for sample in samples.into_iter().chain(sampling::Sample::FOR_WHOLE_FRAME) {
        add(&mut hasher, &viewing.snapshot(number, &sample));
    }
    if !aovs.is_empty() {
        add(&mut hasher, &viewing.aov_snapshots(number));
    }
    hasher.finalize()
}
