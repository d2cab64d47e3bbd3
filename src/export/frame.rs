//! One frame of a film, from the renderer's light to a finished picture.

use glam::Vec4;

use crate::{
    base::{
        digest::{self, Digest},
        error::Result,
        picture::{Grid, Picture},
    },
    develop::{Display, ToneMap, captions, guides},
    render::{Counts, Pass, Passes, Pending, Renderer},
    scene::{film::Film, viewing::Viewing},
    snapshot::sampling,
};

/// What the renderer gives. Finishing it can overlap the next frames.
pub struct Exposed {
    number: u32,
    light: Pending,
    passes: Passes,
    pub counts: Counts,
}

pub struct Frame {
    /// After exposure and bloom.
    pub light: Picture,
    pub titles: Option<Grid<Vec4>>,
    pub passes: Passes,
    pub tonemap: ToneMap,
    pub transparent: bool,
}

impl Exposed {
    pub fn render(renderer: &mut Renderer, film: &Film, number: u32, wanted: &[Pass]) -> Result<Self> {
        let viewing = film.viewing();
        let instant_of = |sample: &sampling::Sample| viewing.instant(number, sample);
        let (light, counts) = renderer.render(&film.framing, instant_of)?;
        let passes =
            renderer.render_passes(&film.framing, wanted, instant_of, || viewing.instants_of_passes(number))?;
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
    pub fn develop(viewing: &Viewing<'_>, number: u32, mut light: Picture, passes: Passes) -> Self {
        viewing.grade(number).apply(&mut light);
        let mut titles = captions::draw(&viewing.captions(number), light.size);
        guides::draw(&viewing.guides(number), light.size, &mut titles);
        Self {
            light,
            titles,
            passes,
            tonemap: viewing.tonemap(),
            transparent: viewing.framing.transparent,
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

/// Of everything that `Exposed` reads from the film for this frame, on top of the settings in `base`.
pub fn content_digest(film: &Film, number: u32, passes: &[Pass], base: &Digest) -> Digest {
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
    let samples = sampling::samples(film.framing.samples)
        .into_iter()
        .chain(sampling::Sample::FOR_WHOLE_FRAME);
    samples.for_each(|sample| add(&mut hasher, &viewing.instant(number, &sample)));
    if !passes.is_empty() {
        add(&mut hasher, &viewing.instants_of_passes(number));
    }
    hasher.finalize()
}
