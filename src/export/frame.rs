//! One frame of a film, from the renderer's light to a finished picture.

use glam::Vec4;

use crate::{
    develop::{Display, ToneMap, captions, guides},
    digest::{self, Digest},
    error::Result,
    picture::{Grid, Picture},
    render::{Counts, Pass, Passes, Renderer},
    scene::{film::Film, sampling},
};

/// What the renderer gives. Finishing it needs no adapter, and can overlap the next frame.
pub struct Exposed {
    number: u32,
    light: Picture,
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
        let instant_of = |sample: &sampling::Sample| film.instant(number, sample);
        let (light, counts) = renderer.render(&film.framing, instant_of)?;
        let passes = renderer.render_passes(&film.framing, wanted, instant_of, || instants_of_passes(film, number))?;
        Ok(Self { number, light, passes, counts })
    }

    pub fn finish(self, film: &Film) -> Frame {
        let Self { number, mut light, passes, .. } = self;
        film.grade(number).apply(&mut light);
        let mut titles = captions::draw(&film.captions(number), light.size);
        guides::draw(&film.guides(number), light.size, &mut titles);
        Frame { light, titles, passes, tonemap: film.tonemap(), transparent: film.framing.transparent }
    }
}

impl Frame {
    pub fn display(self) -> Display {
        let mut display = Display::new(self.light, self.tonemap);
        if let Some(titles) = &self.titles {
            display.overlay(titles);
        }
        display
    }
}

/// The frame's own time, and one frame later.
fn instants_of_passes(film: &Film, number: u32) -> [crate::scene::instant::Instant; 2] {
    [number, number + 1].map(|frame| film.instant_at(number, film.rate.time_of(frame)))
}

/// Of everything that `Exposed` reads from the film for this frame, on top of the settings in `base`.
pub fn content_digest(film: &Film, number: u32, passes: &[Pass], base: &Digest) -> Digest {
    fn add(hasher: &mut blake3::Hasher, value: &impl serde::Serialize) {
        hasher.update(digest::of_data(value).as_bytes());
    }
    let mut hasher = blake3::Hasher::new();
    add(&mut hasher, &(base, film.tonemap(), film.grade(number), film.captions(number), film.guides(number)));
    let samples = sampling::samples(film.framing.samples).into_iter().chain(sampling::Sample::FOR_WHOLE_FRAME);
    samples.for_each(|sample| add(&mut hasher, &film.instant(number, &sample)));
    if !passes.is_empty() {
        add(&mut hasher, &instants_of_passes(film, number));
    }
    hasher.finalize()
}
