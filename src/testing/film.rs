//! A film that is loaded once, to be probed or rendered many times.

use serde_json::Value;

use super::{Aov, DebugView, Layers, Picture, renderers};
use crate::{
    cli::{options::Sampling, probe::Probe},
    export::{
        exr_file::{Notes, Primaries},
        frame::{Encoding, Frame, RenderedFrame},
        frame_file::Format,
    },
    render::{DrawCounts, Renderer, TracerKind},
    scene::film::Film,
};

pub struct LoadedFilm {
    pub film: Film,
    tracer: TracerKind,
}

/// A frame's linear light, and what was drawn to make it.
pub struct Rendering {
    pub light: Picture,
    pub counts: DrawCounts,
}

impl LoadedFilm {
    pub(super) fn new(film: Film) -> Self {
        let tracer = renderers::usual_tracer();
        Self { film, tracer }
    }

    /// As `--tracer` does.
    pub fn with_tracer(self, tracer: TracerKind) -> Self {
        Self { tracer, ..self }
    }

    /// As `--debug` does.
    pub fn with_debug_views(mut self, views: &[DebugView]) -> Self {
        let flags = Sampling {
            debug: views.to_vec(),
            ..Sampling::default()
        };
        flags.apply(&mut self.film);
        self
    }

    /// As `--draft` does.
    pub fn draft(mut self) -> Self {
        let flags = Sampling {
            draft: true,
            ..Sampling::default()
        };
        flags.apply(&mut self.film);
        self
    }

    /// What `rushes probe` prints for each time. The times are visited in the order given.
    #[track_caller]
    pub fn states(&self, times: impl IntoIterator<Item = f64>, nodes: &[&str]) -> Vec<Value> {
        let probe = Probe::new(&self.film, nodes.iter().copied()).unwrap();
        times.into_iter().map(|time| probe.state(time).unwrap()).collect()
    }

    pub fn render(&self, number: u32) -> Rendering {
        renderers::with_pooled(self.tracer, |renderer| self.render_with(renderer, number))
    }

    /// With empty caches. Two frames that must be equal need this, or the second could reuse the first's bounce light.
    pub fn render_on_new_device(&self, number: u32) -> Rendering {
        self.render_with(&mut renderers::open(self.tracer), number)
    }

    /// Linear light, as an EXR frame holds it.
    pub fn light(&self, number: u32) -> Picture {
        self.render(number).light
    }

    /// Tone mapped, titled and dithered, as a PNG frame holds it.
    pub fn png(&self, number: u32) -> Picture {
        Picture::decode(&self.encode(number, Format::Png, &[]))
    }

    pub fn layers(&self, number: u32, aovs: &[Aov]) -> Layers {
        Layers::decode(&self.encode(number, Format::Exr, aovs))
    }

    fn encode(&self, number: u32, format: Format, aovs: &[Aov]) -> Vec<u8> {
        let (frame, _) = renderers::with_pooled(self.tracer, |renderer| {
            self.frame(renderer, number, format.encoding(), aovs)
        });
        format.encode(
            frame,
            Primaries::default(),
            Notes {
                stamp: "test",
                grade: None,
            },
        )
    }

    fn render_with(&self, renderer: &mut Renderer, number: u32) -> Rendering {
        let (frame, counts) = self.frame(renderer, number, Encoding::Linear, &[]);
        let size = frame.exposed.light.size;
        let pixels =
            image::Rgba32FImage::from_fn(size.x, size.y, |x, y| frame.exposed.light.at(x, y).to_array().into());
        Rendering {
            light: Picture(pixels),
            counts,
        }
    }

    fn frame(&self, renderer: &mut Renderer, number: u32, encoding: Encoding, aovs: &[Aov]) -> (Frame, DrawCounts) {
        assert!(number < self.film.frame_count, "the film has no frame {number}");
        let rendered = RenderedFrame::render(renderer, &self.film, number, encoding, aovs).unwrap();
        let counts = rendered.counts;
        (rendered.finish().unwrap(), counts)
    }
}
