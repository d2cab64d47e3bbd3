//! One frame of a film, from the renderer's light to a finished picture.

use glam::Vec4;

use crate::{
    base::{
        digest::{self, Digest},
        error::Result,
        picture::{Grid, Picture},
    },
    develop::{Display, ToneMap, captions, guides},
    render::{Aov, Aovs, DrawCounts, PendingFrame, Renderer},
    scene::{film::Film, viewing::FilmView},
    snapshot::sampling,
};

/// What the renderer gives. Finishing it can overlap the next frames.
pub struct RenderedFrame {
    number: u32,
    light: PendingFrame,
    passes: Aovs,
    pub counts: DrawCounts,
}

pub struct Frame {
    /// After exposure and bloom.
    pub light: Picture,
    pub titles: Option<Grid<Vec4>>,
    pub passes: Aovs,
    pub tonemap: ToneMap,
    pub transparent: bool,
}

impl RenderedFrame {
    pub fn render(renderer: &mut Renderer, film: &Film, number: u32, wanted: &[Aov]) -> Result<Self> {
        let viewing = film.viewing();
        let snapshot_of = |sample: &sampling::Sample| viewing.snapshot(number, sample);
        let (light, counts) = renderer.render(&film.settings, snapshot_of)?;
        let passes = renderer.render_aovs(&film.settings, wanted, snapshot_of, || viewing.aov_snapshots(number))?;
        Ok(Self {
            number,
            light,
            passes,
            counts,
        })
    }

    pub fn finish(self, film: &Film) -> Result<Frame> {
        Ok(Frame::develop(
            &film.viewing(),
            self.number,
            self.light.wait()?,
            self.passes,
        ))
    }
}

impl Frame {
    pub fn develop(viewing: &FilmView<'_>, number: u32, mut light: Picture, passes: Aovs) -> Self {
        viewing.grade(number).apply(&mut light);
        let mut titles = captions::draw(&viewing.captions(number), light.size);
        guides::draw(&viewing.guides(number), light.size, &mut titles);
        Self {
            light,
            titles,
            passes,
            tonemap: viewing.tonemap(),
            transparent: viewing.settings.transparent,
        }
    }

    pub fn display(self) -> Display {
        let mut display = Display::new(self.light, self.tonemap);
        if let Some(titles) = &self.titles {
            display.overlay(titles);
        }
        display
    }
}

/// Of everything that `RenderedFrame` reads from the film for this frame, on top of the settings in `base`.
pub fn content_digest(film: &Film, number: u32, passes: &[Aov], base: &Digest) -> Digest {
    fn add(hasher: &mut blake3::Hasher, value: &impl serde::Serialize) {
        hasher.update(digest::of_data(value).as_bytes());
    }
    let (viewing, mut hasher) = (film.viewing(), blake3::Hasher::new());
    add(
        &mut hasher,
        &(
            base,
            viewing.tonemap(),
            viewing.grade(number),
            viewing.captions(number),
            viewing.guides(number),
        ),
    );
    let samples = sampling::samples(film.settings.samples)
        .into_iter()
        .chain(sampling::Sample::FOR_WHOLE_FRAME);
    samples.for_each(|sample| add(&mut hasher, &viewing.snapshot(number, &sample)));
    if !passes.is_empty() {
        add(&mut hasher, &viewing.aov_snapshots(number));
    }
    hasher.finalize()
}
