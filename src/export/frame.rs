//! One frame of a film, from the renderer's light to a finished picture.

use glam::{UVec2, Vec4};

use super::exposing;
use crate::{
    base::{error::Result, picture::Grid},
    develop::{
        Development, Display,
        grading::{Exposed, Grading},
        graphics, guides,
    },
    render::{Aov, Aovs, DrawCounts, PendingFrame, Renderer},
    scene::{composite::Composite, film::Film},
    snapshot::overlay::{Graphic, Guide},
};

/// A frame that has been submitted to the adapter. It can be finished on another thread while the next ones render.
pub struct RenderedFrame {
    light: Light,
    encoding: Encoding,
    pub finishing: Finishing,
    aovs: Aovs,
    pub counts: DrawCounts,
}

enum Light {
    Pending(Box<PendingFrame>),
    Ready(Exposed),
}

/// What a frame's pixels hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    /// Linear light, after exposure and bloom.
    Linear,
    /// Those of a `Display`, after the tone map too.
    Display,
}

/// All that is done to a frame's light. None of it needs the renderer.
#[derive(serde::Serialize)]
pub struct Finishing {
    pub grading: Grading,
    /// The frame's number, if there is any grain.
    grain_seed: u32,
    graphics: Vec<Graphic>,
    guides: Vec<Guide>,
}

/// A frame, with no titles on it yet.
pub struct Frame {
    pub exposed: Exposed,
    pub encoding: Encoding,
    pub grading: Grading,
    pub grain_seed: u32,
    /// Titles, overlays and debug guides, as premultiplied sRGB. They go on after the grade.
    pub titles: Option<Grid<Vec4>>,
    pub aovs: Aovs,
}

impl Finishing {
    pub fn new(composite: &Composite<'_>) -> Self {
        let grading = composite.grading();
        let has_grain = grading.grades().any(|grade| grade.grain > 0.0);
        let main = composite.main_layer();
        Self {
            grading,
            grain_seed: if has_grain { composite.frame } else { 0 },
            graphics: composite.graphics(),
            guides: main.view().guides(main.frame),
        }
    }

    /// Each eye has the same, so they lie at the depth of the screen.
    pub fn titles(&self, size: UVec2) -> Option<Grid<Vec4>> {
        let layout = self.grading.layout;
        let mut eye = graphics::draw(&self.graphics, layout.eye_size(size));
        guides::draw(&self.guides, layout.eye_size(size), &mut eye);
        let eye = eye?;
        if layout.stereo.is_none() {
            return Some(eye);
        }
        let mut both = Grid::filled(size, Vec4::ZERO);
        layout
            .eye_corners(size)
            .into_iter()
            .for_each(|corner| both.paste(&eye, corner));
        Some(both)
    }

    /// Of linear light.
    pub fn frame(&self, exposed: Exposed) -> Frame {
        Frame {
            titles: self.titles(exposed.light.size),
            exposed,
            encoding: Encoding::Linear,
            grading: self.grading.clone(),
            grain_seed: self.grain_seed,
            aovs: Aovs::default(),
        }
    }
}

impl RenderedFrame {
    /// As the film is exported.
    pub fn render(
        renderer: &mut Renderer,
        film: &Film,
        number: u32,
        encoding: Encoding,
        wanted: &[Aov],
    ) -> Result<Self> {
        Self::of_composite(renderer, &Composite::new(&film.viewing(), number)?, encoding, wanted)
    }

    /// With `Encoding::Display`, the adapter may apply the tone map.
    pub fn of_composite(
        renderer: &mut Renderer,
        composite: &Composite<'_>,
        encoding: Encoding,
        wanted: &[Aov],
    ) -> Result<Self> {
        let finishing = Finishing::new(composite);
        let mut tonemap = None;
        let (light, counts) = if let Some(layer) = exposing::sole_layer(composite) {
            let view = layer.view();
            tonemap = finishing
                .grading
                .sole_tonemap()
                .filter(|_| encoding == Encoding::Display);
            let development = Development {
                exposure: exposing::exposure_of(renderer, layer)?,
                tonemap,
            };
            let pending = renderer.render(&view.settings, Some(development), |sample| {
                view.snapshot(layer.frame, sample)
            })?;
            let counts = pending.counts;
            (Light::Pending(pending.into()), counts)
        } else {
            let (exposed, counts) = exposing::expose(renderer, composite, &|| true)?.expect("it was wanted to the end");
            (Light::Ready(exposed), counts)
        };
        Ok(Self {
            light,
            encoding: tonemap.map_or(Encoding::Linear, |_| Encoding::Display),
            finishing,
            aovs: exposing::render_aovs(renderer, composite.main_layer(), wanted)?,
            counts,
        })
    }

    pub fn finish(self) -> Result<Frame> {
        let exposed = match self.light {
            Light::Pending(pending) => Exposed {
                light: pending.wait()?,
                plate: None,
            },
            Light::Ready(exposed) => exposed,
        };
        Ok(Frame {
            encoding: self.encoding,
            aovs: self.aovs,
            ..self.finishing.frame(exposed)
        })
    }
}

impl Frame {
    pub fn display(self) -> Display {
        let mut display = match self.encoding {
            Encoding::Linear => self.grading.display(self.exposed, self.grain_seed),
            Encoding::Display => Display(self.exposed.light),
        };
        if let Some(titles) = &self.titles {
            display.overlay(titles);
        }
        display
    }
}
