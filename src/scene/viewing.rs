//! A film as it is seen: through which camera, at what size, and with which debug views.

use super::{debug, film::Film, stage::Stage};
use crate::{
    develop::{Grade, ToneMap},
    snapshot::{
        DebugView, Framing, Instant, Viewpoint,
        overlay::{Caption, Guide},
        sampling::Sample,
    },
};

/// Only the shot's camera has the titles and the fades.
#[derive(Clone, Copy, PartialEq)]
pub enum Eye {
    Shot,
    Camera(usize),
    Free(Viewpoint),
}

#[derive(Clone, Copy)]
pub struct Viewing<'a> {
    pub film: &'a Film,
    pub framing: Framing,
    pub eye: Eye,
}

impl Viewing<'_> {
    /// The scene as one of a frame's samples sees it. A lone sample is at the frame's own time.
    pub fn instant(&self, frame: u32, sample: &Sample) -> Instant {
        let film = self.film;
        let (time, shot) = (film.rate.time_of(frame), film.shot_of(frame));
        let degrees = if self.framing.samples == 1 {
            0.0
        } else {
            film.render.shutter.at(film.clocks.at(time))
        };
        let half_open = degrees / 720.0 / film.rate.per_second();
        let (opens, closes) = (
            (time - half_open).max(shot.start.min(time)),
            (time + half_open).min(shot.end),
        );
        self.instant_at(frame, opens + (closes - opens) * sample.time)
    }

    /// The frame's own time, and one frame later.
    pub fn instants_of_passes(&self, frame: u32) -> [Instant; 2] {
        [frame, frame + 1].map(|each| self.instant_at(frame, self.film.rate.time_of(each)))
    }

    /// The scene at a film time near a frame's, with that frame's camera and switches.
    fn instant_at(&self, frame: u32, time: f64) -> Instant {
        let Film {
            graph, clocks, rate, ..
        } = self.film;
        let mut stage = Stage::new(graph, clocks, clocks.now(rate.time_of(frame), time));
        let camera = self.viewpoint_on(&mut stage, frame);
        let mut instant = stage.instant(camera);
        if self.framing.debug.has(DebugView::Clay) {
            debug::strip_to_clay(&mut instant);
        }
        instant
    }

    fn viewpoint_on(&self, stage: &mut Stage<'_>, frame: u32) -> Viewpoint {
        match self.eye {
            Eye::Shot => stage.viewpoint(self.film.shot_of(frame).camera, self.film.aspect()),
            Eye::Camera(camera) => stage.viewpoint(camera, self.film.aspect()),
            Eye::Free(viewpoint) => viewpoint,
        }
    }

    fn stage(&self, frame: u32) -> Stage<'_> {
        self.film.stage(self.film.rate.time_of(frame))
    }

    pub fn viewpoint(&self, frame: u32) -> Viewpoint {
        self.viewpoint_on(&mut self.stage(frame), frame)
    }

    pub fn guides(&self, frame: u32) -> Vec<Guide> {
        debug::guides(
            self.framing.debug,
            self.stage(frame),
            &self.viewpoint(frame),
            self.film.aspect(),
        )
    }

    pub fn captions(&self, frame: u32) -> Vec<Caption> {
        if self.eye == Eye::Shot {
            self.film.captions(frame)
        } else {
            Vec::new()
        }
    }

    pub fn tonemap(&self) -> ToneMap {
        if self.framing.debug.has(DebugView::Normals) {
            ToneMap::None
        } else {
            self.film.render.tonemap
        }
    }

    pub fn grade(&self, frame: u32) -> Grade {
        if self.framing.debug.has(DebugView::Normals) {
            return Grade { gain: 1.0, bloom: 0.0 };
        }
        let (render, now) = (&self.film.render, self.stage(frame).now);
        let fade = if self.eye == Eye::Shot {
            self.film.shot_of(frame).fade(now.film.frame)
        } else {
            1.0
        };
        Grade {
            gain: (render.exposure.at(now).exp2() * fade) as f32,
            bloom: render.bloom.at(now) as f32,
        }
    }
}
